#include "host/analysis/check/annotation_output.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "host/data/cells.hpp"
#include "host/data/patient_table.hpp"
#include "host/data/units.hpp"
#include "host/io/csv_writer.hpp"

namespace nadir {
namespace {

using SampleRun = std::span<const AnnotatedSample>;

std::vector<SampleRun> samples_by_patient(const Annotations& annotations) {
  std::vector<SampleRun> patients;
  for (const AnnotatedSample& sample : annotations.samples) {
    if (patients.empty() || patients.back().front().patient != sample.patient)
      patients.emplace_back(&sample, 0);
    patients.back() = {patients.back().data(), patients.back().size() + 1};
  }
  return patients;
}

void write_series(const std::vector<SampleRun>& patients, Result& result) {
  CsvWriter csv(result.file("series.csv"),
                {"Patient_ID", "series", "t", "value", "censored", "time_unit"});
  for (const SampleRun samples : patients) {
    for (const AnnotatedSample& sample : samples)
      csv.row(sample.patient, "n", sample.day / days_per_year, sample.evidence, 0, "years");
    for (const AnnotatedSample& sample : samples)
      csv.row(sample.patient, "x", sample.day / days_per_year, sample.burden,
              sample.censored ? 1 : 0, "years");
  }
  csv.close();
}

void write_sample_groups(const std::vector<SampleRun>& patients, const Annotations& annotations,
                         Result& result) {
  ResultTable groups{{"Patient_ID", "Group"}};
  for (const SampleRun samples : patients) {
    const auto group = annotations.groups.find(samples.front().patient);
    groups.rows.push_back(
        {samples.front().patient, group != annotations.groups.end() ? group->second : ""});
  }
  result.write("groups.csv", groups);
}

void compare_sample_groups(const Annotations& annotations, const Settings& settings,
                           Result& result) {
  const PatientTable patients(settings);
  result.add_sources({&patients.table().source(), 1});
  auto& findings = result.report.findings;
  const std::size_t before = findings.size();
  for (const auto& [patient, group] : annotations.groups) {
    std::string other = "no group";
    if (patients.has_patient(patient)) {
      const Groups groups =
          patients.groups({.patients = {{patient}}}, settings.text("annotate.columns.group"));
      if (!groups.levels.empty()) other = groups.levels.front();
    }
    if (same_word(group, other)) continue;
    findings.push_back(fmt::format("The files disagree on {}: the samples say {}, and {} says {}.",
                                   patient, group, patients.table().file(), other));
  }
  if (findings.size() == before)
    findings.push_back(fmt::format("The groups agree with {}.", patients.table().file()));
}

ResultTable burden_rule_table(const Annotations& annotations) {
  ResultTable table{.columns = {"x from", "samples"},
                    .title = "Samples by rule",
                    .caption = "The first rule that applies gives x."};
  for (const char* rule : {"mrd", "diagnosis", "relapse", "remission", "fusion", "other"}) {
    const auto follows = [&](const AnnotatedSample& sample) { return sample.rule == rule; };
    table.rows.push_back(
        {rule, std::count_if(annotations.samples.begin(), annotations.samples.end(), follows)});
  }
  return table;
}

void list_bare_entries(const Annotations& annotations, const Settings& settings, Result& result) {
  ResultTable table{.columns = {"row", "patient", "day", "entry"},
                    .title = "MRD entries with no % sign"};
  for (const BareEntry& entry : annotations.bare_entries)
    table.rows.push_back({entry.row, entry.patient, entry.day, entry.text});
  result.record_table("bare_mrd_entries", table);
  if (table.rows.empty()) return;
  result.report.findings.push_back(
      fmt::format("MRD entries with no % sign, listed in the report: {}. {}", table.rows.size(),
                  settings.text("annotate.bare_mrd") == "percent"
                      ? "They are read as percentages, though they may name visits."
                      : "They may name visits, so they count for neither series."));
  result.report.sections.push_back({"Entries to check", {table}});
}

Figure annotated_series_figure(const std::vector<SampleRun>& patients) {
  constexpr std::size_t most_panels = 60;
  Figure figure{.name = "series",
                .title = "The series x",
                .caption = "Scores made from annotations; only MRD percentages are measurements."};
  if (patients.size() > most_panels)
    figure.caption += fmt::format(" The first {} patients are shown.", most_panels);
  for (const SampleRun samples :
       std::span(patients).first(std::min(patients.size(), most_panels))) {
    Layer line{.mark = Mark::line, .colour = Colour::sky, .stroke = Stroke::thin};
    for (const AnnotatedSample& sample : samples) {
      line.x.push_back(sample.day / days_per_year);
      line.y.push_back(sample.burden);
    }
    const Layer points{.mark = Mark::points, .x = line.x, .y = line.y, .colour = Colour::blue};
    figure.panels.push_back({samples.front().patient,
                             {"Time (years)"},
                             {.label = "x (score)", .min = 0},
                             {line, points}});
  }
  return figure;
}

std::string annotation_methods(const Settings& settings) {
  const auto score = [&](const char* key) { return settings.text(std::string("annotate.") + key); };
  return fmt::format(
      "Each sample's x was the first that applied of: the MRD percentage divided by 100; {} at "
      "diagnosis; {} at relapse; {} in complete remission; {} if the fusion was detected; "
      "otherwise {}. Its n was {} if the fusion was detected, {} given an MRD entry or leukaemic "
      "cells at remission, and otherwise {}. MRD entries with no % sign were {}. Germline samples "
      "on the day of a tumour sample were {}. A year was {} days.",
      score("x.diagnosis"), score("x.relapse"), score("x.remission"), score("x.fusion"),
      score("x.other"), score("n.fusion"), score("n.residual"), score("n.other"),
      score("bare_mrd") == "percent" ? "read as percentages" : "not used",
      score("same_day_germline") == "keep" ? "kept" : "left out", days_per_year);
}

}  // namespace

void write_annotations(const Annotations& annotations, const Settings& settings, Result& result) {
  const std::vector<SampleRun> patients = samples_by_patient(annotations);
  result.leave_out(annotations.left_out);
  write_series(patients, result);
  result.report.title = "Series from sample annotations";
  result.report.findings.push_back(fmt::format("{} of {} give the series x and n.",
                                               counted(annotations.samples.size(), "sample"),
                                               counted(patients.size(), "patient")));
  if (!annotations.groups.empty()) {
    write_sample_groups(patients, annotations, result);
    if (PatientTable::given(settings)) compare_sample_groups(annotations, settings, result);
  }
  const ResultTable rules = burden_rule_table(annotations);
  result.report.sections.push_back({"Series", {annotated_series_figure(patients), rules}});
  list_bare_entries(annotations, settings, result);
  result.report.methods = annotation_methods(settings);
  result.show(rules);
}

}  // namespace nadir
