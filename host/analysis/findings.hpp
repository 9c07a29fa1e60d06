// What every analysis says beside its own tables.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "host/core/result_table.hpp"
#include "host/data/cohort.hpp"

namespace nadir {

struct Findings {
  std::vector<std::string> verdict;     ///< sentences, the most important first
  std::vector<std::string> shortfalls;  ///< what fell short, and what to try: exit status 3
  std::vector<LeftOut> left_out;        ///< by the reading of the data and by the analysis
  std::map<std::string, Datum> facts;   ///< fields of run.json, such as `converged` and `device`
};

}  // namespace nadir
