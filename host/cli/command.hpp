// How a command describes itself. Each *_command.cpp holds a Registration; main.cpp parses.
#pragma once

#include <functional>
#include <initializer_list>
#include <string>
#include <vector>

#include "host/core/errors.hpp"
#include "host/engine/context.hpp"
#include "host/options/settings.hpp"

namespace nadir {

/// A short way to give one setting. A boolean setting makes a switch.
struct Flag {
  std::string name;   ///< "--chains"
  std::string key;    ///< "sampler.chains"
  std::string value;  ///< "N", for the help; empty for a switch
  std::string help;
};
using Flags = std::vector<Flag>;

struct Invocation {
  std::string command;                 ///< "fit"
  std::string model;                   ///< "biexponential"; empty if the command takes none
  std::vector<std::string> arguments;  ///< one for each of Command::arguments, or more for "DIR..."
  Settings settings;
  Context context;  ///< with the device, the threads and a progress bar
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

struct Registration {
  explicit Registration(Command command);
};

const std::vector<Command>& commands();

Flags table_flags();      ///< --where, --encoding, --sheet, ...
Flags input_flags();      ///< those, and --marker, --unit, --time-unit, column names, ...
Flags patient_flags();    ///< --patients, --patients-where
Flags covariate_flags();  ///< --covariates, --exclude, --labs, --lab-series, ...
Flags output_flags();     ///< --out, --force
Flags sampler_flags();    ///< --sampler, --device, --chains, ...
Flags curve_flags();      ///< --error
Flags long_run_flags();   ///< --resume, --shard

}  // namespace nadir
