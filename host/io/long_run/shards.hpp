// Whether a checkpoint or a shard belongs to a given run, and which part of it a shard is.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "host/analysis/long_run/long_run.hpp"
#include "host/io/run_record.hpp"

namespace nadir {

/// Units are dealt to the shards in turn.
struct Shard {
  std::size_t number = 1;  ///< from 1
  std::size_t count = 1;

  bool holds(std::size_t unit) const { return unit % count == number - 1; }
  std::string name() const { return std::to_string(number) + "/" + std::to_string(count); }
  bool operator==(const Shard&) const = default;
};

/// By run.shard; nothing for a whole run.
std::optional<Shard> read_shard(const Settings& settings);

/// Throws InputError if `checkpoint` is of other inputs, settings or back end, or of another shard.
void check_resumable(const RunRecord& run, const RunRecord& checkpoint, const Settings& settings);

struct ShardFolder {
  std::filesystem::path folder;
  RunRecord run;
  Shard shard;
};

/// Every shard of one run, by number. These two throw InputError, naming the folder, for a shard
/// that is missing, repeated, foreign or damaged.
std::map<std::size_t, ShardFolder> read_all_shards(const std::vector<std::string>& folders);
FinishedUnits read_shard_units(const std::map<std::size_t, ShardFolder>& shards);

}  // namespace nadir
