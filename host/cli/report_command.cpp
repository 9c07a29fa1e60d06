// `nadir report`: draws a result's report and figures again.
#include <fmt/core.h>

#include "host/cli/command.hpp"
#include "host/report/result.hpp"

namespace nadir {
namespace {

ExitStatus run_report(const Invocation& invocation) {
  const std::filesystem::path folder = invocation.arguments.front();
  redraw_report(folder);
  if (!invocation.settings.flag("run.quiet")) {
    fmt::print("Drew {}.\n", (folder / "report.html").string());
  }
  return ExitStatus::done;
}

const Registration report_registration(
    {.name = "report",
     .arguments = {"DIR"},
     .summary = "Draw a result's report and figures again, from its report.json",
     .example = "nadir report fit",
     .run = run_report});

}  // namespace
}  // namespace nadir
