#include "host/analysis/monitoring/records.hpp"

#include <fmt/core.h>

#include <cmath>
#include <numeric>
#include <unordered_map>

#include "host/core/errors.hpp"
#include "host/core/result_table.hpp"
#include "host/data/cells.hpp"
#include "host/data/column_names.hpp"
#include "host/data/sampling.hpp"
#include "host/data/units.hpp"

namespace nadir::monitoring {
namespace {

constexpr double max_slots = 2000;
constexpr std::size_t max_cells = 100'000'000;

/// For each grid time up to the last result, its visit or none.
std::vector<const Visit*> nearest_visits(const std::vector<Visit>& visits, double step) {
  std::vector<const Visit*> chosen;
  for (auto next = visits.begin(); next != visits.end();) {
    const double day = static_cast<double>(chosen.size()) * step;
    while (next != visits.end() && next->time < day - step / 2) ++next;
    auto best = visits.end();
    for (auto visit = next; visit != visits.end() && visit->time <= day + step / 2; ++visit) {
      if (best == visits.end() || std::abs(visit->time - day) < std::abs(best->time - day)) {
        best = visit;
      }
    }
    chosen.push_back(best == visits.end() ? nullptr : &*best);
    if (best != visits.end()) next = best + 1;
  }
  while (!chosen.empty() && chosen.back() == nullptr) chosen.pop_back();
  return chosen;
}

void list_unaligned(Cohort& cohort, const Patient& patient, std::vector<const Visit*> chosen,
                    double step) {
  std::erase(chosen, nullptr);
  for (const Visit& visit : patient.visits) {
    if (std::ranges::binary_search(chosen, &visit)) continue;
    cohort.left_out.push_back({cohort.file, visit.row, patient.id,
                               visit.time < -step / 2 ? "over half a grid step before treatment"
                                                      : "another result stands for its grid time"});
  }
}

/// The median gap between visits, rounded to 30, 90, 180 or 365 days.
double usual_step(const Cohort& cohort) {
  const double gap = summarise_sampling(cohort).median_gap;
  if (std::isnan(gap)) {
    throw InputError(cohort.file + ": no patient has results on two days; a series is needed.");
  }
  return std::ranges::min({30, 90, 180, 365}, {}, [&](int step) { return std::abs(step - gap); });
}

FormatOf formats_by_patient(Records& records, const PatientTable& table, const std::string& name) {
  const Groups groups = table.groups(records.cohort, name);
  for (std::size_t patient = 0; patient < groups.of_patient.size(); ++patient) {
    if (groups.of_patient[patient] >= 0) continue;
    throw InputError(fmt::format("{}, column '{}': patient {} has no report format; give one.",
                                 table.table().file(), name, records.cohort.patients[patient].id));
  }
  records.formats = groups.levels;
  return [groups](std::size_t patient, const Visit&) { return groups.of_patient[patient]; };
}

FormatOf formats_by_result(Records& records, const Table& table, std::size_t column) {
  std::unordered_map<std::size_t, std::size_t> row_of_line;
  for (std::size_t row = 0; row < table.rows(); ++row) row_of_line[table.line(row)] = row;
  std::unordered_map<std::string_view, int> known;
  std::unordered_map<std::size_t, int> formats;
  records.formats.clear();
  for (const Patient& patient : records.cohort.patients) {
    for (const Visit& visit : patient.visits) {
      const std::size_t row = row_of_line.at(visit.row);
      const std::string_view name = table.cell(row, column);
      if (is_missing(name)) table.refuse(row, column, "names no report format; give one.");
      const auto [entry, added] = known.try_emplace(name, static_cast<int>(known.size()));
      if (added) records.formats.emplace_back(name);
      formats[visit.row] = entry->second;
    }
  }
  return [of = std::move(formats)](std::size_t, const Visit& visit) { return of.at(visit.row); };
}

FormatOf find_formats(Records& records, const Dataset& data, const std::string& name) {
  if (name.empty()) return records.format_of;
  const Table* table = data.measurements.get();
  if (table == nullptr || (data.patients && !table->find({name}))) {
    return formats_by_patient(records, data.patient_table(), name);
  }
  return formats_by_result(
      records, *table, table->require({name}, "--format-column names one here or in --patients."));
}

/// Days since the start of treatment, or since 1970 for calendar dates; NaN if missing. Times are
/// in the unit that their header states, or else in that of the measurements.
std::vector<double> dispensing_days(const Table& table, std::size_t column, const Cohort& cohort,
                                    DateOrder order) {
  if (holds_dates(table, column)) return read_dates(table, column, order);
  const std::string& name = table.columns()[column];
  const double unit =
      days_in(bracketed_ending(name)).value_or(days_in(name).value_or(cohort.days_per_time));
  std::vector<double> days;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    days.push_back(table.number(row, column).value_or(NAN) * unit);
  }
  return days;
}

std::vector<std::vector<Dispensing>> dispensings_by_patient(Cohort& cohort, const Table& table,
                                                            const InputOptions& input,
                                                            const RecordOptions& options) {
  using column_names::named_or;
  const std::size_t id = patient_column(table, input);
  const std::size_t time = table.require(
      named_or(options.dispensing_time_column,
               {"time", "day", "week", "month", "date", "dispensing_date", "fill_date"}),
      "name the dispensings' times with --set adherence.time_column=NAME.");
  const std::size_t supply = table.require(
      named_or(options.supply_column, {"days_supply", "days_supplied", "supply", "duration"}),
      "name the days supplied with --set adherence.supply_column=NAME.");
  const auto times = dispensing_days(table, time, cohort, input.date_order);
  const bool calendar = holds_dates(table, time);

  std::vector<std::vector<Dispensing>> dispensings(cohort.patients.size());
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const auto patient = find_patient(cohort, table.cell(row, id));
    const auto days = table.number(row, supply);
    if (days && *days < 0) table.refuse(row, supply, "is negative; give the days supplied.");
    if (!patient || !days || std::isnan(times[row])) {
      cohort.left_out.push_back({table.file(), table.line(row), std::string(table.cell(row, id)),
                                 patient ? "a dispensing without a time or a supply"
                                         : "a dispensing to a patient without results"});
      continue;
    }
    const auto start = calendar ? cohort.patients[*patient].start_date : 0;
    if (!start) {
      table.refuse(row, time,
                   "is a date, but the patient's treatment start date is unknown; give times as "
                   "in the measurements, or --start-column.");
    }
    dispensings[*patient].push_back({times[row] - *start, *days});
  }
  cohort.sources.push_back(table.source());
  return dispensings;
}

