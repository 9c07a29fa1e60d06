// The files and pages of `nadir predict` with a saved forecaster.
#include <fmt/core.h>

#include <cmath>

#include "host/data/units.hpp"
#include "host/report/monitoring/charts.hpp"
#include "host/report/monitoring/present.hpp"

namespace nadir::monitoring {
namespace {

std::string day_or_date(const Patient& patient, double day) {
  return patient.start_date ? date_or_blank(patient, day) : "day " + readable(day);
}

ReportSection prediction_page(const Records& records, const SavedForecaster& saved,
                              const Standardiser& standardiser, const NextTwo& next) {
  const auto [index, slot] = next[0].origin;
  const Patient& patient = records.cohort.patients[index];
  const PatientChart chart(records, standardiser, index);
  const std::string interval = percent(saved.level) + " interval";
  Layer layer{.mark = Mark::points, .label = "Forecast and " + interval, .colour = Colour::blue};
  ResultTable table{
      .columns = {"For", "Forecast", interval, "Chance above " + saved.threshold_text()}};
  for (std::size_t horizon = 0; horizon < horizons; ++horizon) {
    const double day = records.grid.day(slot + horizon + 1);
    const auto [value, lower, upper, probability] = next[horizon].in_units;
    layer.x.push_back(chart.position(day));
    layer.y.push_back(significant(value));
    layer.lower.push_back(significant(lower));
    layer.upper.push_back(significant(upper));
    table.rows.push_back({day_or_date(patient, day), value,
                          readable(lower) + " to " + readable(upper),
                          std::isnan(probability) ? "NA" : chance_text(probability)});
  }
  const double threshold =
      chart.in_units(saved.standardiser.threshold(saved.threshold, saved.threshold_format));
  Panel panel = chart.panel({horizontal_rule(threshold, "Threshold"), layer});
  panel.title.clear();
  return {"Patient " + patient.id,
          {fmt::format("From results up to {}.", day_or_date(patient, patient.visits.back().time)),
           Figure{.name = fmt::format("patient_{}", index + 1), .panels = {panel}}, table}};
}

}  // namespace

void present(const Prediction& prediction, Result& result) {
  const Records& records = prediction.records;
  const SavedForecaster& saved = prediction.saved;
  const std::size_t pages = prediction.pages;
  result.add(prediction.findings);
  present_records(records, prediction.standardiser, result);
  ResultTable table = prediction.table;
  result.write("forecasts.csv", table);
  constexpr std::size_t most_rows_printed = 20;
  if (table.rows.size() <= most_rows_printed) result.show(table);

  Report& report = result.report;
  report.title = "Forecasts of the next two results";
  table.title = "Forecasts";
  report.sections.push_back(
      {"All patients",
       {headed(table, {"Patient", "Steps ahead", "Day", with_unit("Forecast", saved.unit), "Lower",
                       "Upper", "Chance above " + saved.threshold_text()})}});
  if (pages < prediction.forecasts.size()) {
    report.findings.push_back(fmt::format("Printable pages stop after {}; --pages gives more.",
                                          counted(pages, "patient")));
  }
  for (const NextTwo& next : prediction.forecasts) {
    if (report.pages.size() == pages) break;
    report.pages.push_back(prediction_page(records, saved, prediction.standardiser, next));
  }
  report.methods = fmt::format(
      "The forecaster is {} with {} inputs, trained on {} on a grid of {} days. Gaps in each "
      "record were imputed {} times from the past only. Intervals and probabilities come from the "
      "errors of held-out training patients at a similar forecast level, widened for the variance "
      "between imputations.",
      name_of(saved.forecaster.models.front()), name_of(saved.forecaster.inputs),
      counted(saved.patients, "patient"), readable(saved.step), saved.imputers.size());
}

}  // namespace nadir::monitoring
