// The sums behind the mean and SD of a column of draws.
#pragma once

#include <cstddef>
#include <span>

namespace nadir {

/// Sums about the first draw, so that nothing cancels and a constant has an SD of exactly 0.
struct DrawSums {
  double origin;
  double sum;
  double squares;
};

inline DrawSums sum_draws(std::span<const float> draws) {
  const double origin = draws.front();
  double sum = 0;
  double squares = 0;
#pragma omp simd reduction(+ : sum, squares)
  for (std::size_t index = 0; index < draws.size(); ++index) {
    sum += draws[index] - origin;
    squares += (draws[index] - origin) * (draws[index] - origin);
  }
  return {origin, sum, squares};
}

}  // namespace nadir
