// What a study's finished replicates come to: its scores, its tables and its verdict.
#include <fmt/format.h>

#include <cmath>

#include "host/analysis/evaluate/evaluate.hpp"
#include "host/analysis/evaluate/study_tables.hpp"

namespace nadir {
namespace {

void tally_fits(FitTally& tally, std::size_t number, const ReplicateResult& replicate,
                const EvaluateOptions& options) {
  if (options.models.back() != StudyModel::linear && !replicate.landmarks[0].models.back().fit) {
    ++tally.unfitted_replicates;
  }
  for (std::size_t at = 0; at < tally.worst_r_hat.size(); ++at) {
    const std::size_t l = at / options.models.size();
    const std::size_t model = at % options.models.size();
    const std::optional<FitRecord>& fit = replicate.landmarks[l].models[model].fit;
    if (!fit) continue;
    ++tally.fits;
    tally.extended += fit->retunes > 0 ? 1 : 0;
    tally.sampler = fit->sampler;
    tally.errors.insert(fit->error);
    if (!fit->converged) {
      tally.failures.rows.push_back(
          {number, options.landmarks[l], options.model_name(model), fit->shortfall});
    }
    tally.worst_r_hat[at] = std::fmax(tally.worst_r_hat[at], fit->r_hat);
    tally.least_ess[at] = std::fmin(tally.least_ess[at], std::fmin(fit->ess_bulk, fit->ess_tail));
    tally.worst_mcse[at] = std::fmax(tally.worst_mcse[at], fit->mcse);
  }
}

Findings judge_fits(const FitTally& tally, double failed_share) {
  const std::size_t failed = tally.failures.rows.size();
  Findings findings{.facts = {{"fits", tally.fits}, {"failed_fits", failed}}};
  if (tally.fits == 0) return findings;
  const std::string errors = fmt::format("{}", fmt::join(tally.errors, " or "));
  findings.facts.insert({{"sampler", tally.sampler}, {"error", errors}});
  if (tally.errors.size() > 1) {
    findings.verdict.push_back(fmt::format(
        "Replicates chose {} error from their training patients; --error fixes one.", errors));
  }
  const std::string sentence = fmt::format(
      "{} of {} did not converge; their forecasts are in the metrics, and fits.csv says why.",
      failed, counted(tally.fits, "fit"));
  if (failed == 0) {
    findings.verdict.push_back(
        fmt::format("Converged: {} of {}.", tally.fits, counted(tally.fits, "fit")));
  } else if (static_cast<double>(failed) > failed_share * static_cast<double>(tally.fits)) {
    findings.shortfalls.push_back(
        sentence + " Try a longer --warmup, or --draws auto with --set sampler.retunes=8.");
  } else {
    findings.verdict.push_back(sentence);
  }
  return findings;
}

void add_calibration_findings(std::vector<std::string>& findings, const StudyScores& scores) {
  const EvaluateOptions& options = scores.options();
  const auto overall = [&](std::size_t model, std::string_view name) {
    return scores.summary({}, model, metric_named(name, options.threshold)).mean;
  };
  for (std::size_t model = 0; model < options.models.size(); ++model) {
    const double off = std::abs(overall(model, "calibration"));
    if (std::isnan(off)) continue;
    findings.push_back(
        fmt::format("The {} model forecast {:.1f}% on average, and {:.1f}% had an event{}.",
                    options.model_name(model), 100 * overall(model, "expected"),
                    100 * overall(model, "observed"),
                    off > options.calibration_tolerance ? ": it is not calibrated" : ""));
  }
}

void add_study_findings(std::vector<std::string>& findings, const StudyScores& scores,
                        const FitTally& tally) {
  const EvaluateOptions& options = scores.options();
  findings.push_back(options.further_events.empty()
                         ? "The outcome is marker progression only."
                         : fmt::format("The outcome is marker progression or {}.",
                                       fmt::join(options.further_events, " or ")));
  const std::string few = landmarks_where(options, [&](auto l) { return scores.few_events(l); });
  if (!few.empty()) {
    findings.push_back(
        fmt::format("An average test set has fewer than {:g} events at landmarks {}.",
                    options.few_events, few));
  }
  const std::string blank = landmarks_where(options, [&](auto l) {
    const MetricChoice auc = metric_named("auc", options.threshold);
    return scores.summary(l, options.models.size() - 1, auc).replicates == 0;
  });
  if (!blank.empty()) {
    findings.push_back(
        fmt::format("No replicate has an AUC at landmarks {}; metrics.csv says why.", blank));
  }
  if (tally.unfitted_replicates > 0) {
    findings.push_back(
        fmt::format("{} had no fit, having drawn every patient or nothing but zeros.",
                    counted(tally.unfitted_replicates, "replicate")));
  }
  if (uses_test_labels(options.threshold)) {
    findings.push_back("The threshold is " + describe_threshold(options.threshold, options) + ".");
  }
}

}  // namespace

std::string describe_threshold(ThresholdRule rule, const EvaluateOptions& options) {
  if (rule == ThresholdRule::event_rate) return "the event rate among training patients at risk";
  if (rule == ThresholdRule::fixed) {
    return fmt::format("{:g} for the Bayesian models and {:g} for linear", options.fixed_threshold,
                       options.fixed_linear_threshold);
  }
  return (rule == ThresholdRule::best_f1
              ? "the one with the best F1"
              : fmt::format("the highest with {:g}% sensitivity", 100 * options.sensitivity)) +
         " in each test set, which uses the test labels and so flatters every model";
}

std::string landmarks_where(const EvaluateOptions& options,
                            const std::function<bool(std::size_t)>& holds) {
  std::vector<std::string> runs;
  for (std::size_t l = 0; l < options.landmarks.size(); ++l) {
    if (!holds(l)) continue;
    const std::size_t first = l;
    const auto next_cycle = [&] { return options.landmarks[l + 1] == options.landmarks[l] + 1; };
    while (l + 1 < options.landmarks.size() && next_cycle() && holds(l + 1)) ++l;
    runs.push_back(l == first
                       ? fmt::to_string(options.landmarks[l])
                       : fmt::format("{} to {}", options.landmarks[first], options.landmarks[l]));
  }
  return fmt::format("{}", fmt::join(runs, ", "));
}

Evaluation conclude_evaluation(const EvaluateOptions& options, StudyCohort cohort,
                               const FinishedUnits& replicates, const Context& context) {
  const auto scores = std::make_shared<StudyScores>(options);
  const std::vector<double> unknown(options.landmarks.size() * options.models.size(), undefined);
  FitTally tally{.worst_r_hat = unknown, .least_ess = unknown, .worst_mcse = unknown};
  for (const std::size_t unit : replicates.numbers) {
    context.throw_if_cancelled();
    const auto replicate = ReplicateResult::from_rows(replicates.read(unit), options);
    scores->add(replicate);
    tally_fits(tally, unit + 1, replicate, options);
  }
  Findings findings = judge_fits(tally, options.failed_share);
  add_calibration_findings(findings.verdict, *scores);
  add_study_findings(findings.verdict, *scores, tally);
  findings.verdict.insert(findings.verdict.end(), cohort.notes.begin(), cohort.notes.end());
  findings.facts.insert({{"patients", cohort.patients}, {"unit", cohort.unit}});
  return {summary_tables(*scores, cohort.at_risk),
          replicate_tables(scores, replicates),
          scores,
          std::move(tally),
          std::move(cohort),
          std::move(findings)};
}

}  // namespace nadir
