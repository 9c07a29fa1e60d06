// `nadir check` and `annotate`, which read data and fit nothing.
#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <system_error>

#include "host/cli/command.hpp"
#include "host/options/check_options.hpp"
#include "host/options/common_options.hpp"
#include "host/report/present.hpp"

namespace nadir {
namespace {

/// The settings that the user gave, and the columns that were found, as a file for --config.
void save_reading(const Dataset& data, const Settings& settings,
                  const std::filesystem::path& file) {
  Settings saved;
  for (const auto& [key, column] : data.columns_found) saved.set({key, column});
  for (const auto& [key, value] : settings.values()) {
    const bool this_run_only =
        key.starts_with("check.") || key == "run.force" || key == "run.quiet" || key == "run.out";
    if (!settings.given(key) || this_run_only) continue;
    const auto* list = std::get_if<std::vector<std::string>>(&value);
    saved.set(list != nullptr ? Settings::Change{key, *list}
                              : Settings::Change{key, settings.text(key)});
  }
  write_file(file,
             "# How `nadir check` read the data. Give this file to any command with --config.\n" +
                 saved.given_as_toml());
}

/// Whether a flag makes the baseline another value than the last up to day 0.
bool needs_baseline_flag(const Patient& patient) {
  return std::ranges::any_of(patient.visits, [&](const Visit& flagged) {
    const auto rivals = [&](const Visit& visit) {
      return !visit.baseline && visit.time >= flagged.time && visit.time <= 0;
    };
    return flagged.baseline && (flagged.time > 0 || std::ranges::any_of(patient.visits, rivals));
  });
}

void export_cohort(const Cohort& cohort, const std::filesystem::path& file) {
  std::vector<std::string> columns{"patient", "time", "value", "censored"};
  if (!cohort.unit.empty()) columns.emplace_back("unit");
  const bool flags = std::ranges::any_of(cohort.patients, needs_baseline_flag);
  if (flags) columns.emplace_back("baseline_flag");
  CsvWriter csv(file, columns);
  for (const Patient& patient : cohort.patients) {
    for (const Visit& visit : patient.visits) {
      csv.cell(patient.id);
      csv.cell(visit.time);
      csv.cell(visit.value);
      csv.cell(visit.censored ? 1 : 0);
      if (!cohort.unit.empty()) csv.cell(cohort.unit);
      if (flags) csv.cell(visit.baseline ? 1 : 0);
      csv.end_row();
    }
  }
  csv.close();
}

/// The file that the setting `key` asks for, or "". An input is never replaced.
std::string check_target(const Invocation& invocation, std::string_view key) {
  const Settings& settings = invocation.settings;
  std::string file = settings.text(key);
  if (!std::filesystem::exists(file)) return file;
  for (const std::string& input : {invocation.arguments.front(), settings.text("patients.file"),
                                   settings.text("covariates.labs")}) {
    std::error_code absent;
    if (std::filesystem::equivalent(file, input, absent))
      settings.refuse(key, "that is an input, so name another file");
  }
  if (!settings.flag("run.force"))
    settings.refuse(key, "that file exists, so name another or give --force");
  return file;
}

void print_sections(const DataCheck& checked) {
  for (const DataCheck::Section& section : checked.sections) {
    fmt::print("{}{}\n", &section == checked.sections.data() ? "" : "\n", section.title);
    for (const std::string& line : section.lines) fmt::print("  {}\n", line);
  }
}

ExitStatus run_check(const Invocation& invocation) {
  const Settings& settings = invocation.settings;
  const std::string saved = check_target(invocation, "check.save");
  const std::string exported = check_target(invocation, "check.export");
  if (!saved.empty() && saved == exported)
    settings.refuse("check.export", "that is also --save, so name another file");
  const Dataset data = load_dataset(invocation.arguments.front(), read_input_options(settings));
  const DataCheck checked = check(data, read_check_options(settings), invocation.context);
  if (!saved.empty()) save_reading(data, settings, saved);
  if (!exported.empty()) export_cohort(data.cohort, exported);
  if (!settings.flag("run.quiet")) print_sections(checked);
  if (std::fflush(stdout) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot print");
  return ExitStatus::done;
}

const Registration check_registration(
    {.name = "check",
     .arguments = {"DATA"},
     .summary = "Show how a file was read, its sampling pattern, and every row left out",
     .example = "nadir check adtr.xpt --marker SDIAM --unit mm --save trial.toml",
     .flags = {{{"--save", "check.save", "FILE.toml", "Save how the data were read, for --config"},
                {"--export", "check.export", "FILE.csv", "Save the measurements as they were read"},
                {"--force", "run.force", "", "Replace those files if they exist"}},
               input_flags(),
               patient_flags(),
               covariate_flags()},
     .run = run_check});

ExitStatus run_annotate(const Invocation& invocation) {
  const Settings& settings = invocation.settings;
  Result result = open_result(invocation, {"series.csv", "groups.csv"});
  const InputOptions input = read_input_options(settings);
  const Table samples = read_table({invocation.arguments.front(), input.sheet, input.where}, input);
  present(annotate(samples, load_patients(input), input, read_annotate_options(settings),
                   invocation.context),
          result);
  return result.finish();
}

const Registration annotate_registration(
    {.name = "annotate",
     .arguments = {"WORKBOOK"},
     .summary = "Build series from annotations of leukaemia samples",
     .example = "nadir annotate samples.xlsx --patients groups.csv --out series",
     .flags = {output_flags(), table_flags(), patient_flags()},
     .run = run_annotate});

}  // namespace
}  // namespace nadir
