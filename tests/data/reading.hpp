// Reads a table's text as a command would, for the tests of this folder.
#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "host/core/errors.hpp"
#include "host/data/load_cohort.hpp"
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

inline Cohort cohort_from(const std::string& bytes, const Changes& changes = {}) {
  const Scratch scratch;
  return load_cohort(scratch.write("data.csv", bytes), Settings(changes));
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
