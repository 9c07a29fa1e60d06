// The files and report of `fit ou`.
#include <fmt/core.h>

#include "host/io/csv_writer.hpp"
#include "host/io/ou_model_file.hpp"
#include "host/report/fit_output.hpp"
#include "host/report/ou/figures.hpp"
#include "host/report/ou/present.hpp"

namespace nadir {
namespace {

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
      study.options.checks.first == FirstValue::scored ? "" : "not ",
      study.options.checks.resamples);
}

}  // namespace

void present(const OuStudy& study, Result& result) {
  result.add(study.findings);
  result.add_sources(study.observed.sources);
  result.write("group_summary.csv", study.group_summary);
  result.write("pairwise.csv", study.pairwise);
  result.write("check_summary.csv", study.check_summary);
  result.write("correlations.csv", study.correlations);
  write_ou_paths(study, result);
  write_ou_checks(study, result);
  write_ou_population(result.file("model.nc"), study);

  Report& report = result.report;
  report.title = study.model.kind == OuKind::direct ? "Ornstein-Uhlenbeck fit"
                                                    : "Latent Ornstein-Uhlenbeck fit";
  report.methods =
      ou_methods(study) + " " + sampling_methods(study.fit, study.options.sampler.rule);
  ReportSection comparison{"Groups", {ou_group_figure(study)}};
  constexpr std::size_t most_legible_groups = 12;
  if (study.groups.size() > 1 && study.groups.size() <= most_legible_groups) {
    comparison.items.emplace_back(ou_pairwise_figure(study));
  }
  comparison.items.emplace_back(worded_ou_groups(study.group_summary));
  report.sections.push_back(std::move(comparison));
  report.sections.push_back(
      {"Predictive checks",
       {ou_check_figure(study), ou_baseline_figure(study), worded_ou_scores(study.check_summary)}});
  if (!study.shown.empty()) report.sections.push_back({"Patients", {ou_patient_figure(study)}});
  report.sections.push_back({"Sampling", {ou_sampling_figure(study)}});
  if (study.companion) report.sections.push_back({"Second marker", {ou_companion_figure(study)}});
  present(study.fit, result);
  result.close_draw_files(study.observed);
}

}  // namespace nadir
