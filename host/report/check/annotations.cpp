#include "host/report/check/annotations.hpp"

#include <fmt/core.h>

#include <algorithm>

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

void list_bare_entries(const Annotations& annotations, Result& result) {
  ResultTable table{.columns = {"row", "patient", "day", "entry"},
                    .title = "MRD entries with no % sign"};
  for (const BareEntry& entry : annotations.bare_entries)
    table.rows.push_back({entry.row, entry.patient, entry.day, entry.text});
  result.record_table("bare_mrd_entries", table);
  if (table.rows.empty()) return;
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

std::string annotation_methods(const AnnotateOptions& options) {
  return fmt::format(
      "Each sample's x was the first that applied of: the MRD percentage divided by 100; {} at "
      "diagnosis; {} at relapse; {} in complete remission; {} if the fusion was detected; "
      "otherwise {}. Its n was {} if the fusion was detected, {} given an MRD entry or leukaemic "
      "cells at remission, and otherwise {}. MRD entries with no % sign were {}. Germline samples "
      "on the day of a tumour sample were {}. A year was {} days.",
      options.x.diagnosis, options.x.relapse, options.x.remission, options.x.fusion,
      options.x.other, options.n.fusion, options.n.residual, options.n.other,
      options.bare_mrd_is_percent ? "read as percentages" : "not used",
      options.keep_same_day_germline ? "kept" : "left out", days_per_year);
}

}  // namespace

void present(const Annotations& annotations, Result& result) {
  const std::vector<SampleRun> patients = samples_by_patient(annotations);
  result.add_sources(annotations.sources);
  result.add(annotations.findings);
  write_series(patients, result);
  result.report.title = "Series from sample annotations";
  if (!annotations.groups.empty()) write_sample_groups(patients, annotations, result);
  const ResultTable rules = burden_rule_table(annotations);
  result.report.sections.push_back({"Series", {annotated_series_figure(patients), rules}});
  list_bare_entries(annotations, result);
  result.report.methods = annotation_methods(annotations.options);
  result.show(rules);
}

}  // namespace nadir
