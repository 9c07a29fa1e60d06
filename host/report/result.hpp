// The folder that a command writes: checked before any work, and finished all at once.
//
//     Result result = open_result(invocation, {"scores.csv"});  // host/cli/command.hpp
//     result.add_sources(evaluation.cohort.sources);
//     result.add(evaluation.findings);
//     result.write("scores.csv", evaluation.scores);
//     result.report.sections.push_back({"Errors", {figure, evaluation.scores}});
//     result.show(evaluation.scores);
//     return result.finish();
#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "host/analysis/findings.hpp"
#include "host/core/errors.hpp"
#include "host/io/csv_writer.hpp"
#include "host/io/run_record.hpp"
#include "host/io/staging.hpp"
#include "host/report/report.hpp"

namespace nadir {

class DrawFile;
struct Context;

/// Files are staged in OUT/nadir-unfinished and moved into OUT by `finish`, run.json last. A Result
/// that is destroyed unfinished leaves nothing but a checkpoint that holds files.
class Result {
 public:
  /// `command` is "fit biexponential" or the like. `files` are the names that it will write, so
  /// that a clash with a file of the user's is refused now and not after the work.
  Result(std::string command, const Settings& settings, const std::vector<std::string>& files = {},
         Resume resume = Resume::no);

  /// Where to write a file of the result. Close it before `finish`.
  std::filesystem::path file(const std::string& name);
  void write(const std::string& name, const ResultTable& table) { write_csv(file(name), table); }
  /// For a table that is too long to hold. `finish` closes its file.
  RowSink stream(const std::string& name, const std::vector<std::string>& columns);

  /// `context`, with the draws of a fit going to NAME.nc here. The Result must stay where it is
  /// while that is used, and fits must ask for their stores one at a time.
  Context with_draw_files(Context context);
  /// Completes those files, with the cohort's visits as observed data. No read may follow.
  void close_draw_files(const Cohort& observed);

  /// A folder that outlasts a failure or a kill, and is removed by `finish`. It is empty unless
  /// this run resumes another.
  std::filesystem::path checkpoint() { return staging_->checkpoint(); }

  /// Records a file's checksum, or for a result folder that of its run.json, and refuses if this
  /// run would replace it. An empty path is passed over.
  void add_input(const std::filesystem::path& path);
  /// The same for files that have been read, with the notes on how.
  void add_sources(std::span<const Source> sources);
  /// Of the inputs that have none yet.
  void take_checksums();

  /// Appends the verdict, the shortfalls and what was left out, and records the facts in run.json.
  /// Unless recorded, `converged` is whether the report has no shortfalls, `device` is "cpu", and
  /// `instruction_set` and `sampler` are null.
  void add(const Findings& findings);
  /// A field of run.json that lists one object a row.
  void record_table(const std::string& key, ResultTable table) {
    run.tables[key] = std::move(table);
  }
  /// A short table for `finish` to print.
  void show(ResultTable table) { shown_.push_back(std::move(table)); }

  /// Writes run.json and the report, puts every file in place, and prints the tables, the findings
  /// and the shortfalls. Gives `fell_short` if there are any of those.
  ExitStatus finish();

  Report report;
  /// What run.json will hold. `merge` starts from its shards'.
  RunRecord run;

 private:
  std::unique_ptr<Staging> staging_;
  std::vector<std::shared_ptr<DrawFile>> draw_files_;
  std::vector<std::shared_ptr<CsvWriter>> streams_;
  std::vector<ResultTable> shown_;
  bool quiet_;
};

/// Draws a finished result's report again from its report.json.
void redraw_report(const std::filesystem::path& folder);

}  // namespace nadir
