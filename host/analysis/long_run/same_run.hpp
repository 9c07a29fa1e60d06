// Whether a checkpoint or a shard belongs to a given run, and which part of it a shard is.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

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

/// The first thing about `other` that could give other results than `run`, worded to follow
/// "it", such as "has run.seed = 2, not 1". Paths, threads and the shard do not count.
std::optional<std::string> run_difference(const RunRecord& run, const RunRecord& other);

}  // namespace nadir
