// The finished units of a long run, in a file that only grows.
#pragma once

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <map>
#include <string>
#include <vector>

#include "host/core/result_table.hpp"

namespace nadir {

/// What one unit of work yields: rows, by the name of their table. Numbers come back bit for bit.
using UnitRows = std::map<std::string, std::vector<std::vector<Datum>>>;

/// Where each whole record of a journal lies. A record cut short by a kill, or damaged, ends it.
struct JournalIndex {
  std::map<std::size_t, std::uint64_t> offsets;  ///< by unit
  std::uint64_t sound_bytes = 0;
};

/// A missing file is an empty journal. Throws InputError for one of a newer format.
JournalIndex index_journal(const std::filesystem::path& path);
UnitRows read_journal_record(const std::filesystem::path& path, std::uint64_t offset);

class JournalWriter {
 public:
  /// Goes on after the first `sound_bytes` of the file, and drops the rest.
  JournalWriter(std::filesystem::path path, std::uint64_t sound_bytes);

  /// Once this returns, the record outlasts the process.
  void append(std::size_t unit, const UnitRows& rows);

 private:
  void write(const std::string& bytes);

  std::filesystem::path path_;
  std::ofstream file_;
  int failure_ = EIO;  ///< kept, since other threads meet the same failed stream later
};

}  // namespace nadir
