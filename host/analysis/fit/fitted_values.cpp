#include "host/analysis/fit/fitted_values.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "host/analysis/fit/patient_curve.hpp"
#include "host/core/parallel.hpp"
#include "host/diagnostics/draws.hpp"
#include "host/models/visit_law.hpp"

namespace nadir {
namespace {

constexpr std::uint32_t residual_stream = 0x726573;
constexpr std::uint32_t predictive_stream = 0x707064;
constexpr double plausible_mass = 0.8;

/// Of every draw. Whole populations would hold every coefficient too.
std::vector<Noise<double>> noise_draws(const ModelSpec& model, const DrawStore& store) {
  std::vector<Population> draws(store.chains() * store.draws());
  const std::vector<SharedParameter> parameters = shared_parameters(model);
  for (std::size_t d = model.index().noise(0); d < parameters.size(); ++d) {
    const auto values = pooled_draws(store, store.layout().column(parameters[d].variable));
    for (std::size_t i = 0; i < draws.size(); ++i)
      draws[i].shared.at(d) = normal_scale(parameters[d].transform, double{values[i]});
  }
  std::vector<Noise<double>> noises;
  for (const Population& draw : draws) noises.push_back(draw.noise(model));
  return noises;
}

Population mean_population(std::span<const Population> draws) {
  Population mean{.beta = std::vector<double>(draws.front().beta.size())};
  const auto count = static_cast<double>(draws.size());
  for (const Population& draw : draws) {
    for (std::size_t d = 0; d < mean.shared.size(); ++d) mean.shared[d] += draw.shared[d] / count;
    for (std::size_t j = 0; j < mean.beta.size(); ++j) mean.beta[j] += draw.beta[j] / count;
  }
  return mean;
}

/// What every patient is judged by. The limits are Bonferroni's, in the error's scale.
struct Yardstick {
  const ModelSpec& model;
  Population population;
  Noise<double> noise;
  double normal_limit, student_limit, ratio;

  void judge(FittedRow& row, double f) const {
    const Visit& visit = row.visit;
    const ErrorFamily& family = model.error.family;
    const double value = value_or_limit(model.error, visit);
    const double z = standardised(family, noise, f, value);
    row.distance = std::fmax(visit.censored ? -z : std::abs(z), 0);
    const double floor = family.vanishes() ? 0 : 2 * noise.scale(0);  // no ratio of noise to noise
    const bool low = f + floor > ratio * (value + floor);
    const bool high = value + floor > ratio * (f + floor);
    const bool far = row.distance > normal_limit;
    // Where noise grows with the curve, even a false zero is only a few scales under it.
    row.outlier = visit.censored ? far || (low && family.false_zeros)
                                 : far && (family.tails == Tails::normal || low || high ||
                                           row.distance > student_limit);
  }
};

/// A curve can bend to pass through a wrong first or last value, so that it is the neighbours or
/// the patient's effects that look wrong. This finds the curve that the other values suggest.
/// Effects are in the population's SDs from the typical patient's.
class RobustCurve {
 public:
  RobustCurve(const Yardstick& by, std::span<const double> covariates, std::span<FittedRow> rows)
      : by_(by), covariates_(covariates), rows_(rows), typical_(effects({})) {}

  const Effects& typical() const { return typical_; }

  /// Judges the rows again, if that curve explains them better than any of the draws.
  void review(const EffectDraws& draws, Random& random) const {
    const auto far = [&](double normal) { return std::abs(normal) > by_.normal_limit; };
    // Where zeros may be false, they bend no curve.
    auto bending = std::views::filter(rows_, [&](const FittedRow& row) {
      return !row.visit.censored || !by_.model.error.family.false_zeros;
    });
    if (std::ranges::none_of(bending, &FittedRow::outlier) &&
        std::ranges::none_of(normals(draws.front()), far))
      return;
    const auto capped = [price = by_.normal_limit * by_.normal_limit / 2](double loss) {
      return std::fmin(loss, price);
    };
    const Effects found = search(random);
    const double to_beat = cost(found, capped);
    if (std::ranges::any_of(draws, [&](auto& d) { return cost(normals(d), capped) <= to_beat; }))
      return;
    const Effects curve = effects(found);
    for (FittedRow& row : bending) {
      row.expected = by_.model.curve.value(curve, row.visit.time);
      by_.judge(row, row.expected);
    }
  }

 private:
  Effects effects(const Effects& normals) const {
    return by_.population.patient(by_.model, covariates_, normals, rows_.front().visit.value);
  }

  Effects normals(Effects effects) const {
    const CurveSpec& curve = by_.model.curve;
    for (int k = 0; k < curve.size(); ++k) {
      effects[k] = (curve.transformed(k, effects[k]) - curve.transformed(k, typical_[k])) /
                   std::exp(by_.population.shared[by_.model.index().log_omega(k)]);
    }
    return effects;
  }

