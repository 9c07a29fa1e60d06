#include "host/io/ou_files.hpp"

#include <filesystem>

namespace nadir {

std::optional<PatientTable> load_ou_groups(const Cohort& cohort, const Settings& settings) {
  if (settings.text("ou.group") == "none") return {};
  if (PatientTable::given(settings)) return PatientTable(settings);
  if (!std::filesystem::is_regular_file(cohort.file)) return {};  // a pipe is read only once
  Settings own = settings;
  own.set({"patients.file", cohort.file});
  own.set({"patients.sheet", settings.text("input.sheet")});
  own.set({"patients.where", settings.texts("input.where")});
  return PatientTable(own);
}

}  // namespace nadir
