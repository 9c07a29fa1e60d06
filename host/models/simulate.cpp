#include "host/models/simulate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/core/errors.hpp"
#include "host/core/parallel.hpp"
#include "host/models/progression.hpp"

namespace nadir {
namespace {

std::vector<double> scheduled_times(const Schedule& schedule, Random& random) {
  const double planned = (schedule.visits - 1) * (1 - schedule.staggered * random.uniform());
  std::vector<double> times{0};
  for (int visit = 1; visit <= std::lround(planned); ++visit) {
    if (random.uniform() < schedule.dropout) break;
    if (random.uniform() < schedule.missed) continue;
    const double time = (visit + schedule.jitter * (2 * random.uniform() - 1)) * schedule.spacing;
    times.push_back(schedule.spacing >= 2 ? std::round(time) : time);
  }
  return times;
}

std::vector<double> simulated_times(const Simulation& simulation, std::size_t patient,
                                    Random& random) {
  if (simulation.visits_of.empty()) return scheduled_times(simulation.schedule, random);
  std::vector<double> times;
  for (const Visit& visit : simulation.visits_of[patient % simulation.visits_of.size()].visits) {
    times.push_back(std::max(visit.time, 0.0));
  }
  return times;
}

/// Every cell is resistant or, in a curve without such a share, nothing decays.
void remove_response(const CurveSpec& curve, Effects& effects) {
  constexpr double beyond_rounding = 40;
  const auto share = std::ranges::find(curve.effects, Transform::logit, &Effect::transform);
  const auto decay = std::ranges::find(curve.effects, Rate::decay, &Effect::rate);
  const auto k = static_cast<int>(
      std::min(share == curve.effects.end() ? decay : share, curve.effects.end() - 1) -
      curve.effects.begin());
  if (k + 1 < curve.size())
    effects.at(k) =
        curve.natural(k, share == curve.effects.end() ? -beyond_rounding : beyond_rounding);
}

Visit measured_visit(const Simulation& simulation, const Noise<double>& noise, double time,
                     double curve, Random& random) {
  double value = draw_value(simulation.model.error.family, noise, curve, random);
  // Dividing by 100 gives the double nearest to 0.07, where multiplying by 0.01 does not.
  if (simulation.resolution > 0) {
    value = std::round(value / simulation.resolution) / (1 / simulation.resolution);
  }
  const double zero_limit = simulation.model.error.family.zero_limit;
  if (zero_limit > 0 && value <= zero_limit) return {time, 0, true};
  if (value <= simulation.detection_limit) return {time, simulation.detection_limit, true};
  return {time, value};
}

void end_at_progression(const ProgressionRule& rule, std::vector<Visit>& visits) {
  if (const auto progression = standing_at(rule, visits).progression) {
    std::erase_if(visits, [&](const Visit& visit) { return visit.time > progression->confirmed; });
  }
}

bool enters_cohort(const Simulation& simulation, const std::vector<Visit>& visits) {
  int measurable = 0;
  for (const Visit& visit : visits) {
    if (simulation.max_value && !(visit.value <= *simulation.max_value)) return false;
    if (!std::isfinite(visit.value)) {
      throw InputError(fmt::format(
          "a simulated value overflows by day {:g}; use slower growth or shorter follow-up.",
          visit.time));
    }
    measurable += visit.censored ? 0 : 1;
  }
  return measurable >= simulation.min_positive;
}

Effects simulate_patient(const Simulation& simulation, std::size_t index,
                         std::span<const double> covariates, Random random,
                         std::vector<Visit>& visits) {
  constexpr int attempts = 10'000;
  const CurveSpec& curve = simulation.model.curve;
  const Noise<double> noise = simulation.population.noise(simulation.model);
  const bool responds = random.uniform() > simulation.never_responders;
  for (int attempt = 0; attempt < attempts; ++attempt) {
    Effects normals{};
    for (int k = 0; k < curve.size(); ++k) normals.at(k) = random.normal();
    Effects effects = simulation.population.patient(simulation.model, covariates, normals);
    if (!responds) remove_response(curve, effects);
    visits.clear();
    for (const double time : simulated_times(simulation, index, random)) {
      visits.push_back(measured_visit(simulation, noise, time, curve.value(effects, time), random));
    }
    std::stable_sort(visits.begin(), visits.end(), [](const Visit& left, const Visit& right) {
      return std::tie(left.time, left.value) < std::tie(right.time, right.value);
    });
    if (simulation.stop_at) end_at_progression(*simulation.stop_at, visits);
    if (!enters_cohort(simulation, visits)) continue;
    visits.shrink_to_fit();
    return effects;
  }
  throw InputError(
      "hardly any simulated patient is kept; lower simulate.curve.min_positive or raise "
      "simulate.curve.max_value.");
}

}  // namespace

SimulatedCohort simulate_cohort(const Simulation& simulation, std::size_t patients,
                                const Design& design, RandomKey key) {
  SimulatedCohort simulated;
  simulated.cohort.file = "simulated cohort";
  simulated.cohort.patients.resize(patients);
  simulated.effects.resize(patients);
  const std::size_t digits = std::max<std::size_t>(3, std::to_string(patients).size());
  const std::size_t columns = design.columns.size();
  const std::uint64_t seed = std::uint64_t{key[1]} << 32U | key[0];
  parallel_for(patients, [&](std::size_t i) {
    Patient& patient = simulated.cohort.patients[i];
    patient.id = fmt::format("P{:0{}}", i + 1, digits);
    simulated.effects[i] =
        simulate_patient(simulation, i, std::span(design.values).subspan(i * columns, columns),
                         Random(seed, {static_cast<std::uint32_t>(i)}), patient.visits);
  });
  return simulated;
}

}  // namespace nadir
