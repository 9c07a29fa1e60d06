// `nadir annotate`: series from a workbook of sample annotations.
#include "host/cli/command.hpp"
#include "host/options/check_options.hpp"
#include "host/options/common_options.hpp"
#include "host/report/check/annotations.hpp"

namespace nadir {
namespace {

ExitStatus run_annotate(const Invocation& invocation) {
  const Settings& settings = invocation.settings;
  Result result = open_result(invocation, {"series.csv", "groups.csv"});
  const InputOptions input = read_input_options(settings);
  const Table samples = read_table({invocation.arguments.front(), input.sheet, input.where}, input);
  present(annotate(samples, load_patients(input), input, read_annotate_options(settings),
                   invocation.context),
          result);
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
