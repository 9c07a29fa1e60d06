// The files and report of `annotate`.
#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "host/analysis/check/annotate.hpp"
#include "host/data/units.hpp"
#include "host/io/csv_writer.hpp"
#include "host/report/present.hpp"

namespace nadir {
namespace {

void write_series(const Annotations& annotations, Result& result) {
  CsvWriter csv(result.file("series.csv"),
                {"Patient_ID", "series", "t", "value", "censored", "time_unit"});
  for (const auto& [patient, samples] : annotations.samples) {
    for (const AnnotatedSample& sample : samples)
      csv.row(patient, "n", sample.day / days_per_year, sample.evidence, 0, "years");
    for (const AnnotatedSample& sample : samples)
      csv.row(patient, "x", sample.day / days_per_year, sample.burden, sample.censored ? 1 : 0,
              "years");
  }
  csv.close();
}

ResultTable sample_group_table(const Annotations& annotations) {
  ResultTable table{{"Patient_ID", "Group"}};
  for (const auto& [patient, samples] : annotations.samples) {
    const auto group = annotations.groups.find(patient);
    table.rows.push_back({patient, group != annotations.groups.end() ? group->second : ""});
  }
  return table;
}

ResultTable burden_rule_table(const Annotations& annotations) {
  ResultTable table{.columns = {"x from", "samples"},
                    .title = "Samples by rule",
                    .caption = "The first rule that applies gives x."};
  auto samples = annotations.samples | std::views::values | std::views::join;
  for (const char* rule : {"mrd", "diagnosis", "relapse", "remission", "fusion", "other"}) {
    table.rows.push_back({rule, std::ranges::count(samples, rule, &AnnotatedSample::rule)});
  }
  return table;
}

Figure annotated_series_figure(const Annotations& annotations) {
  constexpr std::size_t most_panels = 60;
  Figure figure{.name = "series",
                .title = "The series x",
                .caption = "Scores made from annotations; only MRD percentages are measurements."};
  if (annotations.samples.size() > most_panels)
    figure.caption += fmt::format(" The first {} patients are shown.", most_panels);
  for (const auto& [patient, samples] : annotations.samples | std::views::take(most_panels)) {
    Layer line{.mark = Mark::line, .colour = Colour::sky, .stroke = Stroke::thin};
    for (const auto& sample : samples) line.add(sample.day / days_per_year, sample.burden);
    const Layer points{.mark = Mark::points, .x = line.x, .y = line.y, .colour = Colour::blue};
    figure.panels.push_back(
        {patient, {"Time (years)"}, {.label = "x (score)", .min = 0}, {line, points}});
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
  result.add_sources(annotations.sources);
  result.add(annotations.findings);
  write_series(annotations, result);
  result.report.title = "Series from sample annotations";
  if (!annotations.groups.empty()) result.write("groups.csv", sample_group_table(annotations));
  const ResultTable rules = burden_rule_table(annotations);
  result.report.sections.push_back({"Series", {annotated_series_figure(annotations), rules}});
  const ResultTable& bare = annotations.bare_entries;
  result.record_table("bare_mrd_entries", bare);
  if (!bare.rows.empty()) result.report.sections.push_back({"Entries to check", {bare}});
  result.report.methods = annotation_methods(annotations.options);
  result.show(rules);
}

}  // namespace nadir
