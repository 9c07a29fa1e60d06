// A long run's result folder: its checkpoint, its shards and its longest tables.
#pragma once

#include "host/analysis/long_run/long_run.hpp"
#include "host/io/long_run/journal.hpp"
#include "host/io/long_run/shards.hpp"
#include "host/report/result.hpp"

namespace nadir {

/// By run.resume.
Resume resume_choice(const Settings& settings);

/// Keeps the units of run.shard in a journal under the result, and records the run's inputs there.
class ResultCheckpoint : public Checkpoint {
 public:
  ResultCheckpoint(Result& result, Settings settings);

  /// Those to run under. To resume an older version's run, settings that it lacked take the values
  /// that it implied, unless given.
  const Settings& settings() const { return settings_; }
  /// The context with this checkpoint, and with draws going to files of the result.
  Context attach(Context context);

  Assignment begin(const Workload& work) override;
  void save(std::size_t unit, const UnitRows& rows) override;
  FinishedUnits finished() override;

  /// In place of Result::finish. A shard keeps its journal.
  ExitStatus finish_result();

 private:
  Result& result_;
  Settings settings_;
  std::optional<Shard> shard_;
  std::filesystem::path folder_;
  JournalIndex earlier_;
  Workload work_;
  std::size_t own_units_ = 0;
  bool saved_any_ = false;
};

struct MergedShards {
  Settings settings;
  FinishedUnits units;
};

/// Gives `result` the shards' files, and the record of the run that they are parts of.
MergedShards merge_shards(Result& result, const std::vector<std::string>& folders);

}  // namespace nadir
