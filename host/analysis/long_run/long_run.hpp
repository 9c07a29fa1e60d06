// An analysis's side of a long run: its units, its progress, and the tables that grow with it.
//
//     LongRun run({"replicate", replicates, target}, context);
//     for (std::size_t unit : run.pending()) run.save(unit, {{"fits", rows}});  // on any thread
//     return conclude(options, run.finish());  // `merge` concludes from stored units too
#pragma once

#include <memory>
#include <mutex>

#include "host/analysis/long_run/checkpoint.hpp"
#include "host/engine/context.hpp"

namespace nadir {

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
  std::unique_ptr<Checkpoint> in_memory_;
  Checkpoint& checkpoint_;
  Assignment units_;
  std::string task_;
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
