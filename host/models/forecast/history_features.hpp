// Numbers that describe a patient's history at a landmark, for a regression on what follows.
#pragma once

#include <array>
#include <optional>

#include "host/models/progression.hpp"

namespace nadir {

/// Values enter as levels, log(value + offset), and times in cycles. A distance is from a level up
/// to the line above which a value is high.
struct HistoryFeature {
  enum {
    level,
    distance,
    above_nadir,
    from_baseline,
    slope,
    landmark,
    since_visit,
    basic,  ///< those so far are the features of the `landmark` model
    distance_before = basic,
    distance_two_before,
    least_recent_distance,   ///< of the last four
    median_recent_distance,  ///< of the last three
    slope_of_three,
    nadir,
    since_nadir,
    high,
    values,
    last_gap,
    recent_change,  ///< the mean size of the last four
    baseline,
    count
  };
};
using HistoryFeatures = std::array<double, HistoryFeature::count>;

/// The rule's absolute rise; failing that, a small part of its level or of the cohort's scale s.
double level_offset(const ProgressionRule& rule, double scale);

/// From the records up to day `landmark`; empty if the rule has read none by then.
std::optional<HistoryFeatures> history_features(const ProgressionRule& rule, double offset,
                                                double cycle, const Patient& patient,
                                                double landmark);

}  // namespace nadir
