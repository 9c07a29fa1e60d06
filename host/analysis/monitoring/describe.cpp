#include "host/analysis/monitoring/describe.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace nadir::monitoring {
namespace {

void describe_undetected(const Records& records, const Standardiser& standardiser,
                         Findings& findings) {
  std::size_t undetected = 0;
  std::vector<std::size_t> without_limit(standardiser.formats.size());
  for (const Cell& cell : records.grid.cells) {
    if (!standardiser.undetected(cell)) continue;
    ++undetected;
    if (cell.value == 0) ++without_limit[static_cast<std::size_t>(cell.format)];
  }
  if (undetected == 0) return;
  std::string finding = fmt::format("Zero or undetected: {}, each taken at its limit and flagged.",
                                    counted(undetected, "result"));
  for (std::size_t index = 0; index < without_limit.size(); ++index) {
    const ReportFormat& format = standardiser.formats[index];
    if (without_limit[index] == 0) continue;
    finding += fmt::format(" For {} without a stated limit{} it is {}; --detection-limit sets it.",
                           without_limit[index], format.name.empty() ? "" : " in " + format.name,
                           readable(format.limit));
  }
  findings.verdict.push_back(finding);
}

}  // namespace

std::string percent(double share) {
  return std::isnan(share) ? "NA" : readable(std::stod(fmt::format("{:.5g}", 100 * share))) + "%";
}

void describe_records(const Records& records, const Standardiser& standardiser,
                      const Encoding& encoding, Findings& findings) {
  const Grid& grid = records.grid;
  const auto observed = std::ranges::count_if(grid.cells, &Cell::observed);
  auto& verdict = findings.verdict;
  verdict.push_back(fmt::format("{} on a grid of {} days: {} of {} grid values were observed.",
                                counted(grid.patients(), "patient"), readable(grid.step), observed,
                                grid.cells.size()));
  describe_undetected(records, standardiser, findings);
  verdict.insert(verdict.end(), records.notes.begin(), records.notes.end());
  verdict.insert(verdict.end(), encoding.notes().begin(), encoding.notes().end());
  findings.left_out.insert(findings.left_out.begin(), records.cohort.left_out.begin(),
                           records.cohort.left_out.end());
  findings.facts.insert({{"patients", grid.patients()}, {"step", grid.step}});
}

}  // namespace nadir::monitoring
