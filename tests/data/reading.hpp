// Reads a table's text as a command would, for the tests of this folder.
#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "host/core/errors.hpp"
#include "host/data/dataset.hpp"
#include "host/options/common_options.hpp"
#include "tests/support/files.hpp"

namespace nadir::testing {

using Changes = std::vector<Settings::Change>;

/// "A 0:3.5 28:<0.1; B 7:2"
inline std::string cohort_text(const Cohort& cohort) {
  std::string text;
  for (const Patient& patient : cohort.patients) {
    text += (text.empty() ? "" : "; ") + patient.id;
    for (const Visit& visit : patient.visits) {
      text += fmt::format(" {}:{}{}", visit.time, visit.censored ? "<" : "", visit.value);
    }
  }
  return text;
}

/// Words an OptionError as the program does.
inline Cohort cohort_in(const std::string& file, const Settings& settings) {
  try {
    return load_dataset(file, read_input_options(settings)).cohort;
  } catch (const OptionError& error) {
    settings.refuse(error.key, error.remedy);
  }
}

inline Cohort cohort_from(const std::string& bytes, const Changes& changes = {}) {
  const Scratch scratch;
  return cohort_in(scratch.write("data.csv", bytes), Settings(changes));
}

/// The patient and lab files that the settings name, with no measurements.
inline Dataset side_tables(const Settings& settings) {
  const InputOptions input = read_input_options(settings);
  Dataset data{.patients = load_patients(input), .input = input};
  if (!input.labs.path.empty()) data.labs = std::make_shared<Table>(read_table(input.labs, input));
  return data;
}

inline PatientTable patients_of(const Settings& settings) {
  return side_tables(settings).patient_table();
}

inline Covariates covariates_of(const Cohort& cohort, const Settings& settings) {
  return {side_tables(settings), cohort, read_covariate_options(settings)};
}

/// The message of the InputError that `action` throws.
template <class Action>
std::string refusal_of(Action action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "nothing was refused";
}

/// The cohort as text, or the message that refuses it.
inline std::string reading_of(const std::string& bytes, const Changes& changes = {}) {
  try {
    return cohort_text(cohort_from(bytes, changes));
  } catch (const InputError& error) {
    return error.what();
  }
}

}  // namespace nadir::testing
