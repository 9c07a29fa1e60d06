#include "host/cli/command.hpp"

namespace nadir {
namespace {

std::vector<Command>& command_registry() {
  static std::vector<Command> registry;
  return registry;
}

}  // namespace

Registration::Registration(Command command) { command_registry().push_back(std::move(command)); }

const std::vector<Command>& commands() { return command_registry(); }

Flags output_flags() {
  return {{"--out", "run.out", "DIR", "The folder for results"},
          {"--force", "run.force", "", "Replace an existing result"}};
}

Flags sampler_flags() {
  return {
      {"--sampler", "sampler.method", "NAME", "auto, blocked or nuts"},
      {"--device", "sampler.device", "NAME", "auto, cpu or cuda"},
      {"--instruction-set", "sampler.instruction_set", "NAME", "auto, baseline, avx2 or avx512"},
      {"--precision", "sampler.precision", "NAME", "auto, single or double"},
      {"--chains", "sampler.chains", "N", "Chains of each fit"},
      {"--warmup", "sampler.warmup", "N", "Warm-up iterations of each chain"},
      {"--draws", "sampler.draws", "N", "Draws of each chain; auto runs until converged"},
      {"--thin", "sampler.thin", "N", "Iterations for each draw kept"}};
}

Flags long_run_flags() {
  return {{"--resume", "run.resume", "", "Go on from where an interrupted run stopped"},
          {"--shard", "run.shard", "I/N", "Do part I of N, for `nadir merge` to join"}};
}

Flags curve_flags() {
  return {{"--error", "curve.error", "NAME", "auto, additive, combined or lognormal"}};
}

}  // namespace nadir
