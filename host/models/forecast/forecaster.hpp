// Forecasts of progression, made where the draws are and read back as risks.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "host/diagnostics/diagnostics.hpp"
#include "host/engine/posterior.hpp"
#include "host/models/model_spec.hpp"
#include "host/models/monitoring.hpp"
#include "host/models/progression.hpp"
#include "kernels/reductions/forecast_view.hpp"

namespace nadir {

/// A forecast of values in a known unit. Times are days.
struct ForecastSettings {
  ForecastMethod method = ForecastMethod::simulated_visits;
  ProgressionRule rule;
  double cycle = 0;
  double horizon = 0;
  int steps = 0;  ///< risk is known at this many evenly spaced times, the last at the horizon
  bool crossing = false;  ///< whether to find when the curve reaches the high line, for `safe_gap`

  double step() const { return horizon / steps; }
};

/// What the user asks of a forecast.
struct ForecastOptions {
  ForecastMethod method = ForecastMethod::simulated_visits;
  RuleOptions rule;
  double cycle = 0;  ///< days
  double horizon_cycles = 0;
  double time_step = 0;   ///< the most days between the times at which risk is known
  bool corrected = true;  ///< by what followed among the training patients

  /// Throws InputError if the rule does not suit values in `unit`, or the steps are too many.
  ForecastSettings in_unit(std::string_view unit) const;
};

/// A sentence for a methods paragraph.
std::string describe_forecast(const ForecastSettings& settings);

/// A patient to forecast, as known on the day `landmark`.
struct ForecastOrigin {
  std::string id;
  double landmark = 0;
  Standing standing;
};

struct Risk {
  /// Of progression by the end of each step. A patient who has already progressed is at 1.
  std::vector<double> by_step;
  double mcse = 0;  ///< of the last; NaN if the draws cannot tell
  /// That the curve has reached the high line by then, if that was asked for.
  std::vector<double> crossed_by_step;

  double at_horizon() const { return by_step.back(); }
};

/// The days until the next visit is due: when the chance that the marker has reached the high line,
/// or that of progression, passes `limit`. A high value that awaits confirmation is due now.
double safe_gap(const Risk& risk, const Standing& standing, const ForecastSettings& forecast,
                double limit);

/// The draws must hold the error's parameters, and the effects of these patients alone and in this
/// order. `model` must outlive it.
class Forecaster : public Reduction {
 public:
  Forecaster(const ForecastSettings& settings, const ModelSpec& model, Monitoring monitoring,
             std::vector<ForecastOrigin> origins);

  std::vector<Variable> variables() const override;
  Tasks tasks(const Backend& backend, const DrawLayout& layout, const DrawWindow& window,
              std::size_t first_draw, RandomKey key) override;

  const std::vector<ForecastOrigin>& origins() const { return origins_; }
  Risk risk(const DrawStore& store, std::size_t patient) const;
  /// The same without its Monte Carlo error.
  Risk rough_risk(const DrawStore& store, std::size_t patient) const;

 private:
  /// The steps, counted from 1, at which a draw has not progressed.
  struct ClearSteps {
    int first = 0;
    int last = 0;
  };

  ForecastStart start_of(const ForecastOrigin& origin) const;
  void pack(const Backend& backend);
  std::vector<ClearSteps> clear_steps(const DrawStore& store, std::size_t patient) const;
  std::vector<double> shares_progressed(const std::vector<ClearSteps>& clear) const;
  std::vector<double> shares_crossed(const DrawStore& store, std::size_t patient) const;
  double constant_mcse(const DrawStore& store, std::size_t patient) const;

  ForecastSettings settings_;
  const ModelSpec& model_;
  Monitoring monitoring_;
  std::vector<ForecastOrigin> origins_;
  Buffer<float> gaps_;
  Buffer<ForecastStart> starts_;
  Buffer<ForecastView> view_;
};

/// The rule for some variables, and a limit on the Monte Carlo error of every forecast.
struct ForecastRule {
  std::shared_ptr<const Forecaster> forecaster;  ///< null for a fit without forecasts
  std::vector<std::string> variables;
  ConvergenceRule rule;
  double max_mcse = 0;
  std::vector<Risk> judged;  ///< what `risks` has worked out

  Verdict judge(const DrawStore& store);
  /// Of each patient, from the draws that were judged last.
  const std::vector<Risk>& risks(const DrawStore& store);
};

}  // namespace nadir
