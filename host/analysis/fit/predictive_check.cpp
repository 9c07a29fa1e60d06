#include "host/analysis/fit/predictive_check.hpp"

#include <fmt/core.h>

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

/// Bins hold about equal numbers of the sorted values, and never split a tie.
std::vector<RowBin> choose_bins(const std::vector<double>& sorted) {
  std::vector<RowBin> bins;
  const auto size =
      static_cast<std::ptrdiff_t>(std::max(least_values_per_bin, sorted.size() / most_time_bins));
  for (auto first = sorted.begin(); first != sorted.end();) {
    const auto left = sorted.end() - first;
    // Baseline values are unlike those under treatment.
    const bool baseline = left >= 3 && *first == 0 && first[2] == 0;
    const double end = baseline ? 0 : left < size * 3 / 2 ? sorted.back() : first[size - 1];
    const auto next = std::upper_bound(first, sorted.end(), end);
    bins.push_back({{*first, first[(next - first) / 2], end}, static_cast<double>(next - first)});
    first = next;
  }
  return bins;
}

std::vector<RowBin> binned_residuals(std::span<const FittedRow> rows, const auto& place) {
  std::vector<double> places;
  for (const FittedRow& row : rows) places.push_back(place(row));
  std::ranges::sort(places);
  std::vector<RowBin> bins = choose_bins(places);
  for (const FittedRow& row : rows) {
    RowBin& bin = *std::ranges::find_if(bins, [&](auto& b) { return place(row) <= b.span.upper; });
    bin.mean += row.residual / bin.rows;
    bin.spread += row.residual * row.residual / bin.rows;
  }
  for (RowBin& bin : bins) bin.spread = std::sqrt(bin.spread);
  return bins;
}

std::string days_of(const RowBin& bin) {
  const double first = std::round(bin.span.lower * 10) / 10;
  const double last = std::round(bin.span.upper * 10) / 10;
  return first == last ? fmt::format("on day {:g}", first)
                       : fmt::format("over days {:g} to {:g}", first, last);
}

/// What is compared in each bin of time: three percentiles, and the share at or under the limit.
struct BinStatistics {
  std::array<double, 4> values{};
  /// asin(sqrt(share)) of the values under each observed percentile, and at the limit. Unlike the
  /// percentiles themselves, these are about normal, with a variance of 1 / (4 n).
  std::array<double, 4> angles{};
  double patients = 0;
};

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
    std::ranges::sort(times);
    bins_ = choose_bins(times);
    plan_visits(random);
  }

  std::size_t patients() const { return series_.size(); }
  double limit() const { return limit_; }
  const std::vector<RowBin>& bins() const { return bins_; }

  std::vector<BinStatistics> observed() const {
    return binned([](const Series& series) { return until(series.progression, series.visits); },
                  {});
  }

  std::vector<BinStatistics> simulated(const CurveFit& fit, const Population& population,
                                       std::span<const BinStatistics> observed,
                                       NoisePools& pools) const {
    const ModelSpec& model = fit.model;
    const ErrorFamily& family = model.error.family;
    const Noise<double> noise = population.noise(model);
    const std::size_t columns = fit.design.columns.size();
    std::vector<Visit> visits;
    const auto visits_of = [&](const Series& series) {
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
    };
    return binned(visits_of, observed);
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

  /// `observed` is empty for the observed cohort itself.
  std::vector<BinStatistics> binned(const auto& visits_of,
                                    std::span<const BinStatistics> observed) const {
    std::vector<std::vector<double>> bins(bins_.size());
    std::vector<BinStatistics> statistics(bins_.size());
    for (const Series& series : series_) {
      std::size_t bin = 0;
      std::size_t last = bins.size();
      for (const Visit& visit : visits_of(series)) {
        while (bin < bins.size() && visit.time > bins_[bin].span.upper) ++bin;
        if (bin == bins.size()) break;
        bins[bin].push_back(visit.censored ? limit_ : std::max(visit.value, limit_));
        if (std::exchange(last, bin) != bin) ++statistics[bin].patients;
      }
    }
    for (std::size_t bin = 0; bin < bins.size(); ++bin) {
      std::vector<double>& values = bins[bin];
      const auto share = [&](const auto& counts) {
        return static_cast<double>(std::ranges::count_if(values, counts)) /
               static_cast<double>(values.size());
      };
      const Interval spread = central_interval(values, checked_mass);
      const double censored = share([&](double value) { return value == limit_; });
      BinStatistics& made = statistics[bin];
      made.values = {spread.lower, spread.middle, spread.upper, 100 * censored};
      made.angles[3] = std::asin(std::sqrt(censored));
      for (std::size_t k = 0; k < 3; ++k) {
        const double cut = (observed.empty() ? made : observed[bin]).values.at(k);
        // Rounded values tie, and ties count half.
        made.angles.at(k) = std::asin(std::sqrt(
            (share([&](double v) { return v < cut; }) + share([&](double v) { return v <= cut; })) /
            2));
      }
    }
    return statistics;
  }

  ProgressionRule rule_;
  std::vector<Series> series_;
  double limit_ = -HUGE_VAL;  // values under it, observed or simulated, count as equal to it
  std::vector<RowBin> bins_;
};

