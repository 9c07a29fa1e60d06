// `nadir fit` as users run it, and its summary read back.
#pragma once

#include <cmath>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "tests/support/files.hpp"

namespace nadir::testing {

/// By variable, then by column.
using SummaryTable = std::map<std::string, std::map<std::string, double>>;

inline SummaryTable read_summary(const std::filesystem::path& file) {
  const auto cells = [](const std::string& line) {
    std::vector<std::string> parts;
    std::istringstream text(line);
    for (std::string part; std::getline(text, part, ',');) parts.push_back(part);
    return parts;
  };
  std::istringstream lines(read_file(file));
  std::string line;
  std::getline(lines, line);
  const auto columns = cells(line);
  SummaryTable table;
  while (std::getline(lines, line)) {
    const auto row = cells(line);
    for (std::size_t i = 1; i < row.size(); ++i)
      table[row[0]][columns[i]] = row[i].empty() ? NAN : std::stod(row[i]);
  }
  return table;
}

/// Under 200 are few: their root mean square is too noisy to judge by.
enum class Variables { many, few };

/// Every mean within Monte Carlo error, and the population's SDs within 15%. The slab's variance
/// has no finite mean, so its error is undefined.
inline void expect_same_posterior(const SummaryTable& found, const SummaryTable& expected,
                                  Variables variables = Variables::many) {
  double squares = 0;
  for (const auto& [name, wanted] : expected) {
    ASSERT_TRUE(found.contains(name)) << name;
    if (name.starts_with("c2_")) continue;
    const auto& got = found.at(name);
    const double z = (got.at("mean") - wanted.at("mean")) /
                     std::hypot(got.at("mcse_mean"), wanted.at("mcse_mean"));
    squares += z * z;
    if (!name.starts_with("alpha") && !name.starts_with("omega") && name.ends_with(']')) continue;
    EXPECT_LT(std::abs(z), 4.5) << name;
    EXPECT_NEAR(got.at("sd") / wanted.at("sd"), 1, 0.15) << name;
  }
  if (variables == Variables::few) return;
  EXPECT_LT(std::sqrt(squares / static_cast<double>(expected.size())), 1.5);
}

}  // namespace nadir::testing
