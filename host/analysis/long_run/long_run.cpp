#include "host/analysis/long_run/long_run.hpp"

#include <array>
#include <charconv>
#include <numeric>

namespace nadir {
namespace {

class MemoryCheckpoint : public Checkpoint {
 public:
  Assignment begin(const Workload& work) override {
    units_->resize(work.count);
    return {every_unit()};
  }
  void save(std::size_t unit, const UnitRows& rows) override { units_->at(unit) = rows; }
  FinishedUnits finished() override {
    return {every_unit(), true, [units = units_](std::size_t unit) { return units->at(unit); }};
  }

 private:
  std::vector<std::size_t> every_unit() const {
    std::vector<std::size_t> numbers(units_->size());
    std::iota(numbers.begin(), numbers.end(), 0);
    return numbers;
  }

  std::shared_ptr<std::vector<UnitRows>> units_ = std::make_shared<std::vector<UnitRows>>();
};

}  // namespace

LongRun::LongRun(const Workload& work, const Context& context)
    : context_(context),
      in_memory_(std::make_unique<MemoryCheckpoint>()),
      checkpoint_(context.checkpoint != nullptr ? *context.checkpoint : *in_memory_),
      units_(checkpoint_.begin(work)),
      task_(counted(units_.resumed + units_.pending.size(), work.noun)) {
  progress(0);
}

void LongRun::progress(double share) const {
  const auto resumed = static_cast<double>(units_.resumed);
  const auto pending = static_cast<double>(units_.pending.size());
  context_.progress(task_, (resumed + share * pending) / (resumed + pending));
}

void LongRun::save(std::size_t unit, const UnitRows& rows) {
  const std::scoped_lock lock(mutex_);
  checkpoint_.save(unit, rows);
  context_.throw_if_cancelled();
}

FinishedUnits LongRun::finish() {
  progress(1);
  return checkpoint_.finished();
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
