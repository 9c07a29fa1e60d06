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
  /// A checkpoint takes the rows of each table that grows with the units, such as "fits".
  std::function<RowSink(const std::string& name, const std::vector<std::string>& columns)>
      table_sink;

  /// Its sink for one, or without a checkpoint one that fills `tables[name]`.
  RowSink long_table(std::map<std::string, ResultTable>& tables, const std::string& name,
                     const std::vector<std::string>& columns) const {
    if (table_sink) return table_sink(name, columns);
    ResultTable& table = tables[name] = {columns};
    return [&table](const std::vector<Datum>& row) { table.rows.push_back(row); };
  }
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
  LongRun(const Workload& work, const Context& context) : context_(context) {
    if (context.checkpoint != nullptr) {
      units_ = context.checkpoint->begin(work);
    } else {
      in_memory_.resize(work.count);
      for (std::size_t unit = 0; unit < work.count; ++unit) units_.pending.push_back(unit);
    }
    task_ = counted(units_.resumed + units_.pending.size(), work.noun);
    progress(0);
  }

  const std::vector<std::size_t>& pending() const { return units_.pending; }
  /// The share of the pending units' work that is done: fit for Batch::progress.
  void progress(double share) const {
    const auto resumed = static_cast<double>(units_.resumed);
    const auto pending = static_cast<double>(units_.pending.size());
    context_.progress(task_, (resumed + share * pending) / (resumed + pending));
  }

  /// From any thread. Throws if cancelled, once the unit is safe.
  void save(std::size_t unit, const UnitRows& rows) {
    const std::scoped_lock lock(mutex_);
    if (context_.checkpoint != nullptr) {
      context_.checkpoint->save(unit, rows);
    } else {
      in_memory_.at(unit) = rows;
    }
    context_.throw_if_cancelled();
  }

  FinishedUnits finish() {
    progress(1);
    if (context_.checkpoint != nullptr) return context_.checkpoint->finished();
    return {units_.pending, true,
            [kept = std::move(in_memory_)](auto unit) { return kept.at(unit); }};
  }

 private:
  const Context& context_;
  Assignment units_;
  std::string task_;
  std::vector<UnitRows> in_memory_;
  std::mutex mutex_;
};

/// The fields `device` and `instruction_set` of run.json.
inline std::map<std::string, Datum> target_facts(Target target) {
  if (target == Target::cuda) return {{"device", "cuda"}, {"instruction_set", {}}};
  return {{"device", "cpu"}, {"instruction_set", target_name(target)}};
}

}  // namespace nadir
