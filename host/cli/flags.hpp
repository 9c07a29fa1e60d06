// The flags that several commands take.
#pragma once

#include <string>
#include <vector>

namespace nadir {

/// A short way to give one setting. A boolean setting makes a switch.
struct Flag {
  std::string name;   ///< "--chains"
  std::string key;    ///< "sampler.chains"
  std::string value;  ///< "N", for the help; empty for a switch
  std::string help;
};
using Flags = std::vector<Flag>;

inline Flags operator+(Flags first, const Flags& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

inline Flags table_flags() {
  return {{"--where", "input.where", "COLUMN=VALUE,...", "Keep the rows that meet every condition"},
          {"--patient-column", "input.patient", "NAME", "The column of patient ids"},
          {"--date-order", "input.date_order", "ORDER", "dmy or mdy, for dates such as 03/04/2021"},
          {"--decimal", "input.decimal", "MARK", "point or comma, for numbers such as 1,234"},
          {"--encoding", "input.encoding", "NAME", "The text's encoding, such as windows-1252"},
          {"--sheet", "input.sheet", "NAME", "The workbook's sheet"}};
}

inline Flags input_flags() {
  const Flags own{
      {"--marker", "input.marker", "NAME", "The marker to take from a table that holds several"},
      {"--unit", "input.unit", "UNIT", "The values' unit; a unit column is converted to it"},
      {"--time-unit", "input.time_unit", "UNIT", "hours, days, weeks, months or years"},
      {"--time-column", "input.time", "NAME", "The column of times or calendar dates"},
      {"--value-column", "input.value", "NAME", "The column of values"},
      {"--censored-column", "input.censored", "NAME", "The column that flags values below a limit"},
      {"--start-column", "input.start", "NAME",
       "The treatment start date's column, or first-visit"},
      {"--detection-limit", "input.detection_limit", "X", "The limit of ND and BLQ results"}};
  return own + table_flags();
}

inline Flags patient_flags() {
  return {{"--patients", "patients.file", "FILE", "A table with one row for each patient"},
          {"--patients-where", "patients.where", "COLUMN=VALUE,...", "Keep these rows of it"},
          {"--patients-sheet", "patients.sheet", "NAME", "Its sheet, if it is a workbook"}};
}

inline Flags covariate_flags() {
  return {
      {"--covariates", "covariates.use", "A,B,...|all", "Columns of the --patients file"},
      {"--exclude", "covariates.exclude", "A,B,...", "Covariates to leave out"},
      {"--categories", "covariates.categories", "A,B,...", "Covariates whose numbers are codes"},
      {"--breaks", "covariates.breaks", "A:X:Y,...", "Cut covariate A into bins at X and Y"},
      {"--labs", "covariates.labs", "FILE", "A table of lab results over time"},
      {"--lab-series", "covariates.series", "A,B,...",
       "Series of --labs to summarise; A=UNIT converts one"},
      {"--labs-where", "covariates.where", "COLUMN=VALUE,...", "Keep these rows of --labs"}};
}

inline Flags output_flags() {
  return {{"--out", "run.out", "DIR", "The folder for results"},
          {"--force", "run.force", "", "Replace an existing result"}};
}

inline Flags device_flags() {
  return {
      {"--device", "sampler.device", "NAME", "auto, cpu or cuda"},
      {"--instruction-set", "sampler.instruction_set", "NAME", "auto, baseline, avx2 or avx512"},
      {"--precision", "sampler.precision", "NAME", "auto, single or double"}};
}

inline Flags sampler_flags() {
  const Flags method{{"--sampler", "sampler.method", "NAME", "auto, blocked or nuts"}};
  const Flags length{
      {"--chains", "sampler.chains", "N", "Chains of each fit"},
      {"--warmup", "sampler.warmup", "N", "Warm-up iterations of each chain"},
      {"--draws", "sampler.draws", "N", "Draws of each chain; auto runs until converged"},
      {"--thin", "sampler.thin", "N", "Iterations for each draw kept"}};
  return method + device_flags() + length;
}

inline Flags long_run_flags() {
  return {{"--resume", "run.resume", "", "Go on from where an interrupted run stopped"},
          {"--shard", "run.shard", "I/N", "Do part I of N, for `nadir merge` to join"}};
}

inline Flags curve_flags() {
  return {{"--error", "curve.error", "NAME", "auto, additive, proportional, combined or lognormal"},
          {"--tails", "curve.tails", "NAME", "auto, normal or student"},
          {"--zero-limit", "curve.zero_limit", "X", "A bare zero is a value below this"},
          {"--false-zeros", "curve.false_zeros", "WORD", "auto, yes or no"}};
}

inline Flags rule_flags() {
  return {{"--rule", "progression.rule", "NAME",
           "imwg, recist, psa, mmr or custom; or imwg-serum, -urine, -light-chains"},
          {"--dating", "progression.dating", "NAME",
           "Date progression at its confirmation, or at the first high value"}};
}

inline Flags horizon_flags() {
  return {{"--cycle", "relapse.cycle", "DAYS", "The length of a cycle"},
          {"--horizon", "relapse.horizon", "CYCLES", "How far ahead to forecast"}};
}

}  // namespace nadir
