// A forecaster trained on a whole cohort, for new patients. It holds no patient's rows.
#pragma once

#include <string>
#include <vector>

#include "host/analysis/monitoring/forecast/study.hpp"

namespace nadir::monitoring {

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
  static SavedForecaster learn(const Records& records, Options options, Model model,
                               const Context& context = {});

  /// "0.1%", or "5 g/L".
  std::string threshold_text() const;
};

}  // namespace nadir::monitoring
