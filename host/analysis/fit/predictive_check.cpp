#include "host/analysis/fit/predictive_check.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "host/core/random.hpp"
#include "host/core/result_table.hpp"
#include "host/models/progression.hpp"

namespace nadir {
namespace {

constexpr std::size_t most_checked_patients = 400;
constexpr std::size_t most_time_bins = 10;
constexpr std::size_t least_values_per_bin = 20;
constexpr double checked_mass = 0.8;
constexpr double check_band_mass = 0.9;
/// Noise is picked from a pool, which is far cheaper than drawing it afresh.
constexpr std::size_t noise_pool = 4096;
constexpr std::uint32_t check_stream = 0x767063;

/// Standard normal numbers, and an error family's standardised errors, picked from pools.
class NoisePools {
 public:
  NoisePools(Tails tails, Random& random) : random_(random) {
    for (std::size_t i = 0; i < noise_pool; ++i) {
      normals_.push_back(random.normal());
      errors_.push_back(draw_error(tails, random));
    }
  }
  double normal() { return normals_[pick()]; }
  double error() { return errors_[pick()]; }
  double uniform() { return (static_cast<double>(pick()) + 0.5) / noise_pool; }

 private:
  std::size_t pick() {
    if (bits_ < noise_pool) bits_ = random_() | (1ULL << 63U);  // five picks from one word
    return std::exchange(bits_, bits_ / noise_pool) % noise_pool;
  }

  Random& random_;
  std::vector<double> normals_, errors_;
  std::uint64_t bits_ = 0;
};

/// What is compared in each bin: three percentiles, and the share at or under the limit.
using BinStatistics = std::array<double, 4>;

struct CheckedSeries {
  std::size_t member = 0;
  std::vector<Visit> visits;
  std::optional<Progression> progression;
  std::vector<Visit> planned;  ///< the visits at which this patient's simulated copies are seen
};

class BinnedCohort {
  using Series = CheckedSeries;

 public:
  BinnedCohort(const Cohort& cohort, const ProgressionRule& rule, double zero_limit, Random& random)
      : rule_(rule) {
    const std::size_t count = std::min(cohort.patients.size(), most_checked_patients);
    std::vector<double> limits;
    for (std::size_t i = 0; i < count; ++i) {
      Series& series = series_.emplace_back(Series{i * cohort.patients.size() / count});
      const Patient& patient = cohort.patients[series.member];
      series.visits = patient.visits;
      series.progression = standing_at(rule_, patient).progression;
      for (const Visit& visit : patient.visits) {
        if (visit.censored) limits.push_back(visit.limit_unknown() ? zero_limit : visit.value);
      }
    }
    if (!limits.empty()) limit_ = median(limits);
    std::vector<double> times;
    for (const Series& series : series_) {
      for (const Visit& visit : until(series.progression, series.visits))
        times.push_back(visit.time);
    }
    choose_bins(std::move(times));
    plan_visits(random);
  }

  std::size_t patients() const { return series_.size(); }
  bool censored() const { return std::isfinite(limit_); }
  const std::vector<double>& days() const { return days_; }

  std::vector<BinStatistics> observed() const {
    return binned([](const Series& series) { return until(series.progression, series.visits); });
  }

  std::vector<BinStatistics> simulated(const CurveFit& fit, const Population& population,
                                       NoisePools& pools) const {
    const ModelSpec& model = fit.model;
    const ErrorFamily& family = model.error.family;
    const Noise<double> noise = population.noise(model);
    const std::size_t columns = fit.design.columns.size();
    std::vector<Visit> visits;
    return binned([&](const Series& series) {
      Effects normals{};
      for (int k = 0; k < model.curve.size(); ++k) normals.at(k) = pools.normal();
      const Effects effects = population.patient(
          model, std::span(fit.design.values).subspan(series.member * columns, columns), normals,
          fit.members[series.member].patient->visits.front().value);
      visits = series.planned;
      for (Visit& visit : visits) {
        const bool false_zero = family.false_zeros && pools.uniform() < noise.false_share;
        const double value =
            false_zero ? -HUGE_VAL
                       : noise.value(family, model.curve.value(effects, visit.time), pools.error());
        visit.censored = value <= limit_;
        visit.taken_as_exact = false;
        // What lies under the limit of bare zeros is written as one.
        visit.value = !visit.censored ? value : limit_ <= family.zero_limit ? 0 : limit_;
      }
      return until(standing_at(rule_, visits).progression, visits);
    });
  }

 private:
  static std::span<const Visit> until(const std::optional<Progression>& progression,
                                      std::span<const Visit> visits) {
    if (!progression) return visits;
    return {visits.begin(),
            std::ranges::upper_bound(visits, progression->confirmed, {}, &Visit::time)};
  }

