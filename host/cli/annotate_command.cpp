// `nadir annotate`: series from a workbook of sample annotations.
#include "host/analysis/check/annotation_output.hpp"
#include "host/cli/input_flags.hpp"
#include "host/cli/open_result.hpp"

namespace nadir {
namespace {

ExitStatus run_annotate(const Invocation& invocation) {
  const Settings& settings = invocation.settings;
  Result result = open_result(invocation, {"series.csv", "groups.csv"});
  Table samples = read_table(invocation.arguments.front(), settings);
  samples.select(settings.texts("input.where"));
  result.add_sources({&samples.source(), 1});
  write_annotations(annotate(samples, settings), settings, result);
  return result.finish();
}

const Registration annotate_registration(
    {.name = "annotate",
     .arguments = {"WORKBOOK"},
     .summary = "Build series from annotations of leukaemia samples",
     .example = "nadir annotate samples.xlsx --patients groups.csv --out series",
     .flags = {output_flags(), table_flags(), patient_flags()},
     .run = run_annotate});

}  // namespace
}  // namespace nadir
