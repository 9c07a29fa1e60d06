// Reads and writes run.json and report.json. The JSON library is compiled here alone.
#include <fmt/core.h>

#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>

#include "host/core/built_in.hpp"
#include "host/core/errors.hpp"
#include "host/core/statistics.hpp"
#include "host/io/output_file.hpp"
#include "host/io/run_record.hpp"
#include "host/report/report.hpp"

namespace nadir {
namespace {

using Json = nlohmann::ordered_json;

constexpr int json_format_version = 1;

// Each stored type names its fields once, in `each_field`, for both writing and reading.

template <class Record, class Type>
concept RecordOf = std::same_as<std::remove_const_t<Record>, Type>;

void each_field(RecordOf<Axis> auto& axis, auto visit) {
  visit("label", axis.label);
  visit("scale", axis.scale);
  visit("min", axis.min);
  visit("max", axis.max);
  visit("categories", axis.categories);
}

void each_field(RecordOf<Layer> auto& layer, auto visit) {
  visit("mark", layer.mark);
  visit("label", layer.label);
  visit("colour", layer.colour);
  visit("stroke", layer.stroke);
  visit("x", layer.x);
  visit("y", layer.y);
  visit("lower", layer.lower);
  visit("upper", layer.upper);
  visit("value", layer.value);
}

void each_field(RecordOf<Panel> auto& panel, auto visit) {
  visit("title", panel.title);
  visit("x", panel.x);
  visit("y", panel.y);
  visit("layers", panel.layers);
}

void each_field(RecordOf<Figure> auto& figure, auto visit) {
  visit("name", figure.name);
  visit("title", figure.title);
  visit("caption", figure.caption);
  visit("columns", figure.columns);
  visit("panels", figure.panels);
}

void each_field(RecordOf<ResultTable> auto& table, auto visit) {
  visit("title", table.title);
  visit("caption", table.caption);
  visit("columns", table.columns);
  visit("rows", table.rows);
}

void each_field(RecordOf<ReportSection> auto& section, auto visit) {
  visit("title", section.title);
  visit("items", section.items);
}

void each_field(RecordOf<Report> auto& report, auto visit) {
  visit("title", report.title);
  visit("findings", report.findings);
  visit("shortfalls", report.shortfalls);
  visit("methods", report.methods);
  visit("sections", report.sections);
  visit("pages", report.pages);
  visit("appendix", report.appendix);
}

void each_field(RecordOf<Source> auto& source, auto visit) {
  visit("file", source.file);
  visit("bytes", source.bytes);
  visit("checksum", source.checksum);
  visit("notes", source.notes);
}

void each_field(RecordOf<LeftOut> auto& item, auto visit) {
  visit("file", item.file);
  visit("row", item.row);
  visit("patient", item.patient);
  visit("reason", item.reason);
}

/// `fields` and `tables` are not among these: they lie beside them, at the top level.
void each_field(RecordOf<RunRecord> auto& record, auto visit) {
  visit("command", record.command);
  visit("shortfalls", record.shortfalls);
  visit("inputs", record.inputs);
  visit("left_out", record.left_out);
  visit("settings", record.settings);
  visit("files", record.files);
}

template <class Type, template <class...> class Template>
constexpr bool is_instance = false;
template <template <class...> class Template, class... Arguments>
constexpr bool is_instance<Template<Arguments...>, Template> = true;

Json json_number(double number) {
  if (std::isinf(number)) return number > 0 ? "Inf" : "-Inf";
  return is_whole(number) ? Json(static_cast<std::int64_t>(number)) : Json(number);
}

template <class Type>
Json encode_json(const Type& value) {
  if constexpr (std::is_same_v<Type, double>) {
    return json_number(value);
  } else if constexpr (std::is_arithmetic_v<Type> || std::is_same_v<Type, std::string>) {
    return value;
  } else if constexpr (std::is_same_v<Type, std::monostate>) {
    return nullptr;
  } else if constexpr (std::is_enum_v<Type>) {
    return names_of(value).at(static_cast<std::size_t>(value));
  } else if constexpr (std::is_same_v<Type, Datum>) {
    return encode_json(value.value);
  } else if constexpr (is_instance<Type, std::optional>) {
    return value ? encode_json(*value) : Json();
  } else if constexpr (is_instance<Type, std::variant>) {
    return std::visit([](const auto& held) { return encode_json(held); }, value);
  } else if constexpr (is_instance<Type, std::vector>) {
    Json::array_t list;
    list.reserve(value.size());
    for (const auto& item : value) list.push_back(encode_json(item));
    return Json(std::move(list));
  } else {
    // Growing an ordered object copies its values, so make the room first.
    Json::object_t object;
    if constexpr (is_instance<Type, std::map>) {
      object.reserve(value.size());
      for (const auto& [key, item] : value) object.emplace_back(key, encode_json(item));
    } else {
      std::size_t fields = 0;
      each_field(value, [&](const char* /*key*/, const auto& /*field*/) { ++fields; });
      object.reserve(fields + 1);
      each_field(value, [&](const char* key, const auto& field) {
        object.emplace_back(key, encode_json(field));
      });
    }
    return Json(std::move(object));
  }
}

template <class Type>
Type decode_json(const Json& json);

double decode_number(const Json& json) {
  if (json == "Inf" || json == "-Inf") return json == "Inf" ? HUGE_VAL : -HUGE_VAL;
  return json.is_null() ? undefined : json.get<double>();
}

Datum decode_datum(const Json& json) {
  if (json.is_boolean()) return json.get<bool>();
  if (json.is_number() || json == "Inf" || json == "-Inf") return decode_number(json);
  return json.is_null() ? Datum() : Datum(json.get<std::string>());
}

Settings::Value decode_setting(const Json& json) {
  if (json.is_boolean()) return json.get<bool>();
  if (json.is_number()) return json.get<double>();
  if (json.is_string()) return json.get<std::string>();
  if (!json.empty() && json.front().is_number()) return decode_json<std::vector<double>>(json);
  return decode_json<std::vector<std::string>>(json);
}

ReportItem decode_item(const Json& json) {
  if (json.is_string()) return json.get<std::string>();
  if (json.contains("panels")) return decode_json<Figure>(json);
  return decode_json<ResultTable>(json);
}

template <class Type>
Type decode_json(const Json& json) {
  Type value{};
  if constexpr (std::is_same_v<Type, double>) {
    value = decode_number(json);
  } else if constexpr (std::is_arithmetic_v<Type> || std::is_same_v<Type, std::string>) {
    value = json.get<Type>();
  } else if constexpr (std::is_enum_v<Type>) {
    const auto& names = names_of(value);
    const auto found = std::find(names.begin(), names.end(), json.get<std::string>());
    if (found == names.end()) throw std::invalid_argument("unknown name " + json.dump());
    value = static_cast<Type>(found - names.begin());
  } else if constexpr (std::is_same_v<Type, Datum>) {
    value = decode_datum(json);
  } else if constexpr (std::is_same_v<Type, Settings::Value>) {
    value = decode_setting(json);
  } else if constexpr (std::is_same_v<Type, ReportItem>) {
    value = decode_item(json);
  } else if constexpr (is_instance<Type, std::optional>) {
    if (!json.is_null()) value = decode_json<typename Type::value_type>(json);
  } else if constexpr (is_instance<Type, std::vector>) {
    for (const Json& item : json) value.push_back(decode_json<typename Type::value_type>(item));
  } else if constexpr (is_instance<Type, std::map>) {
    for (const auto& [key, item] : json.get_ref<const Json::object_t&>()) {
      value[key] = decode_json<typename Type::mapped_type>(item);
    }
  } else {
    each_field(value, [&]<class Field>(const char* key, Field& field) {
      field = decode_json<Field>(json.at(key));
    });
  }
  return value;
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
      row.push_back(decode_datum(item));
    }
  }
  return table;
}

