// model.nc: all that forecasting a new patient needs, and nothing of any one patient.
#pragma once

#include <array>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "host/data/encoding.hpp"
#include "host/engine/batch.hpp"
#include "host/models/curve_model.hpp"
#include "host/models/monitoring.hpp"
#include "host/options/settings.hpp"

namespace nadir {

/// Posterior draws of the shared parameters. Effects are in the curve's order.
struct PopulationDraws {
  std::size_t count = 0;
  std::size_t covariates = 0;
  /// [draw]. Where log m0 is anchored on the first value, its alpha is 0 and its omega is xi.
  std::array<std::vector<float>, max_effects> alpha;
  std::array<std::vector<float>, max_effects> omega;
  std::array<std::vector<float>, max_effects> beta;  ///< [covariate][draw]; empty if none acts
  std::vector<float> sigma;
  std::vector<float> proportional;  ///< empty unless the error is combined
};

/// A few thousand of a fit's draws, evenly spaced.
PopulationDraws population_draws(const CurveModel& model, const DrawStore& store);

struct SavedModel {
  CurveKind curve = CurveKind::biexponential;
  ErrorModel error = ErrorModel::additive;
  Baseline baseline = Baseline::pooled;
  PopulationDraws population;
  Monitoring monitoring;

  std::optional<Encoding> encoding;
  std::string censoring;       ///< the setting curve.censoring
  double baseline_window = 0;  ///< days
  std::string marker;
  std::string unit;
  double days_per_time = 1;            ///< the unit in which the fitted file gave its times
  std::vector<Settings::Change> rule;  ///< the settings of progression that the fit was given
  std::size_t patients = 0;
  bool converged = false;
};

/// The day up to which `fit` summarises lab series; infinite unless the settings give one.
double lab_landmark(const Settings& settings);

/// For `fit`, while the draws can still be read.
void write_model_file(const std::filesystem::path& path, const CurveModel& model,
                      const Cohort& cohort, const Encoding& encoding, const FitResult& fit,
                      const Settings& settings);

SavedModel read_model_file(const std::filesystem::path& path);

}  // namespace nadir
