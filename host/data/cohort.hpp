// Patients' validated histories of one marker, and the covariates of a fit.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace nadir {

struct Visit {
  double time = 0;              ///< days since the start of treatment; may be negative
  double value = 0;             ///< finite; the limit, if censored
  bool censored = false;        ///< flagged, or written as "<L": the true value is at most `value`
  std::size_t row = 0;          ///< in the file, for messages; 0 for simulated data
  bool baseline = false;        ///< marked as the baseline in the file
  bool taken_as_exact = false;  ///< written as "<L", which the curve's model takes for L
  float days_early = 0;  ///< of a sample from before treatment whose `time` has been moved to 0

  /// "ND" or "BLQ" in a file that states no limit.
  bool limit_unknown() const { return censored && value == 0; }
};

struct Patient {
  std::string id;
  std::vector<Visit> visits;      ///< sorted by time, then value, then censoring
  std::optional<int> start_date;  ///< of treatment, in days since 1970-01-01: see iso_date
  /// Sums that lack some lesions, by time. They may prove progression, and are not modelled.
  std::vector<Visit> partial_sums;

  /// Of any visit, a partial one too.
  double last_day() const {
    const double last = visits.back().time;
    return partial_sums.empty() ? last : std::max(last, partial_sums.back().time);
  }
};

/// A row or a patient that takes no part in the result.
struct LeftOut {
  std::string file;
  std::size_t row = 0;  ///< 0 for a whole patient
  std::string patient;
  std::string reason;
};

/// A file that was read.
struct Source {
  std::string file;
  std::size_t bytes = 0;
  std::string checksum;            ///< "crc32:" and eight hexadecimal digits
  std::vector<std::string> notes;  ///< how it was read, one fact each
};

struct Cohort {
  std::vector<Patient> patients;  ///< sorted by id_less, whatever the order of the rows
  std::string file;               ///< for messages
  std::string marker;             ///< empty if unnamed
  std::string unit;               ///< of the values; empty if undeclared
  std::vector<LeftOut> left_out;
  std::vector<Source> sources;  ///< the measurements, then any other file that they needed
  double days_per_time = 1;     ///< the unit in which the file gave its times
};

/// Centred and scaled covariates, one row a patient.
struct Design {
  std::vector<std::string> columns;
  std::vector<double> values;  ///< row-major
};

/// A total order in which runs of digits compare as numbers: 1, 2, 007, 7, 10, A-3.
bool id_less(std::string_view left, std::string_view right);

/// The patient's index in `cohort.patients`.
std::optional<std::size_t> find_patient(const Cohort& cohort, std::string_view id);

}  // namespace nadir