/// File names need not be UTF-8, which JSON must be.
void write_json(const std::filesystem::path& file, const Json& json, int indent) {
  write_file(file, json.dump(indent, ' ', false, Json::error_handler_t::replace) + '\n');
}

template <class Decode>
auto read_json(const std::filesystem::path& file, Decode decode) {
  std::ifstream stream(file);
  try {
    if (!stream) throw std::invalid_argument("it cannot be opened");
    Json json = Json::parse(stream);
    if (const int format = json.at("format_version").get<int>(); format > json_format_version) {
      throw InputError(
          fmt::format("{} has format version {}, and this nadir reads {}; use a newer one.",
                      file.string(), format, json_format_version));
    }
    return decode(json);
  } catch (const InputError&) {
    throw;
  } catch (const std::exception& error) {
    throw InputError(fmt::format("{} cannot be read ({}); run the command that made it again.",
                                 file.string(), error.what()));
  }
}

RunRecord decode_run_record(Json& json) {
  auto record = decode_json<RunRecord>(json);
  each_field(record, [&](const char* key, const auto& /*field*/) { json.erase(key); });
  for (const auto& [key, item] : json.get_ref<const Json::object_t&>()) {
    if (item.is_array()) {
      record.tables[key] = rows_of_objects(item);
    } else {
      record.fields[key] = decode_datum(item);
    }
  }
  return record;
}

}  // namespace

void save_report(const Report& report, const std::filesystem::path& folder) {
  Json json = encode_json(report);
  json["format_version"] = json_format_version;
  write_json(folder / "report.json", json, -1);
}

Report load_report(const std::filesystem::path& folder) {
  return read_json(folder / "report.json", decode_json<Report>);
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
  return read_json(folder / "run.json", decode_run_record);
}

}  // namespace nadir
