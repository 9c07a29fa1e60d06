// The hierarchical curve models: their settings, and what those become for a given cohort.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/data/cohort.hpp"
#include "kernels/models/population.hpp"

namespace nadir {

class Settings;

enum class Censoring { left, exact };

struct HorseshoePrior {
  std::optional<double> expected;  ///< p0
  double slab_shape = 1;
  double slab_scale = 0.1;
  bool times_sigma = false;
  double sigma_unit = 1;  ///< that sigma is counted in, in the values' unit

  /// tau0, before any factor of sigma.
  double global_scale(std::size_t columns, std::size_t patients) const;
};

/// A model with nothing left to choose. Priors are in the values' own unit.
struct CurveModel {
  CurveKind curve = CurveKind::biexponential;
  ErrorModel error = ErrorModel::additive;
  Baseline baseline = Baseline::pooled;
  double scale = 1;  ///< s
  PopulationPrior prior;
  HorseshoePrior horseshoe;
};

/// "biexponential" or "stein-fojo".
CurveKind curve_named(std::string_view name);
/// The curve that the setting `key` names.
CurveKind read_curve(const Settings& settings, std::string_view key);
std::string curve_name(CurveKind curve);
std::vector<std::string> curve_names();
std::string error_name(ErrorModel error);

/// "rho_s", "rho_r", "pi_r", "m0", as far as the curve has them.
std::vector<std::string> effect_names(CurveKind curve);
/// The effects that covariates act on.
std::vector<int> regressed_effects(CurveKind curve);

/// From the scale of alpha to the natural one, in which draws hold patients' effects, and back.
double natural_effect(CurveKind curve, int effect, double transformed);
double transformed_effect(CurveKind curve, int effect, double natural);
/// f(time), from a patient's natural effects.
double curve_value(CurveKind curve, std::span<const double> natural, double time);

/// Applies the baseline window, the reading of zeros and the least number of values, and lists what
/// that leaves out. Afterwards no time or value is negative, and every patient has a visit.
void prepare_for_curve(Cohort& cohort, const Settings& settings);

/// Settles `curve.error = "auto"`, once for a run. Throws if the values cannot have that error.
ErrorModel choose_error(const Cohort& cohort, const Settings& settings);

/// The model for fits whose scale s comes from `patients`, unless the settings fix it.
CurveModel read_curve_model(const Settings& settings, CurveKind curve, ErrorModel error,
                            std::span<const Patient* const> patients);

}  // namespace nadir
