// A run made of independent units of work, which can be interrupted, resumed, sharded and merged.
//
//     LongRun run({"replicate", replicates, target}, context);
//     for (std::size_t unit : run.pending()) run.save(unit, {{"fits", rows}});  // on any thread
//     return conclude(options, run.finish());  // `merge` concludes from stored units too
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "host/core/result_table.hpp"
#include "host/data/cohort.hpp"
#include "host/engine/context.hpp"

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

/// Where a long run keeps its finished units.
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

/// Keeps the units in the context's checkpoint, or else in memory.
class LongRun {
 public:
  LongRun(const Workload& work, const Context& context);

  const std::vector<std::size_t>& pending() const { return units_.pending; }
  /// The share of the pending units' work that is done: fit for Batch::progress.
  void progress(double share) const;
  /// From any thread. Throws if cancelled, once the unit is safe.
  void save(std::size_t unit, const UnitRows& rows);
  FinishedUnits finish();

 private:
  const Context& context_;
  Assignment units_;
  std::string task_;
  std::vector<UnitRows> in_memory_;
  std::mutex mutex_;
};

/// The fields `device` and `instruction_set` of run.json.
std::map<std::string, Datum> target_facts(Target target);

using RowSink = std::function<void(const std::vector<Datum>& row)>;

/// A table that is too long to hold. Its rows are made from the finished units when asked for.
struct StreamedTable {
  std::vector<std::string> columns;
  std::function<void(const RowSink&)> for_each_row;

  ResultTable collect() const;
};

/// For a number that has only a float's digits: the double that is written with no more.
double as_single(double number);

}  // namespace nadir
