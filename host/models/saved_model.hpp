// All that forecasting a new patient needs, and nothing of any one patient.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "host/data/encoding.hpp"
#include "host/diagnostics/draws.hpp"
#include "host/models/curve_model.hpp"
#include "host/models/monitoring.hpp"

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

/// At most `most` of a fit's draws, evenly spaced.
PopulationDraws population_draws(const CurveModel& model, const DrawStore& store,
                                 std::size_t most = 4096);

struct SavedModel {
  CurveKind curve = CurveKind::biexponential;
  ErrorModel error = ErrorModel::additive;
  Baseline baseline = Baseline::pooled;
  PopulationDraws population;
  Monitoring monitoring;

  std::optional<Encoding> encoding;
  Censoring censoring = Censoring::left;
  double baseline_window = 0;  ///< days
  std::string marker;
  std::string unit;
  double days_per_time = 1;   ///< the unit in which the fitted file gave its times
  std::string rule_settings;  ///< those of [progression] that the fit was given, a KEY=VALUE a line
  std::size_t patients = 0;
  bool converged = false;
};

}  // namespace nadir
