#include "host/models/forecast/forecaster.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/core/errors.hpp"
#include "host/core/random.hpp"
#include "host/core/statistics.hpp"
#include "host/diagnostics/diagnostics.hpp"
#include "host/diagnostics/draws.hpp"
#include "host/diagnostics/split_chains.hpp"

namespace nadir {
namespace {

constexpr double most_forecast_steps = 100'000;

/// Of the mean of values[chain][draw].
double effective_size_of_mean(std::span<const float> values, std::size_t chains) {
  const std::size_t half = values.size() / chains / 2;
  if (half < 2) return undefined;
  SplitChains split(chains, half);
  interleave_halves(values, chains, split.values());
  split.centre();
  return split.effective_size();
}

}  // namespace

ForecastSettings ForecastOptions::in_unit(std::string_view unit) const {
  const double horizon = cycle * horizon_cycles;
  const double steps = std::ceil(horizon / std::min(time_step, cycle));
  if (steps > most_forecast_steps) {
    throw OptionError("relapse.time_step", "give a longer step or a shorter horizon");
  }
  return {method, rule.in_unit(unit), cycle, horizon, static_cast<int>(steps)};
}

std::string describe_forecast(const ForecastSettings& settings) {
  if (settings.method == ForecastMethod::frozen_threshold) {
    return fmt::format(
        "The forecast was the largest share of noiseless posterior curves, at any time in the next "
        "{:g} days, at or above the progression threshold frozen at the landmark.",
        settings.horizon);
  }
  return fmt::format(
      "For each posterior draw, the visits of the next {:g} days were simulated with measurement "
      "noise, at gaps drawn from the training patients' gaps, and passed through the progression "
      "rule; the forecast was the share of draws that progressed.",
      settings.horizon);
}

Forecaster::Forecaster(const ForecastSettings& settings, const ModelSpec& model,
                       Monitoring monitoring, std::vector<ForecastOrigin> origins)
    : settings_(settings),
      model_(model),
      monitoring_(std::move(monitoring)),
      origins_(std::move(origins)) {
  std::vector<double>& gaps = monitoring_.gaps;
  if (gaps.empty()) gaps.push_back(settings_.cycle);
  if (settings_.horizon > most_forecast_steps * mean(gaps)) {
    throw InputError(fmt::format(
        "visits are {:g} days apart on average, too close for a horizon of {:g} days; check "
        "--time-unit.",
        mean(gaps), settings_.horizon));
  }
}

std::vector<Variable> Forecaster::variables() const {
  std::vector<std::string> ids;
  for (const ForecastOrigin& origin : origins_) ids.push_back(origin.id);
  if (settings_.method == ForecastMethod::simulated_visits) {
    std::vector<Variable> days{{"progression_day", Role::derived, "patient", ids}};
    if (settings_.crossing) days.push_back({"crossing_day", Role::derived, "patient", ids});
    return days;
  }
  return {{"under_threshold_from", Role::derived, "patient", ids},
          {"under_threshold_until", Role::derived, "patient", ids}};
}

ForecastStart Forecaster::start_of(const ForecastOrigin& origin) const {
  const Standing& standing = origin.standing;
  const std::vector<double>& gaps = monitoring_.gaps;
  double last_visit = standing.last_visit.value_or(0);
  auto shortest = std::ranges::upper_bound(gaps, origin.landmark - last_visit);
  // A patient who has been away for longer than any training patient starts afresh.
  if (shortest == gaps.end()) {
    shortest = gaps.begin();
    last_visit = origin.landmark;
  }
  const auto single = [](double x) { return static_cast<float>(x); };
  return {.landmark = single(origin.landmark),
          .course = standing.as<float>(),
          .progressed = standing.progression ? single(standing.progression->day) : INFINITY,
          .last_visit = single(last_visit),
          .first_gap = static_cast<int>(shortest - gaps.begin()),
          .frozen_threshold = single(frozen_threshold(settings_.rule, standing.nadir))};
}

void Forecaster::pack(const Backend& backend) {
  gaps_ = backend.buffer<float>(monitoring_.gaps.size());
  std::ranges::copy(monitoring_.gaps, gaps_.begin());
  starts_ = backend.buffer<ForecastStart>(origins_.size());
  for (std::size_t i = 0; i < origins_.size(); ++i) starts_[i] = start_of(origins_[i]);
  view_ = backend.buffer<ForecastView>();
  view_[0] = {.curve = model_.curve.index,
              .effects = model_.curve.size(),
              .error = model_.error.family,
              .method = settings_.method,
              .crossing = settings_.crossing,
              .rule = settings_.rule,
              .horizon = static_cast<float>(settings_.horizon),
              .steps = settings_.steps,
              .detection_limit = static_cast<float>(monitoring_.detection_limit),
              .gaps = gaps_.input(),
              .gap_count = static_cast<int>(gaps_.size()),
              .starts = starts_.input(),
              .patients = static_cast<int>(starts_.size())};
}

Tasks Forecaster::tasks(const Backend& backend, const DrawLayout& layout, const DrawWindow& window,
                        std::size_t first_draw, RandomKey key) {
  if (view_.size() == 0) pack(backend);
  const auto column = [&](std::string_view name) { return static_cast<int>(layout.column(name)); };
  ForecastView& view = view_[0];
  view.values = window.values;
  view.draws = static_cast<int>(window.draws);
  view.columns = static_cast<int>(window.columns);
  const std::vector<std::string> effects = model_.curve.effect_names();
  for (std::size_t k = 0; k < effects.size(); ++k) view.effect_columns[k] = column(effects[k]);
  view.noise_column = column(model_.error.family.has_sigma() ? "sigma" : "b");
  view.forecast_column = column(variables().front().name);
  view.key = derive_key(std::uint64_t{key[1]} << 32U | key[0], {0});
  view.first_draw = static_cast<int>(first_draw);
  return backend.tasks<ForecastKernel>(view_.input(), static_cast<int>(window.chains));
}

std::vector<Forecaster::ClearSteps> Forecaster::clear_steps(const DrawStore& store,
                                                            std::size_t patient) const {
  const bool simulated = settings_.method == ForecastMethod::simulated_visits;
  const std::size_t column =
      store.layout().column(simulated ? "progression_day" : "under_threshold_from") + patient;
  const double landmark = static_cast<float>(origins_[patient].landmark);
  const double step = settings_.step();
  const auto steps_to = [&](float day) { return (day - landmark) / step; };
  const std::vector<float> days = pooled_draws(store, column);
  std::vector<ClearSteps> clear(days.size(), {1, simulated ? settings_.steps : 0});
  const std::vector<float> until =
      simulated ? std::vector<float>() : pooled_draws(store, column + origins_.size());
  for (std::size_t i = 0; i < days.size(); ++i) {
    if (std::isinf(days[i])) continue;
    if (simulated) {
      const double reached = std::clamp<double>(std::ceil(steps_to(days[i])), 1, settings_.steps);
      clear[i].last = static_cast<int>(reached) - 1;
    } else {
      const auto nearest = [&](float day) {
        return static_cast<int>(std::clamp<double>(std::round(steps_to(day)), 1, settings_.steps));
      };
      clear[i] = {nearest(days[i]), nearest(until[i])};
    }
  }
  return clear;
}

/// With no event in n effective draws, the risk is about 1 / (n + 2), and so is its error.
double Forecaster::constant_mcse(const DrawStore& store, std::size_t patient) const {
  double size = INFINITY;
  for (const std::string& effect : model_.curve.effect_names()) {
    std::vector<float> draws = pooled_draws(store, store.layout().column(effect) + patient);
    // Natural effects are heavy-tailed, so they are taken as above or below their median.
    std::vector<float> sorted = draws;
    const auto middle = sorted.begin() + static_cast<std::ptrdiff_t>(sorted.size() / 2);
    std::nth_element(sorted.begin(), middle, sorted.end());
    for (float& draw : draws) draw = draw < *middle ? 1 : 0;
    const double of_effect = effective_size_of_mean(draws, store.chains());
    if (std::isnan(of_effect)) return undefined;
    size = std::min(size, of_effect);
  }
  return 1 / (size + 2);
}

Risk Forecaster::rough_risk(const DrawStore& store, std::size_t patient) const {
  return {shares_progressed(clear_steps(store, patient)), undefined,
          shares_crossed(store, patient)};
}

std::vector<double> Forecaster::shares_crossed(const DrawStore& store, std::size_t patient) const {
  if (!store.layout().contains("crossing_day")) return {};
  std::vector<float> days = pooled_draws(store, store.layout().column("crossing_day") + patient);
  std::ranges::sort(days);
  std::vector<double> shares;
  for (int step = 1; step <= settings_.steps; ++step) {
    const auto later =
        std::ranges::upper_bound(days, origins_[patient].landmark + step * settings_.step());
    shares.push_back(static_cast<double>(later - days.begin()) / static_cast<double>(days.size()));
  }
  return shares;
}

double safe_gap(const Risk& risk, const Standing& standing, const ForecastSettings& forecast,
                double limit) {
  if (standing.high_values > 0) return 0;
  const auto steps_within = [&](const std::vector<double>& shares) {
    return shares.empty() ? forecast.steps
                          : std::ranges::upper_bound(shares, limit) - shares.begin();
  };
  return static_cast<double>(
             std::min(steps_within(risk.by_step), steps_within(risk.crossed_by_step))) *
         forecast.step();
}

std::vector<double> Forecaster::shares_progressed(const std::vector<ClearSteps>& clear) const {
  std::vector<int> changes(settings_.steps + 2);
  for (const auto& [first, last] : clear) {
    ++changes[first];
    --changes[last + 1];
  }
  const auto draws = static_cast<double>(clear.size());
  std::vector<double> shares;
  double largest = 0;
  int clear_draws = 0;
  for (int step = 1; step <= settings_.steps; ++step) {
    clear_draws += changes[step];
    largest = std::max(largest, (draws - clear_draws) / draws);
    shares.push_back(largest);
  }
  return shares;
}

Risk Forecaster::risk(const DrawStore& store, std::size_t patient) const {
  const std::vector<ClearSteps> clear = clear_steps(store, patient);
  Risk risk{shares_progressed(clear), 0, shares_crossed(store, patient)};
  const double largest = risk.at_horizon();
  const auto peak = std::ranges::find(risk.by_step, largest) - risk.by_step.begin() + 1;
  if (largest == 0 || largest == 1) {
    const bool certain = settings_.method == ForecastMethod::simulated_visits &&
                         origins_[patient].standing.progression;
    risk.mcse = certain ? 0 : constant_mcse(store, patient);
    return risk;
  }
  std::vector<float> progressed;
  progressed.reserve(clear.size());
  for (const auto& [first, last] : clear) progressed.push_back(peak < first || peak > last ? 1 : 0);
  risk.mcse =
      std::sqrt(largest * (1 - largest) / effective_size_of_mean(progressed, store.chains()));
  return risk;
}

Verdict ForecastRule::judge(const DrawStore& store) {
  judged.clear();
  Verdict verdict = judge_columns(store, rule, columns_of(store.layout(), variables));
  // The forecasts cost more to judge than the variables, and can wait until those pass.
  if (!verdict.converged) return verdict;
  for (std::size_t i = 0; i < risks(store).size(); ++i) {
    const double mcse = judged[i].mcse;
    const double effort = std::isnan(mcse) ? hopeless_effort : std::pow(mcse / max_mcse, 2);
    if (effort > 1 && effort > verdict.effort) {
      verdict.converged = false;
      verdict.shortfalls = {
          fmt::format("The forecast for {} has a Monte Carlo error of {:.3f}, above {}.",
                      forecaster->origins()[i].id, mcse, max_mcse)};
    }
    verdict.effort = std::max(verdict.effort, effort);
  }
  return verdict;
}

const std::vector<Risk>& ForecastRule::risks(const DrawStore& store) {
  while (forecaster && judged.size() < forecaster->origins().size()) {
    judged.push_back(forecaster->risk(store, judged.size()));
  }
  return judged;
}

}  // namespace nadir
