// `nadir merge`: joins the shards of a long run.
#include "host/analysis/calibrate/calibrate.hpp"
#include "host/analysis/evaluate/evaluation.hpp"
#include "host/analysis/long_run/long_run.hpp"
#include "host/cli/command.hpp"
#include "host/cli/open_result.hpp"

namespace nadir {
namespace {

ExitStatus run_merge(const Invocation& invocation) {
  const std::map<std::string, Conclusion> conclusions{{"calibrate", conclude_calibration},
                                                      {"evaluate", conclude_study}};
  Result result = open_result(invocation);
  return merge_shards(result, invocation.arguments, conclusions);
}

const Registration merge_registration({.name = "merge",
                                       .arguments = {"DIR..."},
                                       .summary = "Join the shards of an evaluate or calibrate run",
                                       .example = "nadir merge shards/* --out study",
                                       .flags = {output_flags()},
                                       .run = run_merge});

}  // namespace
}  // namespace nadir
