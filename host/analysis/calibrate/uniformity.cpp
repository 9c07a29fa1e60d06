#include "host/analysis/calibrate/uniformity.hpp"

#include <algorithm>
#include <boost/math/special_functions/beta.hpp>
#include <cmath>
#include <numeric>

namespace nadir {
namespace {

/// P(X <= count), where X is how many of the sample fall on `part` of the `values` values.
double binomial_at_most(std::size_t count, std::size_t sample, std::size_t part,
                        std::size_t values) {
  using InDouble = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  if (count >= sample) return 1;
  return boost::math::ibetac(static_cast<double>(count + 1), static_cast<double>(sample - count),
                             static_cast<double>(part) / static_cast<double>(values), InDouble());
}

/// The counts that have more than `tail` on either side of them, themselves included.
EcdfBand pointwise_band(std::size_t sample, std::size_t values, double tail) {
  EcdfBand band{std::vector(values, sample), std::vector(values, sample)};
  for (std::size_t part = 1; part < values; ++part) {
    std::size_t low = 0;
    for (std::size_t high = sample; low < high;) {
      const std::size_t middle = (low + high) / 2;
      if (binomial_at_most(middle, sample, part, values) > tail) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    band.lower[part - 1] = low;
    band.upper[values - part - 1] = sample - low;
  }
  return band;
}

double poisson_mass(std::size_t count, double mean) {
  const auto events = static_cast<double>(count);
  return std::exp(events * std::log(mean) - mean - std::lgamma(events + 1));
}

// Counts of uniform ranks are independent Poisson counts, given their total. So the chance of each
// running total that has kept within the band follows from the last by one convolution.
double chance_of_leaving(const EcdfBand& band) {
  const std::size_t sample = band.upper.back();
  const double mean = static_cast<double>(sample) / static_cast<double>(band.upper.size());
  std::vector<double> step(static_cast<std::size_t>(mean + 10 * std::sqrt(mean) + 20));
  for (std::size_t count = 0; count < step.size(); ++count) step[count] = poisson_mass(count, mean);

  std::vector<double> chances{1};
  std::size_t lowest = 0;  // the running total that chances[0] is of
  for (std::size_t rank = 0; rank < band.upper.size(); ++rank) {
    if (band.upper[rank] < band.lower[rank]) return 1;
    std::vector<double> next(band.upper[rank] - band.lower[rank] + 1);
    for (std::size_t from = lowest; from < lowest + chances.size(); ++from) {
      const std::size_t last = std::min(band.upper[rank], from + step.size() - 1);
      for (std::size_t to = std::max(from, band.lower[rank]); to <= last; ++to) {
        next[to - band.lower[rank]] += chances[from - lowest] * step[to - from];
      }
    }
    chances = std::move(next);
    lowest = band.lower[rank];
  }
  return 1 - chances[0] / poisson_mass(sample, static_cast<double>(sample));
}

/// The union bound serves where 1 - P(staying) would be lost in rounding.
double simultaneous_level(std::size_t sample, std::size_t values, double tail) {
  const double union_bound = 2 * tail * static_cast<double>(values - 1);
  if (union_bound < 1e-7) return union_bound;
  return std::clamp(chance_of_leaving(pointwise_band(sample, values, tail)), 0.0, 1.0);
}

}  // namespace

EcdfBand simultaneous_band(std::size_t sample, std::size_t values, double false_alarm) {
  double safe = false_alarm / 2 / static_cast<double>(values);
  double unsafe = 0.5;
  for (int halving = 0; halving < 20; ++halving) {
    const double tail = std::sqrt(safe * unsafe);
    (simultaneous_level(sample, values, tail) <= false_alarm ? safe : unsafe) = tail;
  }
  return pointwise_band(sample, values, safe);
}

double uniformity_p_value(std::span<const std::size_t> counts) {
  const std::size_t sample = std::accumulate(counts.begin(), counts.end(), std::size_t{0});
  const std::size_t values = counts.size();
  double tail = 1;
  std::size_t total = 0;
  for (std::size_t part = 1; part < values; ++part) {
    total += counts[part - 1];
    tail = std::min({tail, binomial_at_most(total, sample, part, values),
                     binomial_at_most(sample - total, sample, values - part, values)});
  }
  return simultaneous_level(sample, values, tail);
}

}  // namespace nadir
