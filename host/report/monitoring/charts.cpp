#include "host/report/monitoring/charts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/core/statistics.hpp"

namespace nadir::monitoring {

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
  std::ranges::stable_sort(patients, std::greater(), [&](auto one) { return grid.length(one); });
  count = std::min(count, patients.size());
  const std::size_t pool = std::max(count, patients.size() / 2);
  Patients chosen;
  for (std::size_t index = 0; index < count; ++index) {
    chosen.push_back(patients[index * pool / count]);
  }
  std::ranges::sort(chosen);
  return chosen;
}

double PatientChart::converted(double value, int from) const {
  return from == format ? significant(value) : in_units(standardiser.standardised(value, from));
}

double PatientChart::in_units(double standardised) const {
  return significant(standardiser.in_units(standardised, format));
}

double PatientChart::position(double day) const {
  const auto start = records.cohort.patients[patient].start_date;
  return start ? *start + day : in_years(day);
}

Panel PatientChart::panel(std::vector<Layer> layers) const {
  const Cohort& cohort = records.cohort;
  const auto& [id, visits, start_date, partial_sums] = cohort.patients[patient];
  Layer measured{.mark = Mark::points, .label = "Measured", .colour = Colour::black};
  Layer undetected{.mark = Mark::censored, .label = "Undetected (limit)", .colour = Colour::black};
  for (const Visit& visit : visits) {
    const Cell cell{visit.time, visit.value, records.format_of(patient, visit), true,
                    visit.censored};
    Layer& layer = standardiser.undetected(cell) ? undetected : measured;
    layer.add(position(visit.time), converted(standardiser.reported(cell), cell.format));
  }
  for (const Layer& layer : {measured, undetected}) {
    if (!layer.x.empty()) layers.push_back(layer);
  }
  const std::string& unit = records.formats[format];
  return {.title = id,
          .x = start_date ? Axis{"Date", AxisScale::calendar} : years_axis(),
          .y = {with_unit(cohort.marker.empty() ? "Value" : cohort.marker,
                          unit.empty() ? cohort.unit : unit),
                standardiser.scale == Scale::log10 ? AxisScale::log : AxisScale::linear},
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
        if (slot < grid.length(patient)) values.push_back((*series)[grid.cell(patient, slot)]);
      }
    }
    std::erase_if(values, [](double value) { return std::isnan(value); });
    if (values.empty()) continue;
    const double years = in_years(grid.day(slot));
    average.add(years, significant(mean(values)));
    lowest.add(years, significant(std::ranges::min(values)));
    highest.add(years, significant(std::ranges::max(values)));
    const auto [lower, centre, upper] = central_interval(values, 0.5);
    middle.add(years, significant(centre), significant(lower), significant(upper));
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
