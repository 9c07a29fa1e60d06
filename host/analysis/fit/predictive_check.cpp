#include "host/analysis/fit/predictive_check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/analysis/fit/patient_panel.hpp"
#include "host/core/random.hpp"
#include "host/core/statistics.hpp"
#include "host/diagnostics/pooled_draws.hpp"
#include "host/models/progression.hpp"
#include "kernels/forecast/noise.hpp"
#include "kernels/reductions/progression.hpp"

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

/// Evenly spaced posterior draws of the population, as [column][draw].
class PopulationDraws {
 public:
  PopulationDraws(const CurveFit& fit, const DrawStore& store, std::size_t count)
      : fit_(fit), effects_(static_cast<int>(effect_names(fit.model.curve).size())) {
    const auto read = [&](const std::string& name) {
      Columns columns;
      for (const Variable& variable : store.layout().variables) {
        for (std::size_t i = 0; variable.name == name && i < variable.size(); ++i) {
          columns.push_back(spaced_draws(store, store.layout().column(name) + i, count));
        }
      }
      return columns;
    };
    alpha_ = read("alpha");
    omega_ = read("omega");
    for (auto& column : read("xi")) omega_.push_back(std::move(column));
    sigma_ = read("sigma");
    proportional_ = read("b");
    for (const std::string& name : effect_names(fit.model.curve))
      beta_.push_back(read("beta_" + name));
  }

  std::size_t size() const { return sigma_.front().size(); }

  /// A new patient with this member's covariates.
  std::array<double, max_effects> new_effects(std::size_t draw, std::size_t member,
                                              auto&& normal) const {
    std::array<double, max_effects> natural{};
    for (int k = 0; k < effects_; ++k) {
      double centre = k < std::ssize(alpha_)
                          ? alpha_[k][draw]
                          : std::log(fit_.members[member].patient->visits.front().value);
      for (std::size_t j = 0; j < beta_[k].size(); ++j) {
        centre += beta_[k][j][draw] * fit_.design.values[member * beta_[k].size() + j];
      }
      natural[k] = natural_effect(fit_.model.curve, k, centre + omega_[k][draw] * normal());
    }
    return natural;
  }

  double measured(std::size_t draw, double curve, double z) const {
    return with_noise(fit_.model.error, curve, sigma_[0][draw],
                      proportional_.empty() ? 0 : proportional_[0][draw], z);
  }

 private:
  using Columns = std::vector<std::vector<double>>;

  const CurveFit& fit_;
  int effects_;
  Columns alpha_, omega_, sigma_, proportional_;
  std::vector<Columns> beta_;
};

/// What is compared in each bin: three percentiles, and the share at or under the limit.
using BinStatistics = std::array<double, 4>;

struct CheckedSeries {
  std::size_t member = 0;
  std::vector<double> days;
  std::vector<double> values;
  bool progressed = false;
  std::vector<double> planned;  ///< the days on which this patient's simulated copies are seen
};

auto recorded_values(const CheckedSeries& series) {
  return [&series](std::size_t visit) { return series.values[visit]; };
}

class PredictiveCheck {
  using Series = CheckedSeries;

 public:
  PredictiveCheck(const Cohort& cohort, const ProgressionRule& rule, Random& random) : rule_(rule) {
    const std::size_t count = std::min(cohort.patients.size(), most_checked_patients);
    std::vector<double> limits;
    for (std::size_t i = 0; i < count; ++i) {
      Series& series = series_.emplace_back(Series{i * cohort.patients.size() / count});
      for (const Visit& visit : cohort.patients[series.member].visits) {
        series.days.push_back(visit.time);
        series.values.push_back(visit.censored ? -HUGE_VAL : visit.value);
        if (visit.censored) limits.push_back(visit.value);
      }
    }
    if (!limits.empty()) limit_ = median(limits);
    std::vector<double> times;
    for (Series& series : series_) {
      series.progressed = follow(series.days, recorded_values(series),
                                 [&](double day, double /*value*/) { times.push_back(day); });
    }
    choose_bins(std::move(times));
    plan_visits(random);
  }

  std::size_t patients() const { return series_.size(); }
  bool censored() const { return std::isfinite(limit_); }
  const std::vector<double>& days() const { return days_; }

  std::vector<BinStatistics> observed() const { return binned(&Series::days, recorded_values); }

  std::vector<BinStatistics> simulated(const PopulationDraws& population, CurveKind curve,
                                       std::size_t draw, auto&& normal) const {
    return binned(&Series::planned, [&](const Series& series) {
      return [&, effects = population.new_effects(draw, series.member, normal)](std::size_t visit) {
        return population.measured(draw, curve_value(curve, effects, series.planned[visit]),
                                   normal());
      };
    });
  }

 private:
  /// Calls keep(day, value) up to confirmed progression, and says whether there was one.
  bool follow(const std::vector<double>& days, const auto& value_at, const auto& keep) const {
    Course<double> course{HUGE_VAL, 0, 0};
    for (std::size_t visit = 0; visit < days.size(); ++visit) {
      const double value = std::max(value_at(visit), limit_);
      keep(days[visit], value);
      course.assess(rule_, days[visit], value <= limit_ ? censored_as(rule_, limit_) : value);
      if (course.confirmed(rule_)) return true;
    }
    return false;
  }

