// Patients' validated histories of one marker, and the covariates of a fit.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace nadir {

struct Visit {
  double time = 0;        ///< days since the start of treatment; may be negative
  double value = 0;       ///< finite; the limit, if censored
  bool censored = false;  ///< flagged, or written as "<L": the true value is at most `value`
  std::size_t row = 0;    ///< in the file, for messages; 0 for simulated data
};

struct Patient {
  std::string id;
  std::vector<Visit> visits;  ///< sorted by time, then value, then censoring
};

/// A row or a patient that takes no part in the result.
struct LeftOut {
  std::string file;
  std::size_t row = 0;  ///< 0 for a whole patient
  std::string patient;
  std::string reason;
};

struct Cohort {
  std::vector<Patient> patients;  ///< sorted by id, whatever the order of the rows
  std::string file;               ///< for messages
  std::string marker;             ///< empty if unnamed
  std::string unit;               ///< of the values; empty if undeclared
  std::vector<LeftOut> left_out;
};

/// Centred and scaled covariates, one row a patient.
struct Design {
  std::vector<std::string> columns;
  std::vector<double> values;  ///< row-major
};

}  // namespace nadir
