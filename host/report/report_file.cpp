// Reads and writes report.json.
#include "host/io/json.hpp"
#include "host/report/report.hpp"

namespace nadir {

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
