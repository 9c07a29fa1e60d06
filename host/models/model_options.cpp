#include "host/models/model_options.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/core/errors.hpp"
#include "host/core/statistics.hpp"
#include "host/data/units.hpp"

namespace nadir {
namespace {

[[noreturn]] void refuse_visit(const Cohort& cohort, const Patient& patient, const Visit& visit,
                               std::string_view problem) {
  throw InputError(fmt::format("{}, row {}, value column (patient {}): {}", cohort.file, visit.row,
                               patient.id, problem));
}

void apply_baseline_window(Cohort& cohort, Patient& patient, double window) {
  std::erase_if(patient.visits, [&](const Visit& visit) {
    if (visit.time >= -window) return false;
    cohort.left_out.push_back({cohort.file, visit.row, patient.id,
                               fmt::format("taken more than {} days before treatment", window)});
    return true;
  });
  for (Visit& visit : patient.visits) {
    if (visit.value < 0) {
      refuse_visit(
          cohort, patient, visit,
          fmt::format("{} is negative, which this curve cannot be. Write 0 or <LIMIT for an "
                      "undetectable result, and leave the cell empty for a missing one.",
                      visit.value));
    }
    if (visit.time >= 0) continue;
    visit.days_early = static_cast<float>(-visit.time);
    visit.time = 0;
  }
}

/// Whether the patient stays.
bool has_enough_values(Cohort& cohort, const Patient& patient, int least_positive) {
  const auto positives = std::count_if(patient.visits.begin(), patient.visits.end(),
                                       [](const Visit& visit) { return visit.value > 0; });
  if (!patient.visits.empty() && positives >= least_positive) return true;
  cohort.left_out.push_back({cohort.file, 0, patient.id,
                             patient.visits.empty()
                                 ? "no visit from the baseline window on"
                                 : fmt::format("fewer than {} non-zero values", least_positive)});
  return false;
}

double default_scale(std::span<const Patient* const> patients) {
  std::vector<double> firsts;
  std::vector<double> all;
  for (const Patient* patient : patients) {
    for (const Visit& visit : patient->visits) {
      if (visit.value <= 0) continue;
      if (&visit == patient->visits.data()) firsts.push_back(visit.value);
      if (firsts.empty()) all.push_back(visit.value);
    }
  }
  if (firsts.empty() && all.empty()) {
    throw InputError(
        "every value is zero, so the model has no scale; check the value column, or set "
        "curve.scale.");
  }
  return median(firsts.empty() ? all : firsts);
}

/// 0 if there is a bare zero among them.
double least_value(std::span<const Patient* const> patients) {
  double least = patients.empty() ? 0 : HUGE_VAL;
  for (const Patient* patient : patients) {
    for (const Visit& visit : patient->visits) least = std::min(least, visit.value);
  }
  return least;
}

}  // namespace

void prepare_for_curve(Cohort& cohort, const ModelOptions& options) {
  for (Patient& patient : cohort.patients)
    apply_baseline_window(cohort, patient, options.baseline_window);
  std::erase_if(cohort.patients, [&](const Patient& patient) {
    return !has_enough_values(cohort, patient, options.min_positive);
  });
  if (cohort.patients.empty()) {
    throw InputError(fmt::format("{}: no patient is left to fit ({}); check the times and values.",
                                 cohort.file, cohort.left_out.back().reason));
  }
  for (Patient& patient : cohort.patients) {
    const Visit& first = patient.visits.front();
    if (options.spec.population.baseline == Baseline::first_value &&
        (first.censored || first.value == 0)) {
      refuse_visit(cohort, patient, first,
                   "the published prior centres m0 on the first value, which is zero or censored. "
                   "Use --set curve.baseline=pooled, or leave the patient out.");
    }
    for (Visit& visit : patient.visits) {
      if (visit.censored && options.censoring != Censoring::left) visit.taken_as_exact = true;
      visit.censored = options.censoring == Censoring::left && (visit.censored || visit.value == 0);
      const bool limited = visit.censored && options.error.zero_limit != 0.0;
      if (options.error.scale == ErrorScale::lognormal && visit.value == 0 && !limited) {
        refuse_visit(cohort, patient, visit,
                     "lognormal error needs a detection limit for a zero. Write it as <LIMIT, or "
                     "use --error combined.");
      }
    }
  }
}

ModelSpec model_spec(const ModelOptions& options, const ErrorFamily& error,
                     std::span<const Patient* const> patients, std::string_view unit) {
  ModelSpec model = options.spec;
  PopulationSpec& population = model.population;
  model.error.family = error;
  if (error.vanishes()) model.error.unseen_zero_limit = least_value(patients);
  population.scale =
      options.scale ? convert_value(*options.scale, options.unit_factor) : default_scale(patients);
  population.alpha.at(model.curve.size() - 1).centre += std::log(population.scale);
  double sigma = options.sigma_scale.value_or(1);
  if (error.scale != ErrorScale::lognormal) {
    population.horseshoe.sigma_unit = unit_factor(options.sigma_unit, unit).value_or(1);
    const double factor =
        options.preset_sigma_scale ? population.horseshoe.sigma_unit : options.unit_factor;
    sigma = options.sigma_scale ? convert_value(sigma, factor) : population.scale / 2;
  }
  model.error.sigma.centre = std::log(sigma);
  return model;
}

}  // namespace nadir
