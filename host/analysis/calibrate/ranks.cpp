#include "host/analysis/calibrate/ranks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <boost/math/special_functions/beta.hpp>
#include <cmath>
#include <numeric>
#include <ranges>

#include "host/core/statistics.hpp"
#include "host/diagnostics/draws.hpp"

namespace nadir {
namespace {

constexpr std::array journalled_figures{&Summary::mean,  &Summary::sd,       &Summary::q2_5,
                                        &Summary::q97_5, &Summary::ess_bulk, &Summary::ess_tail,
                                        &Summary::r_hat};

/// The middle of part `index` of `parts` equal parts of 0..count-1.
std::size_t evenly_spread(std::size_t index, std::size_t parts, std::size_t count) {
  return (2 * index + 1) * count / (2 * parts);
}

std::vector<double> thinned_column(const DrawStore& store, std::size_t column, std::size_t kept) {
  const std::vector<float> all = pooled_draws(store, column);
  std::vector<double> thinned(kept, undefined);
  for (std::size_t draw = 0; draw < kept && !all.empty(); ++draw) {
    thinned[draw] = all[evenly_spread(draw, kept, all.size())];
  }
  return thinned;
}

/// The truth takes any place among the draws that equal it (Talts et al. 2018).
std::size_t rank_among(const std::vector<double>& draws, double truth, Random& random) {
  const auto below = std::ranges::count_if(draws, [&](double x) { return x < truth; });
  return below + random.index(std::ranges::count(draws, truth) + 1);
}

// A function of both data and parameters catches what no parameter's own rank can, such as a
// sampler that ignores some of the data (Modrák et al. 2023).
RankedValue rank_log_likelihood(const Trial& trial, const Parameters& truth, const DrawStore& store,
                                std::size_t kept, Random& random) {
  std::vector<Parameters> draws(kept);
  for (const auto& [name, values] : truth) {
    const std::size_t first = store.layout().column(name);
    for (std::size_t element = 0; element < values.size(); ++element) {
      const std::vector<double> thinned = thinned_column(store, first + element, kept);
      for (std::size_t draw = 0; draw < kept; ++draw) draws[draw][name].push_back(thinned[draw]);
    }
  }
  std::vector<double> values(kept);
  std::ranges::transform(draws, values.begin(), std::cref(trial.log_likelihood));
  RankedValue ranked{.truth = trial.log_likelihood(truth), .posterior = {"log_likelihood"}};
  ranked.rank = rank_among(values, ranked.truth, random);
  for (const auto figure : journalled_figures) ranked.posterior.*figure = undefined;
  return ranked;
}

/// P(X <= count), where X is how many of the sample fall on `part` of the `values` values.
double binomial_at_most(std::size_t count, std::size_t sample, std::size_t part,
                        std::size_t values) {
  using InDouble = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  if (count >= sample) return 1;
  return boost::math::ibetac(static_cast<double>(count + 1), static_cast<double>(sample - count),
                             static_cast<double>(part) / static_cast<double>(values), InDouble());
}

/// The counts that have more than `tail` on either side of them, themselves included.
EcdfBand pointwise_band(std::size_t sample, std::size_t values, double tail) {
  EcdfBand band{std::vector(values, sample), std::vector(values, sample)};
  for (std::size_t part = 1; part < values; ++part) {
    const auto too_few = [&](std::size_t count) {
      return binomial_at_most(count, sample, part, values) <= tail;
    };
    const std::size_t low =
        *std::ranges::partition_point(std::views::iota(std::size_t{0}, sample), too_few);
    band.lower[part - 1] = low;
    band.upper[values - part - 1] = sample - low;
  }
  return band;
}

double poisson_mass(std::size_t count, double mean) {
  const auto events = static_cast<double>(count);
  return std::exp(events * std::log(mean) - mean - std::lgamma(events + 1));
}

// Counts of uniform ranks are independent Poisson counts, given their total. So the chance of each
// running total that has kept within the band follows from the last by one convolution.
double chance_of_leaving(const EcdfBand& band) {
  const std::size_t sample = band.upper.back();
  const double mean = static_cast<double>(sample) / static_cast<double>(band.upper.size());
  std::vector<double> step(static_cast<std::size_t>(mean + 10 * std::sqrt(mean) + 20));
  for (std::size_t count = 0; count < step.size(); ++count) step[count] = poisson_mass(count, mean);

  std::vector<double> chances{1};
  std::size_t lowest = 0;  // the running total that chances[0] is of
  for (std::size_t rank = 0; rank < band.upper.size(); ++rank) {
    if (band.upper[rank] < band.lower[rank]) return 1;
    std::vector<double> next(band.upper[rank] - band.lower[rank] + 1);
    for (std::size_t from = lowest; from < lowest + chances.size(); ++from) {
      const std::size_t last = std::min(band.upper[rank], from + step.size() - 1);
      for (std::size_t to = std::max(from, band.lower[rank]); to <= last; ++to) {
        next[to - band.lower[rank]] += chances[from - lowest] * step[to - from];
      }
    }
    chances = std::move(next);
    lowest = band.lower[rank];
  }
  return 1 - chances[0] / poisson_mass(sample, static_cast<double>(sample));
}

/// The union bound serves where 1 - P(staying) would be lost in rounding.
double simultaneous_level(std::size_t sample, std::size_t values, double tail) {
  const double union_bound = 2 * tail * static_cast<double>(values - 1);
  if (union_bound < 1e-7) return union_bound;
  return std::clamp(chance_of_leaving(pointwise_band(sample, values, tail)), 0.0, 1.0);
}

}  // namespace

std::vector<std::size_t> ranked_columns(const DrawLayout& layout, const Parameters& truth,
                                        const RankingPlan& plan) {
  std::vector<std::size_t> columns;
  for (const Variable& variable : layout.variables) {
    if (!truth.contains(variable.name)) continue;
    std::size_t count = variable.size();
    if (variable.dimension == "patient") count = std::min(count, plan.patients);
    if (variable.dimension == "covariate") count = std::min(count, plan.covariates);
    for (std::size_t index = 0; index < count; ++index) {
      columns.push_back(layout.column(variable.name) +
                        evenly_spread(index, count, variable.size()));
    }
  }
  return columns;
}

RankedTrial rank_trial(const Trial& trial, const FitResult& fit, const RankingPlan& plan,
                       Random random) {
  const DrawStore& store = *fit.draws;
  Parameters truth = trial.truth;
  std::vector<double> truth_by_column(store.layout().columns());
  for (auto& [name, values] : truth) {
    // Rounded as draws are, so that the truth is one more of their kind.
    for (double& value : values) value = static_cast<float>(value);
    std::ranges::copy(values, &truth_by_column[store.layout().column(name)]);
  }
  const Verdict& verdict = fit.verdict;
  RankedTrial ranked{.converged = verdict.converged,
                     .draws = store.chains() * store.draws(),
                     .divergences = fit.divergences,
                     .sampler = sampler_name(fit.sampler),
                     .shortfall = verdict.shortfalls.empty() ? "" : verdict.shortfalls.front()};
  const std::vector<std::size_t> columns = ranked_columns(store.layout(), truth, plan);
  for (std::size_t index = 0; index < columns.size(); ++index) {
    const double value = truth_by_column[columns[index]];
    ranked.values.push_back(
        {rank_among(thinned_column(store, columns[index], plan.draws), value, random), value,
         verdict.summaries.at(index)});
  }
  ranked.values.push_back(rank_log_likelihood(trial, truth, store, plan.draws, random));
  return ranked;
}

UnitRows RankedTrial::rows() const {
  UnitRows rows{{"fit", {{converged, draws, divergences, sampler, shortfall}}}};
  for (const RankedValue& value : values) {
    std::vector<Datum> row{value.posterior.variable, value.rank, value.truth};
    for (const auto figure : journalled_figures) row.emplace_back(value.posterior.*figure);
    rows["values"].push_back(std::move(row));
  }
  return rows;
}

RankedTrial RankedTrial::from_rows(const UnitRows& rows) {
  const std::vector<Datum>& fit = rows.at("fit").at(0);
  const auto whole = [](const Datum& cell) { return static_cast<std::size_t>(cell.number()); };
  RankedTrial trial{.converged = std::get<bool>(fit.at(0).value),
                    .draws = whole(fit.at(1)),
                    .divergences = whole(fit.at(2)),
                    .sampler = fit.at(3).text(),
                    .shortfall = fit.at(4).text()};
  for (const std::vector<Datum>& row : rows.at("values")) {
    RankedValue value{whole(row.at(1)), row.at(2).number(), {row.at(0).text()}};
    std::size_t cell = 3;
    for (const auto figure : journalled_figures) value.posterior.*figure = row.at(cell++).number();
    trial.values.push_back(std::move(value));
  }
  return trial;
}

void VariableTally::add(const RankedValue& value) {
  const Summary& posterior = value.posterior;
  ++counts_.at(value.rank);
  ++simulations_;
  const bool covered = posterior.q2_5 <= value.truth && value.truth <= posterior.q97_5;
  covered_ += std::isnan(posterior.q2_5) ? undefined : static_cast<double>(covered);
  widths_ += posterior.q97_5 - posterior.q2_5;
  errors_ += posterior.mean - value.truth;
  squared_errors_ += (posterior.mean - value.truth) * (posterior.mean - value.truth);
  variances_ += posterior.sd * posterior.sd;
  const double step = posterior.mean - mean_of_means_;
  mean_of_means_ += average(step);
  squares_of_means_ += step * (posterior.mean - mean_of_means_);
}

// A rank that straddles an end of the range counts in part, so uniform ranks give exactly `mass`.
double VariableTally::rank_coverage(double mass) const {
  const auto values = static_cast<double>(counts_.size());
  double inside = 0;
  for (std::size_t rank = 0; rank < counts_.size(); ++rank) {
    const double from = std::max(static_cast<double>(rank), values * (1 - mass) / 2);
    const double to = std::min(static_cast<double>(rank + 1), values * (1 + mass) / 2);
    inside += static_cast<double>(counts_[rank]) * std::max(0.0, to - from);
  }
  return average(inside);
}

double VariableTally::rmse() const { return std::sqrt(average(squared_errors_)); }

// The prior's variance by the law of total variance, which is far steadier than the truths' own.
double VariableTally::contraction() const {
  const double between = squares_of_means_ / static_cast<double>(simulations_ - 1);
  return between / (between + average(variances_));
}

// By the first two Legendre components, as in Neyman's smooth test. A large shift raises both.
std::string VariableTally::departure() const {
  double shift = 0;
  double spread = 0;
  for (std::size_t rank = 0; rank < counts_.size(); ++rank) {
    const double x = static_cast<double>(2 * rank + 1) / static_cast<double>(counts_.size()) - 1;
    shift += static_cast<double>(counts_[rank]) * std::numbers::sqrt3 * x;
    spread += static_cast<double>(counts_[rank]) * std::sqrt(5) * (3 * x * x - 1) / 2;
  }
  if (2 * std::abs(shift) > std::abs(spread)) return shift > 0 ? "too low" : "too high";
  return spread > 0 ? "too narrow" : "too wide";
}

std::string DesignTally::label() const {
  return fmt::format("{}, {}, noise {:g}", counted(static_cast<std::size_t>(size), "patient"),
                     counted(static_cast<std::size_t>(visits), "visit"), noise);
}

EcdfBand simultaneous_band(std::size_t sample, std::size_t values, double false_alarm) {
  double safe = false_alarm / 2 / static_cast<double>(values);
  double unsafe = 0.5;
  for (int halving = 0; halving < 20; ++halving) {
    const double tail = std::sqrt(safe * unsafe);
    (simultaneous_level(sample, values, tail) <= false_alarm ? safe : unsafe) = tail;
  }
  return pointwise_band(sample, values, safe);
}

double uniformity_p_value(std::span<const std::size_t> counts) {
  const std::size_t sample = std::accumulate(counts.begin(), counts.end(), std::size_t{0});
  const std::size_t values = counts.size();
  double tail = 1;
  std::size_t total = 0;
  for (std::size_t part = 1; part < values; ++part) {
    total += counts[part - 1];
    tail = std::min({tail, binomial_at_most(total, sample, part, values),
                     binomial_at_most(sample - total, sample, values - part, values)});
  }
  return simultaneous_level(sample, values, tail);
}

}  // namespace nadir
