// A forecaster trained on a whole cohort, for new patients. It holds no patient's rows.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "host/analysis/monitoring/study.hpp"

namespace nadir::monitoring {

inline constexpr const char* forecaster_file = "forecaster.json";

struct SavedForecaster {
  std::string marker;
  std::string unit;
  double step = 0;
  double days_per_time = 1;  ///< the unit in which the training file gave its times
  std::size_t patients = 0;  ///< that it learned from
  bool uses_adherence = false;
  std::uint64_t seed = 0;
  double level = 0;
  double threshold = 0;
  std::string threshold_format;
  Standardiser standardiser;
  Encoding encoding;
  std::vector<PastImputer> imputers;
  Forecaster forecaster;  ///< of one model

  /// On the first of the options' input sets, and always filling from the past, since a new
  /// patient has nothing else.
  static SavedForecaster learn(const Records& records, Options options, Model model);

  void save(const std::filesystem::path& file) const;
  /// Throws InputError for a damaged file or a newer format.
  static SavedForecaster load(const std::filesystem::path& file);

  /// Takes on the unit of the new patients' results, and any threshold, limit or level given.
  /// Throws InputError for another marker, or a unit that is unstated or cannot be converted.
  void adapt_to(const Cohort& cohort, const Settings& settings);

  struct Prediction {
    Standardiser standardiser;  ///< for the formats of the new records
    std::vector<std::array<ReportedForecast, horizons>> forecasts;
    std::vector<LeftOut> left_out;
  };

  /// From each patient's latest result.
  Prediction predict(const Records& records) const;
};

}  // namespace nadir::monitoring