void add_supplies(Records& records, const MonitoredDataset& monitored,
                  const RecordOptions& options) {
  if (!monitored.dispensings) return;
  const Table& table = *monitored.dispensings;
  std::size_t without = 0;
  for (auto& dispensings :
       dispensings_by_patient(records.cohort, table, monitored.data.input, options)) {
    without += dispensings.empty() ? 1 : 0;
    records.supplies.emplace_back(std::move(dispensings));
  }
  if (without == records.supplies.size()) {
    throw InputError(fmt::format("{}: no dispensing is to a patient of {}; check the patient ids.",
                                 table.file(), records.cohort.file));
  }
  if (without > 0) {
    records.notes.push_back(fmt::format("Adherence is unknown for {} without dispensings.",
                                        counted(without, "patient")));
  }
}

void add_covariates(Records& records, const Covariates& covariates) {
  if (covariates.has_series()) {
    throw InputError(
        "Summaries of lab series would look past a forecast's date; leave out covariates.series.");
  }
  records.covariates = covariates.at();
  std::ranges::copy(covariates.sources(), std::back_inserter(records.cohort.sources));
  records.notes = covariates.notes();
}

Records aligned_records(const Dataset& data, const RecordOptions& options, double step,
                        LastCell last) {
  Records records{.cohort = data.cohort, .follow_up_end = options.follow_up_end};
  records.format_of = find_formats(records, data, options.format_column);
  records.grid = align(records.cohort, step, records.format_of, last);
  if (!records.grid.cells.empty()) return records;
  throw InputError(records.cohort.file +
                   ": every result is from before treatment; times count from its start.");
}

/// Months or years read as days put each patient's whole record within a grid time or two.
void refuse_crowded_grid(const Records& records) {
  std::size_t results = 0;
  for (const Patient& patient : records.cohort.patients) {
    if (patient.visits.back().time > 3 * records.grid.step) return;
    results += patient.visits.size();
  }
  if (results <= 3 * records.grid.cells.size()) return;
  throw InputError(fmt::format(
      "{}: read as days, {} results share {} places on a grid of {:g} days; give the times' unit "
      "with --time-unit, or a shorter --step.",
      records.cohort.file, results, records.grid.cells.size(), records.grid.step));
}

}  // namespace

Patients Grid::everyone() const {
  Patients all(patients());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

Grid align(Cohort& cohort, double step, const FormatOf& format_of, LastCell last) {
  Grid grid{.step = step};
  for (std::size_t index = 0; index < cohort.patients.size(); ++index) {
    const Patient& patient = cohort.patients[index];
    const Visit& latest = patient.visits.back();
    if (latest.time / step > max_slots || grid.cells.size() > max_cells) {
      throw InputError(fmt::format(
          "{}, row {}: with day {} and a step of {} days, the grid passes its limit of {} times "
          "and {} cells; check the time and --time-unit, or give a longer --step.",
          cohort.file, latest.row, latest.time, step, max_slots, max_cells));
    }
    auto chosen = nearest_visits(patient.visits, step);
    if (last == LastCell::latest && !chosen.empty()) chosen.back() = &latest;
    list_unaligned(cohort, patient, chosen, step);

    const auto cell_of = [&](const Visit& visit) {
      return Cell{visit.time, visit.value, format_of(index, visit), true, visit.censored};
    };
    grid.baselines.push_back(cell_of(patient.visits.front()));
    int format = grid.baselines.back().format;
    for (std::size_t slot = 0; slot < chosen.size(); ++slot) {
      grid.cells.push_back(chosen[slot] != nullptr
                               ? cell_of(*chosen[slot])
                               : Cell{.time = grid.day(slot), .format = format});
      format = grid.cells.back().format;
    }
    grid.first.push_back(std::ranges::find_if(chosen, std::identity()) - chosen.begin());
    grid.starts.push_back(grid.cells.size());
    grid.slots = std::max(grid.slots, chosen.size());
  }
  return grid;
}

Records make_records(const MonitoredDataset& monitored, const Options& options) {
  const Dataset& data = monitored.data;
  const double step = options.step ? *options.step : usual_step(data.cohort);
  Records records = aligned_records(data, options.records, step, LastCell::nearest);
  if (!options.step && data.input.time_unit.empty()) refuse_crowded_grid(records);
  add_covariates(records, Covariates(data, records.cohort, options.covariates));
  add_supplies(records, monitored, options.records);
  return records;
}

Records make_new_records(const MonitoredDataset& monitored, const RecordOptions& options,
                         double step, const Encoding& encoding) {
  Records records = aligned_records(monitored.data, options, step, LastCell::latest);
  add_covariates(records, Covariates(monitored.data, records.cohort, encoding));
  add_supplies(records, monitored, options);
  return records;
}

}  // namespace nadir::monitoring
