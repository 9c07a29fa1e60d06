// How a command describes itself. Each *_command.cpp holds a Registration; main.cpp parses.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "host/cli/flags.hpp"
#include "host/engine/context.hpp"
#include "host/report/result.hpp"

namespace nadir {

struct Invocation {
  std::string command;                 ///< "fit"
  std::string model;                   ///< "biexponential"; empty if the command takes none
  std::vector<std::string> arguments;  ///< one for each of Command::arguments, or more for "DIR..."
  Settings settings;
  Context context;  ///< with the threads, a progress bar, and the device if --sampler is taken
};

/// Commands with one name and different `models` appear as `nadir NAME MODEL ...`.
/// All take --config, --set, --published, --seed, --threads and --quiet.
struct Command {
  std::string name;
  std::vector<std::string> models;
  std::vector<std::string> arguments;  ///< "DATA"; a last one ending in "..." repeats
  std::string summary;
  std::string example;  ///< a whole command line
  std::vector<Flags> flags;
  std::function<ExitStatus(const Invocation&)> run;
};

inline std::vector<Command> commands;

struct Registration {
  explicit Registration(Command command) { commands.push_back(std::move(command)); }
};

/// Call it before any work. The command's arguments and its --patients file count as inputs.
inline Result open_result(const Invocation& invocation, const std::vector<std::string>& files = {},
                          Resume resume = Resume::no) {
  const std::string model = invocation.model.empty() ? "" : " " + invocation.model;
  Result result(invocation.command + model, invocation.settings, files, resume);
  for (const std::string& argument : invocation.arguments) result.add_input(argument);
  result.add_input(invocation.settings.text("patients.file"));
  return result;
}

}  // namespace nadir
