// The finished units of a long run, in a file that only grows.
#pragma once

#include <cstdint>
#include <filesystem>

#include "host/analysis/long_run/long_run.hpp"

namespace nadir {

inline constexpr const char* journal_name = "units.bin";

/// Where each whole record of a journal lies. A record cut short by a kill, or damaged, ends it.
struct JournalIndex {
  std::map<std::size_t, std::uint64_t> offsets;  ///< by unit
  std::uint64_t sound_bytes = 0;
};

/// A missing file is an empty journal. Throws InputError for one of a newer format.
JournalIndex index_journal(const std::filesystem::path& path);
/// The units of one journal or of every shard's, in a run of `total`.
FinishedUnits read_journals(const std::vector<std::filesystem::path>& paths, std::size_t total);

/// Keeps the first `sound_bytes` of the file, and drops the rest. With 0 it begins a new journal.
void cut_journal(const std::filesystem::path& path, std::uint64_t sound_bytes);
/// Once this returns, the record outlasts the process.
void append_to_journal(const std::filesystem::path& path, std::size_t unit, const UnitRows& rows);

}  // namespace nadir
