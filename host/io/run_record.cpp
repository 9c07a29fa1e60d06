#include "host/io/run_record.hpp"

#include <fmt/core.h>
#include <zlib.h>

#include <fstream>

#include "host/core/built_in.hpp"
#include "host/core/errors.hpp"
#include "host/io/json.hpp"
#include "host/io/model_file.hpp"

namespace nadir {

NADIR_JSON_FIELDS(Source, file, bytes, checksum, notes)
NADIR_JSON_FIELDS(LeftOut, file, row, patient, reason)
/// `fields` and `tables` are not among these: they lie beside them, at the top level.
NADIR_JSON_FIELDS(RunRecord, command, shortfalls, inputs, left_out, settings, files)

template <>
Settings::Value decode_json(const Json& json) {
  if (json.is_boolean()) return json.get<bool>();
  if (json.is_number()) return json.get<double>();
  if (json.is_string()) return json.get<std::string>();
  if (!json.empty() && json.front().is_number()) return decode_json<std::vector<double>>(json);
  return decode_json<std::vector<std::string>>(json);
}

namespace {

template <class Type>
const Type& recorded_field(const RunRecord& record, const std::string& key) {
  const auto found = record.fields.find(key);
  if (found == record.fields.end() || !std::holds_alternative<Type>(found->second.value)) {
    throw InputError(fmt::format(
        "The run.json of `nadir {}` has no usable '{}'; give the result of the right command.",
        record.command, key));
  }
  return std::get<Type>(found->second.value);
}

Json objects_of_rows(const ResultTable& table) {
  Json list = Json::array();
  for (const auto& row : table.rows) {
    Json& object = list.emplace_back(Json::object());
    for (std::size_t i = 0; i < row.size(); ++i) object[table.columns.at(i)] = encode_json(row[i]);
  }
  return list;
}

ResultTable rows_of_objects(const Json& list) {
  ResultTable table;
  for (const Json& object : list) {
    auto& row = table.rows.emplace_back();
    for (const auto& [key, item] : object.get_ref<const Json::object_t&>()) {
      if (table.rows.size() == 1) table.columns.push_back(key);
      row.push_back(decode_json<Datum>(item));
    }
  }
  return table;
}

RunRecord decode_run_record(Json& json) {
  auto record = decode_json<RunRecord>(json);
  each_field(record, [&](const char* key, const auto& /*field*/) { json.erase(key); });
  for (const auto& [key, item] : json.get_ref<const Json::object_t&>()) {
    if (item.is_array()) {
      record.tables[key] = rows_of_objects(item);
    } else {
      record.fields[key] = decode_json<Datum>(item);
    }
  }
  return record;
}

}  // namespace

Source checksum_input(const std::filesystem::path& path) {
  Source source{path.string()};
  if (!std::filesystem::is_regular_file(path)) return source;  // a pipe cannot be read twice
  std::ifstream stream(path, std::ios::binary);
  std::vector<char> chunk(1U << 16U);
  uLong sum = crc32(0, nullptr, 0);
  while (stream.read(chunk.data(), std::ssize(chunk)).gcount() > 0) {
    const auto count = static_cast<uInt>(stream.gcount());
    sum = crc32(sum, reinterpret_cast<const Bytef*>(chunk.data()), count);
    source.bytes += count;
  }
  source.checksum = fmt::format("crc32:{:08x}", sum);
  return source;
}

double RunRecord::number(const std::string& key) const {
  return recorded_field<double>(*this, key);
}

std::string RunRecord::text(const std::string& key) const {
  return recorded_field<std::string>(*this, key);
}

std::vector<Settings::Change> RunRecord::implied_settings() const {
  std::vector<Settings::Change> implied;
  // Before there were tails to choose, `auto` went by the values' range.
  const auto error = settings.find("curve.error");
  if (!settings.contains("curve.tails") && error != settings.end() &&
      error->second == Settings::Value("auto"))
    implied.push_back({"curve.error", "range"});
  if (settings.contains("progression.rule") && !settings.contains("progression.criteria")) {
    for (const auto& [key, text] : first_rule_settings) implied.push_back({key, text});
  }
  if (settings.contains("predict.risk_limit") && !settings.contains("predict.correction"))
    implied.push_back({"predict.correction", "none"});
  if (settings.contains("evaluate.models") && !settings.contains("evaluate.comparators"))
    implied.push_back({"evaluate.comparators", "false"});
  if (settings.contains("evaluate.replicates") && !settings.contains("evaluate.risk_limits"))
    implied.push_back({"evaluate.risk_limits", ""});
  return implied;
}

Settings RunRecord::restore_settings() const {
  Settings restored;
  for (const auto& [key, value] : settings) {
    const bool retired = !restored.values().contains(key);
    if (!retired && key != "run.out" && key != "run.force")
      restored.set(Settings::change_to(key, value, "run.json: " + key));
  }
  for (const Settings::Change& change : implied_settings()) restored.set(change);
  return restored;
}

void write_run_record(const RunRecord& record, const std::filesystem::path& folder) {
  Json json = encode_json(record.fields);
  json["program"] = "nadir";
  json["version"] = version();
  json["format_version"] = json_format_version;
  for (const auto& [key, table] : record.tables) json[key] = objects_of_rows(table);
  each_field(record, [&](const char* key, const auto& field) { json[key] = encode_json(field); });
  write_json(folder / "run.json", json, 2);
}

bool holds_result(const std::filesystem::path& folder) {
  std::error_code absent;
  if (!std::filesystem::is_regular_file(folder / "run.json", absent)) return false;
  std::ifstream stream(folder / "run.json");
  const Json json = Json::parse(stream, nullptr, false);
  return json.contains("program") && json["program"] == "nadir";
}

RunRecord read_run_record(const std::filesystem::path& folder) {
  if (!holds_result(folder)) {
    throw InputError(folder.string() +
                     " holds no finished result of nadir; give the --out folder of a run that has "
                     "ended.");
  }
  RunRecord record;
  read_json(folder / "run.json", [&](Json& json) { record = decode_run_record(json); });
  return record;
}

}  // namespace nadir
