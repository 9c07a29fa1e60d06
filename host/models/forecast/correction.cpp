#include "host/models/forecast/correction.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/core/logistic.hpp"
#include "host/core/result_table.hpp"

namespace nadir {
namespace {

/// The curve's chances are shares of draws, so anything under this is noise.
constexpr double least_chance = 0.005;
/// In SDs. A history unlike any in training is treated as the most extreme that was likely there.
constexpr double furthest_input = 3.5;
constexpr std::size_t risk_input = CorrectionTerms::inputs - 1;
constexpr std::array<std::size_t, 4> bent_inputs{HistoryFeature::distance, HistoryFeature::landmark,
                                                 HistoryFeature::median_recent_distance,
                                                 risk_input};
constexpr std::array knots{-1.0, 0.0, 1.0};

double smoothed_logit(double events, double at_risk) {
  return logit((events + least_chance) / (at_risk + 2 * least_chance));
}

/// An input may matter most for the next visit, so it has a second term that fades by cycle.
double fading(int cycle) { return std::exp2(-cycle) - 1.0 / 3; }

int whole_cycles(double days, double cycle) {
  return static_cast<int>(std::ceil(days / cycle - 1e-9));
}

/// Between steps, it rises evenly.
double risk_by_day(const Risk& risk, double step, double day) {
  const double place = std::min(day / step, static_cast<double>(risk.by_step.size()));
  const auto before = static_cast<std::size_t>(std::max(std::ceil(place) - 1, 0.0));
  return std::lerp(before == 0 ? 0 : risk.by_step[before - 1], risk.by_step[before],
                   place - static_cast<double>(before));
}

}  // namespace

std::array<double, CorrectionTerms::inputs> CorrectionTerms::inputs_of(
    const HistoryFeatures& features, std::span<const double> risks) {
  std::array<double, inputs> values{};
  auto* next = std::ranges::copy(features, values.begin()).out;
  for (const int cycle : {0, 2, fewest_cycles - 1}) *next++ = smoothed_logit(risks[cycle], 1);
  for (const int time : {HistoryFeature::landmark, HistoryFeature::since_visit})
    values.at(time) = std::log1p(values.at(time));
  return values;
}

CorrectionTerms::CorrectionTerms(const Correction& correction, const HistoryFeatures& features,
                                 std::span<const double> risks)
    : cycles_(correction.cycles) {
  for (double before = 0; const double risk : risks) {
    offsets_.push_back(smoothed_logit(risk - before, 1 - before));
    before = risk;
  }
  for (std::size_t j = 0; const double value : inputs_of(features, risks)) {
    steady_.push_back(std::clamp((value - correction.centres[j]) / correction.scales[j],
                                 -furthest_input, furthest_input));
    ++j;
  }
  for (const std::size_t j : bent_inputs) {
    for (const double knot : knots) steady_.push_back(std::max(steady_[j] - knot, 0.0));
  }
}

// A row is an intercept, a slope on the curve's logit, a shift for each cycle, the steady terms,
// and the fading ones.
std::vector<double> CorrectionTerms::row(int cycle) const {
  std::vector<double> terms(2 + cycles_);
  terms[0] = 1;
  terms[1] = offsets_[cycle];
  terms[2 + std::min(cycle, cycles_ - 1)] = 1;
  terms.insert(terms.end(), steady_.begin(), steady_.end());
  for (std::size_t j = 0; j < inputs; ++j)
    terms.push_back(steady_[j] * fading(std::min(cycle, cycles_ - 1)));
  return terms;
}

std::vector<double> CorrectionTerms::penalties(int cycles, double penalty) {
  constexpr double all_but_free = 0.1;
  constexpr double on_further_features = 3;
  std::vector<double> of_inputs(inputs, on_further_features * penalty);
  std::fill_n(of_inputs.begin(), HistoryFeature::basic, penalty);
  of_inputs[risk_input] = penalty;
  std::vector<double> all(2, all_but_free);
  all.insert(all.end(), cycles, 1);
  all.insert(all.end(), of_inputs.begin(), of_inputs.end());
  all.insert(all.end(), bent_inputs.size() * knots.size(), on_further_features * penalty);
  all.insert(all.end(), of_inputs.begin(), of_inputs.end());
  return all;
}

std::vector<double> CorrectionTerms::risks(std::span<const double> coefficients) const {
  const double* steady = &coefficients[2 + cycles_];
  const double level = std::inner_product(steady_.begin(), steady_.end(), steady, coefficients[0]);
  const double early =
      std::inner_product(steady_.begin(), steady_.begin() + inputs, steady + steady_.size(), 0.0);
  std::vector<double> by_cycle;
  double clear = 1;
  for (int cycle = 0; cycle < std::ssize(offsets_); ++cycle) {
    const int own = std::min(cycle, cycles_ - 1);
    clear *= 1 - logistic(level + (1 + coefficients[1]) * offsets_[cycle] + coefficients[2 + own] +
                          early * fading(own));
    by_cycle.push_back(1 - clear);
  }
  return by_cycle;
}

bool Correction::sound() const {
  if (weight == 0) return true;
  return weight > 0 && weight <= 1 && cycle > 0 && level_offset > 0 &&
         cycles >= CorrectionTerms::fewest_cycles && cycles < std::ssize(coefficients) &&
         coefficients.size() == CorrectionTerms::penalties(cycles, 1).size() &&
         centres.size() == CorrectionTerms::inputs && scales.size() == centres.size() &&
         std::ranges::min(scales) > 0;
}

std::string Correction::describe() const {
  const std::string basis =
      fmt::format("{} among {}", counted(events, "progression"), counted(patients, "patient"));
  if (weight == 0) {
    return fmt::format("Forecasts will be the curve's own: {} {} correct them.", basis,
                       too_few_events() ? "are too few to check or" : "show no need to");
  }
  return fmt::format(
      "Forecasts will be corrected by what followed in this cohort, with a weight of {:.2f}: {} "
      "show the need.",
      weight, basis);
}

ForecastSettings Correction::curve_forecast(ForecastSettings wanted) const {
  if (weight == 0) return wanted;
  const double step = wanted.step();
  wanted.steps = whole_cycles(
      cycle * std::max(CorrectionTerms::fewest_cycles, whole_cycles(wanted.horizon, cycle)), step);
  wanted.horizon = wanted.steps * step;
  return wanted;
}

Risk within_horizon(Risk risk, const ForecastSettings& wanted) {
  risk.by_step.resize(wanted.steps);
  if (!risk.crossed_by_step.empty()) risk.crossed_by_step.resize(wanted.steps);
  return risk;
}

Risk Correction::apply(const Risk& curve, const ForecastSettings& wanted, const Patient& patient,
                       double landmark) const {
  Risk risk = within_horizon(curve, wanted);
  if (weight == 0 || standing_at(wanted.rule, patient, landmark).progression) return risk;
  const auto features = history_features(wanted.rule, level_offset, cycle, patient, landmark);
  if (!features) return risk;

  const double step = wanted.step();
  std::vector<double> own(
      std::max(CorrectionTerms::fewest_cycles, whole_cycles(wanted.horizon, cycle)));
  for (std::size_t k = 0; k < own.size(); ++k)
    own[k] = risk_by_day(curve, step, static_cast<double>(k + 1) * cycle);
  const std::vector<double> learned = CorrectionTerms(*this, *features, own).risks(coefficients);
  // Within a cycle the risk comes when the curve's does, or evenly if the curve gives it none.
  for (int i = 0; i < wanted.steps; ++i) {
    const double day = (i + 1) * step;
    const int k =
        std::clamp<int>(whole_cycles(day, cycle) - 1, 0, static_cast<int>(own.size()) - 1);
    const double own_before = k == 0 ? 0 : own[k - 1];
    const double share = (curve.by_step[i] - own_before + least_chance * (day / cycle - k)) /
                         (own[k] - own_before + least_chance);
    risk.by_step[i] = std::lerp(
        curve.by_step[i],
        std::lerp(k == 0 ? 0 : learned[k - 1], learned[k], std::clamp(share, 0.0, 1.0)), weight);
  }
  // The Monte Carlo error passes through as a like change in all the curve's risks does.
  const std::size_t last = std::max(whole_cycles(wanted.horizon, cycle) - 1, 0);
  const double nudge = (own.back() < 0.5 ? 1 : -1) * std::min(curve.mcse, 0.5);
  const double whole = own.back();
  for (double& value : own) value += nudge * (whole > 0 ? value / whole : 1);
  risk.mcse = std::abs(std::lerp(
      nudge, CorrectionTerms(*this, *features, own).risks(coefficients)[last] - learned[last],
      weight));
  return risk;
}

}  // namespace nadir
