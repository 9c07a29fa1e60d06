// Where a long run keeps its finished units, so that it can be interrupted, resumed and sharded.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "host/core/result_table.hpp"
#include "host/data/cohort.hpp"
#include "kernels/teams/call.hpp"

namespace nadir {

/// What one unit of work yields: rows, by the name of their table. Numbers come back bit for bit.
using UnitRows = std::map<std::string, std::vector<std::vector<Datum>>>;

/// A run of independent units. A unit's rows must depend only on its number, the data, the options
/// and the target.
struct Workload {
  std::string noun;       ///< "replicate"
  std::size_t count = 0;  ///< over all shards; they are numbered from 0
  Target target = Target::baseline;
  std::vector<Source> sources;  ///< of the data that the units rest on
};

/// A shard's units.
struct Assignment {
  std::vector<std::size_t> pending;  ///< ascending
  std::size_t resumed = 0;           ///< how many more an earlier run has finished
};

/// `read` fetches one unit at a time, for as long as the checkpoint keeps them.
struct FinishedUnits {
  std::vector<std::size_t> numbers;  ///< ascending
  bool whole_run = true;             ///< false in a shard
  std::function<UnitRows(std::size_t unit)> read;
};

class Checkpoint {
 public:
  virtual ~Checkpoint() = default;

  /// Called once, before any work. Throws InputError if it holds the units of another run.
  virtual Assignment begin(const Workload& work) = 0;
  /// From one thread at a time, in any order of units.
  virtual void save(std::size_t unit, const UnitRows& rows) = 0;
  /// Called once every pending unit is saved. Those resumed are among them.
  virtual FinishedUnits finished() = 0;
};

}  // namespace nadir
