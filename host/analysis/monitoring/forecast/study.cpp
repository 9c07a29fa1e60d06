#include "host/analysis/monitoring/forecast/study.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numeric>
#include <utility>

#include "host/core/errors.hpp"
#include "host/core/statistics.hpp"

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

void add_to_score(Score& score, const Prepared& data, const Options& options, double threshold,
                  Origin origin, std::span<const double> members, const Forecast& pooled) {
  const Grid& grid = data.records.grid;
  const std::size_t slot = origin.slot + score.task.horizon + 1;
  if (slot >= grid.length(origin.patient)) return;
  const std::size_t index = grid.cell(origin.patient, slot);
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
    const double surprise = pooled.probability - (!apart && target > threshold ? 1 : 0);
    brier += surprise * surprise;
  }
  const auto count = static_cast<double>(members.size());
  tally.pooled_squared_error.add(origin.patient, pooled_error / count);
  if (std::isnan(pooled.lower)) return;
  tally.covered.add(origin.patient, covered / count);
  tally.width.add(origin.patient, pooled.upper - pooled.lower);
  tally.brier.add(origin.patient, brier / count);
}

/// Coverage falls short when it is this far under the level, by more than three standard errors.
constexpr double coverage_allowance = 0.03;

std::vector<Datum> task_row(const Task& task, std::initializer_list<Datum> rest) {
  std::vector<Datum> row{name_of(task.model), name_of(task.inputs), task.horizon + 1};
  row.insert(row.end(), rest);
  return row;
}

double rmse_of(const StudyResult& study, const Task& task) {
  return pooled_rmse(std::ranges::find(study.scores, task, &Score::task)->scored.squared_errors)
      .rmse;
}

void judge_errors(const StudyResult& study, const Options& options, Findings& findings) {
  const InputSet inputs = options.input_sets.front();
  std::string errors;
  for (const Model model : options.models) {
    errors += fmt::format("{}{} {}", errors.empty() ? "" : ", ", name_of(model),
                          readable(rmse_of(study, {model, inputs, 0})));
  }
  findings.verdict.push_back(
      fmt::format("One step ahead with {} inputs, the RMSE was: {}.", name_of(inputs), errors));
  std::size_t compared = 0;
  std::size_t better = 0;
  for (const Score& score : study.scores) {
    const Task& task = score.task;
    if (task.model == Model::last_value || score.scored.pooled_squared_error.rows() == 0) continue;
    ++compared;
    const double simple = rmse_of(study, {Model::last_value, task.inputs, task.horizon});
    better += rmse_of(study, task) < simple ? 1 : 0;
  }
  if (compared == 0) return;
  findings.verdict.push_back(
      fmt::format("The forecasters beat the last observed value in {} of {}.", better,
                  counted(compared, "comparison")));
}

void judge_coverage(const StudyResult& study, const Options& options, Findings& findings) {
  double lowest = undefined;
  double highest = undefined;
  for (const Score& score : study.scores) {
    if (score.task.model == Model::last_value) continue;
    const double covered = score.scored.covered.mean();
    lowest = std::fmin(lowest, covered);
    highest = std::fmax(highest, covered);
    const double se = std::sqrt(score.scored.covered.variance());
    if (covered + 3 * se < options.level - coverage_allowance) {
      findings.shortfalls.push_back(fmt::format(
          "The {} intervals of {} ({} inputs, horizon {}) covered only {}; train on more patients.",
          percent(options.level), name_of(score.task.model), name_of(score.task.inputs),
          score.task.horizon + 1, percent(covered)));
    }
  }
  if (std::isnan(lowest)) return;
  findings.verdict.push_back(
      fmt::format("Their {} intervals covered {} to {} of the scored targets.",
                  percent(options.level), percent(lowest), percent(highest)));
}

