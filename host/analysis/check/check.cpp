#include "host/analysis/check/check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

#include "host/data/cells.hpp"
#include "host/data/units.hpp"

namespace nadir {
namespace {

using CheckLines = std::vector<std::string>;

CheckLines value_lines(const Cohort& cohort, double window) {
  Visit least{INFINITY, INFINITY};
  Visit most{-INFINITY, -INFINITY};
  std::map<std::string_view, std::size_t> counts;
  std::vector<std::size_t> too_early;
  for (const Patient& patient : cohort.patients) {
    for (const Visit& visit : patient.visits) {
      least = {std::min(least.time, visit.time), std::min(least.value, visit.value)};
      most = {std::max(most.time, visit.time), std::max(most.value, visit.value)};
      if (visit.limit_unknown())
        ++counts["Undetected, with no limit stated (see --detection-limit)"];
      if (visit.censored && !visit.limit_unknown()) ++counts["Below a stated limit"];
      if (!visit.censored && visit.value == 0) ++counts["Zeros"];
      if (visit.value < 0) ++counts["Negative values"];
      if (visit.time < 0) ++counts["Before the start of treatment"];
      if (visit.time < -window) too_early.push_back(visit.row);
    }
  }
  CheckLines lines{
      fmt::format("Values{} from {:g} to {:g}{}.",
                  cohort.marker.empty() ? "" : " of " + cohort.marker, least.value, most.value,
                  cohort.unit.empty() ? ", with no unit declared" : " " + cohort.unit),
      fmt::format("Times from day {:g} to day {:g}.", least.time, most.time)};
  for (const auto& [kind, count] : counts) lines.push_back(fmt::format("{}: {}.", kind, count));
  if (!too_early.empty()) {
    lines.push_back(
        fmt::format("Rows over {} days before treatment, which the curve models leave out: {}.",
                    window, fmt::join(too_early, ", ")));
  }
  return lines;
}

CheckLines sampling_lines(const Sampling& sampling) {
  const auto duration = [](double days) {
    return fmt::format("{:.1f} days ({:.3f} years)", days, days / days_per_year);
  };
  CheckLines lines{
      fmt::format("{}, {}, {}.", counted(sampling.patients, "patient"),
                  counted(sampling.rows, "row"), counted(sampling.times, "distinct time")),
      fmt::format("With two or more times: {}, {}.", counted(sampling.with_transition, "patient"),
                  counted(sampling.transitions, "transition")),
      fmt::format("Median time points: {:g}.", sampling.median_times),
      fmt::format("Median follow-up: {}.", duration(sampling.median_follow_up))};
  if (sampling.with_transition > 0)
    lines.push_back(fmt::format("Median gap between samples: {}.", duration(sampling.median_gap)));
  if (sampling.with_irregularity > 0) {
    lines.push_back(fmt::format("Median irregularity (CV of gaps): {:.3f}, over {}.",
                                sampling.median_irregularity,
                                counted(sampling.with_irregularity, "patient")));
  }
  return lines;
}

CheckLines first_patient_lines(const Cohort& cohort) {
  constexpr std::size_t most_patients = 3;
  constexpr std::size_t most_visits = 6;
  CheckLines lines;
  for (const Patient& patient : cohort.patients | std::views::take(most_patients)) {
    std::vector<std::string> visits;
    for (const Visit& visit : patient.visits) {
      visits.push_back(fmt::format(
          "{:g}: {}", visit.time,
          visit.limit_unknown() ? "ND"
                                : fmt::format("{}{:g}", visit.censored ? "<" : "", visit.value)));
    }
    const std::string start =
        patient.start_date ? fmt::format(" (from {})", iso_date(*patient.start_date)) : "";
    lines.push_back(
        fmt::format("{}{}  {}", shortened(patient.id), start, short_list(visits, most_visits)));
  }
  return lines;
}

CheckLines patient_file_lines(const Cohort& cohort, const PatientTable& patients) {
  CheckLines lines = patients.table().source().notes;
  std::vector<std::string> absent;
  for (const Patient& patient : cohort.patients) {
    if (!patients.has_patient(patient.id)) absent.push_back(patient.id);
  }
  lines.push_back(fmt::format(
      "{} for {}, of whom {} have measurements.", counted(patients.table().rows(), "row"),
      counted(patients.patient_count(), "patient"), cohort.patients.size() - absent.size()));
  if (!absent.empty())
    lines.push_back(fmt::format("Missing from this file: {}.", short_list(absent, absent.size())));
  lines.push_back(fmt::format("Columns: {}.", short_list(patients.table().columns())));
  if (const auto events = patients.event_names(); !events.empty())
    lines.push_back(fmt::format("Events: {}.", short_list(events)));
  return lines;
}

CheckLines covariate_lines(const Covariates& covariates) {
  const Encoding encoding = Encoding::learn(covariates.at());
  CheckLines lines = covariates.notes();
  lines.insert(lines.end(), encoding.notes().begin(), encoding.notes().end());
  std::vector<std::string> names;
  for (const Encoding::Column& column : encoding.columns()) names.push_back(column.name);
  lines.push_back(fmt::format("The design has {}: {}.", counted(names.size(), "column"),
                              short_list(names, names.size())));
  return lines;
}

/// "2-5, 9" for the rows 2, 3, 4, 5 and 9.
std::string row_ranges(const std::vector<std::size_t>& rows) {
  std::string text;
  for (std::size_t first = 0, last = 0; first < rows.size(); first = ++last) {
    while (last + 1 < rows.size() && rows[last + 1] == rows[last] + 1) ++last;
    text += fmt::format("{}{}", first > 0 ? ", " : "", rows[first]);
    if (last > first) text += fmt::format("-{}", rows[last]);
  }
  return text;
}

CheckLines left_out_lines(const std::vector<LeftOut>& left_out) {
  std::map<std::pair<std::string_view, std::string_view>, std::vector<std::size_t>> rows;
  std::map<std::string_view, std::vector<std::string>> patients;  // by reason
  for (const LeftOut& entry : left_out) {
    if (entry.row > 0) {
      rows[{entry.file, entry.reason}].push_back(entry.row);
    } else {
      patients[entry.reason].push_back(entry.patient);
    }
  }
  CheckLines lines;
  for (const auto& [cause, numbers] : rows) {
    lines.push_back(fmt::format("{}, {}: {} {}.", cause.first, cause.second,
                                numbers.size() == 1 ? "row" : "rows", row_ranges(numbers)));
  }
  for (const auto& [reason, ids] : patients) {
    lines.push_back(fmt::format("{} {}: {}.", ids.size() == 1 ? "Patient" : "Patients",
                                short_list(ids, ids.size()), reason));
  }
  return lines.empty() ? CheckLines{"Nothing."} : lines;
}

}  // namespace

DataCheck check(const Dataset& data, const CheckOptions& options, const Context& context) {
  context.begin();
  const Cohort& cohort = data.cohort;
  DataCheck checked{.sampling = summarise_sampling(cohort),
                    .findings = {.left_out = cohort.left_out}};
  auto& sections = checked.sections;
  if (!cohort.sources.empty()) sections.push_back({cohort.file, cohort.sources.front().notes});
  sections.push_back({"Results", value_lines(cohort, options.baseline_window)});
  sections.push_back({"Sampling", sampling_lines(checked.sampling)});
  sections.push_back({"First patients (day: value)", first_patient_lines(cohort)});
  if (data.patients)
    sections.push_back({data.patients->table().file(), patient_file_lines(cohort, *data.patients)});
  const Covariates covariates(data, cohort, options.covariates);
  if (!covariates.empty()) sections.push_back({"Covariates", covariate_lines(covariates)});
  std::vector<LeftOut>& left_out = checked.findings.left_out;
  left_out.insert(left_out.end(), covariates.left_out().begin(), covariates.left_out().end());
  sections.push_back({"Left out", left_out_lines(left_out)});
  return checked;
}

}  // namespace nadir
