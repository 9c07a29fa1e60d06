// What a report says, as plain data. It is saved as report.json and drawn from that alone.
#pragma once

#include <filesystem>
#include <string>
#include <variant>
#include <vector>

#include "host/core/result_table.hpp"
#include "host/report/figure.hpp"

namespace nadir {

/// A paragraph, a figure or a table. All text is shown as it is, never read as markup.
using ReportItem = std::variant<std::string, Figure, ResultTable>;

struct ReportSection {
  std::string title;
  std::vector<ReportItem> items;
};

struct Report {
  std::string title;                    ///< the command, unless set
  std::vector<std::string> findings;    ///< the verdict's sentences; also printed
  std::vector<std::string> shortfalls;  ///< what fell short, and what to try: exit status 3
  std::vector<ReportSection> sections;
  /// One a patient. Each prints on a sheet of its own, marked as for research use. Those that would
  /// make report.html too large go on in report-2.html and so on.
  std::vector<ReportSection> pages;
  std::string methods;                ///< a paragraph made from the settings used
  std::vector<ResultTable> appendix;  ///< Result adds inputs, rows left out and settings
};

/// Writes report.html, and each figure's SVG and CSV under figures/.
void draw_report(const Report& report, const std::filesystem::path& folder);

void save_report(const Report& report, const std::filesystem::path& folder);
Report load_report(const std::filesystem::path& folder);

}  // namespace nadir
