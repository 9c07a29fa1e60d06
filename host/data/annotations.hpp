// Two series for each patient, from annotations of leukaemia samples.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "host/data/cohort.hpp"
#include "host/data/table.hpp"
#include "host/options/settings.hpp"

namespace nadir {

struct AnnotatedSample {
  std::string patient;
  double day = 0;
  double burden = 0;      ///< the series x
  bool censored = false;  ///< MRD was written as "<0.01%"
  double evidence = 0;    ///< the series n
  std::string rule;       ///< that gave the burden
  std::size_t row = 0;    ///< in the file
};

/// An entry such as "mrd15", which may name a visit and not a percentage.
struct BareEntry {
  std::size_t row = 0;
  std::string patient;
  double day = 0;
  std::string text;
};

struct Annotations {
  std::vector<AnnotatedSample> samples;  ///< by patient, then day, then burden
  std::vector<BareEntry> bare_entries;
  std::vector<LeftOut> left_out;
  std::map<std::string, std::string> groups;  ///< by patient; empty if the table has no groups
};

/// Applies the rules of the [annotate] settings to a table with one row a sample.
Annotations annotate(const Table& samples, const Settings& settings);

}  // namespace nadir
