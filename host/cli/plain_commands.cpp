// The commands that run no analysis: `nadir report` and `nadir settings`.
#include <fmt/core.h>

#include "host/cli/command.hpp"
#include "host/core/built_in.hpp"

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

ExitStatus print_settings(const Invocation& invocation) {
  const bool published = invocation.settings.flag("run.published");
  for (const auto text : published ? published_preset() : default_preset())
    fmt::print("{}\n", text);
  return ExitStatus::done;
}

const Registration settings_registration(
    {.name = "settings",
     .summary = "Print every setting with its default, or what --published changes",
     .example = "nadir settings > my.toml",
     .run = print_settings});

}  // namespace
}  // namespace nadir