/// Adds a comparison for each bin.
CheckedStatistic checked_statistic(std::size_t k, const std::string& name,
                                   const BinnedCohort& cohort,
                                   const std::vector<BinStatistics>& observed,
                                   const std::vector<std::vector<BinStatistics>>& simulated,
                                   std::vector<Comparison>& comparisons) {
  CheckedStatistic checked;
  for (std::size_t bin = 0; bin < observed.size(); ++bin) {
    std::vector<double> values;
    std::vector<double> angles;
    for (const auto& copy : simulated) {
      if (std::isnan(copy[bin].values.at(k))) continue;
      values.push_back(copy[bin].values.at(k));
      angles.push_back(copy[bin].angles.at(k));
    }
    checked.observed.push_back(observed[bin].values.at(k));
    checked.simulated.push_back(central_interval(values, check_band_mass));
    if (angles.size() < 2 || (k < 3 && checked.observed.back() <= cohort.limit())) continue;
    // A patient's values go together, so where all simulations agree, each patient counts once.
    const auto count = static_cast<double>(angles.size());
    const double t =
        (observed[bin].angles.at(k) - mean(angles)) /
        std::sqrt(std::max(variance(angles), 0.25 / observed[bin].patients) * (1 + 1 / count));
    comparisons.push_back({name, days_of(cohort.bins()[bin]), checked.observed.back(),
                           checked.simulated.back().middle,
                           2 * student_t_cdf(-std::abs(t), count - 1)});
  }
  return checked;
}

/// A wrong curve leaves runs of residuals of one sign. Rows that share a day are in the order of
/// their values, and so take no part.
Comparison serial_correlation(std::span<const FittedRow> rows) {
  const auto same_day = [&](std::size_t i, std::size_t j) {
    return j < rows.size() && rows[i].patient == rows[j].patient &&
           rows[i].visit.time == rows[j].visit.time;
  };
  std::vector<double> earlier;
  std::vector<double> later;
  const FittedRow* previous = nullptr;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (same_day(i, i + 1) || (i > 0 && same_day(i, i - 1))) continue;
    if (previous != nullptr && previous->patient == rows[i].patient) {
      earlier.push_back(previous->residual);
      later.push_back(rows[i].residual);
    }
    previous = &rows[i];
  }
  const double r = correlation(earlier, later);
  return {"correlation of the residuals", "from one visit to the next", r, 0,
          2 * normal_cdf(-std::abs(r) * std::sqrt(static_cast<double>(later.size())))};
}

std::vector<Comparison> compare_residuals(std::span<const FittedRow> rows, const std::string& unit,
                                          double tolerance) {
  std::vector<Comparison> all{serial_correlation(rows)};
  const auto add = [&](const RowBin& bin, const std::string& where) {
    const double above = chi_squared_tail(bin.rows * bin.spread * bin.spread, bin.rows);
    all.push_back({"mean residual", where, bin.mean, 0,
                   2 * normal_cdf(-std::abs(bin.mean) * std::sqrt(bin.rows))});
    all.push_back(
        {"spread of the residuals", where, bin.spread, 1, 2 * std::min(above, 1 - above)});
  };
  for (const RowBin& bin : residuals_by_time(rows)) add(bin, days_of(bin));
  for (const RowBin& bin : residuals_by_curve(rows)) {
    add(bin, fmt::format("where the curve is at {} to {}{}", readable(bin.span.lower),
                         readable(bin.span.upper), unit));
  }
  for (Comparison& one : all) {
    if (std::abs(one.observed - one.simulated) <= tolerance) one.p_value = 1;
  }
  return all;
}

}  // namespace

std::vector<RowBin> residuals_by_time(std::span<const FittedRow> rows) {
  return binned_residuals(rows, [](const FittedRow& row) { return row.visit.time; });
}

/// Not by the posterior median, which each value pulls its own way. A NaN goes last.
std::vector<RowBin> residuals_by_curve(std::span<const FittedRow> rows) {
  return binned_residuals(rows,
                          [](auto& row) { return std::isnan(row.drawn) ? HUGE_VAL : row.drawn; });
}

PredictiveCheck predictive_check(const Cohort& cohort, const CurveFit& fit, const DrawStore& draws,
                                 std::span<const FittedRow> rows,
                                 const std::optional<ProgressionRule>& rule,
                                 const PredictiveRule& options, std::uint64_t seed,
                                 const Context& context) {
  const ProgressionRule stop = rule.value_or(ProgressionRule{
      .rise = significant(fit.model.population.scale / 10), .ratio = 1.2, .high_values = 1});
  Random random(seed, {check_stream});
  const BinnedCohort binned(cohort, stop, fit.model.error.family.zero_limit, random);
  const std::vector<Population> population =
      population_draws(fit.model, draws, options.simulations);
  NoisePools pools(fit.model.error.family.tails, random);

  const std::vector<BinStatistics> observed = binned.observed();
  std::vector<std::vector<BinStatistics>> simulated;
  for (const Population& draw : population) {
    context.throw_if_cancelled();
    simulated.push_back(binned.simulated(fit, draw, observed, pools));
  }
  const std::string unit = cohort.unit.empty() ? "" : " (" + cohort.unit + ")";
  std::vector<Comparison> all = compare_residuals(rows, unit, options.tolerance);
  const auto checked = [&](std::size_t k, const std::string& name) {
    return checked_statistic(k, name, binned, observed, simulated, all);
  };
  PredictiveCheck check{binned.patients(),
                        population.size(),
                        stop,
                        {},
                        checked(0, "10th percentile" + unit),
                        checked(1, "median" + unit),
                        checked(2, "90th percentile" + unit)};
  for (const RowBin& bin : binned.bins()) check.days.push_back(bin.span.middle);
  if (std::isfinite(binned.limit()))
    check.percent_censored = checked(3, "share below the limit (%)");

  check.comparisons = all.size();
  std::ranges::copy_if(all, std::back_inserter(check.failures), [&](const Comparison& one) {
    return one.p_value * static_cast<double>(all.size()) < options.false_alarm;  // Bonferroni
  });
  std::ranges::stable_sort(check.failures, {}, &Comparison::p_value);
  return check;
}

}  // namespace nadir