  /// Minus the log posterior, with each value's loss against a perfect fit passed through `soften`.
  double cost(const Effects& normals, const auto& soften) const {
    const Effects curve = effects(normals);
    double sum = 0;
    for (const double normal : normals) sum += normal * normal / 2;
    for (const FittedRow& row : rows_) {
      const auto at = [&](double f) {
        return visit_log_likelihood(by_.model.error, by_.noise, f, row.visit);
      };
      const double perfect = row.visit.censored ? 0 : at(row.visit.value);
      sum += soften(std::max(perfect - at(by_.model.curve.value(curve, row.visit.time)), 0.0));
    }
    return std::isnan(sum) ? HUGE_VAL : sum;
  }

  /// Differential evolution (Storn and Price 1997) under a Cauchy-like loss.
  Effects search(Random& random) const {
    constexpr int generations = 60;
    constexpr double step = 0.6;
    const int size = by_.model.curve.size();
    std::vector<std::pair<double, Effects>> pool(std::size_t{5} * size, {HUGE_VAL, {}});
    const auto any = [&]() -> const Effects& { return pool[random.index(pool.size())].second; };
    for (int generation = 0; generation < generations; ++generation) {
      for (auto& member : pool) {
        Effects trial = any();
        const Effects& to = any();
        const Effects& from = any();
        for (int k = 0; k < size; ++k)
          trial[k] = generation == 0 ? 2 * random.normal() : trial[k] + step * (to[k] - from[k]);
        member = std::min(member, {cost(trial, [](double x) { return std::log1p(x); }), trial});
      }
    }
    return std::ranges::min(pool).second;
  }

  const Yardstick& by_;
  std::span<const double> covariates_;
  std::span<FittedRow> rows_;
  Effects typical_;
};

}  // namespace

std::vector<FittedRow> fitted_rows(const CurveFit& fit, const DrawStore& draws,
                                   std::span<const Population> population, const OutlierRule& rule,
                                   std::uint64_t seed, const Context& context) {
  const ModelSpec& model = fit.model;
  std::vector<std::size_t> starts{0};
  for (const Member& member : fit.members)
    starts.push_back(starts.back() + member.patient->visits.size());
  std::vector<FittedRow> all(starts.back());
  const double tail = rule.false_alarm / 2 / static_cast<double>(all.size());
  const Population centre = mean_population(population);
  const Yardstick by{
      model,     centre, centre.noise(model), -normal_quantile(tail), -student_t_quantile(tail, 4),
      rule.ratio};
  const std::vector<Noise<double>> noises = noise_draws(model, draws);
  const std::size_t columns = fit.design.columns.size();

  parallel_for(fit.members.size(), [&](std::size_t i) {
    context.throw_if_cancelled();
    const std::span rows(&all[starts[i]], starts[i + 1] - starts[i]);
    for (std::size_t j = 0; j < rows.size(); ++j) rows[j] = {i, fit.members[i].patient->visits[j]};
    const RobustCurve robust(by, std::span(fit.design.values).subspan(i * columns, columns), rows);
    const EffectDraws effects = spaced_effects(draws, model.curve, i, noises.size());
    Random random(seed, {residual_stream, static_cast<std::uint32_t>(i)});
    const std::size_t one = random.index(effects.size());
    std::vector<double> curve(effects.size());
    for (FittedRow& row : rows) {
      for (std::size_t d = 0; d < curve.size(); ++d)
        curve[d] = model.curve.value(effects[d], row.visit.time);
      row.drawn = curve[one];
      row.residual = quantile_residual(model.error, noises[one], row.drawn, row.visit, random);
      const Interval plausible = central_interval(curve, plausible_mass);
      row.fitted = plausible.middle;
      row.population = model.curve.value(robust.typical(), row.visit.time);
      // A zero bounds the curve on one side only, and so may leave it very uncertain.
      by.judge(row, row.visit.censored ? plausible.lower : row.fitted);
      row.expected = row.fitted;
    }
    robust.review(effects, random);
  });
  return all;
}

void posterior_predictive(const Cohort& cohort, const ModelSpec& model, const DrawStore& draws,
                          std::uint64_t seed,
                          const std::function<void(std::span<const float>)>& take) {
  std::vector<Visit> censored;
  for (const Patient& patient : cohort.patients)
    std::ranges::copy_if(patient.visits, std::back_inserter(censored), &Visit::censored);
  std::ranges::sort(censored, {}, &Visit::value);
  const Visit usual = censored.empty() ? Visit{} : censored[censored.size() / 2];

  const std::vector<Noise<double>> noises = noise_draws(model, draws);
  std::vector<float> values(noises.size());
  Random random(seed, {predictive_stream});
  for (std::size_t i = 0; i < cohort.patients.size(); ++i) {
    const EffectDraws effects = spaced_effects(draws, model.curve, i, noises.size());
    for (const Visit& visit : cohort.patients[i].visits) {
      const Visit& under = visit.censored ? visit : usual;
      const double limit = under.censored ? value_or_limit(model.error, under) : -HUGE_VAL;
      for (std::size_t d = 0; d < values.size(); ++d) {
        const double value = draw_value(model.error.family, noises[d],
                                        model.curve.value(effects[d], visit.time), random);
        values[d] = static_cast<float>(value <= limit ? under.value : value);
      }
      take(values);
    }
  }
}

}  // namespace nadir
