#include "host/diagnostics/split_chains.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <numeric>
#include <unsupported/Eigen/FFT>

#include "host/core/statistics.hpp"
#include "host/diagnostics/diagnostics.hpp"

namespace nadir {
namespace {

constexpr std::size_t centring_tile = 128;
/// Past this lag, one Fourier transform costs less than the dot products made so far.
constexpr std::size_t most_direct_lags = 256;
/// With fewer effective draws a chain, autocorrelations within chains come out too low.
constexpr double short_chain_ess = 50;

/// Sums in float within a block and in double over blocks, in an order that alignment cannot
/// change.
double blockwise_dot(const float* a, const float* b, std::size_t count) {
  using Lanes = Eigen::Array<float, 32, 1>;
  constexpr std::size_t width = Lanes::SizeAtCompileTime;
  constexpr std::size_t block = 128 * width;
  const std::size_t whole = count / width * width;
  double total = 0;
  for (std::size_t start = 0; start < whole; start += block) {
    Lanes sums = Lanes::Zero();
    for (std::size_t index = start; index < std::min(whole, start + block); index += width) {
      sums += Lanes::Map(a + index) * Lanes::Map(b + index);
    }
    total += sums.sum();
  }
  return total + std::inner_product(a + whole, a + count, b + whole, 0.0F);
}

}  // namespace

void interleave_halves(std::span<const float> values, std::size_t chains, std::span<float> out) {
  const std::size_t draws = values.size() / chains;
  const std::size_t half = draws / 2;
  for (std::size_t chain = 0; chain < chains; ++chain) {
    const float* early = &values[chain * draws];
    const float* late = early + draws - half;
    for (std::size_t draw = 0; draw < half; ++draw) {
      out[2 * (draw * chains + chain)] = early[draw];
      out[2 * (draw * chains + chain) + 1] = late[draw];
    }
    if (out.size() > 2 * half * chains) out[2 * half * chains + chain] = early[half];
  }
}

SplitChains::SplitChains(std::size_t chains, std::size_t draws_of_half)
    : halves_(2 * chains),
      length_(draws_of_half),
      values_(halves_ * length_),
      means_(halves_),
      tile_sums_(halves_ * std::max<std::size_t>(1, centring_tile / halves_)),
      tile_means_(tile_sums_.size()) {}

void SplitChains::centre() {
  const std::size_t tile = tile_sums_.size();
  std::ranges::fill(tile_sums_, 0.0);
  for (std::size_t start = 0; start < values_.size(); start += tile) {
    const std::size_t count = std::min(tile, values_.size() - start);
#pragma omp simd
    for (std::size_t index = 0; index < count; ++index) tile_sums_[index] += values_[start + index];
  }
  for (std::size_t half = 0; half < halves_; ++half) {
    double sum = 0;
    for (std::size_t index = half; index < tile; index += halves_) sum += tile_sums_[index];
    means_[half] = sum / static_cast<double>(length_);
    for (std::size_t index = half; index < tile; index += halves_) {
      tile_means_[index] = static_cast<float>(means_[half]);
    }
  }
  for (std::size_t start = 0; start < values_.size(); start += tile) {
    const std::size_t count = std::min(tile, values_.size() - start);
#pragma omp simd
    for (std::size_t index = 0; index < count; ++index)
      values_[start + index] -= tile_means_[index];
  }
  within_ = autocovariance(0) * static_cast<double>(length_) / static_cast<double>(length_ - 1);
  between_ = variance(means_);
}

double SplitChains::pooled_variance() const {
  return within_ * static_cast<double>(length_ - 1) / static_cast<double>(length_) + between_;
}

double SplitChains::r_hat() const {
  return halves_ / 2 > most_plain_chains ? nested_r_hat() : std::sqrt(pooled_variance() / within_);
}

// Margossian et al. (2024), except that the early and the late halves of a superchain count as two
// superchains, so that a drift common to all chains shows too.
double SplitChains::nested_r_hat() const {
  std::vector<std::vector<double>> groups(2 * superchains);
  for (std::size_t half = 0; half < halves_; ++half) {
    groups[2 * superchain_of(half / 2, halves_ / 2) + half % 2].push_back(means_[half]);
  }
  std::vector<double> centres;
  double spread = 0;
  for (const std::vector<double>& group : groups) {
    centres.push_back(mean(group));
    spread += variance(group) / static_cast<double>(groups.size());
  }
  return std::sqrt(1 + variance(centres) / (spread + within_));
}

double SplitChains::autocovariance(std::size_t lag) const {
  const std::size_t shift = lag * halves_;
  return blockwise_dot(values_.data(), values_.data() + shift, values_.size() - shift) /
         static_cast<double>(values_.size());
}

std::vector<double> SplitChains::all_autocovariances() const {
  Eigen::FFT<double> fft;
  fft.SetFlag(Eigen::FFT<double>::HalfSpectrum);
  std::vector<double> padded(std::bit_ceil(2 * length_));
  std::vector<std::complex<double>> spectrum;
  std::vector<std::complex<double>> power(padded.size() / 2 + 1);
  for (std::size_t half = 0; half < halves_; ++half) {
    for (std::size_t draw = 0; draw < length_; ++draw)
      padded[draw] = values_[draw * halves_ + half];
    fft.fwd(spectrum, padded);
    for (std::size_t bin = 0; bin < power.size(); ++bin) {
      power[bin] += std::norm(spectrum[bin]) / static_cast<double>(values_.size());
    }
  }
  fft.inv(padded, power);
  return padded;
}

// Geyer's initial monotone sequence, with Stan's and ArviZ's treatment of the last lag.
double SplitChains::geyer_effective_size() const {
  const double pooled = pooled_variance();
  std::vector<double> transformed;
  const auto correlation = [&](std::size_t lag) {
    if (lag > most_direct_lags && transformed.empty()) transformed = all_autocovariances();
    return 1 - (within_ - (transformed.empty() ? autocovariance(lag) : transformed[lag])) / pooled;
  };
  double even = 1;
  double pair = even + correlation(1);
  double least_pair = pair;
  double time = -1;
  for (std::size_t lag = 2; lag + 2 < length_ && pair > 0; lag += 2) {
    least_pair = std::min(least_pair, pair);
    time += 2 * least_pair;
    even = correlation(lag);
    pair = even + correlation(lag + 1);
  }
  if (even > 0 || pair >= 0) time += even;
  const auto size = static_cast<double>(values_.size());
  return size / std::max(time, 1 / std::log10(size));
}

double SplitChains::effective_size() const {
  // As in ArviZ: the indicator of a tail that holds every draw, or none, is known exactly.
  if (pooled_variance() == 0) return static_cast<double>(values_.size());
  const double geyer = geyer_effective_size();
  std::vector<double> chain_means(halves_ / 2);
  const auto chains = static_cast<double>(chain_means.size());
  if (chain_means.size() <= most_plain_chains || geyer > short_chain_ess * chains) return geyer;

  // Many short chains are independent replicates, whose spread measures the error directly.
  for (std::size_t half = 0; half < halves_; ++half) chain_means[half / 2] += means_[half] / 2;
  return std::min(geyer, chains * pooled_variance() / variance(chain_means));
}

}  // namespace nadir
