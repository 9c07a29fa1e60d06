// Reads and writes report.json.
#include "host/io/json.hpp"
#include "host/report/report.hpp"

namespace nadir {

NADIR_JSON_FIELDS(Axis, label, scale, min, max, categories)
NADIR_JSON_FIELDS(Layer, mark, label, colour, stroke, x, y, lower, upper, value)
NADIR_JSON_FIELDS(Panel, title, x, y, layers)
NADIR_JSON_FIELDS(Figure, name, title, caption, columns, panels)
NADIR_JSON_FIELDS(ResultTable, title, caption, columns, rows)
NADIR_JSON_FIELDS(ReportSection, title, items)
NADIR_JSON_FIELDS(Report, title, findings, shortfalls, methods, sections, pages, appendix)

template <>
ReportItem decode_json(const Json& json) {
  if (json.is_string()) return json.get<std::string>();
  if (json.contains("panels")) return decode_json<Figure>(json);
  return decode_json<ResultTable>(json);
}

void save_report(const Report& report, const std::filesystem::path& folder) {
  Json json = encode_json(report);
  json["format_version"] = json_format_version;
  write_json(folder / "report.json", json, -1);
}

Report load_report(const std::filesystem::path& folder) {
  Report report;
  read_json(folder / "report.json", [&](Json& json) { report = decode_json<Report>(json); });
  return report;
}

}  // namespace nadir
