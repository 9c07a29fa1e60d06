// How a user's tables are read. The members are the settings of configs/default/input.toml.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace nadir {

/// Which of the characters '.' and ',' is a column's decimal mark.
enum class DecimalMark { point, comma, unknown };

enum class DateOrder { unknown, day_first, month_first };

/// A file, and the part of it to read.
struct TableFile {
  std::string path;
  std::string sheet;               ///< of a workbook that has several
  std::vector<std::string> where;  ///< conditions on its rows: see Table::select

  bool operator==(const TableFile&) const = default;
};

/// Larger input is refused.
struct InputLimits {
  int rows = 50'000'000;
  int patients = 5'000'000;
  int columns = 20'000;
  int cells = 500'000'000;
  double covariates = 10'000;  ///< columns of the design
  double file_mb = 4000;
  double workbook_mb = 500;  ///< unpacked

  bool operator==(const InputLimits&) const = default;
};

struct InputOptions {
  /// The names of columns. Empty means the usual names, and "none" no column where none is needed.
  std::string patient, time, value, censored, limit, marker_column, unit_column, time_unit_column;
  std::string start;  ///< the column of start dates, here or in the patient file, or "first-visit"

  std::string marker;              ///< the one to take from a table that holds several
  std::string sheet;               ///< of the measurements
  std::vector<std::string> where;  ///< conditions on the rows of the measurements
  std::string unit;                ///< of the values; a unit column is converted to it
  std::string time_unit;           ///< empty means days, unless the file says
  std::optional<bool> study_days;  ///< whether times have no day 0; by default, for ADY and --DY
  double detection_limit = 0;      ///< of "ND" results where the file gives none; 0 is unknown
  std::vector<double> suspect_codes{-9999, -999, -99, -9, 99, 999, 9999, 99999};

  DateOrder date_order = DateOrder::unknown;
  DecimalMark decimal = DecimalMark::unknown;
  std::string encoding;  ///< of text files; empty means UTF-8
  InputLimits limits;

  TableFile patients;       ///< one row a patient; an empty path means none
  std::string patients_id;  ///< its column of ids, if that is not named as in the measurements
  TableFile labs;           ///< lab results over time; an empty path means the measurements' file

  bool operator==(const InputOptions&) const = default;
};

}  // namespace nadir
