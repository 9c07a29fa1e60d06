// A run made of independent units of work, which can be interrupted, resumed, sharded and merged.
//
//     Result result = open_result(invocation, {"fits.csv"}, resume_choice(settings));
//     ...read the data; add_input, leave_out and record whatever the conclusion will need...
//     LongRun run(result, settings, {"replicate", replicates}, target);
//     for (std::size_t unit : run.pending()) run.save(unit, {{"fits", rows}});  // on any thread
//     return run.finish(conclude_study);
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "host/analysis/long_run/journal.hpp"
#include "host/report/progress.hpp"
#include "host/report/result.hpp"
#include "kernels/teams/call.hpp"

namespace nadir {

struct Units {
  std::string noun;       ///< "replicate"
  std::size_t count = 0;  ///< of the whole run, over all its shards; they are numbered from 0
};

/// The units of one journal, or of every shard's.
class FinishedUnits {
 public:
  FinishedUnits(std::vector<std::filesystem::path> journals, std::size_t total);

  std::size_t size() const { return places_.size(); }
  bool contains(std::size_t unit) const { return places_.contains(unit); }
  /// False in a shard.
  bool whole_run() const { return size() == total_; }
  /// In the order of their numbers, with one in memory at a time.
  void for_each(const std::function<void(std::size_t unit, const UnitRows& rows)>& visit) const;

 private:
  struct Place {
    std::size_t journal;
    std::uint64_t offset;
  };
  std::vector<std::filesystem::path> journals_;
  std::map<std::size_t, Place> places_;
  std::size_t total_;
};

/// Writes the tables and the whole report. `merge` calls it too, without the data, so it may use
/// only its arguments; `result.run` holds what was recorded before the work.
using Conclusion = std::function<void(Result& result, const Settings&, const FinishedUnits&)>;

/// By run.resume.
Resume resume_choice(const Settings& settings);

/// A unit's result must depend only on its number, the data and the settings.
class LongRun {
 public:
  /// Records `device` and `instruction_set`. Throws InputError if the checkpoint that it resumes
  /// was made from other inputs, settings or back end.
  LongRun(Result& result, const Settings& settings, Units units, Target target);

  /// The units of this shard that the checkpoint lacks, in order.
  const std::vector<std::size_t>& pending() const { return pending_; }

  /// The share of the pending units' work that is done: fit for Batch::progress.
  void progress(double share);
  /// Any thread may call it, in any order of units.
  void save(std::size_t unit, const UnitRows& rows);
  /// Where a unit may write a file of the result, such as "draws/1.nc", before it is saved.
  std::filesystem::path unit_file(const std::string& name);

  /// Concludes and finishes the result. A shard concludes from its own units, and keeps them.
  ExitStatus finish(const Conclusion& conclude);

 private:
  double share_done(double share_of_pending) const;
  void keep_unit_files();

  Result& result_;
  const Settings& settings_;
  Units units_;
  std::filesystem::path checkpoint_;
  std::vector<std::size_t> pending_;
  std::size_t resumed_units_ = 0;
  std::optional<JournalWriter> journal_;
  std::optional<Progress> progress_;
  std::mutex mutex_;
};

/// Joins the shards of one run into `result`. `conclusions` is by command, without any model.
/// Throws InputError, naming the folder, for a shard that is missing, repeated, foreign or damaged.
ExitStatus merge_shards(Result& result, const std::vector<std::string>& folders,
                        const std::map<std::string, Conclusion>& conclusions);

}  // namespace nadir
