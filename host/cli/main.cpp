// Parses the command line into an Invocation, runs it, and turns failures into exit statuses.
#include <fmt/format.h>
#include <unistd.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <csignal>
#include <map>

#include "host/cli/command.hpp"
#include "host/cli/progress_bar.hpp"
#include "host/core/built_in.hpp"
#include "host/core/errors.hpp"
#include "host/options/common_options.hpp"

namespace nadir {
namespace {

/// What the parser collects; later changes override earlier ones.
struct ParsedLine {
  const Command* command = nullptr;
  std::string model;
  std::vector<std::string> arguments;
  std::vector<std::string> config_files;
  std::vector<Settings::Change> changes;
  bool samples = false;  ///< whether the command takes --sampler
};

void add_setting_flags(CLI::App& app, const Flags& flags, ParsedLine& line) {
  static const Settings defaults;
  for (const Flag& flag : flags) {
    if (flag.key == "sampler.method") line.samples = true;
    const auto give = [&line, flag](const std::string& text) {
      line.changes.push_back({flag.key, text, flag.name});
    };
    if (flag.value.empty()) {
      app.add_flag_callback(flag.name, [give] { give("true"); }, flag.help);
    } else {
      // A repeated flag adds to a list; for any other setting it is refused.
      const bool list =
          std::holds_alternative<std::vector<std::string>>(defaults.values().at(flag.key));
      auto* option = app.add_option_function<std::string>(flag.name, give, flag.help);
      option->type_name(flag.value);
      if (list) option->join(',');
    }
  }
}

void add_common_options(CLI::App& app, ParsedLine& line) {
  add_setting_flags(app,
                    {{"--published", "run.published", "", "Follow the paper's own procedure"},
                     {"--seed", "run.seed", "N", "The seed of all random numbers"},
                     {"--threads", "run.threads", "N", "CPU threads; all cores by default"},
                     {"--quiet", "run.quiet", "", "Print nothing but errors"}},
                    line);
  app.add_option("--config", line.config_files, "A settings file; flags override it")
      ->type_name("FILE.toml")
      ->allow_extra_args(false);
  const auto assign = [&line](const std::vector<std::string>& assignments) {
    for (const std::string& text : assignments) {
      const auto equals = text.find('=');
      if (equals == std::string::npos) throw InputError("--set " + text + ": write KEY=VALUE.");
      const std::string key = text.substr(0, equals);
      line.changes.push_back({key, text.substr(equals + 1), "--set " + key});
    }
  };
  app.add_option_function<std::vector<std::string>>("--set", assign,
                                                    "Any setting that `nadir settings` lists")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
}

void add_command(CLI::App& parent, const Command& command, const std::string& model,
                 ParsedLine& line) {
  CLI::App* app = parent.add_subcommand(model.empty() ? command.name : model, command.summary);
  app->footer("Example:\n  " + command.example);
  // Options are declared only for the command that is used, which keeps start-up short.
  app->preparse_callback([app, &command, model, &line](std::size_t /*remaining*/) {
    line.command = &command;
    line.model = model;
    for (const std::string& name : command.arguments) {
      const auto keep = [&line](const std::vector<std::string>& values) {
        line.arguments.insert(line.arguments.end(), values.begin(), values.end());
      };
      const bool repeats = name.ends_with("...");
      app->add_option_function<std::vector<std::string>>(name.substr(0, name.find('.')), keep)
          ->required()
          ->type_name("")
          ->expected(1, repeats ? -1 : 1)
          ->allow_extra_args(repeats);
    }
    for (const Flags& flags : command.flags) add_setting_flags(*app, flags, line);
    add_common_options(*app, line);
  });
}

void add_commands(CLI::App& app, ParsedLine& line) {
  std::map<std::string, std::vector<const Command*>> by_name;
  for (const Command& command : commands) by_name[command.name].push_back(&command);
  for (auto& [name, variants] : by_name) {
    std::ranges::sort(variants, {}, &Command::models);
    if (variants.front()->models.empty()) {
      add_command(app, *variants.front(), "", line);
      continue;
    }
    CLI::App* family = app.add_subcommand(name)->require_subcommand(1);
    std::vector<std::string> models;
    std::string examples = "Example:";
    for (const Command* variant : variants) {
      for (const std::string& model : variant->models) add_command(*family, *variant, model, line);
      models.insert(models.end(), variant->models.begin(), variant->models.end());
      examples += "\n  " + variant->example;
    }
    family->footer(examples)->description(
        fmt::format("{} ({})", variants.front()->summary, fmt::join(models, ", ")));
  }
}

/// CLI11 says only that a subcommand is required when its name is mistyped.
std::string usage_problem(const CLI::App& app, const CLI::ParseError& error) {
  const CLI::App* deepest = &app;
  std::string path = "nadir";
  while (!deepest->get_subcommands().empty()) {
    deepest = deepest->get_subcommands().front();
    path += " " + deepest->get_name();
  }
  std::vector<std::string> names;
  for (const CLI::App* choice : deepest->get_subcommands({})) names.push_back(choice->get_name());
  if (names.empty()) return fmt::format("{}; see `{} --help`.", error.what(), path);
  const auto unknown = deepest->remaining();
  return fmt::format("`{}` must be followed by one of {}{}; see `{} --help`.", path,
                     fmt::join(names, ", "),
                     unknown.empty() ? "" : ", not '" + unknown.front() + "'", path);
}

ExitStatus run_command_line(int count, char** words) {
  CLI::App app("Bayesian inference on patients' biomarker histories", "nadir");
  app.set_version_flag("--version", fmt::format("nadir {}", version()));
  app.require_subcommand(1);
  app.footer(
      "Example:\n  nadir simulate biexponential --size 100 --out cohort\n"
      "  nadir fit biexponential cohort/measurements.csv --out fit");
  ParsedLine line;
  add_commands(app, line);
  try {
    app.parse(count, words);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return ExitStatus::done;
  } catch (const CLI::ParseError& error) {
    throw InputError(usage_problem(app, error));
  }

  std::vector<Settings::Change> changes;
  for (const std::string& file : line.config_files) {
    for (auto& change : Settings::read(file)) changes.push_back(std::move(change));
  }
  changes.insert(changes.end(), line.changes.begin(), line.changes.end());
  Invocation invocation{line.command->name, line.model, line.arguments, Settings(changes)};
  invocation.context.threads = invocation.settings.integer("run.threads", {0, 4096});
  // A --config file may name a GPU that other commands can do without.
  if (line.samples) invocation.context.device = read_device(invocation.settings);
  invocation.context.begin();
  ProgressBar bar;
  if (!invocation.settings.flag("run.quiet") && isatty(STDERR_FILENO) != 0) {
    invocation.context.on_progress = std::bind_front(&ProgressBar::draw, &bar);
  }
  try {
    return line.command->run(invocation);
  } catch (const OptionError& error) {
    invocation.settings.refuse(error.key, error.remedy);
  }
}

}  // namespace
}  // namespace nadir

int main(int count, char** words) {
  // A file that passes its size limit should fail as a full disk does, with a message.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    return static_cast<int>(nadir::run_command_line(count, words));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "nadir: %s\n", error.what());
    const bool bad_input = dynamic_cast<const nadir::InputError*>(&error) != nullptr;
    return static_cast<int>(bad_input ? nadir::ExitStatus::bad_input : nadir::ExitStatus::failed);
  }
}
