// `nadir settings`: the commented presets, as a start for a --config file.
#include <fmt/core.h>

#include "host/cli/command.hpp"
#include "host/core/built_in.hpp"

namespace nadir {
namespace {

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
