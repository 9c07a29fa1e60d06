// Whether ranks are uniform: simultaneous bands for their ECDF (Säilynoja, Bürkner and Vehtari
// 2022).
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace nadir {

/// Entry r bounds the number of ranks that are at most r, both ends included.
struct EcdfBand {
  std::vector<std::size_t> lower;
  std::vector<std::size_t> upper;
};

/// The band that the ECDF of `sample` uniform ranks, each one of `values` values, leaves anywhere
/// with a probability of at most `false_alarm`.
EcdfBand simultaneous_band(std::size_t sample, std::size_t values, double false_alarm);

/// The least `false_alarm` at which these ranks leave the band. Entry r counts the ranks equal to
/// r.
double uniformity_p_value(std::span<const std::size_t> counts);

}  // namespace nadir
