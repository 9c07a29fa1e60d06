// The tables, pages and verdict of `predict`.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/analysis/forecast/prediction.hpp"
#include "host/analysis/sampled_fit.hpp"
#include "host/data/units.hpp"
#include "host/io/csv_writer.hpp"
#include "host/report/fit_output.hpp"
#include "host/report/patient_wording.hpp"

namespace nadir {
namespace {

std::string standing_name(const Standing& standing) {
  if (standing.progression) return "progressed";
  return standing.high_values > 0 ? "high-unconfirmed" : "at-risk";
}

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

double finite_or_missing(double value) { return std::isfinite(value) ? value : NAN; }

void write_new_forecasts(const Prediction& prediction, Result& result) {
  std::vector<std::string> columns{"patient", "probability", "mcse"};
  for (const double cycles : prediction.cycles) {
    columns.push_back(fmt::format("probability_{:g}", cycles));
  }
  columns.insert(columns.end(), {"longest_gap", "next_visit_by", "from_day", "from_date", "status",
                                 "nadir", "high_from", "converged", "caution"});
  CsvWriter csv(result.file("forecasts.csv"), columns);
  for (std::size_t i = 0; i < prediction.patients.size(); ++i) {
    const Patient& patient = prediction.cohort.patients[i];
    const PatientForecast& made = prediction.patients[i];
    csv.cell(patient.id);
    csv.cell(made.risks.back());
    csv.cell(static_cast<float>(made.mcse));
    for (const double risk : made.risks) csv.cell(risk);
    const double high = high_threshold(prediction.forecast.rule, made.standing.nadir);
    csv.row(made.longest_gap, date_or_blank(patient, made.landmark + made.longest_gap),
            made.landmark, date_or_blank(patient, made.landmark), standing_name(made.standing),
            finite_or_missing(made.standing.nadir), significant(finite_or_missing(high)),
            made.verdict.converged, made.caution);
  }
  csv.close();
}

/// m0 goes back into the lab's unit.
void write_new_effects(const Prediction& prediction, Result& result) {
  const double factor = unit_factor(prediction.model.unit, prediction.cohort.unit).value_or(1);
  std::vector<Summary> rows;
  for (const PatientForecast& made : prediction.patients) {
    rows.insert(rows.end(), made.verdict.summaries.begin(), made.verdict.summaries.end());
    Summary& m0 = rows.back();
    for (double* amount : {&m0.mean, &m0.sd, &m0.q2_5, &m0.q50, &m0.q97_5, &m0.mcse_mean})
      *amount *= factor;
  }
  result.write("summary.csv", summary_table(rows));
}

std::string gap_text(const Prediction& prediction, const PatientForecast& made) {
  const bool whole_horizon = made.risks.back() <= prediction.risk_limit;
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
  add(fmt::format("Longest gap to the next visit with a risk of at most {:g}%",
                  100 * prediction.risk_limit),
      fmt::format("{}, to {}", gap_text(prediction, made),
                  day_text(patient, made.landmark + made.longest_gap)));
  return table;
}

ReportSection patient_page(Prediction& prediction, std::size_t index) {
  const Patient& patient = prediction.cohort.patients[index];
  PatientForecast& made = prediction.patients[index];
  ReportSection page{"Patient " + patient.id};
  if (!made.verdict.converged || !prediction.model.converged) {
    page.items.emplace_back("Sampling did not converge, so this forecast is not reliable.");
  }
  if (!made.caution.empty()) page.items.emplace_back(made.caution);
  page.items.emplace_back(page_facts(prediction, patient, made));
  page.items.emplace_back(Figure{
      .name = fmt::format("patient_{}", index + 1),
      .title = "Forecast for patient " + patient.id,
      .caption = fmt::format("Marker progression only: {}.",
                             describe_rule(prediction.forecast.rule, prediction.cohort.unit)),
      .panels = std::move(made.panels),
      .columns = 2});
  return page;
}

void add_prediction_verdict(const Prediction& prediction, Report& report) {
  constexpr std::size_t most_named = 10;
  std::size_t failed = 0;
  std::size_t cautions = 0;
  std::size_t progressed = 0;
  for (std::size_t i = 0; i < prediction.patients.size(); ++i) {
    const PatientForecast& made = prediction.patients[i];
    progressed += made.standing.progression ? 1 : 0;
    if (!made.verdict.converged && ++failed <= most_named) {
      report.shortfalls.push_back(made.verdict.shortfalls.front());
    }
    if (!made.caution.empty() && ++cautions <= most_named) {
      report.findings.push_back(prediction.cohort.patients[i].id + ": " + made.caution);
    }
  }
  const std::size_t count = prediction.patients.size();
  report.findings.insert(
      report.findings.begin(),
      fmt::format("Converged: {} of {}, of marker progression only and for research use.",
                  count - failed, counted(count, "forecast")));
  if (cautions > most_named) {
    report.findings.push_back(
        fmt::format("forecasts.csv has a caution for {} in all.", counted(cautions, "patient")));
  }
  if (progressed > 0) {
    report.findings.push_back(
        fmt::format("{} had already progressed.", counted(progressed, "patient")));
  }
  report.findings.insert(report.findings.end(), prediction.notes.begin(), prediction.notes.end());
  if (failed > 0) {
    report.shortfalls.push_back(
        fmt::format("forecasts.csv marks the {} that did not converge; check those values, or try "
                    "a longer --warmup.",
                    counted(failed, "forecast")));
  }
  if (!prediction.model.converged) {
    report.shortfalls.emplace_back("The saved fit had not converged; run it again until it does.");
  }
}

std::string prediction_methods(const Prediction& prediction) {
  const SavedModel& model = prediction.model;
  return fmt::format(
      "A hierarchical {} model with {} error and {} had been fitted to {}. Each new patient's "
      "effects were sampled jointly with a choice among {} saved draws of the population, which "
      "gives the posterior of a refit that includes that patient. Progression was {}. {} The "
      "longest gap is the longest time within which that chance is at most {:g}%.",
      curve_name(model.curve), error_name(model.error),
      model.encoding ? counted(model.population.covariates, "covariate column") : "no covariates",
      counted(model.patients, "patient"), model.population.count,
      describe_rule(prediction.forecast.rule, prediction.cohort.unit),
      describe_forecast(prediction.forecast), 100 * prediction.risk_limit);
}

}  // namespace

void write_prediction(Prediction prediction, Result& result) {
  constexpr std::size_t rows_printed = 20;
  constexpr std::size_t rows_reported = 2000;
  write_new_forecasts(prediction, result);
  write_new_effects(prediction, result);
  result.record("unit", prediction.cohort.unit);
  result.show(overview_table(prediction, rows_printed));

  Report& report = result.report;
  report.title = "Forecasts of progression";
  add_prediction_verdict(prediction, report);
  report.sections.push_back({"Forecasts", {overview_table(prediction, rows_reported)}});
  for (std::size_t i = 0; i < prediction.patients.size(); ++i) {
    if (!prediction.patients[i].panels.empty()) report.pages.push_back(patient_page(prediction, i));
  }
  report.methods = prediction_methods(prediction);
}

}  // namespace nadir
