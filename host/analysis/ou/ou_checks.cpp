#include "host/analysis/ou/ou_checks.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace nadir {
namespace {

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
