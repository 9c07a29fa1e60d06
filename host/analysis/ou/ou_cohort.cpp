#include "host/analysis/ou/ou_cohort.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <optional>

#include "host/core/errors.hpp"
#include "host/core/statistics.hpp"
#include "host/data/patient_table.hpp"
#include "host/data/sampling.hpp"
#include "host/data/units.hpp"
#include "host/options/settings.hpp"

namespace nadir {
namespace {

/// Keeps `cohort.patients` and `ou.series` in step.
void leave_out_of_ou(Cohort& cohort, OuCohort& ou, const char* reason,
                     bool (*unusable)(const OuSeries&)) {
  std::vector<Patient> kept;
  for (std::size_t i = 0; i < ou.series.size(); ++i) {
    if (unusable(ou.series[i])) {
      cohort.left_out.push_back({cohort.file, 0, ou.series[i].id, reason});
    } else {
      kept.push_back(std::move(cohort.patients[i]));
    }
  }
  cohort.patients = std::move(kept);
  std::erase_if(ou.series, unusable);
  if (ou.series.empty()) {
    throw InputError(fmt::format(
        "{}: no patient is left to model; the last, {}, has {}. A patient needs values on two "
        "days, and a group if there are groups",
        cohort.file, cohort.left_out.back().patient, reason));
  }
}

/// Times in years that are read as days would mostly be averaged away.
void refuse_crowded_days(const Cohort& cohort, const OuCohort& ou, const Settings& settings) {
  const std::size_t gaps = summarise_sampling(cohort).transitions;
  if (settings.given("ou.same_day") || settings.given("input.time_unit") ||
      2 * ou.transitions() >= gaps) {
    return;
  }
  throw InputError(fmt::format(
      "{}: read as days, {} of the {} gaps between samples fall within one day, where values are "
      "averaged. Give the times' unit with --time-unit, even if it is days",
      cohort.file, gaps - ou.transitions(), gaps));
}

void refuse_unfit_ou_values(const Cohort& cohort, const Settings& settings) {
  constexpr double largest = 1e15;  // so that a draw in single precision holds its square
  const bool at_limit = settings.choice<bool>("ou.censored", {{"refuse", false}, {"limit", true}});
  for (const Patient& patient : cohort.patients) {
    for (const Visit& visit : patient.visits) {
      if (std::abs(visit.value) > largest) {
        throw InputError(fmt::format(
            "{}, row {}: the value of patient {} is beyond {:g}; correct it, or use a larger unit",
            cohort.file, visit.row, patient.id, largest));
      }
      if (!visit.censored || at_limit) continue;
      throw InputError(fmt::format(
          "{}, row {}: the value of patient {} is below a limit, and this model has no censoring. "
          "To take such results as equal to their limits, add --set ou.censored=limit",
          cohort.file, visit.row, patient.id));
    }
  }
}

/// A long table may carry its own column of groups. A pipe cannot be read a second time.
std::optional<PatientTable> table_of_ou_groups(const Cohort& cohort, const Settings& settings) {
  if (PatientTable::given(settings)) return PatientTable(settings);
  if (!std::filesystem::is_regular_file(cohort.file)) return {};
  Settings own = settings;
  own.set({"patients.file", cohort.file});
  own.set({"patients.sheet", settings.text("input.sheet")});
  own.set({"patients.where", settings.texts("input.where")});
  return PatientTable(own);
}

std::optional<Groups> read_ou_groups(const Cohort& cohort, const Settings& settings) {
  const std::string named = settings.text("ou.group");
  if (named == "none") return {};
  const std::string column = named.empty() ? "group" : named;
  const auto table = table_of_ou_groups(cohort, settings);
  if (table && table->has_column(column)) return table->groups(cohort, column);
  if (named.empty() && !PatientTable::given(settings)) return {};
  throw InputError(fmt::format(
      "{}: there is no column \"{}\". Name the column of groups with --group, or give --group none",
      PatientTable::given(settings) ? settings.text("patients.file") : cohort.file, column));
}

}  // namespace

std::size_t OuCohort::transitions() const {
  std::size_t count = 0;
  for (const OuSeries& one : series) count += one.transitions();
  return count;
}

OuSeries daily_series(const Patient& patient, double same_day) {
  OuSeries series{patient.id};
  for (auto first = patient.visits.begin(); first != patient.visits.end();) {
    double later = 0;
    double total = 0;
    auto visit = first;
    for (; visit != patient.visits.end() && visit->time - first->time <= same_day; ++visit) {
      later += visit->time - first->time;
      total += visit->value;
    }
    const auto count = static_cast<double>(visit - first);
    series.years.push_back((first->time + later / count) / days_per_year);
    series.values.push_back(total / count);
    first = visit;
  }
  return series;
}

OuCohort ou_schedules(Cohort& cohort, const Settings& settings) {
  const double same_day = settings.number("ou.same_day", not_negative);
  OuCohort ou;
  for (const Patient& patient : cohort.patients) {
    ou.series.push_back(daily_series(patient, same_day));
    ou.averaged += patient.visits.size() - ou.series.back().years.size();
  }
  refuse_crowded_days(cohort, ou, settings);
  leave_out_of_ou(cohort, ou, "values on one day only, and so no transition",
                  [](const OuSeries& series) { return series.transitions() == 0; });
  return ou;
}

OuCohort prepare_for_ou(Cohort& cohort, const Settings& settings) {
  OuCohort ou = ou_schedules(cohort, settings);
  if (const auto groups = read_ou_groups(cohort, settings)) {
    ou.groups = groups->levels;
    for (std::size_t i = 0; i < ou.series.size(); ++i) ou.series[i].group = groups->of_patient[i];
    leave_out_of_ou(cohort, ou, "no group",
                    [](const OuSeries& series) { return series.group < 0; });
  }
  if (ou.groups.size() > static_cast<std::size_t>(settings.integer("ou.max_groups", {1}))) {
    settings.refuse(
        "ou.max_groups",
        fmt::format("there are {} groups: name another column with --group, or raise it",
                    ou.groups.size()));
  }
  refuse_unfit_ou_values(cohort, settings);
  return ou;
}

void suit_ou_scale(OuModel& model, const OuCohort& cohort, const Settings& settings) {
  std::vector<double> values;
  for (const OuSeries& series : cohort.series) {
    values.insert(values.end(), series.values.begin(), series.values.end());
  }
  const double centre = mean(values);
  const double spread = standard_deviation(values);
  if (std::hypot(centre, spread) <= settings.number("ou.largest_plain", positive) &&
      spread >= settings.number("ou.smallest_plain", not_negative)) {
    return;
  }
  const auto [least, most] = std::minmax_element(values.begin(), values.end());
  model.origin = settings.number_or_auto("ou.origin").value_or(centre);
  model.unit = settings.number_or_auto("ou.unit", positive).value_or(*least < *most ? spread : 1);
}

}  // namespace nadir
