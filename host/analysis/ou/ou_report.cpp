// The tables and sentences of `fit ou`.
#include <fmt/core.h>

#include <algorithm>

#include "host/analysis/ou/ou_figures.hpp"
#include "host/analysis/ou/ou_study.hpp"
#include "host/io/csv_writer.hpp"

namespace nadir {
namespace {

ResultTable ou_group_table(const OuStudy& study) {
  ResultTable table{
      {"group", "patients", "transitions", "quantity", "mean", "sd", "hdi_lower", "hdi_upper",
       "contraction"},
      {},
      "Posterior by group",
      "Rates are per year and half-lives in years. Contraction is 1 - posterior variance / prior "
      "variance, before the softplus: near 0, the estimate is no more precise than the prior."};
  for (std::size_t g = 0; g < study.groups.size(); ++g) {
    const OuGroup& group = study.groups[g];
    for (std::size_t k = 0; k < ou_quantity::count; ++k) {
      const PosteriorMean& estimate = group.quantities[k];
      table.rows.push_back({study.cohort.groups[g], group.patients, group.transitions,
                            ou_quantity::names[k], estimate.mean, estimate.sd, estimate.lower,
                            estimate.upper,
                            k < group.contraction.size() ? Datum(group.contraction[k]) : Datum()});
    }
  }
  return table;
}

void write_ou_pairwise(const OuStudy& study, Result& result) {
  CsvWriter csv(result.file("pairwise.csv"), {"quantity", "group", "other", "probability_greater"});
  const std::vector<std::string>& names = study.cohort.groups;
  for (std::size_t k = 0; k < ou_quantity::compared; ++k) {
    for (std::size_t g = 0; g < names.size(); ++g) {
      for (std::size_t other = 0; other < names.size(); ++other) {
        if (other == g) continue;
        csv.row(ou_quantity::names[k], names[g], names[other], study.groups[g].exceeds[k][other]);
      }
    }
  }
  csv.close();
}

void write_ou_paths(const OuStudy& study, Result& result) {
  CsvWriter csv(result.file("paths.csv"), {"patient", "years", "value", "mean", "median", "lower",
                                           "upper", "one_step", "log_likelihood"});
  for (std::size_t i = 0; i < study.paths.size(); ++i) {
    const OuSeries& series = study.cohort.series[i];
    for (std::size_t j = 0; j < series.years.size(); ++j) {
      const OuPrediction& at = study.paths[i][j];
      csv.row(series.id, series.years[j], series.values[j], at.mean, at.median, at.lower, at.upper,
              at.one_step, at.log_likelihood);
    }
  }
  csv.close();
}

void write_ou_checks(const OuStudy& study, Result& result) {
  std::vector<std::string> columns{"patient", "group", "transitions"};
  columns.insert(columns.end(), ou_score::names.begin(), ou_score::names.end());
  CsvWriter csv(result.file("checks.csv"), columns);
  for (std::size_t i = 0; i < study.paths.size(); ++i) {
    const OuSeries& series = study.cohort.series[i];
    csv.cell(series.id);
    csv.cell(study.cohort.groups[series.group]);
    csv.cell(series.transitions());
    for (const double score : study.checks.patients[i]) csv.cell(score);
    csv.end_row();
  }
  csv.close();

  CsvWriter matrix(result.file("correlations.csv"), {"score", "other", "spearman"});
  for (std::size_t row = 0; row < ou_score::correlated; ++row) {
    for (std::size_t column = 0; column < ou_score::correlated; ++column) {
      matrix.row(ou_score::names[row], ou_score::names[column],
                 study.checks.correlations[row][column]);
    }
  }
  matrix.close();
}

ResultTable ou_score_table(const OuStudy& study) {
  ResultTable table{{"group", "score", "patients", "mean", "lower", "upper", "median"},
                    {},
                    "Predictive scores",
                    "Means over patients, with bootstrap intervals. The constant is the cohort's "
                    "mean value after the first."};
  const auto add = [&](const std::string& name, const MeanScores& scores) {
    for (std::size_t k = 0; k < ou_score::count; ++k) {
      const MeanScore& score = scores[k];
      table.rows.push_back({name, ou_score::names[k], score.patients, score.mean, score.lower,
                            score.upper, score.median});
    }
  };
  add("(cohort)", study.checks.cohort);
  for (std::size_t g = 0; g < study.groups.size() && study.groups.size() > 1; ++g) {
    add(study.cohort.groups[g], study.checks.groups[g]);
  }
  return table;
}

ResultTable worded_ou_groups(ResultTable table) {
  constexpr std::array<const char*, ou_quantity::count> words{"theta", "sigma", "Drift-to-noise",
                                                              "Stationary variance", "Half-life"};
  table.columns = {"Group", "Patients",   "Transitions", "Quantity",   "Mean",
                   "SD",    "HDI, lower", "HDI, upper",  "Contraction"};
  for (std::size_t row = 0; row < table.rows.size(); ++row)
    table.rows[row][3] = words[row % words.size()];
  return table;
}

/// The whole cohort's rows alone.
ResultTable worded_ou_scores(ResultTable table) {
  constexpr std::array<const char*, ou_score::count> words{"Path RMSE",
                                                           "Coverage",
                                                           "R²",
                                                           "Log-likelihood of a transition",
                                                           "Band width",
                                                           "Path RMSE, constant",
                                                           "Path RMSE, first value",
                                                           "One-step RMSE",
                                                           "One-step RMSE, constant",
                                                           "One-step RMSE, last value"};
  table.columns = {"Score", "Patients", "Mean", "Lower", "Upper", "Median"};
  table.rows.resize(words.size());
  for (std::size_t row = 0; row < words.size(); ++row) {
    table.rows[row].erase(table.rows[row].begin());
    table.rows[row][0] = words[row];
  }
  return table;
}

std::string ou_prior_words(const OuPrior& prior) {
  return fmt::format("{:g} + {:g} softplus(a), a ~ Normal({:g}, {:g})", prior.floor, prior.gain,
                     prior.centre, prior.sd);
}

std::string ou_methods(const OuStudy& study) {
  const OuModel& model = study.model;
  return fmt::format(
      "Values of one day were averaged, and each patient's series was modelled, given its first "
      "value, as an Ornstein-Uhlenbeck process in years with the patient's own level mu and the "
      "group's reversion rate theta and diffusion scale sigma. {} Priors{}: theta = {}; sigma = "
      "{}; tau ~ HalfNormal({:g}); mu ~ Normal(mu_mean, mu_sd), mu_mean ~ Normal({:g}, {:g}), "
      "mu_sd ~ HalfNormal({:g}). The levels were integrated out for sampling, then drawn exactly. "
      "Predictive checks used paths started at the first value, which was {}scored, and the data "
      "that were fitted; intervals of their means come from {} resamples of the patients.",
      model.kind == OuKind::direct
          ? "The variance of each transition had a further term tau squared."
          : "The process was seen with noise of SD tau, and the likelihood came from a Kalman "
            "filter.",
      model.origin == 0 && model.unit == 1
          ? ""
          : fmt::format(", for (value - {:g}) / {:g}", model.origin, model.unit),
      ou_prior_words(model.theta), ou_prior_words(model.sigma), model.tau.half_normal,
      model.mu_mean.centre, model.mu_mean.sd, model.mu_sd.half_normal,
      study.settings.first == FirstValue::scored ? "" : "not ", study.settings.resamples);
}

void add_ou_findings(const OuStudy& study, std::vector<std::string>& findings) {
  findings.push_back(
      fmt::format("Modelled {} of {} in {}; {} averaged with others of the same day.",
                  counted(study.cohort.transitions(), "transition"),
                  counted(study.cohort.series.size(), "patient"),
                  counted(study.groups.size(), "group"), counted(study.cohort.averaged, "value")));
  if (study.model.origin != 0 || study.model.unit != 1) {
    findings.push_back(fmt::format(
        "The priors were applied to (value - {:g}) / {:g}; results are in the values' own unit.",
        study.model.origin, study.model.unit));
  }
  findings.push_back(
      fmt::format("The {:g}% predictive band holds {:.1f}% of a patient's values, on average.",
                  100 * study.settings.mass, 100 * study.checks.cohort[ou_score::coverage].mean));
  const auto [model, constant, last_value] = study.checks.pooled_rmse;
  findings.push_back(fmt::format(
      "One-step RMSE over all transitions is {}, against {} for a constant and {} for the last "
      "value{}.",
      readable(model), readable(constant), readable(last_value),
      model > std::min(constant, last_value) ? ": a naive rule predicts better than the model"
                                             : ""));
}

}  // namespace

void describe_ou_study(const OuStudy& study, Result& result) {
  const ResultTable groups = ou_group_table(study);
  const ResultTable scores = ou_score_table(study);
  result.write("group_summary.csv", groups);
  result.write("check_summary.csv", scores);
  write_ou_pairwise(study, result);
  write_ou_paths(study, result);
  write_ou_checks(study, result);
  result.record("patients", study.cohort.series.size());
  result.record("transitions", study.cohort.transitions());
  result.record("prior_origin", study.model.origin);
  result.record("prior_unit", study.model.unit);

  Report& report = result.report;
  report.title = study.model.kind == OuKind::direct ? "Ornstein-Uhlenbeck fit"
                                                    : "Latent Ornstein-Uhlenbeck fit";
  add_ou_findings(study, report.findings);
  report.methods = ou_methods(study);
  ReportSection comparison{"Groups", {ou_group_figure(study)}};
  constexpr std::size_t most_legible_groups = 12;
  if (study.groups.size() > 1 && study.groups.size() <= most_legible_groups) {
    comparison.items.emplace_back(ou_pairwise_figure(study));
  }
  comparison.items.emplace_back(worded_ou_groups(groups));
  report.sections.push_back(std::move(comparison));
  report.sections.push_back(
      {"Predictive checks",
       {ou_check_figure(study), ou_baseline_figure(study), worded_ou_scores(scores)}});
  if (!study.shown.empty()) report.sections.push_back({"Patients", {ou_patient_figure(study)}});
  report.sections.push_back({"Sampling", {ou_sampling_figure(study)}});
}

}  // namespace nadir
