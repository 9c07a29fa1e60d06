#include "host/io/check_files.hpp"

#include "host/io/csv_writer.hpp"

namespace nadir {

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
  OutputFile out(file);
  out.write("# How `nadir check` read the data. Give this file to any command with --config.\n" +
            saved.given_as_toml());
  out.close();
}

void export_cohort(const Cohort& cohort, const std::filesystem::path& file) {
  std::vector<std::string> columns{"patient", "time", "value", "censored"};
  if (!cohort.unit.empty()) columns.emplace_back("unit");
  CsvWriter csv(file, columns);
  for (const Patient& patient : cohort.patients) {
    for (const Visit& visit : patient.visits) {
      csv.cell(patient.id);
      csv.cell(visit.time);
      csv.cell(visit.value);
      csv.cell(visit.censored ? 1 : 0);
      if (!cohort.unit.empty()) csv.cell(cohort.unit);
      csv.end_row();
    }
  }
  csv.close();
}

}  // namespace nadir
