#include "host/analysis/monitoring/standardise.hpp"

#include <fmt/core.h>

#include <cmath>

#include "host/core/errors.hpp"
#include "host/core/statistics.hpp"

namespace nadir::monitoring {
namespace {

std::string format_list(const std::vector<ReportFormat>& formats) {
  std::string list;
  for (const auto& format : formats) list += (list.empty() ? "'" : ", '") + format.name + "'";
  return list;
}

auto find_format(const std::vector<ReportFormat>& formats, const std::string& name) {
  return std::find_if(formats.begin(), formats.end(),
                      [&](const ReportFormat& format) { return format.name == name; });
}

std::vector<double> smallest_positive_results(const Records& records, const Patients& training) {
  std::vector<double> smallest(records.formats.size(), undefined);
  const auto take = [&](const Cell& cell) {
    double& least = smallest[static_cast<std::size_t>(cell.format)];
    if (cell.value > 0) least = std::fmin(least, cell.value);
  };
  for (const std::size_t patient : training) {
    take(records.grid.baselines[patient]);
    for (const Cell& cell : records.grid.of(patient)) take(cell);
  }
  return smallest;
}

}  // namespace

void check_scale(const Cohort& cohort, Scale scale) {
  constexpr double largest_linear = 1e15;  // squares must fit the forecasters' single precision
  for (const Patient& patient : cohort.patients) {
    for (const Visit& visit : patient.visits) {
      if (scale == Scale::log10 ? visit.value >= 0 : std::abs(visit.value) <= largest_linear) {
        continue;
      }
      throw InputError(fmt::format(
          "{}, row {}: the value {} {}.", cohort.file, visit.row, visit.value,
          scale == Scale::log10
              ? "has no logarithm; for a marker that can be negative, give --scale linear"
              : "is too large for --scale linear; use another unit"));
    }
  }
}

Standardiser Standardiser::learn(const Records& records, const Patients& training,
                                 const Options& options) {
  check_scale(records.cohort, options.scale);
  Standardiser standardiser{options.scale, {}};
  const auto smallest = smallest_positive_results(records, training);
  for (std::size_t format = 0; format < smallest.size(); ++format) {
    const double limit = options.detection_limit > 0 ? options.detection_limit : smallest[format];
    standardiser.formats.push_back(
        {records.formats[format], undefined, options.scale == Scale::log10 ? limit : 0});
  }
  std::vector<std::vector<double>> baselines(smallest.size());
  for (const std::size_t patient : training) {
    const Cell& first = records.grid.baselines[patient];
    baselines[static_cast<std::size_t>(first.format)].push_back(standardiser.reported(first));
  }
  for (std::size_t index = 0; index < baselines.size(); ++index) {
    ReportFormat& format = standardiser.formats[index];
    if (baselines[index].empty()) {
      throw InputError(fmt::format(
          "{}: no training patient's first result is in the report format '{}', so it has no "
          "median baseline; merge it with another format, or leave its rows out with --where.",
          records.cohort.file, format.name));
    }
    format.baseline = median(std::move(baselines[index]));
    if (std::isnan(format.baseline)) {
      throw InputError(records.cohort.file +
                       ": the training patients have no result above zero to standardise by.");
    }
  }
  return standardiser;
}

Standardiser Standardiser::for_formats(const std::vector<std::string>& names) const {
  Standardiser matched{scale, {}, linear_unit};
  for (const std::string& name : names) {
    const auto found = find_format(formats, name);
    if (found == formats.end()) {
      throw InputError(formats.front().name.empty()
                           ? "The forecaster has no report formats; leave out --format-column."
                           : fmt::format("The forecaster knows the report formats {}, not '{}'; "
                                         "name each result's with --format-column.",
                                         format_list(formats), name));
    }
    matched.formats.push_back(*found);
  }
  return matched;
}

void Standardiser::rescale(double factor) {
  linear_unit *= factor;
  for (ReportFormat& format : formats) {
    format.baseline *= factor;
    format.limit *= factor;
  }
}

double Standardiser::reported(const Cell& cell) const {
  return cell.value == 0 ? formats[static_cast<std::size_t>(cell.format)].limit : cell.value;
}

double Standardiser::standardised(double value, int format) const {
  const double baseline = formats[static_cast<std::size_t>(format)].baseline;
  return scale == Scale::log10 ? std::log10(value) - std::log10(baseline)
                               : (value - baseline) / linear_unit;
}

double Standardiser::in_units(double standardised, int format) const {
  const double baseline = formats[static_cast<std::size_t>(format)].baseline;
  return scale == Scale::log10 ? baseline * std::pow(10.0, standardised)
                               : baseline + linear_unit * standardised;
}

Series Standardiser::standardised(const Grid& grid) const {
  Series series;
  series.reserve(grid.cells.size());
  for (const Cell& cell : grid.cells) {
    series.push_back(cell.observed ? standardised(reported(cell), cell.format) : undefined);
  }
  return series;
}

double Standardiser::threshold(double value, const std::string& format) const {
  if (formats.size() == 1 && format.empty()) return standardised(value, 0);
  const auto found = find_format(formats, format);
  if (found == formats.end()) {
    throw InputError(fmt::format(
        "The threshold {} means something else in each report format; give --above-format, one of "
        "{}.",
        value, format_list(formats)));
  }
  return standardised(value, static_cast<int>(found - formats.begin()));
}

}  // namespace nadir::monitoring
