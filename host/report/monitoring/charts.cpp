#include "host/report/monitoring/charts.hpp"

#include <fmt/core.h>

#include <cmath>

#include "host/core/statistics.hpp"
#include "host/data/units.hpp"

namespace nadir::monitoring {

Axis years_axis() { return {"Time on treatment (years)"}; }

double in_years(double days) { return significant(days / days_per_year); }

std::string standardised_label(const Cohort& cohort, Scale scale) {
  return scale == Scale::log10 ? "log10 ratio to median baseline"
                               : with_unit("Difference from median baseline", cohort.unit);
}

ResultTable headed(ResultTable table, std::vector<std::string> headings) {
  table.columns = std::move(headings);
  for (auto& row : table.rows) row.resize(table.columns.size());
  return table;
}

Patients example_patients(const Grid& grid, Patients patients, std::size_t count) {
  std::erase_if(patients, [&](std::size_t patient) { return grid.length(patient) == 0; });
  std::stable_sort(patients.begin(), patients.end(), [&](std::size_t left, std::size_t right) {
    return grid.length(left) > grid.length(right);
  });
  count = std::min(count, patients.size());
  const std::size_t pool = std::max(count, patients.size() / 2);
  Patients chosen;
  for (std::size_t index = 0; index < count; ++index) {
    chosen.push_back(patients[index * pool / count]);
  }
  std::sort(chosen.begin(), chosen.end());
  return chosen;
}

PatientChart::PatientChart(const Records& records, const Standardiser& standardiser,
                           std::size_t patient)
    : records_(records),
      standardiser_(standardiser),
      patient_(patient),
      format_(records.grid.of(patient).back().format) {}

double PatientChart::converted(double value, int format) const {
  return format == format_ ? significant(value)
                           : in_units(standardiser_.standardised(value, format));
}

double PatientChart::in_units(double standardised) const {
  return significant(standardiser_.in_units(standardised, format_));
}

double PatientChart::position(double day) const {
  const auto start = records_.cohort.patients[patient_].start_date;
  return start ? *start + day : in_years(day);
}

Panel PatientChart::panel(std::vector<Layer> layers) const {
  const Cohort& cohort = records_.cohort;
  const Patient& patient = cohort.patients[patient_];
  Layer measured{.mark = Mark::points, .label = "Measured", .colour = Colour::black};
  Layer undetected{.mark = Mark::censored, .label = "Undetected (limit)", .colour = Colour::black};
  for (const Visit& visit : patient.visits) {
    const Cell cell{visit.time, visit.value, records_.format_of(patient_, visit), true,
                    visit.censored};
    Layer& layer = standardiser_.undetected(cell) ? undetected : measured;
    layer.x.push_back(position(visit.time));
    layer.y.push_back(converted(standardiser_.reported(cell), cell.format));
  }
  for (const Layer& layer : {measured, undetected}) {
    if (!layer.x.empty()) layers.push_back(layer);
  }
  const std::string& format = records_.formats[static_cast<std::size_t>(format_)];
  return {.title = patient.id,
          .x = patient.start_date ? Axis{"Date", AxisScale::calendar} : years_axis(),
          .y = {with_unit(cohort.marker.empty() ? "Value" : cohort.marker,
                          format.empty() ? cohort.unit : format),
                standardiser_.scale == Scale::log10 ? AxisScale::log : AxisScale::linear},
          .layers = std::move(layers)};
}

Figure trajectory_figure(const Records& records, Scale scale,
                         const std::vector<const Series*>& data_sets, std::string caption) {
  const Grid& grid = records.grid;
  Layer middle{.label = "Median and quartiles"};
  Layer average{.label = "Mean", .stroke = Stroke::dashed};
  Layer lowest{.label = "Minimum and maximum", .colour = Colour::grey, .stroke = Stroke::dotted};
  Layer highest = lowest;
  for (std::size_t slot = 0; slot < grid.slots; ++slot) {
    std::vector<double> values;
    for (const Series* series : data_sets) {
      for (std::size_t patient = 0; patient < grid.patients(); ++patient) {
        if (slot < grid.length(patient)) values.push_back((*series)[grid.starts[patient] + slot]);
      }
    }
    std::erase_if(values, [](double value) { return std::isnan(value); });
    if (values.empty()) continue;
    for (Layer* layer : {&middle, &average, &lowest, &highest}) {
      layer->x.push_back(in_years(grid.day(slot)));
    }
    average.y.push_back(significant(mean(values)));
    lowest.y.push_back(significant(*std::min_element(values.begin(), values.end())));
    highest.y.push_back(significant(*std::max_element(values.begin(), values.end())));
    const Interval quartiles = central_interval(values, 0.5);
    middle.y.push_back(significant(quartiles.middle));
    middle.lower.push_back(significant(quartiles.lower));
    middle.upper.push_back(significant(quartiles.upper));
  }
  return {.name = "trajectory",
          .title = "The cohort's trajectory",
          .caption = std::move(caption),
          .panels = {{.x = years_axis(),
                      .y = {standardised_label(records.cohort, scale)},
                      .layers = {middle, average, lowest, highest}}}};
}

void present_records(const Records& records, const Standardiser& standardiser, Result& result) {
  ResultTable table{.columns = {"format", "median_baseline", "limit_of_zero"},
                    .title = "Standardisation"};
  for (const ReportFormat& format : standardiser.formats) {
    table.rows.push_back(
        {format.name.empty() ? "all" : format.name, format.baseline, format.limit});
  }
  result.add_sources(records.cohort.sources);
  result.record_table("formats", table);
  result.report.appendix.push_back(
      headed(table, {"Report format", "Median baseline", "A zero stands for"}));
}

std::string preparation_methods(const Records& records, const Options& options) {
  std::string text = fmt::format(
      "Results were standardised as their {} the median first value{}; undetected results took "
      "their limit. Each time on a grid of {} days took the nearest result within half a step. ",
      options.scale == Scale::log10 ? "log10 ratio to" : "difference from",
      records.formats.size() > 1 ? " in the same report format" : "", readable(records.grid.step));
  if (!records.supplies.empty()) {
    text += fmt::format("Adherence was CMA9 over windows of {} days. ",
                        readable(options.inputs.adherence_window));
  }
  return text;
}

std::string regression_methods(const ImputationOptions& options) {
  return fmt::format(
      "A grid time with under {} results for each term pooled its neighbours. The regressions' "
      "coefficients were {}. ",
      readable(options.rows_per_term),
      options.draw_coefficients ? "drawn from their posterior" : "held at their estimates");
}

}  // namespace nadir::monitoring
