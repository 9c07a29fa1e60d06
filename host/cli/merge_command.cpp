// `nadir merge`: joins the shards of a long run.
#include "host/cli/open_result.hpp"
#include "host/options/calibrate_options.hpp"
#include "host/options/evaluate_options.hpp"
#include "host/report/calibrate/calibration_report.hpp"
#include "host/report/evaluate/evaluation_report.hpp"
#include "host/report/long_run/result_checkpoint.hpp"

namespace nadir {
namespace {

ExitStatus run_merge(const Invocation& invocation) {
  Result result = open_result(invocation);
  const auto [settings, units] = merge_shards(result, invocation.arguments);
  if (result.run.command == "evaluate") {
    present(conclude_evaluation(read_evaluate_options(settings), recorded_cohort(result.run), units,
                                invocation.context),
            result);
  } else {
    present(conclude_calibration(read_calibration_plan(settings), recorded_designs(result.run),
                                 units, invocation.context),
            result);
  }
  return result.finish();
}

const Registration merge_registration({.name = "merge",
                                       .arguments = {"DIR..."},
                                       .summary = "Join the shards of an evaluate or calibrate run",
                                       .example = "nadir merge shards/* --out study",
                                       .flags = {output_flags()},
                                       .run = run_merge});

}  // namespace
}  // namespace nadir
