#include "host/analysis/fit/patient_curve.hpp"

#include <algorithm>
#include <cmath>

#include "host/core/result_table.hpp"
#include "host/diagnostics/draws.hpp"

namespace nadir {

EffectDraws spaced_effects(const DrawStore& store, const CurveSpec& curve, std::size_t patient,
                           std::size_t count) {
  EffectDraws draws;
  const std::vector<std::string> names = curve.effect_names();
  for (std::size_t effect = 0; effect < names.size(); ++effect) {
    const auto values = spaced_draws(store, store.layout().column(names[effect]) + patient, count);
    draws.resize(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) draws[i][effect] = values[i];
  }
  return draws;
}

PatientCurve patient_curve(const CurveSpec& curve, const EffectDraws& draws, double until) {
  constexpr int points = 28;
  constexpr double moment = 1e-12;
  EffectDraws resistant = draws;
  for (auto& effects : resistant) effects.front() = -1e3 / moment;
  std::vector<double> values(draws.size());
  const auto interval = [&](const EffectDraws& effects, double day) {
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = curve.value(effects[i], day);
    return central_interval(values);
  };
  PatientCurve made{until};
  for (int i = 0; i < points; ++i) {
    // Closer together at first, where the response is steepest.
    const double day = significant(until * std::pow(i / (points - 1.0), 1.4));
    made.days.push_back(day);
    made.fitted.push_back(interval(draws, day));
    if (curve.effects.front().transform != Transform::log_of_negative) continue;
    made.resistant.push_back(interval(resistant, std::max(day, moment)).middle);
  }
  return made;
}

}  // namespace nadir