  /// A patient who progressed goes on with the later visits of one who was followed for longer, as
  /// in Efron's redistribution to the right. Otherwise simulated patients would drop out twice
  /// over.
  void plan_visits(Random& random) {
    std::stable_sort(series_.begin(), series_.end(),
                     [](auto& a, auto& b) { return a.days.back() > b.days.back(); });
    for (std::size_t i = 0; i < series_.size(); ++i) {
      Series& series = series_[i];
      series.planned = series.days;
      if (!series.progressed || i == 0) continue;
      const std::vector<double>& longer = series_[random.index(i)].planned;
      series.planned.insert(series.planned.end(),
                            std::upper_bound(longer.begin(), longer.end(), series.days.back()),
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

  std::vector<BinStatistics> binned(std::vector<double> Series::* days,
                                    const auto& values_of) const {
    std::vector<std::vector<double>> bins(ends_.size());
    for (const Series& series : series_) {
      std::size_t bin = 0;
      follow(series.*days, values_of(series), [&](double day, double value) {
        while (bin < ends_.size() && day > ends_[bin]) ++bin;
        if (bin < ends_.size()) bins[bin].push_back(value);
      });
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

struct CheckOutcome {
  std::vector<double> days;
  std::vector<BinStatistics> observed;
  std::vector<std::vector<BinStatistics>> simulated;

  Layer band(std::size_t statistic, const std::string& label, Colour colour) const {
    Layer layer{.label = label, .x = days, .colour = colour};
    for (std::size_t bin = 0; bin < days.size(); ++bin) {
      std::vector<double> values;
      for (const auto& cohort : simulated) {
        if (!std::isnan(cohort[bin][statistic])) values.push_back(cohort[bin][statistic]);
      }
      const Interval interval = central_interval(values, check_band_mass);
      layer.lower.push_back(significant(interval.lower));
      layer.upper.push_back(significant(interval.upper));
    }
    return layer;
  }

  Layer line(std::size_t statistic, const std::string& label, Stroke stroke) const {
    Layer layer{.label = label, .x = days, .colour = Colour::black, .stroke = stroke};
    for (const BinStatistics& bin : observed) layer.y.push_back(significant(bin[statistic]));
    return layer;
  }
};

Panel percentile_panel(const CheckOutcome& outcome, const Cohort& cohort, ErrorModel error) {
  const std::string tails = "10th and 90th percentiles";
  Panel panel{.title = "Percentiles",
              .x = {"Days of treatment"},
              .y = {value_label(cohort),
                    error == ErrorModel::lognormal ? AxisScale::log : AxisScale::linear},
              .layers = {outcome.band(1, "Simulated", Colour::blue),
                         outcome.band(0, "Simulated " + tails, Colour::orange),
                         outcome.band(2, "Simulated " + tails, Colour::orange),
                         outcome.line(1, "Observed", Stroke::solid),
                         outcome.line(0, "Observed " + tails, Stroke::dashed),
                         outcome.line(2, "Observed " + tails, Stroke::dashed)}};
  // A few exploding curves must not squash the rest.
  const auto largest = [](const std::vector<double>& values) {
    return *std::max_element(values.begin(), values.end());
  };
  const double ceiling =
      largest(panel.layers.back().y) * (error == ErrorModel::lognormal ? 100 : 2);
  if (ceiling > 0 && !(largest(panel.layers[2].upper) < ceiling)) panel.y.max = ceiling;
  return panel;
}

}  // namespace

Figure visual_predictive_check(const Cohort& cohort, const CurveFit& fit, const DrawStore& draws,
                               const std::optional<ProgressionRule>& rule, std::size_t simulations,
                               std::uint64_t seed) {
  const ProgressionRule stop = rule.value_or(
      ProgressionRule{.rise = significant(fit.model.scale / 10), .ratio = 1.2, .high_values = 1});
  Random random(seed, {check_stream});
  const PredictiveCheck check(cohort, stop, random);
  const PopulationDraws population(fit, draws, simulations);

  std::vector<double> pool(noise_pool);
  for (double& z : pool) z = random.normal();
  std::uint64_t bits = 0;
  const auto normal = [&] {
    if (bits < noise_pool) bits = random() | (1ULL << 63U);  // five picks from one word
    const double z = pool[bits % noise_pool];
    bits /= noise_pool;
    return z;
  };

  CheckOutcome outcome{check.days(), check.observed()};
  for (std::size_t draw = 0; draw < population.size(); ++draw) {
    outcome.simulated.push_back(check.simulated(population, fit.model.curve, draw, normal));
  }
  Figure figure{
      "predictive_check",
      "Visual predictive check",
      fmt::format(
          "Lines: the observed median and percentiles in bins of time{}. Bands: where 90% of "
          "{} cohorts of new patients, simulated from the posterior on the same visits, put "
          "them. Since follow-up tends to end at progression, observed and simulated series "
          "alike are cut after {}.",
          check.patients() < cohort.patients.size()
              ? fmt::format(", for {} evenly chosen patients", check.patients())
              : "",
          population.size(), describe_rule(stop, cohort.unit)),
      {percentile_panel(outcome, cohort, fit.model.error)}};
  if (check.censored()) {
    figure.panels.push_back(
        {"Share below the limit",
         {"Days of treatment"},
         {.label = "Values (%)", .min = 0},
         {outcome.band(3, "Simulated", Colour::blue), outcome.line(3, "Observed", Stroke::solid)}});
  }
  return figure;
}

}  // namespace nadir
