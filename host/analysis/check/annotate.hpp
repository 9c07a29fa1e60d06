// Two series for each patient, from annotations of leukaemia samples.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "host/analysis/findings.hpp"
#include "host/data/patient_table.hpp"
#include "host/engine/context.hpp"

namespace nadir {

/// The rules of configs/default/annotate.toml.
struct AnnotateOptions {
  bool bare_mrd_is_percent = false;  ///< "mrd15" may instead name a visit
  bool keep_same_day_germline = false;
  struct {
    std::string day, type, clinical, fusion, cells_at_remission, group;
  } columns;
  struct {
    double diagnosis, relapse, remission, fusion, other;
  } x{};
  struct {
    double fusion, residual, other;
  } n{};
};

struct AnnotatedSample {
  double day = 0;
  double burden = 0;      ///< the series x
  double evidence = 0;    ///< the series n
  bool censored = false;  ///< MRD was written as "<0.01%"
  std::string rule;       ///< that gave the burden
};

struct Annotations {
  AnnotateOptions options;
  /// Each patient's, by day and then burden.
  std::map<std::string, std::vector<AnnotatedSample>, decltype(&id_less)> samples{id_less};
  /// Entries such as "mrd15", which may name a visit and not a percentage.
  ResultTable bare_entries{{"row", "patient", "day", "entry"}, {}, "MRD entries with no % sign"};
  std::map<std::string, std::string> groups;  ///< by patient; empty if the table has no groups
  std::vector<Source> sources;
  Findings findings;
};

/// `samples` has one row a sample. Its groups are compared with those of `patients`.
Annotations annotate(const Table& samples, const std::optional<PatientTable>& patients,
                     const InputOptions& input, const AnnotateOptions& options,
                     const Context& context = {});

}  // namespace nadir
