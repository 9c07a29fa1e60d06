// Stored types as JSON. Each names its fields once, for both writing and reading.
#pragma once

#include <algorithm>
#include <filesystem>
#include <functional>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>

#include "host/core/result_table.hpp"

namespace nadir {

using Json = nlohmann::ordered_json;

/// Of run.json and report.json.
inline constexpr int json_format_version = 1;

/// Defines `each_field` for a stored type, whose fields are written in this order under their
/// names.
#define NADIR_JSON_FIELDS(Type, ...)                                         \
  template <class Record>                                                    \
    requires std::same_as<std::remove_const_t<Record>, Type>                 \
  void each_field(Record& record, auto visit) {                              \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(NADIR_JSON_FIELD, __VA_ARGS__)) \
  }
#define NADIR_JSON_FIELD(name) visit(#name, record.name);

template <class Type, template <class...> class Template>
constexpr bool is_instance = false;
template <template <class...> class Template, class... Arguments>
constexpr bool is_instance<Template<Arguments...>, Template> = true;

/// Infinity is "Inf", and NaN is null.
Json json_number(double number);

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

/// A variant needs a specialisation, which tells its alternatives apart.
template <class Type>
Type decode_json(const Json& json) {
  Type value{};
  if constexpr (std::is_arithmetic_v<Type> || std::is_same_v<Type, std::string>) {
    value = json.get<Type>();
  } else if constexpr (std::is_enum_v<Type>) {
    const auto names = names_of(value);
    const auto found = std::ranges::find(names, json.get<std::string>());
    if (found == names.end()) throw std::invalid_argument("unknown name " + json.dump());
    value = static_cast<Type>(found - names.begin());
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

template <>
double decode_json(const Json& json);
template <>
Datum decode_json(const Json& json);

void write_json(const std::filesystem::path& file, const Json& json, int indent);
/// Throws InputError, naming the file, if it is of a newer format or `decode` fails.
void read_json(const std::filesystem::path& file, const std::function<void(Json&)>& decode);

}  // namespace nadir
