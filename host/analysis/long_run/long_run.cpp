#include "host/analysis/long_run/long_run.hpp"

#include <array>
#include <charconv>

namespace nadir {

LongRun::LongRun(const Workload& work, const Context& context) : context_(context) {
  if (context.checkpoint != nullptr) {
    units_ = context.checkpoint->begin(work);
  } else {
    in_memory_.resize(work.count);
    for (std::size_t unit = 0; unit < work.count; ++unit) units_.pending.push_back(unit);
  }
  task_ = counted(units_.resumed + units_.pending.size(), work.noun);
  progress(0);
}

void LongRun::progress(double share) const {
  const auto resumed = static_cast<double>(units_.resumed);
  const auto pending = static_cast<double>(units_.pending.size());
  context_.progress(task_, (resumed + share * pending) / (resumed + pending));
}

void LongRun::save(std::size_t unit, const UnitRows& rows) {
  const std::scoped_lock lock(mutex_);
  if (context_.checkpoint != nullptr) {
    context_.checkpoint->save(unit, rows);
  } else {
    in_memory_.at(unit) = rows;
  }
  context_.throw_if_cancelled();
}

FinishedUnits LongRun::finish() {
  progress(1);
  if (context_.checkpoint != nullptr) return context_.checkpoint->finished();
  const auto kept = std::make_shared<std::vector<UnitRows>>(std::move(in_memory_));
  return {units_.pending, true, [kept](std::size_t unit) { return kept->at(unit); }};
}

std::map<std::string, Datum> target_facts(Target target) {
  if (target == Target::cuda) return {{"device", "cuda"}, {"instruction_set", {}}};
  return {{"device", "cpu"}, {"instruction_set", target_name(target)}};
}

ResultTable StreamedTable::collect() const {
  ResultTable table{columns};
  for_each_row([&](const std::vector<Datum>& row) { table.rows.push_back(row); });
  return table;
}

double as_single(double number) {
  const auto single = static_cast<float>(number);
  if (is_whole(single)) return single;
  std::array<char, 32> digits{};
  std::from_chars(digits.begin(), std::to_chars(digits.begin(), digits.end(), single).ptr, number);
  return number;
}

}  // namespace nadir
