#include "host/analysis/calibrate/ranking.hpp"

#include <algorithm>
#include <array>

#include "host/core/statistics.hpp"
#include "host/diagnostics/pooled_draws.hpp"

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
  const auto below = std::count_if(draws.begin(), draws.end(), [&](double x) { return x < truth; });
  return below + random.index(std::count(draws.begin(), draws.end(), truth) + 1);
}

/// Rounded as draws are, so that the truth is one more of their kind.
Parameters in_single_precision(Parameters parameters) {
  for (auto& [name, values] : parameters) {
    for (double& value : values) value = static_cast<float>(value);
  }
  return parameters;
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
  std::transform(draws.begin(), draws.end(), values.begin(), std::cref(trial.log_likelihood));
  RankedValue ranked{.truth = trial.log_likelihood(truth), .posterior = {"log_likelihood"}};
  ranked.rank = rank_among(values, ranked.truth, random);
  for (const auto figure : journalled_figures) ranked.posterior.*figure = undefined;
  return ranked;
}

std::size_t whole_datum(const Datum& datum) {
  return static_cast<std::size_t>(std::get<double>(datum.value));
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
  const Parameters truth = in_single_precision(trial.truth);
  std::vector<double> truth_by_column(store.layout().columns());
  for (const auto& [name, values] : truth) {
    std::copy(values.begin(), values.end(), &truth_by_column[store.layout().column(name)]);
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
  RankedTrial trial{.converged = std::get<bool>(fit.at(0).value),
                    .draws = whole_datum(fit.at(1)),
                    .divergences = whole_datum(fit.at(2)),
                    .sampler = std::get<std::string>(fit.at(3).value),
                    .shortfall = std::get<std::string>(fit.at(4).value)};
  for (const std::vector<Datum>& row : rows.at("values")) {
    RankedValue value{whole_datum(row.at(1)),
                      std::get<double>(row.at(2).value),
                      {std::get<std::string>(row.at(0).value)}};
    std::size_t cell = 3;
    for (const auto figure : journalled_figures) {
      value.posterior.*figure = std::get<double>(row.at(cell++).value);
    }
    trial.values.push_back(std::move(value));
  }
  return trial;
}

}  // namespace nadir
