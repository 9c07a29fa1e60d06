#include "host/analysis/ou/ou_summaries.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <numeric>

#include "host/diagnostics/diagnostics.hpp"

namespace nadir {
namespace {

OuPath in_own_unit(const OuModel& model, const OuSeries& series, const OuPrediction* predicted) {
  const auto own = [&](double value) { return model.origin + model.unit * value; };
  const double start = series.values.front();
  OuPath path{{start, start, start, start, undefined, undefined}};
  for (const OuPrediction& next : std::span(predicted + 1, series.transitions())) {
    path.push_back({own(next.mean), own(next.lower), own(next.median), own(next.upper),
                    own(next.one_step), next.log_likelihood - std::log(model.unit)});
  }
  return path;
}

/// Adds the paths of a block of series, whose draws `view` already holds.
void predict_block(const Backend& backend, const Buffer<OuPredictive::View>& view,
                   const OuModel& model, std::span<const OuSeries> series,
                   std::vector<OuPath>& paths) {
  const auto first_visit = backend.buffer<int>(series.size() + 1);
  for (std::size_t i = 0; i < series.size(); ++i) {
    first_visit[i + 1] = first_visit[i] + static_cast<int>(series[i].years.size());
  }
  const auto years = backend.buffer<double>(first_visit[series.size()]);
  const auto values = backend.buffer<double>(years.size());
  const auto predictions = backend.buffer<OuPrediction>(years.size());
  for (std::size_t i = 0; i < series.size(); ++i) {
    std::ranges::copy(series[i].years, &years[first_visit[i]]);
    std::ranges::transform(series[i].values, &values[first_visit[i]],
                           [&](double value) { return (value - model.origin) / model.unit; });
  }
  view->first_visit = first_visit.input();
  view->years = years.input();
  view->values = values.input();
  view->predictions = predictions.output();
  run_tasks(backend.target,
            backend.tasks<OuPredictive>(view.input(), static_cast<int>(series.size())));
  for (std::size_t i = 0; i < series.size(); ++i) {
    paths.push_back(in_own_unit(model, series[i], &predictions[first_visit[i]]));
  }
}

/// The first `count` draws in the order `before`. A sample gives a bound that few others pass, so
/// that only those need sorting.
template <class Order>
std::vector<float> outermost_draws(std::span<const float> draws, std::size_t count, Order before) {
  const std::size_t stride = draws.size() / 1024 + 1;
  std::vector<float> kept;
  for (std::size_t i = 0; i < draws.size(); i += stride) kept.push_back(draws[i]);
  const std::size_t rank = std::min(kept.size() - 1, count / stride + 24);
  std::nth_element(kept.begin(), kept.begin() + static_cast<std::ptrdiff_t>(rank), kept.end(),
                   before);
  const float bound = kept[rank];
  kept.clear();
  for (const float draw : draws) {
    if (!before(bound, draw)) kept.push_back(draw);
  }
  if (kept.size() < count) kept.assign(draws.begin(), draws.end());
  std::ranges::sort(kept, before);
  kept.resize(count);
  return kept;
}

using ComparedDraws = std::array<std::vector<float>, ou_quantity::compared>;

ComparedDraws read_compared_draws(const DrawStore& store, std::size_t group) {
  ComparedDraws draws{pooled_draws(store, store.layout().column("theta") + group),
                      pooled_draws(store, store.layout().column("sigma") + group)};
  auto& [theta, sigma, drift_to_noise] = draws;
  drift_to_noise.resize(theta.size());
  std::ranges::transform(theta, sigma, drift_to_noise.begin(),
                         [](float rate, float scale) { return scale * scale / rate; });
  return draws;
}

void summarise_ou_group(OuGroup& group, const ComparedDraws& draws, double mass) {
  for (std::size_t k = 0; k < draws.size(); ++k) group.quantities[k] = mean_and_hdi(draws[k], mass);
  const PosteriorMean twice = group.quantities[ou_quantity::drift_to_noise];
  group.quantities[ou_quantity::stationary_variance] = {twice.mean / 2, twice.sd / 2,
                                                        twice.lower / 2, twice.upper / 2};
  std::vector<float> half_life = draws[ou_quantity::theta];
  for (float& value : half_life) value = std::numbers::ln2_v<float> / value;
  group.quantities[ou_quantity::half_life] = mean_and_hdi(half_life, mass);
}

/// On the parameter's own scale, a posterior that merely moves up the softplus would seem to widen.
double ou_contraction(const OuPrior& prior, const std::vector<float>& draws, double unit) {
  constexpr std::size_t enough_draws = 4096;
  std::vector<double> coordinates;
  for (std::size_t i = 0; i < draws.size(); i += draws.size() / enough_draws + 1) {
    coordinates.push_back(prior.coordinate(draws[i] / unit));
  }
  return 1 - variance(coordinates) / (prior.sd * prior.sd);
}

/// P(left > right) and P(right > left).
std::array<double, 2> shares_exceeding(const std::vector<float>& left,
                                       const std::vector<float>& right) {
  unsigned above = 0;
  unsigned below = 0;
#pragma omp simd reduction(+ : above, below)
  for (std::size_t i = 0; i < left.size(); ++i) {
    above += left[i] > right[i] ? 1 : 0;
    below += left[i] < right[i] ? 1 : 0;
  }
  const auto count = static_cast<double>(left.size());
  return {above / count, below / count};
}

double mean_later_value(const OuCohort& cohort) {
  double total = 0;
  for (const OuSeries& series : cohort.series) {
    total = std::accumulate(series.values.begin() + 1, series.values.end(), total);
  }
  return total / static_cast<double>(cohort.transitions());
}

OuScores score_ou_path(const OuSeries& series, const OuPath& path, double constant,
                       FirstValue first) {
  const std::vector<double>& x = series.values;
  const std::size_t from = first == FirstValue::scored ? 0 : 1;
  const auto average = [&](std::size_t start, auto term) {
    double total = 0;
    for (std::size_t j = start; j < x.size(); ++j) total += term(j);
    return total / static_cast<double>(x.size() - start);
  };
  const auto error = [&](std::size_t start, auto predicted) {
    return std::sqrt(
        average(start, [&](std::size_t j) { return lane::square(x[j] - predicted(j)); }));
  };

  OuScores scores{};
  scores[ou_score::rmse] = error(from, [&](std::size_t j) { return path[j].mean; });
  scores[ou_score::coverage] = average(
      from, [&](std::size_t j) { return path[j].lower <= x[j] && x[j] <= path[j].upper ? 1 : 0; });
  scores[ou_score::width] =
      average(from, [&](std::size_t j) { return path[j].upper - path[j].lower; });
  scores[ou_score::log_likelihood] =
      average(1, [&](std::size_t j) { return path[j].log_likelihood; });
  // Where the first value is scored, every prediction is given it alike.
  scores[ou_score::rmse_constant] =
      error(from, [&](std::size_t j) { return j == 0 ? x[0] : constant; });
  scores[ou_score::rmse_first_value] = error(from, [&](std::size_t) { return x[0]; });
  scores[ou_score::one_step_rmse] = error(1, [&](std::size_t j) { return path[j].one_step; });
  scores[ou_score::one_step_constant] = error(1, [&](std::size_t) { return constant; });
  scores[ou_score::one_step_last_value] = error(1, [&](std::size_t j) { return x[j - 1]; });

  // Equal values differ from their own mean by rounding.
  const double own_mean = average(from, [&](std::size_t j) { return x[j]; });
  const double spread = error(from, [&](std::size_t) { return own_mean; });
  scores[ou_score::r2] = spread > 1e-12 * std::abs(own_mean)
                             ? 1 - lane::square(scores[ou_score::rmse] / spread)
                             : undefined;
  return scores;
}

/// Every score takes the same resamples of the patients.
std::array<std::vector<double>, ou_score::count> resampled_means(
    const std::vector<OuScores>& patients, int resamples, Random random) {
  std::vector<std::array<OuScores, 2>> terms(patients.size());
  for (std::size_t i = 0; i < patients.size(); ++i) {
    for (std::size_t k = 0; k < ou_score::count; ++k) {
      const bool defined = !std::isnan(patients[i][k]);
      terms[i][0][k] = defined ? patients[i][k] : 0;
      terms[i][1][k] = defined ? 1 : 0;
    }
  }
  std::array<std::vector<double>, ou_score::count> means;
  for (int resample = 0; resample < resamples; ++resample) {
    OuScores total{};
    OuScores count{};
    for (std::size_t i = 0; i < patients.size(); ++i) {
      const auto& [value, defined] = terms[random.index(patients.size())];
      for (std::size_t k = 0; k < ou_score::count; ++k) {
        total[k] += value[k];
        count[k] += defined[k];
      }
    }
    for (std::size_t k = 0; k < ou_score::count; ++k) {
      if (count[k] > 0) means[k].push_back(total[k] / count[k]);
    }
  }
  return means;
}

MeanScores mean_ou_scores(const std::vector<OuScores>& patients, const OuCheckSettings& settings,
                          std::uint32_t stream) {
  constexpr std::uint32_t purpose = 0x6f756368;
  auto resampled = resampled_means(patients, patients.size() > 1 ? settings.resamples : 0,
                                   Random(settings.seed, {purpose, stream}));
  MeanScores means;
  for (std::size_t k = 0; k < ou_score::count; ++k) {
    std::vector<double> values;
    for (const OuScores& scores : patients) {
      if (!std::isnan(scores[k])) values.push_back(scores[k]);
    }
    const Interval interval =
        values.size() > 1 ? central_interval(resampled[k], settings.mass) : Interval{};
    means[k] = {values.size(), mean(values), median(values), interval.lower, interval.upper};
  }
  return means;
}

double spearman_of_scores(const std::vector<OuScores>& patients, std::size_t row,
                          std::size_t column) {
  std::vector<double> first;
  std::vector<double> second;
  for (const OuScores& scores : patients) {
    if (std::isnan(scores[row]) || std::isnan(scores[column])) continue;
    first.push_back(scores[row]);
    second.push_back(scores[column]);
  }
  return correlation(ranks(first), ranks(second));
}

}  // namespace

/// Works through the cohort a block at a time, in the unit of the priors.
std::vector<OuPath> predict_ou_paths(const Backend& backend, const DrawStore& store,
                                     const OuModel& model, const OuCohort& cohort, int draws,
                                     double mass, const Context& context) {
  const std::size_t block = std::min<std::size_t>(256, cohort.series.size());
  draws = static_cast<int>(std::min<std::size_t>(draws, store.chains() * store.draws()));
  const int width = backend.width();
  const int room = backend.padded(draws) * OuPredictive::fields;
  const auto view = backend.buffer<OuPredictive::View>();
  const RealBuffer arrays(backend, block * room);
  view[0] = {.kind = model.kind,
             .draws = draws,
             .padded_draws = backend.padded(draws),
             .jitter = model.jitter,
             .tail = (1 - mass) / 2,
             .tail_z = normal_quantile((1 + mass) / 2),
             .arrays = arrays.view()};

  const auto spaced = [&](const char* variable, std::size_t element, double origin, double unit) {
    auto some = spaced_draws(store, store.layout().column(variable) + element, draws);
    for (double& draw : some) draw = (draw - origin) / unit;
    return some;
  };
  const auto fill = [&](std::size_t patient, int field, const std::vector<double>& some) {
    for (int first = 0; first < draws; first += width) {
      const auto at = patient * room + packed_index(first, field, OuPredictive::fields, width);
      for (int i = 0; i < std::min(width, draws - first); ++i) arrays.set(at + i, some[first + i]);
    }
  };
  std::vector<std::array<std::vector<double>, 2>> rates;
  for (std::size_t group = 0; group < cohort.groups.size(); ++group) {
    rates.push_back({spaced("theta", group, 0, 1), spaced("sigma", group, 0, model.unit)});
  }
  const std::vector<double> tau = spaced("tau", 0, 0, model.unit);

  std::vector<OuPath> paths;
  while (const std::size_t left = cohort.series.size() - paths.size()) {
    context.throw_if_cancelled();
    const auto series = std::span(cohort.series).subspan(paths.size(), std::min(block, left));
    for (std::size_t i = 0; i < series.size(); ++i) {
      fill(i, OuPredictive::theta, rates[series[i].group][0]);
      fill(i, OuPredictive::sigma, rates[series[i].group][1]);
      fill(i, OuPredictive::tau, tau);
      fill(i, OuPredictive::mu, spaced("mu", paths.size() + i, model.origin, model.unit));
    }
    predict_block(backend, view, model, series, paths);
  }
  return paths;
}

PosteriorMean mean_and_hdi(std::span<const float> draws, double mass) {
  const auto count = static_cast<double>(draws.size());
  const auto [shift, first, second] = sum_draws(draws);
  if (!std::isfinite(first)) return {undefined, undefined, undefined, undefined};

  const std::size_t choices = draws.size() - static_cast<std::size_t>(mass * count);
  const std::vector<float> low = outermost_draws(draws, choices, std::less<>());
  const std::vector<float> high = outermost_draws(draws, choices, std::greater<>());
  const auto upper = [&](std::size_t i) { return high[choices - 1 - i]; };
  std::size_t best = 0;
  for (std::size_t i = 1; i < choices; ++i) {
    if (upper(i) - low[i] < upper(best) - low[best]) best = i;
  }
  return {shift + first / count, std::sqrt((second - first * first / count) / (count - 1)),
          low[best], upper(best)};
}

std::vector<OuGroup> compare_ou_groups(const DrawStore& store, const OuModel& model,
                                       const OuCohort& cohort, double mass) {
  std::vector<OuGroup> groups(cohort.groups.size());
  for (const OuSeries& series : cohort.series) {
    ++groups[series.group].patients;
    groups[series.group].transitions += series.transitions();
  }

  std::vector<ComparedDraws> draws;
  for (std::size_t g = 0; g < groups.size(); ++g) {
    OuGroup& group = groups[g];
    summarise_ou_group(group, draws.emplace_back(read_compared_draws(store, g)), mass);
    group.contraction = {ou_contraction(model.theta, draws[g][ou_quantity::theta], 1),
                         ou_contraction(model.sigma, draws[g][ou_quantity::sigma], model.unit)};
    for (std::size_t k = 0; k < ou_quantity::compared; ++k) {
      group.exceeds[k].assign(groups.size(), undefined);
      for (std::size_t other = 0; other < g; ++other) {
        const auto [above, below] = shares_exceeding(draws[g][k], draws[other][k]);
        group.exceeds[k][other] = above;
        groups[other].exceeds[k][g] = below;
      }
    }
  }
  return groups;
}

OuChecks check_ou_paths(const OuCohort& cohort, const std::vector<OuPath>& paths,
                        const OuCheckSettings& settings) {
  const double constant = mean_later_value(cohort);
  OuChecks checks;
  std::vector<std::vector<OuScores>> by_group(cohort.groups.size());
  for (std::size_t i = 0; i < paths.size(); ++i) {
    const OuSeries& series = cohort.series[i];
    const OuScores scores = score_ou_path(series, paths[i], constant, settings.first);
    checks.patients.push_back(scores);
    by_group[series.group].push_back(scores);
    for (std::size_t k = 0; k < checks.pooled_rmse.size(); ++k) {
      checks.pooled_rmse[k] += lane::square(scores[ou_score::one_step_rmse + k]) *
                               static_cast<double>(series.transitions());
    }
  }
  const auto transitions = static_cast<double>(cohort.transitions());
  for (double& squares : checks.pooled_rmse) squares = std::sqrt(squares / transitions);

  checks.cohort = mean_ou_scores(checks.patients, settings, 0);
  for (std::uint32_t group = 0; group < by_group.size(); ++group) {
    checks.groups.push_back(by_group.size() == 1
                                ? checks.cohort
                                : mean_ou_scores(by_group[group], settings, group + 1));
  }
  for (std::size_t row = 0; row < ou_score::correlated; ++row) {
    for (std::size_t column = 0; column <= row; ++column) {
      checks.correlations[row][column] = checks.correlations[column][row] =
          spearman_of_scores(checks.patients, row, column);
    }
  }
  return checks;
}

}  // namespace nadir
