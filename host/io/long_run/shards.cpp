#include "host/io/long_run/shards.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "host/core/errors.hpp"
#include "host/io/long_run/journal.hpp"

namespace nadir {
namespace {

constexpr std::size_t most_shards_named = 20;

/// The last two are compared by the back end that they gave.
constexpr std::array<std::string_view, 9> settings_that_change_no_result{
    "run.out",           "run.force",      "run.quiet",
    "run.threads",       "run.resume",     "run.shard",
    "sampler.memory_mb", "sampler.device", "sampler.instruction_set"};

bool names_an_input(const RunRecord& run, const std::string& text) {
  return std::ranges::count(run.inputs, text, &Source::file) > 0;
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
    if (std::ranges::count(settings_that_change_no_result, key) > 0) continue;
    if (value == theirs.values().at(key)) continue;
    if (names_an_input(run, ours.text(key)) && names_an_input(other, theirs.text(key))) continue;
    return fmt::format("has {} = '{}', not '{}'", key, theirs.text(key), ours.text(key));
  }
  // Two shards of an older version may also differ in a setting that has since been retired.
  for (const auto& [key, value] : run.settings) {
    const auto found = other.settings.find(key);
    if (ours.values().contains(key) || found == other.settings.end()) continue;
    if (found->second != value) return "has another " + key;
  }
  return std::nullopt;
}

std::string back_end_of(const RunRecord& run) {
  return run.text("device") == "cuda" ? "cuda" : run.text("instruction_set");
}

/// The first thing about `other` that could give other results than `run`, worded to follow
/// "it", such as "has run.seed = 2, not 1". Paths, threads and the shard do not count.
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

ShardFolder read_shard_folder(const std::string& folder) {
  RunRecord run = read_run_record(folder);
  const std::optional<Shard> shard = read_shard(run.restore_settings());
  if (!shard || !run.fields.contains("units")) {
    throw InputError(fmt::format(
        "{}: this result of `{}` is not a shard; give only folders that were made with --shard.",
        folder, run.command));
  }
  return {folder, std::move(run), *shard};
}

void check_same_run(const ShardFolder& first, const ShardFolder& other) {
  std::optional<std::string> difference = run_difference(first.run, other.run);
  if (!difference && other.shard.count != first.shard.count) {
    difference = fmt::format("is one of {} shards, not {}", other.shard.count, first.shard.count);
  }
  if (difference) {
    throw InputError(fmt::format(
        "{} is not from the same run as {}: it {}; leave out, or run again, the one that is wrong.",
        other.folder.string(), first.folder.string(), *difference));
  }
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

void check_resumable(const RunRecord& run, const RunRecord& checkpoint, const Settings& settings) {
  std::optional<std::string> difference = run_difference(run, checkpoint);
  const std::optional<Shard> shard = read_shard(checkpoint.restore_settings());
  if (!difference && shard != read_shard(settings)) {
    difference = shard ? "is shard " + shard->name() : "is not a shard";
  }
  if (difference) {
    throw InputError(
        fmt::format("{}: the unfinished run there {}; resume it as it was started, or start afresh "
                    "with --force in place of --resume.",
                    settings.text("run.out"), *difference));
  }
}

std::map<std::size_t, ShardFolder> read_all_shards(const std::vector<std::string>& folders) {
  const ShardFolder first = read_shard_folder(folders.front());
  std::map<std::size_t, ShardFolder> shards;
  for (const std::string& folder : folders) {
    const ShardFolder shard = read_shard_folder(folder);
    check_same_run(first, shard);
    if (const auto [held, added] = shards.emplace(shard.shard.number, shard); !added) {
      throw InputError(fmt::format("{} and {} are both shard {}; give each shard once.",
                                   held->second.folder.string(), folder, shard.shard.name()));
    }
  }
  std::vector<std::string> missing;
  for (Shard shard{1, first.shard.count}; shard.number <= shard.count; ++shard.number) {
    if (shards.contains(shard.number) || missing.size() > most_shards_named) continue;
    missing.push_back(missing.size() < most_shards_named ? shard.name() : "...");
  }
  if (!missing.empty()) {
    throw InputError(
        fmt::format("{} missing: {}; run what is missing with --shard, and give every "
                    "shard's folder.",
                    missing.size() == 1 ? "a shard is" : "shards are", fmt::join(missing, ", ")));
  }
  return shards;
}

FinishedUnits read_shard_units(const std::map<std::size_t, ShardFolder>& shards) {
  const auto total = static_cast<std::size_t>(shards.at(1).run.number("units"));
  std::vector<std::filesystem::path> journals;
  for (const auto& [number, shard] : shards) journals.push_back(shard.folder / journal_name);
  FinishedUnits units = read_journals(journals, total);
  for (std::size_t unit = 0; unit < total; ++unit) {
    if (std::ranges::binary_search(units.numbers, unit)) continue;
    const std::size_t number = unit % shards.size() + 1;
    throw InputError(fmt::format("{} is missing or damaged; copy shard {} again, or run it again.",
                                 journals[number - 1].string(), shards.at(number).shard.name()));
  }
  return units;
}

}  // namespace nadir
