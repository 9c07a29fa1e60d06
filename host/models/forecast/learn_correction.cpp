#include "host/models/forecast/learn_correction.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/core/logistic.hpp"
#include "host/core/random.hpp"
#include "host/core/statistics.hpp"

namespace nadir {
namespace {

constexpr int most_cycles = 24;
constexpr std::size_t folds = 10;
/// A larger cohort gives a random share of its landmarks.
constexpr double most_histories = 12'000;
/// Cycles without an event are sampled, about this many for each with one, and weighted up.
constexpr double controls_of_an_event = 4;
/// From the strongest, which is as good as none, down; the search ends once it has passed the best.
constexpr std::array penalty_path{3000.0, 1000.0, 300.0, 100.0, 30.0, 10.0, 3.0};
/// How many standard errors the blend's weight must be above 0.
constexpr double evidence_needed = 2.5;
constexpr std::uint32_t correction_stream = 0xC022;

/// A patient at a landmark, and what followed.
struct Example {
  std::size_t patient = 0;
  HistoryFeatures features{};
  EventTime outcome;          ///< in cycles from the landmark
  std::vector<double> risks;  ///< the curve's, by cycle
};

/// Of marker progression, in days.
EventTime time_to_progression(const ProgressionRule& rule, const Standing& standing) {
  if (standing.progression) return {standing.progression->day, true};
  const bool pending = rule.dating == ProgressionRule::Dating::first && standing.high_values > 0;
  return {pending ? standing.first_high : standing.last_visit.value_or(0), false};
}

std::vector<Example> gather_examples(const QuickModel& quick,
                                     std::span<const Patient* const> patients,
                                     const ForecastSettings& forecast, const Correction& correction,
                                     Random& random, const Context& context) {
  std::vector<EventTime> ends;
  std::vector<double> at_risk_until;
  double landmarks = 0;
  for (const Patient* patient : patients) {
    const Standing standing = standing_at(forecast.rule, *patient);
    ends.push_back(time_to_progression(forecast.rule, standing));
    at_risk_until.push_back(standing.progression ? standing.progression->confirmed
                                                 : ends.back().time);
    landmarks += std::ceil(at_risk_until.back() / forecast.cycle);
  }
  const double stride = std::max(landmarks / most_histories, 1.0);
  std::vector<Example> examples;
  std::vector<Member> histories;
  for (std::size_t i = 0; i < patients.size(); ++i) {
    const double first = stride * random.uniform();
    for (std::uint32_t k = 0;; ++k) {
      const double day = std::floor(first + k * stride) * forecast.cycle;
      if (day >= at_risk_until[i]) break;
      const auto features = history_features(forecast.rule, correction.level_offset, forecast.cycle,
                                             *patients[i], day);
      if (!features) continue;
      examples.push_back({i, *features, {(ends[i].time - day) / forecast.cycle, ends[i].event}});
      histories.push_back({patients[i], day, k});
    }
  }
  ForecastSettings by_cycle = forecast;
  by_cycle.horizon = correction.cycles * forecast.cycle;
  by_cycle.steps = correction.cycles;
  by_cycle.crossing = false;
  std::vector<Risk> risks = history_risks(quick, by_cycle, histories, context);
  for (std::size_t i = 0; i < examples.size(); ++i) examples[i].risks = std::move(risks[i].by_step);
  return examples;
}

void standardise_inputs(Correction& correction, std::span<const Example> examples) {
  std::array<std::vector<double>, CorrectionTerms::inputs> columns;
  for (const Example& example : examples) {
    for (auto* column = columns.data();
         const double value : CorrectionTerms::inputs_of(example.features, example.risks))
      column++->push_back(value);
  }
  for (const std::vector<double>& column : columns) {
    const double sd = standard_deviation(column);
    correction.centres.push_back(mean(column));
    correction.scales.push_back(sd > 1e-6 ? sd : 1);
  }
}

/// A row for each cycle that a patient began at risk. One in which follow-up ended counts for the
/// part that was seen.
std::vector<LogisticRows> hazard_rows(std::span<const Example> examples,
                                      std::span<const CorrectionTerms> terms, int cycles,
                                      Random& random) {
  double events = 0;
  double seen = 0;
  for (const Example& example : examples) {
    events += example.outcome.event && example.outcome.time <= cycles ? 1 : 0;
    seen += std::clamp<double>(example.outcome.time, 0, cycles);
  }
  std::vector<LogisticRows> rows(folds);
  for (std::size_t i = 0; i < examples.size(); ++i) {
    const auto [time, progressed] = examples[i].outcome;
    for (int cycle = 0; cycle < cycles && (cycle < time || cycle == 0); ++cycle) {
      const bool event = progressed && time <= cycle + 1;
      const double kept =
          event ? 1
                : std::min(controls_of_an_event *
                               std::max(events / seen, logistic(terms[i].offset(cycle))),
                           1.0);
      if (random.uniform() > kept) continue;
      rows[examples[i].patient % folds].add(terms[i].row(cycle), event,
                                            event ? 1 : std::min(time - cycle, 1.0) / kept,
                                            terms[i].offset(cycle));
    }
  }
  return rows;
}

/// Scores forecasts by the end of one cycle, with inverse probability of censoring weights.
class HorizonScore {
 public:
  HorizonScore(std::span<const Example> examples, int cycles)
      : examples_(examples), last_(cycles - 1) {
    std::vector<EventTime> losses;
    for (const Example& example : examples)
      losses.push_back({example.outcome.time, !example.outcome.event});
    const KaplanMeier followed(losses);
    for (const Example& example : examples) {
      const auto [time, event] = example.outcome;
      labels_.push_back(event && time <= cycles ? 1 : 0);
      const double known_at = std::nextafter(std::min<double>(time, cycles), -HUGE_VAL);
      weights_.push_back(event || time >= cycles ? 1 / followed.at(known_at) : 0);
    }
  }

