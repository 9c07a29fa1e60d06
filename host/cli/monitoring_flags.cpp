#include "host/cli/monitoring_flags.hpp"

#include "host/cli/input_flags.hpp"

namespace nadir {

Flags record_flags() {
  return {{"--dispensings", "adherence.file", "FILE", "A table of patient, time and days_supply"},
          {"--format-column", "monitoring.format_column", "NAME",
           "The column of report formats, here or in --patients"}};
}

Flags threshold_flags() {
  return {{"--above", "monitoring.threshold", "X", "Give the chance of a result above X"},
          {"--above-format", "monitoring.threshold_format", "NAME", "The report format of X"}};
}

Flags grid_flags() {
  Flags flags = covariate_flags();
  // Summaries of whole lab series would look past a forecast's date.
  std::erase_if(flags, [](const Flag& flag) { return flag.name.starts_with("--lab"); });
  flags.insert(
      flags.end(),
      {{"--step", "monitoring.step", "DAYS", "Between grid times; auto by default"},
       {"--scale", "monitoring.scale", "NAME", "log10, or linear if values can be negative"},
       {"--imputations", "impute.imputations", "N", "Completed data sets"}});
  return flags;
}

}  // namespace nadir
