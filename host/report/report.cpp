// Draws a Report as self-contained HTML, and its figures as files.
#include "host/report/report.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <set>
#include <utility>

#include "host/core/built_in.hpp"
#include "host/data/units.hpp"
#include "host/io/csv_writer.hpp"
#include "host/report/markup.hpp"

namespace nadir {
namespace {

constexpr std::size_t most_table_rows = 300;
/// A file is closed once it passes this, which keeps it under 10 MB.
constexpr std::size_t volume_bytes = 8'000'000;

constexpr std::string_view research_use =
    "For research use only. Not a medical device, and not for decisions on a patient's care.";

constexpr std::string_view report_style = R"(
body{font:15px/1.5 Helvetica,Arial,sans-serif;color:#222;background:#fff;max-width:960px;margin:2em auto;padding:0 1em}
h1{font-size:1.6em}h2{font-size:1.25em;margin-top:1.8em;border-bottom:1px solid #ccc;break-after:avoid}
h1,h2,p,li{overflow-wrap:anywhere}
.verdict{border-left:5px solid #0072b2;background:#f1f7fb;padding:.1em 1em}
.verdict.short{border-color:#d55e00;background:#fdf3ec}
.verdict h2{margin:.6em 0 0;border:0}.verdict ul{margin:.4em 0 .8em;padding-left:1.2em}
figure{margin:1.5em 0;break-inside:avoid;overflow-x:auto}figure>svg{max-width:100%;height:auto}
figcaption{font-size:.9em;color:#444;margin:.4em 0}figcaption b{color:#222}a{color:#0072b2}
table{border-collapse:collapse;font-size:.9em;border-block:1.5px solid #222}
th{border-bottom:1px solid #222;vertical-align:bottom}td{vertical-align:top;white-space:pre-line}
th,td{padding:.2em .7em;text-align:left}.n{text-align:right;font-variant-numeric:tabular-nums}
tbody tr:nth-child(even){background:#f6f6f6}summary{cursor:pointer;margin:.4em 0}
.page{break-before:page;margin-top:3em}.page h2{margin-top:.5em}.notice,footer{font-size:.85em;color:#555}
.notice{border:1px solid #999;padding:.3em .6em}footer{margin-top:3em}
@media print{body{margin:0;font-size:9.5pt}summary{break-after:avoid}figcaption a,nav{display:none}.page{margin:0}.page figure>svg{max-height:150mm}.page+footer{display:none}}
)";

Datum axis_datum(const Axis& axis, const std::vector<double>& values, std::size_t index) {
  if (index >= values.size()) return {};
  const double value = values[index];
  if (axis.scale == AxisScale::calendar && std::isfinite(value)) return iso_date(value);
  const bool named = axis.scale == AxisScale::category && is_whole(value) && value >= 0 &&
                     value < static_cast<double>(axis.categories.size());
  return named ? Datum(axis.categories[static_cast<std::size_t>(value)]) : Datum(value);
}

void write_figure_csv(const Figure& figure, const std::filesystem::path& file) {
  CsvWriter csv(file, {"panel", "layer", "mark", "x", "y", "lower", "upper", "value"});
  const Axis plain;
  for (std::size_t p = 0; p < figure.panels.size(); ++p) {
    const Panel& panel = figure.panels[p];
    const Datum name = panel.title.empty() ? Datum(p + 1) : Datum(panel.title);
    for (const Layer& layer : panel.layers) {
      for (std::size_t i = 0; i < std::max(layer.x.size(), layer.y.size()); ++i) {
        csv.row(name, layer.label, names_of(layer.mark)[static_cast<std::size_t>(layer.mark)],
                axis_datum(panel.x, layer.x, i), axis_datum(panel.y, layer.y, i),
                axis_datum(plain, layer.lower, i), axis_datum(plain, layer.upper, i),
                axis_datum(plain, layer.value, i));
      }
    }
  }
  csv.close();
}

void add_html_table(std::string& html, const ResultTable& table) {
  std::vector<std::string_view> classes;
  html += "<table><thead><tr>";
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    classes.emplace_back(is_numeric(table, column) ? R"( class="n")" : "");
    append_to(html, "<th{}>{}</th>", classes.back(), escaped(table.columns[column]));
  }
  html += "</tr></thead><tbody>\n";
  for (std::size_t row = 0; row < std::min(table.rows.size(), most_table_rows); ++row) {
    html += "<tr>";
    for (std::size_t column = 0; column < classes.size(); ++column) {
      append_to(html, "<td{}>{}</td>", classes[column],
                escaped(readable(table.rows[row].at(column))));
    }
    html += "</tr>\n";
  }
  html += "</tbody></table>\n";
  if (table.rows.size() > most_table_rows) {
    append_to(html, "<p>These are the first {} of {} rows; report.json holds them all.</p>\n",
              most_table_rows, table.rows.size());
  }
}

std::string as_sentence(const std::string& text) {
  return text.empty() || text.ends_with('.') || text.ends_with('?') ? text : text + '.';
}

std::string volume_name(std::size_t index) {
  return index == 0 ? "report.html" : fmt::format("report-{}.html", index + 1);
}

class ReportWriter {
 public:
  ReportWriter(const Report& report, std::filesystem::path folder)
      : report_(report), folder_(std::move(folder)) {}

  void write() {
    add_verdict();
    for (const ReportSection& section : report_.sections) add_section(section);
    if (!report_.methods.empty()) add_section({"Methods", {report_.methods}});
    add_appendix();

    numbered_ = false;
    std::vector<std::string> volumes;
    for (const ReportSection& page : report_.pages) {
      if (html_.size() > volume_bytes) volumes.push_back(std::exchange(html_, {}));
      append_to(html_, R"(<div class="page"><p class="notice">{}</p>)", research_use);
      add_section(page);
      html_ += "</div>\n";
    }
    volumes.push_back(std::move(html_));
    for (std::size_t i = 0; i < volumes.size(); ++i) write_volume(volumes[i], i, volumes.size());
  }

 private:
  void add_verdict() {
    if (report_.findings.empty() && report_.shortfalls.empty()) return;
    html_ += report_.shortfalls.empty()
                 ? R"(<div class="verdict"><h2>Verdict</h2><ul>)"
                 : R"(<div class="verdict short"><h2>Verdict: this run fell short</h2><ul>)";
    for (const auto& text : report_.shortfalls)
      append_to(html_, "<li><b>{}</b></li>\n", escaped(text));
    for (const auto& text : report_.findings) append_to(html_, "<li>{}</li>\n", escaped(text));
    html_ += "</ul></div>\n";
  }

  void add_section(const ReportSection& section) {
    if (section.items.empty()) return;
    append_to(html_, "<h2>{}</h2>\n", escaped(section.title));
    for (const ReportItem& item : section.items) {
      std::visit([this](const auto& held) { add_item(held); }, item);
    }
  }

  void add_item(const std::string& paragraph) {
    append_to(html_, "<p>{}</p>\n", escaped(paragraph));
  }

  void add_item(const ResultTable& table) {
    html_ += "<figure>";
    add_caption(fmt::format("Table {}. ", ++tables_), table.title, table.caption, "");
    add_html_table(html_, table);
    html_ += "</figure>\n";
  }

  void add_item(const Figure& figure) {
    if (figure.panels.empty()) return;
    if (figures_ == 0) std::filesystem::create_directory(folder_ / "figures");
    const std::string stem = "figures/" + unused_file_name(figure.name);
    const std::string svg = draw_svg(figure);
    write_file(folder_ / (stem + ".svg"), svg);
    write_figure_csv(figure, folder_ / (stem + ".csv"));
    html_ += "<figure>" + svg;
    add_caption(fmt::format("Figure {}. ", ++figures_), figure.title, figure.caption,
                fmt::format(R"( <a href="{0}.svg">SVG</a> <a href="{0}.csv">CSV</a>)", stem));
    html_ += "</figure>\n";
  }

  void add_caption(const std::string& number, const std::string& title, const std::string& caption,
                   const std::string& links) {
    append_to(html_, "<figcaption><b>{}{}</b> {}{}</figcaption>", numbered_ ? number : "",
              escaped(as_sentence(title)), escaped(caption), links);
  }

  void add_appendix() {
    if (!report_.appendix.empty()) html_ += "<h2>Record of the run</h2>\n";
    for (const ResultTable& table : report_.appendix) {
      append_to(html_, "<details{}><summary>{}</summary><figure>",
                table.rows.size() > 20 ? "" : " open", escaped(table.title));
      add_html_table(html_, table);
      append_to(html_, "<figcaption>{}</figcaption></figure></details>\n", escaped(table.caption));
    }
  }

  /// Names may hold patients' ids. Some file systems do not tell capitals from small letters.
  std::string unused_file_name(const std::string& wanted) {
    std::string stem;
    for (const unsigned char letter : wanted.substr(0, 80)) {
      const bool plain = std::isalnum(letter) != 0 || letter == '-';
      stem += plain ? static_cast<char>(std::tolower(letter)) : '_';
    }
    std::string name = stem;
    while (name.empty() || !names_.insert(name).second) {
      name = fmt::format("{}_{}", stem, figures_ + 1);
      stem = name;
    }
    return name;
  }

  void write_volume(const std::string& body, std::size_t index, std::size_t count) const {
    std::string links;
    for (std::size_t i = 0; count > 1 && i < count; ++i) {
      append_to(links, R"({} <a href="{}">{}</a>)",
                i == 0 ? "The patients' pages run over these parts:" : "", volume_name(i), i + 1);
    }
    OutputFile file(folder_ / volume_name(index));
    file.write(fmt::format(
        R"(<!DOCTYPE html><html lang="en"><head><meta charset="utf-8">)"
        R"(<meta name="viewport" content="width=device-width"><meta http-equiv=)"
        R"("Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">)"
        "<title>{0}</title><style>{1}</style></head><body>\n<h1>{0}</h1><nav>{2}</nav>\n",
        escaped(report_.title), report_style, links));
    file.write(body);
    file.write(fmt::format("<footer>Made by nadir {}. {}</footer></body></html>\n", version(),
                           research_use));
    file.close();
  }

  const Report& report_;
  std::filesystem::path folder_;
  std::string html_;
  std::set<std::string> names_;
  std::size_t figures_ = 0;
  std::size_t tables_ = 0;
  bool numbered_ = true;
};

}  // namespace

void draw_report(const Report& report, const std::filesystem::path& folder) {
  ReportWriter(report, folder).write();
}

}  // namespace nadir