  /// The blend of the curve's forecasts with these that has the least Brier score.
  struct Blend {
    double weight = 0;
    double z = 0;  ///< the weight before it is kept from 0 to 1, over its standard error by patient
    double brier = HUGE_VAL;
  };

  Blend best_blend(std::span<const double> forecasts) const {
    double pull = 0;
    double spread = 0;
    for (std::size_t i = 0; i < forecasts.size(); ++i) {
      pull += weights_[i] * change(forecasts, i) * (labels_[i] - own(i));
      spread += weights_[i] * change(forecasts, i) * change(forecasts, i);
    }
    const double weight = pull / spread;
    Blend blend{std::clamp(weight, 0.0, 1.0), 0, 0};
    std::vector<double> of_patient(examples_.back().patient + 1);
    for (std::size_t i = 0; i < forecasts.size(); ++i) {
      of_patient[examples_[i].patient] += weights_[i] * change(forecasts, i) *
                                          (labels_[i] - own(i) - weight * change(forecasts, i));
      blend.brier +=
          weights_[i] * std::pow(labels_[i] - own(i) - blend.weight * change(forecasts, i), 2);
    }
    blend.z = pull / std::sqrt(std::inner_product(of_patient.begin(), of_patient.end(),
                                                  of_patient.begin(), 0.0));
    return blend;
  }

 private:
  double own(std::size_t i) const { return examples_[i].risks[last_]; }
  double change(std::span<const double> forecasts, std::size_t i) const {
    return forecasts[i] - own(i);
  }

  std::span<const Example> examples_;
  int last_;
  std::vector<double> labels_;
  std::vector<double> weights_;
};

}  // namespace

Correction learn_correction(const QuickModel& quick, std::span<const Patient* const> patients,
                            const ForecastSettings& forecast, const Context& context) {
  const auto progressed = [&](const Patient* patient) {
    return standing_at(forecast.rule, *patient).progression.has_value();
  };
  const Correction none{
      .patients = patients.size(),
      .events = static_cast<std::size_t>(std::ranges::count_if(patients, progressed))};
  if (none.too_few_events() || forecast.method != ForecastMethod::simulated_visits) return none;

  Correction correction = none;
  correction.cycle = forecast.cycle;
  correction.cycles =
      std::clamp(static_cast<int>(std::ceil(forecast.horizon / forecast.cycle - 1e-9)),
                 CorrectionTerms::fewest_cycles, most_cycles);
  correction.level_offset = level_offset(forecast.rule, quick.model.population.scale);
  Random random(quick.sampler.seed, {correction_stream});
  const std::vector<Example> examples =
      gather_examples(quick, patients, forecast, correction, random, context);
  if (examples.empty()) return none;
  standardise_inputs(correction, examples);
  std::vector<CorrectionTerms> terms;
  for (const Example& example : examples)
    terms.emplace_back(correction, example.features, example.risks);
  const std::vector<LogisticRows> rows = hazard_rows(examples, terms, correction.cycles, random);

  const HorizonScore score(examples, correction.cycles);
  HorizonScore::Blend best;
  LogisticFit fit;
  for (const double penalty : penalty_path) {
    context.throw_if_cancelled();
    fit = fit_logistic(rows, CorrectionTerms::penalties(correction.cycles, penalty),
                       fit.coefficients);
    std::vector<double> unseen;
    for (std::size_t i = 0; i < examples.size(); ++i)
      unseen.push_back(terms[i].risks(fit.without_fold[examples[i].patient % folds]).back());
    const HorizonScore::Blend blend = score.best_blend(unseen);
    if (blend.brier > 1.005 * best.brier) break;
    if (!(blend.brier < best.brier)) continue;
    best = blend;
    correction.coefficients = fit.coefficients;
  }
  if (!(best.z > evidence_needed)) return none;
  correction.weight = best.weight;
  return correction;
}

}  // namespace nadir
