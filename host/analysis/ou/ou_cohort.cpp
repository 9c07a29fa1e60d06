#include "host/analysis/ou/ou_cohort.hpp"

#include <fmt/core.h>

#include <cmath>

#include "host/core/errors.hpp"
#include "host/data/sampling.hpp"
#include "host/data/units.hpp"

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
void refuse_crowded_days(const Cohort& cohort, const OuCohort& ou) {
  const std::size_t gaps = summarise_sampling(cohort).transitions;
  if (2 * ou.transitions() >= gaps) return;
  throw InputError(fmt::format(
      "{}: read as days, {} of the {} gaps between samples fall within one day, where values are "
      "averaged. Give the times' unit with --time-unit, even if it is days",
      cohort.file, gaps - ou.transitions(), gaps));
}

void refuse_unfit_ou_values(const Cohort& cohort, const OuCohortOptions& options) {
  constexpr double largest = 1e15;  // so that a draw in single precision holds its square
  for (const Patient& patient : cohort.patients) {
    for (const Visit& visit : patient.visits) {
      if (std::abs(visit.value) > largest) {
        throw InputError(fmt::format(
            "{}, row {}: the value of patient {} is beyond {:g}; correct it, or use a larger unit",
            cohort.file, visit.row, patient.id, largest));
      }
      if (!visit.censored || options.censored_at_limit) continue;
      throw InputError(fmt::format(
          "{}, row {}: the value of patient {} is below a limit, and this model has no censoring. "
          "To take such results as equal to their limits, add --set ou.censored=limit",
          cohort.file, visit.row, patient.id));
    }
  }
}

std::optional<Groups> find_ou_groups(const Cohort& cohort, const Dataset& data,
                                     const OuCohortOptions& options) {
  if (options.group.empty()) return {};
  const Table* table = data.patients ? &data.patients->table() : data.measurements.get();
  if (table != nullptr && table->find({options.group})) {
    return data.patients ? data.patients->groups(cohort, options.group)
                         : PatientTable(*table, data.input).groups(cohort, options.group);
  }
  if (!options.group_required) return {};
  throw InputError(fmt::format(
      "{}: there is no column \"{}\". Name the column of groups with --group, or give --group none",
      data.patients ? data.patients->table().file() : cohort.file, options.group));
}

}  // namespace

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

OuCohort ou_schedules(Cohort& cohort, const OuCohortOptions& options) {
  OuCohort ou;
  for (const Patient& patient : cohort.patients) {
    ou.series.push_back(daily_series(patient, options.same_day));
    ou.averaged += patient.visits.size() - ou.series.back().years.size();
  }
  if (!options.times_certain) refuse_crowded_days(cohort, ou);
  leave_out_of_ou(cohort, ou, "values on one day only, and so no transition",
                  [](const OuSeries& series) { return series.transitions() == 0; });
  return ou;
}

OuCohort prepare_for_ou(Cohort& cohort, const Dataset& data, const OuCohortOptions& options) {
  OuCohort ou = ou_schedules(cohort, options);
  if (const auto groups = find_ou_groups(cohort, data, options)) {
    ou.groups = groups->levels;
    for (std::size_t i = 0; i < ou.series.size(); ++i) ou.series[i].group = groups->of_patient[i];
    leave_out_of_ou(cohort, ou, "no group",
                    [](const OuSeries& series) { return series.group < 0; });
  }
  if (ou.groups.size() > options.max_groups) {
    throw OptionError(
        "ou.max_groups",
        fmt::format("there are {} groups: name another column with --group, or raise it",
                    ou.groups.size()));
  }
  refuse_unfit_ou_values(cohort, options);
  return ou;
}

Findings simulate_ou(const OuDesign& design,
                     const std::function<void(const SimulatedSeries&)>& sink,
                     const Context& context) {
  constexpr std::uint32_t purpose = 0x6f757369;
  context.begin();
  const OuParameters& truth = design.truth;
  std::size_t values = 0;
  for (int i = 0; i < design.size; ++i) {
    context.progress("Simulating", i / static_cast<double>(design.size));
    Random random(design.seed, {purpose, static_cast<std::uint32_t>(i)});
    SimulatedSeries series{{fmt::format("P{}", i + 1), i % static_cast<int>(truth.theta.size())}};
    series.mu = truth.mu_mean + truth.mu_sd * random.normal();
    series.days.resize(2 + random.index(design.visits - 1));
    for (std::size_t j = 1; j < series.days.size(); ++j) {
      series.days[j] = series.days[j - 1] + std::ceil(-design.spacing * std::log(random.uniform()));
    }
    for (const double day : series.days) series.years.push_back(day / days_per_year);
    const double first = design.first[0] + design.first[1] * random.normal();
    const OuProcess process{series.mu, truth.theta[series.group], truth.sigma[series.group],
                            truth.tau};
    series.values = simulate_ou_values(design.model, process, series.years, first, random);
    values += series.values.size();
    sink(series);
  }
  context.progress("Simulating", 1);
  return {{fmt::format("Simulated {} of {}.", counted(values, "value"),
                       counted(design.size, "patient"))}};
}

}  // namespace nadir
