#include "host/analysis/monitoring/standardise.hpp"

#include <fmt/core.h>

#include <algorithm>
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

void describe_undetected(const Grid& grid, const Standardiser& standardiser, Findings& findings) {
  std::size_t undetected = 0;
  std::vector<std::size_t> without_limit(standardiser.formats.size());
  for (const Cell& cell : grid.cells) {
    if (!standardiser.undetected(cell)) continue;
    ++undetected;
    if (cell.value == 0) ++without_limit[cell.format];
  }
  if (undetected == 0) return;
  std::string finding = fmt::format("Zero or undetected: {}, each taken at its limit and flagged.",
                                    counted(undetected, "result"));
  for (std::size_t index = 0; index < without_limit.size(); ++index) {
    const ReportFormat& format = standardiser.formats[index];
    if (without_limit[index] == 0) continue;
    finding += fmt::format(" For {} without a stated limit{} it is {}; --detection-limit sets it.",
                           without_limit[index], format.name.empty() ? "" : " in " + format.name,
                           readable(format.limit));
  }
  findings.verdict.push_back(finding);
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
  for (const std::string& name : records.formats)
    standardiser.formats.push_back({name, 0, undefined});
  const auto take = [&](const Cell& cell) {
    double& limit = standardiser.formats[cell.format].limit;
    if (cell.value > 0) limit = std::fmin(limit, cell.value);
  };
  for (const std::size_t patient : training) {
    take(records.grid.baselines[patient]);
    std::ranges::for_each(records.grid.of(patient), take);
  }
  for (ReportFormat& format : standardiser.formats) {
    if (options.detection_limit > 0) format.limit = options.detection_limit;
    if (options.scale == Scale::linear) format.limit = 0;
  }
  std::vector<std::vector<double>> baselines(records.formats.size());
  for (const std::size_t patient : training) {
    const Cell& first = records.grid.baselines[patient];
    baselines[first.format].push_back(standardiser.reported(first));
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
    const auto found = std::ranges::find(formats, name, &ReportFormat::name);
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

double Standardiser::standardised(double value, int format) const {
  const double baseline = formats[format].baseline;
  return scale == Scale::log10 ? std::log10(value) - std::log10(baseline)
                               : (value - baseline) / linear_unit;
}

double Standardiser::in_units(double standardised, int format) const {
  const double baseline = formats[format].baseline;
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
  const auto found = std::ranges::find(formats, format, &ReportFormat::name);
  if (found == formats.end()) {
    throw InputError(fmt::format(
        "The threshold {} means something else in each report format; give --above-format, one of "
        "{}.",
        value, format_list(formats)));
  }
  return standardised(value, static_cast<int>(found - formats.begin()));
}

std::string percent(double share) {
  return std::isnan(share) ? "NA" : readable(std::stod(fmt::format("{:.5g}", 100 * share))) + "%";
}

void describe_records(const Records& records, const Standardiser& standardiser,
                      const Encoding& encoding, Findings& findings) {
  const Grid& grid = records.grid;
  const auto observed = std::ranges::count_if(grid.cells, &Cell::observed);
  auto& verdict = findings.verdict;
  verdict.push_back(fmt::format("{} on a grid of {} days: {} of {} grid values were observed.",
                                counted(grid.patients(), "patient"), readable(grid.step), observed,
                                grid.cells.size()));
  describe_undetected(grid, standardiser, findings);
  verdict.insert(verdict.end(), records.notes.begin(), records.notes.end());
  verdict.insert(verdict.end(), encoding.notes().begin(), encoding.notes().end());
  findings.left_out = records.cohort.left_out;
  findings.facts.insert({{"patients", grid.patients()}, {"step", grid.step}});
}

}  // namespace nadir::monitoring
