// After a line that names the format and its version, each record is a RecordHead and the rows in
// MessagePack.
#include "host/io/long_run/journal.hpp"

#include <fmt/core.h>
#include <zlib.h>

#include <fstream>
#include <nlohmann/json.hpp>
#include <optional>

#include "host/core/errors.hpp"
#include "host/io/output_file.hpp"

namespace nadir {

// The JSON library finds these two by name.
void to_json(nlohmann::json& cell, const Datum& datum) {
  std::visit(
      [&]<class Held>(const Held& held) {
        if constexpr (!std::is_same_v<Held, std::monostate>) cell = held;
      },
      datum.value);
}

void from_json(const nlohmann::json& cell, Datum& datum) {
  if (cell.is_number()) datum = cell.get<double>();
  if (cell.is_boolean()) datum = cell.get<bool>();
  if (cell.is_string()) datum = cell.get<std::string>();
}

namespace {

constexpr std::string_view journal_signature = "nadir units, format version ";
constexpr int journal_version = 1;

struct RecordHead {
  std::uint64_t unit = 0;
  std::uint64_t bytes = 0;
  std::uint64_t checksum = 0;
};

std::uint64_t record_checksum(std::uint64_t unit, const std::string& body) {
  return crc32_z(~unit, reinterpret_cast<const Bytef*>(body.data()), body.size());
}

/// Nothing unless the record at the file's position is whole.
std::optional<std::pair<std::size_t, std::string>> next_record(std::ifstream& file,
                                                               std::uint64_t file_bytes) {
  RecordHead head;
  if (!file.read(reinterpret_cast<char*>(&head), sizeof head)) return std::nullopt;
  if (head.bytes == 0 || head.bytes > file_bytes) return std::nullopt;
  std::string body(head.bytes, '\0');
  if (!file.read(body.data(), static_cast<std::streamsize>(body.size()))) return std::nullopt;
  if (record_checksum(head.unit, body) != head.checksum) return std::nullopt;
  return std::pair(head.unit, std::move(body));
}

}  // namespace

JournalIndex index_journal(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string signature(journal_signature.size(), '\0');
  int version = 0;
  file.read(signature.data(), static_cast<std::streamsize>(signature.size())) >> version;
  if (file.get() != '\n' || signature != journal_signature) return {};
  if (version > journal_version) {
    throw InputError(fmt::format(
        "{}: its format version is {}, and this nadir reads up to {}; use a newer nadir.",
        path.string(), version, journal_version));
  }
  const std::uint64_t file_bytes = std::filesystem::file_size(path);
  JournalIndex index{.sound_bytes = static_cast<std::uint64_t>(file.tellg())};
  while (const auto record = next_record(file, file_bytes)) {
    index.offsets[record->first] = index.sound_bytes;
    index.sound_bytes += sizeof(RecordHead) + record->second.size();
  }
  return index;
}

FinishedUnits read_journals(const std::vector<std::filesystem::path>& paths, std::size_t total) {
  std::map<std::size_t, std::pair<std::size_t, std::uint64_t>> places;
  for (std::size_t journal = 0; journal < paths.size(); ++journal) {
    for (const auto& [unit, offset] : index_journal(paths[journal]).offsets) {
      places[unit] = {journal, offset};
    }
  }
  FinishedUnits units{.whole_run = places.size() == total};
  for (const auto& [unit, place] : places) units.numbers.push_back(unit);
  units.read = [paths, places](std::size_t unit) {
    const std::filesystem::path& path = paths[places.at(unit).first];
    std::ifstream file(path, std::ios::binary);
    file.seekg(static_cast<std::streamoff>(places.at(unit).second));
    const auto record = next_record(file, std::filesystem::file_size(path));
    if (!record) throw std::runtime_error(path.string() + " changed while it was being read.");
    return nlohmann::json::from_msgpack(record->second).get<UnitRows>();
  };
  return units;
}

void cut_journal(const std::filesystem::path& path, std::uint64_t sound_bytes) {
  if (sound_bytes > 0) return std::filesystem::resize_file(path, sound_bytes);
  write_file(path, fmt::format("{}{}\n", journal_signature, journal_version));
}

void append_to_journal(const std::filesystem::path& path, std::size_t unit, const UnitRows& rows) {
  std::string body;
  nlohmann::json::to_msgpack(rows, body);
  const RecordHead head{unit, body.size(), record_checksum(unit, body)};
  write_file(path, std::string(reinterpret_cast<const char*>(&head), sizeof head) + body, "ab");
}

}  // namespace nadir
