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

/// What the user asks of a model. The data settle the rest: see `curve_model`.
struct ModelOptions {
  CurveKind curve = CurveKind::biexponential;
  std::optional<ErrorModel> error;
  double wide_ratio = 0;
  std::optional<double> scale;  ///< s
  double baseline_window = 0;   ///< days
  Censoring censoring = Censoring::left;
  int min_positive = 0;
  Baseline baseline = Baseline::pooled;
  PopulationPrior prior;  ///< with log m0 in units of s, and without sigma's scale
  std::optional<double> sigma_scale;
  std::string sigma_unit;  ///< of a preset's `sigma_scale` and of `horseshoe.times_sigma`
  bool preset_sigma_scale = false;
  HorseshoePrior horseshoe;
  /// What the values have been multiplied by since the user stated `scale` and `sigma_scale`.
  double unit_factor = 1;
};

/// "biexponential" or "stein-fojo".
CurveKind curve_named(std::string_view name);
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
void prepare_for_curve(Cohort& cohort, const ModelOptions& options);

/// Settles `curve.error = "auto"`, once for a run. Throws if the values cannot have that error.
ErrorModel choose_error(const Cohort& cohort, const ModelOptions& options);

/// The model for fits whose scale s comes from `patients`, unless the settings fix it.
CurveModel curve_model(const ModelOptions& options, ErrorModel error,
                       std::span<const Patient* const> patients, std::string_view unit = {});

}  // namespace nadir
