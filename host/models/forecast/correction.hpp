// What the training patients show to be wrong with the curve's forecasts, and its remedy.
//
// The hazard of progression in each coming cycle is the curve's own, moved on the logit scale by a
// regression on features of the history. The forecast is a blend of that and the curve's.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "host/models/forecast/forecaster.hpp"
#include "host/models/forecast/history_features.hpp"

namespace nadir {

/// It holds means, SDs and coefficients, and no patient's values. As it is made, it changes
/// nothing.
struct Correction {
  double weight = 0;  ///< of the regression in the blend
  std::size_t patients = 0;
  std::size_t events = 0;  ///< among those
  double cycle = 0;        ///< days
  int cycles = 0;          ///< that have terms of their own; later ones take the last's
  double level_offset = 0;
  std::vector<double> centres;  ///< of each input
  std::vector<double> scales;
  std::vector<double> coefficients;

  /// Whether the parts fit together, as they must for one that is read from a file.
  bool sound() const;
  /// With so few, the curve's forecasts can be neither checked nor corrected.
  bool too_few_events() const { return events < 20; }
  /// A sentence for a verdict.
  std::string describe() const;

  /// What to ask of the curve: `wanted`, run on at the same step to the whole cycles that are
  /// needed.
  ForecastSettings curve_forecast(ForecastSettings wanted) const;
  /// From the curve's risk under `curve_forecast(wanted)`, the risk up to the horizon that is
  /// wanted.
  Risk apply(const Risk& curve, const ForecastSettings& wanted, const Patient& patient,
             double landmark) const;
};

/// The risk up to a horizon at or short of its own, at the same step.
Risk within_horizon(Risk risk, const ForecastSettings& wanted);

/// The regression's terms for one history. Learning and forecasting both make them here.
class CorrectionTerms {
 public:
  /// The features, then the logits of the curve's risks by three times.
  static constexpr std::size_t inputs = HistoryFeature::count + 3;
  static constexpr int fewest_cycles = 6;

  /// `risks` are the curve's, by the end of each cycle.
  static std::array<double, inputs> inputs_of(const HistoryFeatures& features,
                                              std::span<const double> risks);
  /// How strongly each term is held back, given the penalty on a basic feature.
  static std::vector<double> penalties(int cycles, double penalty);

  CorrectionTerms(const Correction& correction, const HistoryFeatures& features,
                  std::span<const double> risks);

  /// The logit of the curve's hazard in a cycle, counted from 0.
  double offset(int cycle) const { return offsets_[cycle]; }
  std::vector<double> row(int cycle) const;
  /// The regression's risk by the end of each cycle.
  std::vector<double> risks(std::span<const double> coefficients) const;

 private:
  int cycles_;
  std::vector<double> offsets_;
  std::vector<double> steady_;  ///< the standardised inputs, then the bends of some
};

}  // namespace nadir
