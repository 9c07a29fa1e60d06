#include "host/models/curve_model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/core/errors.hpp"
#include "host/core/statistics.hpp"
#include "host/data/units.hpp"
#include "kernels/models/curves.hpp"

namespace nadir {
namespace {

Effect kind_of_effect(CurveKind curve, int effect) {
  return visit_curve(curve, [&](auto model) { return model.kinds.at(effect); });
}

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
    visit.time = std::max(visit.time, 0.0);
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

}  // namespace

double HorseshoePrior::global_scale(std::size_t columns, std::size_t patients) const {
  const auto count = static_cast<double>(columns);
  const double relevant = expected.value_or(std::clamp(std::floor(count / 2), 1.0, 10.0));
  if (columns > 1 && relevant >= count) {
    throw InputError(fmt::format(
        "horseshoe.expected is {}; give fewer than the {} covariate columns.", relevant, columns));
  }
  return (columns > 1 ? relevant / (count - relevant) : 1) /
         std::sqrt(static_cast<double>(patients));
}

std::vector<std::string> curve_names() {
  std::vector<std::string> names;
  for (const CurveKind curve : curve_kinds) names.push_back(curve_name(curve));
  return names;
}

std::string curve_name(CurveKind curve) {
  return visit_curve(curve, [](auto model) { return model.name; });
}

CurveKind curve_named(std::string_view name) {
  for (const CurveKind curve : curve_kinds) {
    if (curve_name(curve) == name) return curve;
  }
  throw InputError(fmt::format("'{}' is not a curve that this version knows.", name));
}

std::string error_name(ErrorModel error) {
  constexpr std::array names{"additive", "combined", "lognormal"};
  return names.at(static_cast<std::size_t>(error));
}

std::vector<std::string> effect_names(CurveKind curve) {
  return visit_curve(curve, [](auto model) {
    constexpr std::array all{"rho_s", "rho_r", "pi_r", "m0"};
    std::vector<std::string> names;
    for (const Effect kind : model.kinds)
      names.emplace_back(all.at(static_cast<std::size_t>(kind)));
    return names;
  });
}

std::vector<int> regressed_effects(CurveKind curve) {
  std::vector<int> effects;
  for (int k = 1; kind_of_effect(curve, k) != Effect::m0; ++k) effects.push_back(k);
  return effects;
}

double natural_effect(CurveKind curve, int effect, double transformed) {
  return natural_scale(kind_of_effect(curve, effect), transformed);
}

double transformed_effect(CurveKind curve, int effect, double natural) {
  return normal_scale(kind_of_effect(curve, effect), natural);
}

double curve_value(CurveKind curve, std::span<const double> natural, double time) {
  return visit_curve(curve, [&](auto model) { return model.formula(natural.data(), time); });
}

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
    if (options.baseline == Baseline::first_value && (first.censored || first.value == 0)) {
      refuse_visit(cohort, patient, first,
                   "the published prior centres m0 on the first value, which is zero or censored. "
                   "Use --set curve.baseline=pooled, or leave the patient out.");
    }
    for (Visit& visit : patient.visits) {
      visit.censored = options.censoring == Censoring::left && (visit.censored || visit.value == 0);
    }
  }
}

ErrorModel choose_error(const Cohort& cohort, const ModelOptions& options) {
  std::vector<double> positives;
  bool zeros = false;
  for (const Patient& patient : cohort.patients) {
    for (const Visit& visit : patient.visits) {
      if (visit.value > 0) positives.push_back(visit.value);
      zeros = zeros || visit.value <= 0;
      if (zeros && options.error == ErrorModel::lognormal) {
        refuse_visit(cohort, patient, visit,
                     "lognormal error needs a detection limit for a zero. Write it as <LIMIT, or "
                     "use --error combined.");
      }
    }
  }
  if (options.error) return *options.error;
  const bool wide = quantile(positives, 0.95) > options.wide_ratio * quantile(positives, 0.05);
  if (!wide) return ErrorModel::additive;
  return zeros ? ErrorModel::combined : ErrorModel::lognormal;
}

CurveModel curve_model(const ModelOptions& options, ErrorModel error,
                       std::span<const Patient* const> patients, std::string_view unit) {
  CurveModel model{
      options.curve,
      error,
      options.baseline,
      options.scale ? convert_value(*options.scale, options.unit_factor) : default_scale(patients),
      options.prior,
      options.horseshoe};
  model.prior.alpha_mean.at(effect_names(model.curve).size() - 1) += std::log(model.scale);
  if (error == ErrorModel::lognormal) {
    model.prior.sigma.scale = options.sigma_scale.value_or(1);
    return model;
  }
  model.horseshoe.sigma_unit = unit_factor(options.sigma_unit, unit).value_or(1);
  const double factor =
      options.preset_sigma_scale ? model.horseshoe.sigma_unit : options.unit_factor;
  model.prior.sigma.scale =
      options.sigma_scale ? convert_value(*options.sigma_scale, factor) : model.scale / 2;
  return model;
}

}  // namespace nadir
