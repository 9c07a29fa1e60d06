// The files and the pages of `predict`.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/analysis/forecast/prediction.hpp"
#include "host/data/units.hpp"
#include "host/report/fit/patient_panel.hpp"
#include "host/report/present.hpp"

namespace nadir {
namespace {

std::string cycles_text(double cycles) {
  return fmt::format("{:g} cycle{}", cycles, cycles == 1 ? "" : "s");
}

std::string day_text(const Patient& patient, double day) {
  const std::string number = fmt::format("day {:g}", significant(day));
  return patient.start_date ? fmt::format("{} ({})", date_or_blank(patient, day), number) : number;
}

std::string amount_text(const Prediction& prediction, double value) {
  const std::string& unit = prediction.cohort.unit;
  return std::isfinite(value) ? readable(significant(value)) + (unit.empty() ? "" : " " + unit)
                              : "none yet";
}

std::string gap_text(const Prediction& prediction, const PatientForecast& made) {
  const bool whole_horizon =
      made.longest_gap > prediction.forecast.horizon - prediction.forecast.step() / 2;
  return fmt::format("{}{:g} days", whole_horizon ? "at least " : "",
                     significant(made.longest_gap));
}

ResultTable overview_table(const Prediction& prediction, std::size_t most_rows) {
  ResultTable table{.columns = {"Patient", "From", "Status"}, .title = "Chance of progression"};
  for (const double cycles : prediction.cycles) table.columns.push_back(cycles_text(cycles));
  table.columns.emplace_back("Longest gap");
  for (std::size_t i = 0; i < std::min(most_rows, prediction.patients.size()); ++i) {
    const Patient& patient = prediction.cohort.patients[i];
    const PatientForecast& made = prediction.patients[i];
    auto& row = table.rows.emplace_back();
    row = {patient.id, day_text(patient, made.landmark), standing_name(made.standing)};
    for (const double risk : made.risks) {
      row.emplace_back(made.standing.progression ? "-" : chance_text(risk));
    }
    row.emplace_back(made.standing.progression ? "-" : gap_text(prediction, made));
  }
  if (most_rows < prediction.patients.size()) {
    table.caption = fmt::format("The first {} patients; forecasts.csv has all.", most_rows);
  }
  return table;
}

ResultTable page_facts(const Prediction& prediction, const Patient& patient,
                       const PatientForecast& made) {
  ResultTable table{.columns = {"Forecast from", day_text(patient, made.landmark)}};
  const auto add = [&](const std::string& name, const std::string& text) {
    table.rows.push_back({name, text});
  };
  const Standing& standing = made.standing;
  add("Nadir", amount_text(prediction, standing.nadir));
  add("Progression line",
      amount_text(prediction, high_threshold(prediction.forecast.rule, standing.nadir)));
  if (standing.progression) {
    add("Progression already confirmed", day_text(patient, standing.progression->day));
    return table;
  }
  if (standing.high_values > 0)
    add("High, not yet confirmed", day_text(patient, standing.first_high));
  for (std::size_t k = 0; k < made.risks.size(); ++k) {
    const double end = made.landmark + prediction.cycles[k] * prediction.forecast.cycle;
    add(fmt::format("Chance of progression within {}, by {}", cycles_text(prediction.cycles[k]),
                    day_text(patient, end)),
        chance_text(made.risks[k]));
  }
  add(fmt::format("Longest gap to the next visit, for a chance of at most {:g}% that the marker "
                  "has reached the line",
                  100 * prediction.risk_limit),
      fmt::format("{}, to {}", gap_text(prediction, made),
                  day_text(patient, made.landmark + made.longest_gap)));
  return table;
}

Panel risk_panel(const Prediction& prediction, const Patient& patient,
                 const PatientForecast& made) {
  const double origin = made.landmark + patient.start_date.value_or(0);
  Layer line{.label = "Chance of progression", .colour = Colour::purple};
  for (const double day : made.curves->days) line.x.push_back(origin + day);
  for (const double risk : made.curves->risks) line.y.push_back(significant(100 * risk));
  Layer limit = horizontal_rule(100 * prediction.risk_limit, "Risk limit");
  limit.colour = Colour::orange;
  return {.x = patient.start_date ? Axis{"Date", AxisScale::calendar} : Axis{"Days of treatment"},
          .y = {.label = "Chance of progression (%)", .min = 0, .max = 100},
          .layers = {limit, line}};
}

ReportSection patient_page(const Prediction& prediction, std::size_t index) {
  const Patient& patient = prediction.cohort.patients[index];
  const PatientForecast& made = prediction.patients[index];
  ReportSection page{"Patient " + patient.id};
  if (!made.verdict.converged || !prediction.model.converged) {
    page.items.emplace_back("Sampling did not converge, so this forecast is not reliable.");
  }
  for (const std::string& caution : {made.caution, prediction.caution}) {
    if (!caution.empty()) page.items.emplace_back(caution);
  }
  page.items.emplace_back(page_facts(prediction, patient, made));
  Panel curve = patient_panel(
      patient, prediction.cohort, made.curves->marker,
      {.error = prediction.model.spec.error.family.scale,
       .rule = prediction.forecast.rule,
       .landmark = made.landmark,
       .time = TimeAxis::calendar,
       .zero_limit = prediction.model.spec.error.limit_of_zeros() *
                     unit_factor(prediction.model.unit, prediction.cohort.unit).value_or(1)});
  curve.title.clear();
  page.items.emplace_back(Figure{
      .name = fmt::format("patient_{}", index + 1),
      .title = "Forecast for patient " + patient.id,
      .caption = fmt::format("Marker progression only: {}.",
                             describe_rule(prediction.forecast.rule, prediction.cohort.unit)),
      .panels = {std::move(curve), risk_panel(prediction, patient, made)},
      .columns = 2});
  return page;
}

std::string prediction_methods(const Prediction& prediction) {
  const SavedModel& model = prediction.model;
  return fmt::format(
      "A hierarchical {} model with {} and {} had been fitted to {}. Each new patient's "
      "effects were sampled jointly with a choice among {} saved draws of the population, which "
      "gives the posterior of a refit that includes that patient. Progression was {}. {}{} The "
      "longest gap ends when that chance, or the chance that the curve has reached the high line, "
      "passes {:g}%; it is 0 while a high value awaits confirmation.",
      model.spec.curve.name, describe_error(model.spec.error.family, model.unit),
      model.encoding ? counted(model.encoding->columns().size(), "covariate column")
                     : "no covariates",
      counted(model.patients, "patient"), model.population.size(),
      describe_rule(prediction.forecast.rule, prediction.cohort.unit),
      describe_forecast(prediction.forecast),
      prediction.correction_weight == 0
          ? ""
          : fmt::format(" It was then blended, with weight {:.2f}, with a regression of the hazard "
                        "in each cycle on the curve's and on features of the history, learned from "
                        "the fitted patients.",
                        prediction.correction_weight),
      100 * prediction.risk_limit);
}

}  // namespace

void present(const Prediction& prediction, Result& result) {
  constexpr std::size_t rows_printed = 20;
  constexpr std::size_t rows_reported = 2000;
  result.add_sources(prediction.cohort.sources);
  result.add(prediction.findings);
  result.write("forecasts.csv", prediction.forecasts);
  present(prediction.summary, result);
  result.show(overview_table(prediction, rows_printed));

  Report& report = result.report;
  report.title = "Forecasts of progression";
  report.sections.push_back({"Forecasts", {overview_table(prediction, rows_reported)}});
  for (std::size_t i = 0; i < prediction.patients.size(); ++i) {
    if (prediction.patients[i].curves) report.pages.push_back(patient_page(prediction, i));
  }
  report.methods = prediction_methods(prediction);
}

}  // namespace nadir
