// The tables and the verdict of a calibration, from its finished simulations.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/analysis/calibrate/calibrate.hpp"
#include "host/core/statistics.hpp"

namespace nadir {
namespace {

constexpr std::size_t most_failures_listed = 100;  // in the report; fits.csv has them all
constexpr std::size_t most_variables_named = 5;
constexpr std::size_t fewest_telling_simulations = 100;

std::vector<Datum> fit_row(std::size_t simulation, const DesignTally& design,
                           const RankedTrial& trial) {
  double r_hat = undefined;
  double bulk = undefined;
  double tail = undefined;
  for (const RankedValue& value : trial.values) {
    r_hat = std::fmax(r_hat, value.posterior.r_hat);
    bulk = std::fmin(bulk, value.posterior.ess_bulk);
    tail = std::fmin(tail, value.posterior.ess_tail);
  }
  return {simulation,       design.size,       design.visits,    design.noise,
          trial.converged,  trial.draws,       as_single(r_hat), std::floor(bulk),
          std::floor(tail), trial.divergences, trial.shortfall};
}

void count_trial(CalibrationTally& tally, DesignTally& design, std::size_t simulation,
                 const RankedTrial& trial, std::size_t draws) {
  for (std::size_t index = 0; index < trial.values.size(); ++index) {
    if (index == design.variables.size()) {
      design.variables.emplace_back(trial.values[index].posterior.variable, draws);
    }
    design.variables[index].add(trial.values[index]);
  }
  ++tally.fits;
  tally.divergences += trial.divergences;
  tally.sampler = trial.sampler;
  if (trial.converged) return;
  if (++tally.not_converged <= most_failures_listed) {
    tally.failures.rows.push_back({simulation, trial.shortfall});
  }
}

/// Tabulates and tallies each simulation as it is read, since all of them may not fit in memory.
void take_simulations(Calibration& calibration, const FinishedUnits& units,
                      const Context& context) {
  const CalibrationPlan& plan = calibration.plan;
  auto& tables = calibration.tables;
  const RowSink ranks =
      units.long_table(tables, "ranks", {"simulation", "variable", "rank", "draws"});
  const RowSink estimates = units.long_table(
      tables, "estimates", {"simulation", "variable", "truth", "mean", "sd", "q2.5", "q97.5"});
  const RowSink fits =
      units.long_table(tables, "fits",
                       {"simulation", "size", "visits", "noise", "converged", "draws", "r_hat",
                        "ess_bulk", "ess_tail", "divergences", "shortfall"});
  for (const std::size_t unit : units.numbers) {
    context.throw_if_cancelled();
    const RankedTrial trial = RankedTrial::from_rows(units.read(unit));
    DesignTally& design = calibration.tally.designs.at(unit / plan.simulations);
    count_trial(calibration.tally, design, unit + 1, trial, plan.ranking.draws);
    fits(fit_row(unit + 1, design, trial));
    for (const auto& [rank, truth, posterior] : trial.values) {
      ranks({unit + 1, posterior.variable, rank, plan.ranking.draws});
      estimates({unit + 1, posterior.variable, as_single(truth), as_single(posterior.mean),
                 as_single(posterior.sd), as_single(posterior.q2_5), as_single(posterior.q97_5)});
    }
  }
}

/// A sentence on each variable that failed, by its p-value.
using Miscalibrations = std::multimap<double, std::string>;

/// Bonferroni's correction holds however the variables depend on each other.
Miscalibrations test_ranks(const CalibrationTally& tally, double false_alarm, ResultTable& table) {
  Miscalibrations failed;
  for (const DesignTally& design : tally.designs) {
    for (const VariableTally& variable : design.variables) {
      const double p_value = uniformity_p_value(variable.counts());
      const double adjusted = std::min(1.0, p_value * static_cast<double>(tally.tests()));
      table.rows.push_back({variable.name(), design.size, design.visits, design.noise,
                            variable.simulations(), adjusted > false_alarm, p_value, adjusted,
                            variable.rank_coverage(0.5), variable.rank_coverage(0.9),
                            variable.coverage(), variable.width(), variable.bias(), variable.rmse(),
                            variable.contraction()});
      if (adjusted > false_alarm) continue;
      failed.emplace(
          p_value,
          fmt::format("{} is not calibrated{}: its posterior is {} (adjusted p = {:.2g}).",
                      variable.name(), tally.designs.size() > 1 ? " with " + design.label() : "",
                      variable.departure(), adjusted));
    }
  }
  return failed;
}

void judge_ranks(Findings& findings, const CalibrationTally& tally, const Miscalibrations& failed,
                 double false_alarm) {
  if (failed.empty()) {
    findings.verdict.push_back(fmt::format(
        "Calibrated: over {}, the ranks of all {} keep within bands that a correct sampler leaves "
        "with a chance of at most {:g}%.",
        counted(tally.fits, "simulation"), counted(tally.tests(), "variable"), 100 * false_alarm));
    if (tally.fits < fewest_telling_simulations * tally.designs.size()) {
      findings.verdict.emplace_back(
          "So few simulations show only gross faults; use --simulations 1000 for a serious check.");
    }
    return;
  }
  for (const auto& [p_value, sentence] : failed) {
    if (findings.shortfalls.size() < most_variables_named) findings.shortfalls.push_back(sentence);
  }
  findings.shortfalls.push_back(fmt::format(
      "{} of {} failed. A false alarm does not recur with another --seed. If it recurs, try more "
      "--draws, the other --sampler or --precision double, and distrust these intervals.",
      failed.size(), counted(tally.tests(), "variable")));
}

void judge_convergence(Findings& findings, const CalibrationTally& tally, double allowed_share) {
  findings.verdict.push_back(
      fmt::format("{} of {} converged, with {} in all.", tally.fits - tally.not_converged,
                  counted(tally.fits, "fit"), counted(tally.divergences, "divergence")));
  const bool converged =
      static_cast<double>(tally.not_converged) <= allowed_share * static_cast<double>(tally.fits);
  findings.facts["converged"] = converged;
  if (!converged) {
    findings.shortfalls.push_back(fmt::format(
        "{} of {} did not converge, which is over {:g}%; fits.csv lists them. Try a longer "
        "--warmup, and more --draws or none fixed.",
        tally.not_converged, counted(tally.fits, "fit"), 100 * allowed_share));
  }
}

}  // namespace

Calibration conclude_calibration(const CalibrationPlan& plan, const CalibrationDesigns& designs,
                                 const FinishedUnits& units, const Context& context) {
  Calibration calibration{.plan = plan, .designs = designs, .tally = {designs.each}};
  take_simulations(calibration, units, context);
  CalibrationTally& tally = calibration.tally;
  std::erase_if(tally.designs, [](const DesignTally& design) { return design.variables.empty(); });
  Findings& findings = calibration.findings;
  findings.facts = {{"schedule", designs.schedule},
                    {"sampler", tally.sampler},
                    {"fits", tally.fits},
                    {"fits_not_converged", tally.not_converged}};
  if (units.whole_run) {
    ResultTable& table = calibration.tables["calibration"];
    table.columns = {"variable",    "size",     "visits",     "noise",       "simulations",
                     "calibrated",  "p_value",  "p_adjusted", "coverage_50", "coverage_90",
                     "coverage_95", "width_95", "bias",       "rmse",        "contraction"};
    const Miscalibrations failed = test_ranks(tally, plan.false_alarm, table);
    findings.facts["calibrated"] = failed.empty();
    judge_ranks(findings, tally, failed, plan.false_alarm);
  }
  judge_convergence(findings, tally, plan.failed_share);
  return calibration;
}

}  // namespace nadir
