// R-hat and the effective sample size of one series of split chains.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace nadir {

/// From values[chain][draw] into the order of SplitChains. That leaves out the middle draws of odd
/// chains, which go last if `out` has room for them.
void interleave_halves(std::span<const float> values, std::size_t chains, std::span<float> out);

/// The two halves of every chain, interleaved as values[draw][half], so that one dot product gives
/// an autocovariance of all of them, however short they are. Chain c has halves 2c and 2c + 1.
class SplitChains {
 public:
  SplitChains(std::size_t chains, std::size_t draws_of_half);

  /// Fill these with numbers of about unit size, then call `centre`.
  std::span<float> values() { return values_; }
  /// Takes each half's mean from it, and finds the variances within and between halves.
  void centre();

  /// Nested if there are many chains.
  double r_hat() const;
  double effective_size() const;

 private:
  double nested_r_hat() const;
  double geyer_effective_size() const;
  double autocovariance(std::size_t lag) const;
  std::vector<double> all_autocovariances() const;
  double pooled_variance() const;

  std::size_t halves_;
  std::size_t length_;
  std::vector<float> values_;
  std::vector<double> means_;
  double within_ = 0;   ///< the mean of the halves' variances
  double between_ = 0;  ///< the variance of their means

  // Several draws of every half at once, to fill the vector registers.
  std::vector<double> tile_sums_;
  std::vector<float> tile_means_;
};

}  // namespace nadir