ResultTable scores_table(const StudyResult& study) {
  ResultTable table{.columns = {"model", "inputs", "horizon", "rmse", "se", "n", "coverage",
                                "width", "brier", "rmse_of_mean", "rmse_undetected", "n_undetected",
                                "coverage_undetected"}};
  for (const auto& [task, scored, undetected, by_slot] : study.scores) {
    const RootMeanSquare error = pooled_rmse(scored.squared_errors);
    const RootMeanSquare apart = pooled_rmse(undetected.squared_errors);
    table.rows.push_back(task_row(
        task, {error.rmse, error.se, error.rows, scored.covered.mean(), scored.width.mean(),
               scored.brier.mean(), std::sqrt(scored.pooled_squared_error.mean()), apart.rmse,
               apart.rows, undetected.covered.mean()}));
  }
  return table;
}

ResultTable scores_by_time_table(const StudyResult& study, const Grid& grid) {
  ResultTable table{.columns = {"model", "inputs", "horizon", "time", "rmse", "se", "n"}};
  for (const Score& score : study.scores) {
    for (std::size_t slot = 0; slot < score.by_slot.size(); ++slot) {
      const RootMeanSquare error = pooled_rmse(score.by_slot[slot]);
      if (error.rows == 0) continue;
      table.rows.push_back(
          task_row(score.task, {grid.day(slot), error.rmse, error.se, error.rows}));
    }
  }
  return table;
}

/// The two studies have the same tasks.
ResultTable comparison_table(const StudyResult& split_first, const StudyResult& impute_first) {
  ResultTable table{
      .columns = {"model", "inputs", "horizon", "rmse_default", "n_default", "rmse_published",
                  "n_published"},
      .title = "The default order beside the published one",
      .caption =
          "The published order imputes first, with leads, and scores imputed targets too: an "
          "imputed input is then built from the value that it is to predict."};
  for (std::size_t index = 0; index < split_first.scores.size(); ++index) {
    const RootMeanSquare sound = pooled_rmse(split_first.scores[index].scored.squared_errors);
    const RootMeanSquare leaky = pooled_rmse(impute_first.scores[index].scored.squared_errors);
    table.rows.push_back(
        task_row(split_first.scores[index].task, {sound.rmse, sound.rows, leaky.rmse, leaky.rows}));
  }
  return table;
}

/// The model with the lowest one-step error on the first input set; it may be the last value.
Model best_model(const StudyResult& study, const Options& options) {
  const InputSet inputs = options.input_sets.front();
  const auto error = [&](Model model) { return rmse_of(study, {model, inputs, 0}); };
  return std::ranges::min(options.models, {}, error);
}

bool threshold_parts(const Grid& grid, double threshold) {
  std::array<double, 2> counts{};
  for (const Cell& cell : grid.cells)
    counts[cell.value > threshold ? 1 : 0] += cell.observed ? 1 : 0;
  return std::min(counts[0], counts[1]) >= 0.01 * (counts[0] + counts[1]);
}

void describe_saved(const SavedForecaster& saved, Findings& findings) {
  const std::string_view model = name_of(saved.forecaster.models.front());
  findings.facts["saved_model"] = model;
  if (const std::size_t pooled = saved.imputers.front().pooled; pooled > 0) {
    findings.verdict.push_back(
        fmt::format("Too few observed patients at {}, so neighbours were pooled to fill inputs.",
                    counted(pooled, "grid time")));
  }
  findings.verdict.push_back(
      fmt::format("Saved for `nadir predict`: {} with {} inputs, trained on every patient.", model,
                  name_of(saved.forecaster.inputs)));
}

