// run.json: what made a result.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "host/core/result_table.hpp"
#include "host/data/cohort.hpp"
#include "host/options/settings.hpp"

namespace nadir {

/// The size and checksum of a file that was not read as a table.
Source checksum_input(const std::filesystem::path& path);

struct RunRecord {
  std::string command;  ///< "fit biexponential"
  std::map<std::string, Settings::Value, std::less<>> settings;
  std::vector<Source> inputs;
  std::vector<LeftOut> left_out;
  std::vector<std::string> shortfalls;
  std::vector<std::string> files;             ///< of the result, relative to its folder
  std::map<std::string, Datum> fields;        ///< converged, seconds, and the command's own
  std::map<std::string, ResultTable> tables;  ///< lists of objects

  /// Each throws InputError if the field is missing or of another type.
  double number(const std::string& key) const;
  std::string text(const std::string& key) const;

  /// The values that an older version's run had in effect for settings that it lacked.
  std::vector<Settings::Change> implied_settings() const;
  /// The settings of that run, with those implied and without any since retired. They count as
  /// given, but for run.out and run.force.
  Settings restore_settings() const;
};

void write_run_record(const RunRecord& record, const std::filesystem::path& folder);

/// Whether the folder holds a finished result.
bool holds_result(const std::filesystem::path& folder);
/// Throws InputError if the folder holds no finished result, or one of a newer format.
RunRecord read_run_record(const std::filesystem::path& folder);

}  // namespace nadir
