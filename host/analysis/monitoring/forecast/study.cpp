#include "host/analysis/monitoring/forecast/study.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numeric>

#include "host/core/errors.hpp"

namespace nadir::monitoring {
namespace {

std::vector<Score> empty_scores(const Grid& grid, const Options& options) {
  const std::vector<ClusteredMean> errors(options.imputation.imputations);
  std::vector<Score> scores;
  for (const Model model : options.models) {
    for (const InputSet inputs : options.input_sets) {
      for (std::size_t horizon = 0; horizon < horizons; ++horizon) {
        scores.push_back({{model, inputs, horizon}, {errors}, {errors}, {grid.slots, errors}});
      }
    }
  }
  return scores;
}

/// Scores the forecasts of one fold's test patients.
struct FoldScorer {
  const Prepared& data;
  const Options& options;
  Question question;

  void add(Score& score, Origin origin, std::span<const double> members,
           const Forecast& pooled) const {
    const Grid& grid = data.records.grid;
    const std::size_t slot = origin.slot + score.task.horizon + 1;
    if (slot >= grid.length(origin.patient)) return;
    const std::size_t index = grid.starts[origin.patient] + slot;
    if (!grid.cells[index].observed && options.targets == Cells::observed) return;
    const bool apart =
        options.undetected == Undetected::apart && data.standardiser.undetected(grid.cells[index]);
    Tally& tally = apart ? score.undetected : score.scored;

    // An imputed target differs between imputations; an observed one is the same in all.
    double pooled_error = 0;
    double covered = 0;
    double brier = 0;
    for (std::size_t member = 0; member < members.size(); ++member) {
      const double target = data.completed[member][index];
      const double error = members[member] - target;
      tally.squared_errors[member].add(origin.patient, error * error);
      if (!apart) score.by_slot[slot][member].add(origin.patient, error * error);
      pooled_error += (pooled.value - target) * (pooled.value - target);
      // An undetected value lies somewhere under its limit.
      covered += pooled.lower <= target && (apart || target <= pooled.upper) ? 1 : 0;
      const double surprise = pooled.probability - (!apart && target > question.threshold ? 1 : 0);
      brier += surprise * surprise;
    }
    const auto count = static_cast<double>(members.size());
    tally.pooled_squared_error.add(origin.patient, pooled_error / count);
    if (std::isnan(pooled.lower)) return;
    tally.covered.add(origin.patient, covered / count);
    tally.width.add(origin.patient, pooled.upper - pooled.lower);
    tally.brier.add(origin.patient, brier / count);
  }
};

void test_forecaster(const Forecaster& forecaster, const FoldScorer& scorer, const Patients& test,
                     std::size_t fold, StudyResult& result) {
  const Prepared& data = scorer.data;
  const auto origins = origins_of(data.records.grid, test, forecaster.inputs, scorer.options);
  const auto forecasts = forecaster.forecast(data, origins);
  for (std::size_t model = 0; model < forecaster.models.size(); ++model) {
    for (std::size_t horizon = 0; horizon < horizons; ++horizon) {
      const Task task{forecaster.models[model], forecaster.inputs, horizon};
      Score& score = *std::find_if(result.scores.begin(), result.scores.end(),
                                   [&](const Score& other) { return other.task == task; });
      auto& reported = result.tests.emplace_back(TestForecasts{fold, task}).forecasts;
      reported.reserve(origins.size());
      for (std::size_t row = 0; row < origins.size(); ++row) {
        const auto members = forecasts[model].at(horizon, row);
        const Forecast pooled = forecaster.errors[model][horizon].pool(members, scorer.question);
        scorer.add(score, origins[row], members, pooled);
        reported.emplace_back(data, origins[row], pooled);
      }
    }
  }
}

}  // namespace

ReportedForecast::ReportedForecast(const Prepared& data, Origin origin, const Forecast& forecast)
    : origin(origin), in_units(forecast) {
  const int format = data.records.grid.of(origin.patient)[origin.slot].format;
  for (double* value : {&in_units.value, &in_units.lower, &in_units.upper}) {
    *value = data.standardiser.in_units(*value, format);
  }
}

std::vector<Patients> test_folds(std::size_t patients, const Options& options) {
  Patients order(patients);
  std::iota(order.begin(), order.end(), 0);
  Random random(options.seed, {folds_stream});
  shuffle(order, random);
  if (options.folds == 1) {
    order.resize(static_cast<std::size_t>(
        std::max(1.0, std::round(options.test_share * static_cast<double>(patients)))));
  }
  std::vector<Patients> folds(std::min(options.folds, patients));
  for (std::size_t rank = 0; rank < order.size(); ++rank) {
    folds[rank % folds.size()].push_back(order[rank]);
  }
  for (Patients& fold : folds) std::sort(fold.begin(), fold.end());
  return folds;
}

StudyResult run_study(const Records& records, const Options& options, const Context& context,
                      const std::function<void()>& on_fold_done) {
  const Patients everyone = records.grid.everyone();
  if (everyone.size() < 3) {
    throw InputError(records.cohort.file +
                     ": training and testing need at least three patients; to forecast a few, "
                     "train on a cohort and use `nadir predict`.");
  }
  const Adherence adherence = adherence_of(records, options.inputs);
  const auto folds = test_folds(everyone.size(), options);
  StudyResult result{folds.size(), empty_scores(records.grid, options)};
  for (std::uint32_t fold = 0; fold < folds.size(); ++fold) {
    Patients training;
    std::set_difference(everyone.begin(), everyone.end(), folds[fold].begin(), folds[fold].end(),
                        std::back_inserter(training));
    const Prepared data = prepare(records, adherence, training, options, fold, context).data;
    const double threshold =
        data.standardiser.threshold(options.threshold, options.threshold_format);
    const FoldScorer scorer{data, options, {options.level, threshold}};
    for (const Forecaster& forecaster : train(data, training, options, fold, context)) {
      test_forecaster(forecaster, scorer, folds[fold], fold, result);
    }
    on_fold_done();
  }
  return result;
}

}  // namespace nadir::monitoring