Findings study_findings(const ForecastStudy& study) {
  const Records& records = study.records;
  const Options& options = study.options;
  const char* order = options.order == Order::split_first ? "split-first" : "impute-first";
  Findings findings{.facts = {{"order", order}, {"folds", study.tested.folds}}};
  judge_errors(study.tested, options, findings);
  judge_coverage(study.tested, options, findings);
  if (options.order == Order::impute_first) {
    findings.verdict.emplace_back(
        "Values were imputed before the split, from later results too, so these errors are not "
        "those of real forecasts; --compare shows both orders.");
  }
  if (!study.threshold_parts) {
    findings.verdict.push_back(
        fmt::format("Nearly every result is on one side of {}; --above sets the threshold of the "
                    "probabilities.",
                    options.threshold));
  }
  describe_records(records, study.standardiser, study.saved.encoding, findings);
  for (std::size_t patient = 0; patient < records.grid.patients(); ++patient) {
    if (records.grid.length(patient) > 0) continue;
    findings.left_out.push_back({records.cohort.file, 0, records.cohort.patients[patient].id,
                                 "no result on treatment to forecast from"});
  }
  describe_saved(study.saved, findings);
  return findings;
}

}  // namespace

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
  for (Patients& fold : folds) std::ranges::sort(fold);
  return folds;
}

StudyResult run_study(const Records& records, const Options& options, const Context& context,
                      const std::function<void(std::vector<TaskForecasts>&)>& on_fold) {
  const Patients everyone = records.grid.everyone();
  if (everyone.size() < 3) {
    throw InputError(records.cohort.file +
                     ": training and testing need at least three patients; to forecast a few, "
                     "train on a cohort and use `nadir predict`.");
  }
  const auto folds = test_folds(everyone.size(), options);
  StudyResult result{folds.size(), empty_scores(records.grid, options)};
  for (std::uint32_t fold = 0; fold < folds.size(); ++fold) {
    Patients training;
    std::ranges::set_difference(everyone, folds[fold], std::back_inserter(training));
    const Prepared data = prepare(records, training, options, fold, context);
    const Question question(
        options.level, data.standardiser.threshold(options.threshold, options.threshold_format));
    const auto scorer = [&](const Task& task, const auto&... forecast) {
      Score& score = *std::ranges::find(result.scores, task, &Score::task);
      add_to_score(score, data, options, question.threshold, forecast...);
    };
    std::vector<TaskForecasts> tests;
    for (const Forecaster& forecaster : train(data, training, options, fold, context)) {
      const auto origins = origins_of(records.grid, folds[fold], forecaster.inputs, options);
      for (TaskForecasts& test : forecaster.forecast(data, origins, question, scorer)) {
        tests.emplace_back(std::move(test)).fold = fold;
      }
    }
    if (on_fold) on_fold(tests);
    std::ranges::move(tests, std::back_inserter(result.tests));
  }
  return result;
}

ForecastStudy forecast(MonitoredDataset data, const Options& options, const Context& context,
                       const ForecastSink& sink) {
  context.begin();
  ForecastStudy study{make_records(std::exchange(data, {}), options), options};
  const Records& records = study.records;
  study.standardiser = Standardiser::learn(records, records.grid.everyone(), options);

  // The saved forecaster takes about as long as one more fold.
  const std::size_t folds = std::min(options.folds, records.grid.patients());
  const auto trainings = static_cast<double>(folds * (options.compare ? 2 : 1) + 1);
  double done = 0;
  const auto count_one = [&] { context.progress("Training", ++done / trainings); };
  context.progress("Training", 0);
  study.tested = run_study(records, options, context, [&](std::vector<TaskForecasts>& tests) {
    count_one();
    if (!sink) return;
    for (const TaskForecasts& test : tests) sink(study, test);
    std::erase_if(tests, [](const auto& test) { return test.fold > 0 || test.task.horizon > 0; });
  });
  if (options.compare) {
    const bool split_first = options.order == Order::split_first;
    const Order order = split_first ? Order::impute_first : Order::split_first;
    const auto other = run_study(records, in_order(options, order), context, [&](auto& tests) {
      count_one();
      tests.clear();
    });
    study.comparison =
        split_first ? comparison_table(study.tested, other) : comparison_table(other, study.tested);
  }
  study.saved =
      SavedForecaster::learn(records, options, best_model(study.tested, options), context);
  count_one();

  study.scores = scores_table(study.tested);
  study.scores_by_time = scores_by_time_table(study.tested, records.grid);
  study.threshold_parts = threshold_parts(records.grid, options.threshold);
  study.findings = study_findings(study);
  return study;
}

}  // namespace nadir::monitoring
