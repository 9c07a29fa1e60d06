// What the user asks of a curve model, and what that becomes for a given cohort.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "host/data/cohort.hpp"
#include "host/models/model_spec.hpp"

namespace nadir {

enum class Censoring { left, exact };

/// What is left empty is chosen from the data: see error_choice.hpp.
struct ErrorOptions {
  std::optional<ErrorScale> scale;
  std::optional<Tails> tails;
  std::optional<double> zero_limit;
  std::optional<bool> false_zeros;
  /// If given, the scale comes from the values' range alone: additive, unless the positive values'
  /// 95th percentile is over this times their 5th; then lognormal, or combined if there are zeros.
  std::optional<double> wide_ratio;

  /// With the plainest choice for what is left empty.
  ErrorFamily plainest() const {
    return {scale.value_or(ErrorScale::additive), tails.value_or(Tails::normal),
            zero_limit.value_or(0), false_zeros.value_or(false)};
  }
};

struct ModelOptions {
  /// Without the error's family, s, and the centre of sigma's prior; log m0 is in units of s.
  ModelSpec spec;
  ErrorOptions error;
  std::optional<double> scale;  ///< s
  std::optional<double> sigma_scale;
  std::string sigma_unit;  ///< of a preset's `sigma_scale` and of `horseshoe.times_sigma`
  bool preset_sigma_scale = false;
  double baseline_window = 0;  ///< days
  Censoring censoring = Censoring::left;
  int min_positive = 0;
  /// What the values have been multiplied by since the user stated the amounts above.
  double unit_factor = 1;
};

/// Applies the baseline window, the reading of zeros and the least number of values, and lists what
/// that leaves out. Afterwards no time or value is negative, and every patient has a visit. Throws
/// InputError if the values cannot have the error that is asked for.
void prepare_for_curve(Cohort& cohort, const ModelOptions& options);

/// The model for values in `unit`, whose scale s comes from `patients` unless the options fix it.
ModelSpec model_spec(const ModelOptions& options, const ErrorFamily& error,
                     std::span<const Patient* const> patients, std::string_view unit = {});

}  // namespace nadir
