#include "host/io/json.hpp"

#include <fmt/core.h>

#include <cmath>
#include <fstream>

#include "host/core/errors.hpp"
#include "host/core/statistics.hpp"
#include "host/io/output_file.hpp"

namespace nadir {

Json json_number(double number) {
  if (std::isinf(number)) return number > 0 ? "Inf" : "-Inf";
  return is_whole(number) ? Json(static_cast<std::int64_t>(number)) : Json(number);
}

template <>
double decode_json(const Json& json) {
  if (json == "Inf" || json == "-Inf") return json == "Inf" ? HUGE_VAL : -HUGE_VAL;
  return json.is_null() ? undefined : json.get<double>();
}

template <>
Datum decode_json(const Json& json) {
  if (json.is_boolean()) return json.get<bool>();
  if (json.is_number() || json == "Inf" || json == "-Inf") return decode_json<double>(json);
  return json.is_null() ? Datum() : Datum(json.get<std::string>());
}

/// File names need not be UTF-8, which JSON must be.
void write_json(const std::filesystem::path& file, const Json& json, int indent) {
  write_file(file, json.dump(indent, ' ', false, Json::error_handler_t::replace) + '\n');
}

void read_json(const std::filesystem::path& file, const std::function<void(Json&)>& decode) {
  std::ifstream stream(file);
  try {
    if (!stream) throw std::invalid_argument("it cannot be opened");
    Json json = Json::parse(stream);
    if (const int format = json.at("format_version").get<int>(); format > json_format_version) {
      throw InputError(
          fmt::format("{} has format version {}, and this nadir reads {}; use a newer one.",
                      file.string(), format, json_format_version));
    }
    decode(json);
  } catch (const InputError&) {
    throw;
  } catch (const std::exception& error) {
    throw InputError(fmt::format("{} cannot be read ({}); run the command that made it again.",
                                 file.string(), error.what()));
  }
}

}  // namespace nadir
