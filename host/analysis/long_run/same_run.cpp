#include "host/analysis/long_run/same_run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <sstream>

namespace nadir {
namespace {

/// The last two are compared by the back end that they gave.
constexpr std::array<std::string_view, 9> settings_that_change_no_result{
    "run.out",           "run.force",      "run.quiet",
    "run.threads",       "run.resume",     "run.shard",
    "sampler.memory_mb", "sampler.device", "sampler.instruction_set"};

bool names_an_input(const RunRecord& run, const std::string& text) {
  return std::any_of(run.inputs.begin(), run.inputs.end(),
                     [&](const Source& input) { return input.file == text; });
}

std::optional<std::string> input_difference(const RunRecord& run, const RunRecord& other) {
  if (run.inputs.size() != other.inputs.size()) {
    return fmt::format("has {}, not {}", counted(other.inputs.size(), "input file"),
                       run.inputs.size());
  }
  for (std::size_t index = 0; index < run.inputs.size(); ++index) {
    const Source& ours = run.inputs[index];
    const Source& theirs = other.inputs[index];
    if (ours.checksum.empty() || theirs.checksum.empty()) {
      return fmt::format("cannot be checked against {}, since data came through a pipe", ours.file);
    }
    if (ours.checksum != theirs.checksum || ours.bytes != theirs.bytes) {
      return fmt::format("was made from other data in {} ({}, not {})", theirs.file,
                         theirs.checksum, ours.checksum);
    }
  }
  return std::nullopt;
}

std::optional<std::string> setting_difference(const RunRecord& run, const RunRecord& other) {
  const Settings ours = run.restore_settings();
  const Settings theirs = other.restore_settings();
  for (const auto& [key, value] : ours.values()) {
    const auto& neutral = settings_that_change_no_result;
    if (std::find(neutral.begin(), neutral.end(), key) != neutral.end()) continue;
    if (value == theirs.values().at(key)) continue;
    if (names_an_input(run, ours.text(key)) && names_an_input(other, theirs.text(key))) continue;
    return fmt::format("has {} = '{}', not '{}'", key, theirs.text(key), ours.text(key));
  }
  return std::nullopt;
}

std::string back_end_of(const RunRecord& run) {
  return run.text("device") == "cuda" ? "cuda" : run.text("instruction_set");
}

}  // namespace

std::optional<Shard> read_shard(const Settings& settings) {
  if (settings.text("run.shard").empty()) return std::nullopt;
  std::istringstream text(settings.text("run.shard"));
  int number = 0;
  int count = 0;
  char slash = 0;
  text >> number >> slash >> count;
  if (!text || !text.eof() || slash != '/' || number < 1 || number > count) {
    settings.refuse("run.shard", "give I/N with I from 1 to N, such as 3/8");
  }
  return Shard{static_cast<std::size_t>(number), static_cast<std::size_t>(count)};
}

std::optional<std::string> run_difference(const RunRecord& run, const RunRecord& other) {
  if (other.command != run.command) {
    return fmt::format("was made by `{}`, not `{}`", other.command, run.command);
  }
  // Versions that differ only in their last number draw units from the same distributions.
  const auto series = [](const std::string& version) {
    return version.substr(0, version.rfind('.'));
  };
  if (series(other.text("version")) != series(run.text("version"))) {
    return fmt::format("was made by nadir {}, not {}", other.text("version"), run.text("version"));
  }
  if (auto difference = input_difference(run, other)) return difference;
  if (auto difference = setting_difference(run, other)) return difference;
  if (back_end_of(other) != back_end_of(run)) {
    return fmt::format(
        "ran on another back end ({}, not {}), which --device and --instruction-set choose",
        back_end_of(other), back_end_of(run));
  }
  return std::nullopt;
}

}  // namespace nadir
