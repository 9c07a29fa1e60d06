// The files and report of `fit ou`.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/analysis/ou/ou_study.hpp"
#include "host/data/units.hpp"
#include "host/io/csv_writer.hpp"
#include "host/io/netcdf.hpp"
#include "host/report/present.hpp"

namespace nadir {
namespace {

/// A scatter of more patients than this shows no more, and makes the report heavy.
constexpr std::size_t most_ou_dots = 400;

/// At most `most` of 0..count-1, evenly spaced, with both ends.
std::vector<std::size_t> evenly_among(std::size_t count, std::size_t most) {
  std::vector<std::size_t> chosen(std::min(count, most));
  for (std::size_t i = 1; i < chosen.size(); ++i) chosen[i] = i * (count - 1) / (chosen.size() - 1);
  return chosen;
}

std::string ou_dots_note(const OuStudy& study) {
  return study.paths.size() > most_ou_dots ? fmt::format(" {} patients are drawn.", most_ou_dots)
                                           : "";
}

std::string ou_marker(const OuStudy& study) {
  return study.observed.marker.empty() ? "Value" : study.observed.marker;
}

std::string ou_value_unit(const OuStudy& study) {
  return study.observed.unit.empty() ? "value" : study.observed.unit;
}

Panel ou_score_panel(const OuStudy& study, std::size_t score, std::string label) {
  Layer patients{.mark = Mark::points, .label = "Patient", .colour = Colour::sky};
  for (const std::size_t i : evenly_among(study.paths.size(), most_ou_dots)) {
    // The golden ratio's multiples spread evenly, so that equal scores do not hide each other.
    const double offset = std::fmod(static_cast<double>(i) * std::numbers::phi, 1) - 0.5;
    patients.add(study.checks.patients[i][score], study.cohort.series[i].group + 0.5 * offset);
  }
  Layer means{.mark = Mark::forest, .label = "Group mean", .colour = Colour::black};
  for (std::size_t g = 0; g < study.groups.size(); ++g) {
    const MeanScore& mean = study.checks.groups[g][score];
    means.add(mean.mean, static_cast<double>(g), mean.lower, mean.upper);
  }
  return {.x = {std::move(label)},
          .y = category_axis("", study.cohort.groups),
          .layers = {patients, means}};
}

template <class Cell>
Panel ou_matrix_panel(std::string title, const std::vector<std::string>& names, Cell cell) {
  Layer heat{.mark = Mark::heat};
  for (std::size_t row = 0; row < names.size(); ++row) {
    for (std::size_t column = 0; column < names.size(); ++column) {
      heat.add(static_cast<double>(column), static_cast<double>(row));
      heat.value.push_back(cell(row, column));
    }
  }
  return {std::move(title), category_axis("", names), category_axis("", names), {heat}};
}

Panel ou_patient_panel(const OuStudy& study, std::size_t patient) {
  const OuSeries& series = study.cohort.series[patient];
  Layer band{.label = "Mean path and band", .colour = Colour::blue};
  for (std::size_t j = 0; const OuPrediction& at : study.paths[patient]) {
    band.add(series.years[j++], at.mean, at.lower, at.upper);
  }
  const Layer observed{.mark = Mark::points,
                       .label = "Observed",
                       .x = series.years,
                       .y = series.values,
                       .colour = Colour::black};
  const std::string group = study.groups.size() > 1 ? ", " + study.cohort.groups[series.group] : "";
  return {series.id + group,
          {"Time (years)"},
          {with_unit(ou_marker(study), study.observed.unit)},
          {band, observed}};
}

Figure ou_group_figure(const OuStudy& study) {
  const std::string unit = ou_value_unit(study);
  const std::array<std::pair<std::size_t, std::string>, 4> shown{
      {{ou_quantity::theta, "Reversion rate, theta (per year)"},
       {ou_quantity::sigma, "Diffusion, sigma (" + unit + " per root year)"},
       {ou_quantity::drift_to_noise, "Drift-to-noise, sigma² / theta (" + unit + "²)"},
       {ou_quantity::half_life, "Half-life (years)"}}};
  std::vector<std::string> names;
  for (std::size_t g = 0; g < study.groups.size(); ++g) {
    names.push_back(fmt::format("{} ({})", study.cohort.groups[g], study.groups[g].transitions));
  }
  Figure figure{"groups",
                "Dynamics by group",
                fmt::format("Posterior means and {:g}% highest-density intervals. The number of "
                            "transitions is in brackets.",
                            100 * study.options.checks.mass),
                {},
                2};
  for (const auto& [quantity, label] : shown) {
    Layer layer{.mark = Mark::forest, .colour = Colour::blue};
    for (std::size_t g = 0; g < names.size(); ++g) {
      const PosteriorMean& estimate = study.groups[g].quantities[quantity];
      layer.add(estimate.mean, static_cast<double>(g), estimate.lower, estimate.upper);
    }
    figure.panels.push_back(
        {.x = {.label = label, .min = 0}, .y = category_axis("", names), .layers = {layer}});
  }
  return figure;
}

Figure ou_pairwise_figure(const OuStudy& study) {
  const std::array titles{"theta", "sigma", "Drift-to-noise"};
  Figure figure{"pairwise",
                "Pairwise comparisons",
                "The posterior probability that the row's group has the larger value. Stationary "
                "variance compares as drift-to-noise does, and half-life as the reverse of theta.",
                {},
                2};
  for (std::size_t k = 0; k < ou_quantity::compared; ++k) {
    figure.panels.push_back(ou_matrix_panel(
        titles[k], study.cohort.groups,
        [&](std::size_t row, std::size_t column) { return study.groups[row].exceeds[k][column]; }));
  }
  return figure;
}

Figure ou_check_figure(const OuStudy& study) {
  Panel coverage = ou_score_panel(study, ou_score::coverage, "Share of values within the band");
  coverage.layers.push_back(vertical_rule(study.options.checks.mass));
  // R^2 has no lower bound, and one nearly constant series would flatten all the others.
  Panel r2 = ou_score_panel(study, ou_score::r2, "R² of the mean path");
  constexpr double least_r2 = -10;
  for (Layer& layer : r2.layers) {
    for (auto* values : {&layer.x, &layer.lower, &layer.upper}) {
      for (double& value : *values) value = std::max(value, least_r2);
    }
  }
  r2.layers.push_back(vertical_rule(0));
  const Panel correlations = ou_matrix_panel(
      "Spearman correlations", {"RMSE", "Coverage", "R²", "Log-likelihood", "Width"},
      [&](std::size_t row, std::size_t column) { return study.checks.correlations[row][column]; });
  return {"checks",
          "Paths from the first value, against the data",
          "Group means have bootstrap intervals. A negative R² is worse than the patient's own "
          "mean; any below -10 is drawn at -10." +
              ou_dots_note(study),
          {ou_score_panel(study, ou_score::rmse,
                          with_unit("RMSE of the mean path", study.observed.unit)),
           coverage, r2, correlations},
          2};
}

Figure ou_baseline_figure(const OuStudy& study) {
  const auto panel = [&](std::string title, const std::array<MeanScore, 3>& errors) {
    Layer layer{.mark = Mark::forest, .colour = Colour::blue};
    for (std::size_t row = 0; row < errors.size(); ++row) {
      layer.add(errors[row].mean, static_cast<double>(row), errors[row].lower, errors[row].upper);
    }
    return Panel{std::move(title),
                 {.label = with_unit("RMSE", study.observed.unit), .min = 0},
                 category_axis("", {"Model", "Constant", "Carried forward"}),
                 {layer}};
  };
  const MeanScores& means = study.checks.cohort;
  const auto [model, constant, last_value] = study.checks.pooled_rmse;
  return {"baselines",
          "The model against naive predictions",
          "A mean over patients, shown with its bootstrap interval, weighs a short series as much "
          "as a long one. All are scored on the data that were fitted.",
          {panel("One step, over all transitions",
                 {{{.mean = model}, {.mean = constant}, {.mean = last_value}}}),
           panel("One step, mean over patients",
                 {means[ou_score::one_step_rmse], means[ou_score::one_step_constant],
                  means[ou_score::one_step_last_value]}),
           panel("From the first value, mean over patients",
                 {means[ou_score::rmse], means[ou_score::rmse_constant],
                  means[ou_score::rmse_first_value]})},
          2};
}

Figure ou_patient_figure(const OuStudy& study) {
  Figure figure{
      "patients", "Predicted paths",
      fmt::format("Paths start at the first value. The band is the {:g}% predictive interval at "
                  "each visit. This shows {} of {}; paths.csv has them all.",
                  100 * study.options.checks.mass, study.shown.size(),
                  counted(study.paths.size(), "patient"))};
  for (const std::size_t patient : study.shown)
    figure.panels.push_back(ou_patient_panel(study, patient));
  return figure;
}

Figure ou_sampling_figure(const OuStudy& study) {
  Layer visits{.mark = Mark::points, .colour = Colour::blue};
  Layer gaps = visits;
  for (const std::size_t i : evenly_among(study.paths.size(), most_ou_dots)) {
    const std::vector<double>& years = study.cohort.series[i].years;
    std::vector<double> between(years.size() - 1);
    std::transform(years.begin() + 1, years.end(), years.begin(), between.begin(), std::minus<>());
    visits.add(years.back() - years.front(), static_cast<double>(years.size()));
    gaps.add(median(between), standard_deviation(between) / mean(between));
  }
  return {
      "sampling",
      "How the modelled patients were sampled",
      "One point a patient. Irregularity needs three visits." + ou_dots_note(study),
      {{.x = {"Follow-up (years)"}, .y = {"Days with a value"}, .layers = {visits}},
       {.x = {"Median gap (years)"}, .y = {"Irregularity (SD / mean of gaps)"}, .layers = {gaps}}},
      2};
}

/// A second marker over time, and against the modelled one on the days that have both.
Figure ou_companion_figure(const OuStudy& study) {
  const Cohort& companion = *study.companion;
  const double same_day = study.options.cohort.same_day;
  const auto second_of = [&](const OuSeries& series) {
    const auto found = find_patient(companion, series.id);
    return found ? daily_series(companion.patients[*found], same_day) : OuSeries{};
  };
  const double slack = same_day / days_per_year;
  Layer paired{.mark = Mark::points, .colour = Colour::blue};
  for (const std::size_t i : evenly_among(study.paths.size(), most_ou_dots)) {
    const OuSeries& series = study.cohort.series[i];
    const OuSeries second = second_of(series);
    for (std::size_t j = 0; j < second.years.size(); ++j) {
      const auto day = std::ranges::lower_bound(series.years, second.years[j] - slack);
      if (day == series.years.end() || *day > second.years[j] + slack) continue;
      paired.add(second.values[j], series.values[day - series.years.begin()]);
    }
  }
  const std::string label = with_unit(companion.marker, companion.unit);
  Figure figure{
      "companion",
      companion.marker + " beside " + ou_marker(study),
      fmt::format(
          "This marker is not modelled. Over the cohort's {}, Spearman's correlation is {}.{}",
          counted(paired.x.size(), "shared day"),
          readable(correlation(ranks(paired.x), ranks(paired.y))), ou_dots_note(study)),
      {{"Cohort", {label}, {with_unit(ou_marker(study), study.observed.unit)}, {paired}}}};
  for (const std::size_t patient : study.shown) {
    const OuSeries second = second_of(study.cohort.series[patient]);
    if (second.years.empty()) continue;
    Layer line{.x = second.years, .y = second.values, .colour = Colour::blue};
    Layer points = line;
    points.mark = Mark::points;
    figure.panels.push_back({second.id, {"Time (years)"}, {label}, {line, points}});
  }
  return figure;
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

/// model.nc holds the shared parameters alone, for those who may not see any patient's data.
void write_ou_population(const std::filesystem::path& path, const OuStudy& study) {
  const DrawStore& store = *study.fit.draws;
  NetcdfWriter file(path, "nadir ou model", 1);
  file.attribute("/", "model", ou_names()[study.model.kind == OuKind::latent ? 1 : 0]);
  file.attribute("/", "unit", study.observed.unit);
  file.dimension("group", study.cohort.groups);
  const std::size_t kept = std::min<std::size_t>(store.chains() * store.draws(), 2000);
  file.dimension("sample", kept);
  for (const Variable& variable : store.layout().variables) {
    if (variable.role != Role::shared || variable.name == "mu") continue;
    std::vector<float> draws;
    for (std::size_t element = 0; element < variable.size(); ++element) {
      const auto some = spaced_draws(store, store.layout().column(variable.name) + element, kept);
      draws.insert(draws.end(), some.begin(), some.end());
    }
    file.write(
        variable.name,
        variable.dimension.empty() ? DimensionNames{"sample"} : DimensionNames{"group", "sample"},
        draws);
  }
  file.close();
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