  /// A patient who progressed goes on with the later visits of one who was followed for longer, as
  /// in Efron's redistribution to the right. Otherwise simulated patients would drop out twice
  /// over.
  void plan_visits(Random& random) {
    std::stable_sort(series_.begin(), series_.end(),
                     [](auto& a, auto& b) { return a.visits.back().time > b.visits.back().time; });
    for (std::size_t i = 0; i < series_.size(); ++i) {
      Series& series = series_[i];
      series.planned = series.visits;
      if (!series.progression || i == 0) continue;
      const std::vector<Visit>& longer = series_[random.index(i)].planned;
      series.planned.insert(
          series.planned.end(),
          std::ranges::upper_bound(longer, series.visits.back().time, {}, &Visit::time),
          longer.end());
    }
  }

  /// Bins hold about equal numbers of values, and never split a day.
  void choose_bins(std::vector<double> times) {
    std::sort(times.begin(), times.end());
    const auto size =
        static_cast<std::ptrdiff_t>(std::max(least_values_per_bin, times.size() / most_time_bins));
    for (auto first = times.begin(); first != times.end();) {
      // Baseline values are unlike those under treatment.
      const bool baseline = *first <= 0 && std::count(times.begin(), times.end(), 0.0) >= 3;
      const auto left = times.end() - first;
      const double end = baseline ? 0 : left < size * 3 / 2 ? times.back() : first[size - 1];
      const auto next = std::upper_bound(first, times.end(), end);
      ends_.push_back(end);
      days_.push_back(first[(next - first) / 2]);
      first = next;
    }
  }

  std::vector<BinStatistics> binned(const auto& visits_of) const {
    std::vector<std::vector<double>> bins(ends_.size());
    for (const Series& series : series_) {
      std::size_t bin = 0;
      for (const Visit& visit : visits_of(series)) {
        while (bin < ends_.size() && visit.time > ends_[bin]) ++bin;
        if (bin == ends_.size()) break;
        bins[bin].push_back(visit.censored ? limit_ : std::max(visit.value, limit_));
      }
    }
    std::vector<BinStatistics> statistics;
    for (std::vector<double>& values : bins) {
      const Interval spread = central_interval(values, checked_mass);
      const auto under = static_cast<double>(std::count(values.begin(), values.end(), limit_));
      statistics.push_back({spread.lower, spread.middle, spread.upper,
                            100 * under / static_cast<double>(values.size())});
    }
    return statistics;
  }

  ProgressionRule rule_;
  std::vector<Series> series_;
  double limit_ = -HUGE_VAL;  // values under it, observed or simulated, count as equal to it
  std::vector<double> ends_;
  std::vector<double> days_;
};

CheckedStatistic checked_statistic(std::size_t statistic,
                                   const std::vector<BinStatistics>& observed,
                                   const std::vector<std::vector<BinStatistics>>& simulated) {
  CheckedStatistic checked;
  for (std::size_t bin = 0; bin < observed.size(); ++bin) {
    std::vector<double> values;
    for (const auto& cohort : simulated) {
      if (!std::isnan(cohort[bin][statistic])) values.push_back(cohort[bin][statistic]);
    }
    checked.observed.push_back(observed[bin][statistic]);
    checked.simulated.push_back(central_interval(values, check_band_mass));
  }
  return checked;
}

}  // namespace

PredictiveCheck predictive_check(const Cohort& cohort, const CurveFit& fit, const DrawStore& draws,
                                 const std::optional<ProgressionRule>& rule,
                                 std::size_t simulations, std::uint64_t seed,
                                 const Context& context) {
  const ProgressionRule stop = rule.value_or(ProgressionRule{
      .rise = significant(fit.model.population.scale / 10), .ratio = 1.2, .high_values = 1});
  Random random(seed, {check_stream});
  const BinnedCohort binned(cohort, stop, fit.model.error.family.zero_limit, random);
  const std::vector<Population> population = population_draws(fit.model, draws, simulations);
  NoisePools pools(fit.model.error.family.tails, random);

  const std::vector<BinStatistics> observed = binned.observed();
  std::vector<std::vector<BinStatistics>> simulated;
  for (const Population& draw : population) {
    context.throw_if_cancelled();
    simulated.push_back(binned.simulated(fit, draw, pools));
  }
  const auto checked = [&](std::size_t k) { return checked_statistic(k, observed, simulated); };
  PredictiveCheck check{binned.patients(), population.size(), stop,      binned.days(),
                        checked(0),        checked(1),        checked(2)};
  if (binned.censored()) check.percent_censored = checked(3);
  return check;
}

}  // namespace nadir
