#include "host/analysis/monitoring/simulate_cml.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/analysis/monitoring/options.hpp"
#include "host/core/random.hpp"
#include "host/data/units.hpp"

namespace nadir::monitoring {
namespace {

double exponential_draw(Random& random, double mean) { return -mean * std::log(random.uniform()); }

double share_with_odds_spread(double share, double log_odds_sd, Random& random) {
  const double weight = share * std::exp(log_odds_sd * random.normal());
  return weight / (weight + 1 - share);
}

/// As a laboratory reports it.
double three_digits(double value) { return std::stod(fmt::format("{:.3g}", value)); }

/// Age, body mass and sex follow the cohort of the paper.
void draw_covariates(CmlPatient& patient, Random& random) {
  patient.age = std::round(std::clamp(54.6 + 16.5 * random.normal(), 18.0, 95.0));
  patient.bmi = three_digits(28.7 * std::exp(0.22 * random.normal()));
  patient.sex = random.uniform() < 0.612 ? "m" : "f";
  patient.first_line = random.uniform() < 0.65 ? "imatinib" : "second-generation";
}

/// Refills come a few days early or late, and now and then after a lapse; the young lapse more.
void draw_dispensings(CmlPatient& patient, const CmlScenario& scenario, double end,
                      Random& random) {
  const double supply = random.uniform() < 0.75 ? 30 : 90;
  const double lapse =
      share_with_odds_spread(scenario.lapse, 1, random) * std::exp(-0.01 * (patient.age - 55));
  for (double day = 0; day < end;) {
    patient.dispensings.push_back({day, supply});
    const double gap = random.uniform() < lapse ? exponential_draw(random, scenario.lapse_days) : 0;
    day += std::max(1.0, std::round(supply + 3 * random.normal() + gap));
  }
}

/// A baseline on day 0, then planned visits that shift or are missed.
std::vector<double> draw_visit_days(const CmlScenario& scenario, double end, Random& random) {
  const double missed = share_with_odds_spread(scenario.missed, 0.7, random);
  std::vector<double> days{0};
  for (int visit = 1; visit * scenario.visit_gap <= end; ++visit) {
    const double day = std::round(visit * scenario.visit_gap + scenario.visit_sd * random.normal());
    if (random.uniform() >= missed && day > days.back() && day <= end) days.push_back(day);
  }
  return days;
}

/// log10 of BCR::ABL1 in percent. On the drug the sensitive clone falls towards a floor that itself
/// sinks slowly, which gives the two phases; off it, the clone regrows.
struct Leukaemia {
  static constexpr double ceiling = 2;

  const CmlScenario& scenario;
  Random& random;
  double usual_floor;  ///< of the patient's drug
  double sensitive = std::min(1.7 + 0.25 * random.normal(), ceiling);
  double floor = std::min(sensitive, usual_floor + 0.8 * random.normal());
  double approach = std::exp(0.35 * random.normal()) / 150;
  double sinking = 0.2 * std::exp(0.5 * random.normal()) / days_per_year;
  double resistant_from =
      random.uniform() < scenario.resistant ? 2500 * random.uniform() : INFINITY;
  double resistant_rate = 0.008 * std::exp(0.3 * random.normal());

  void pass_day(double days_in_hand) {
    if (days_in_hand > 0) {
      floor -= sinking;
      sensitive += approach * (floor - sensitive);
    } else {
      sensitive = std::min(sensitive + scenario.regrowth, ceiling);
    }
  }

  /// A resistant clone grows from 0.0001% to 10%, and then falls to a second-line drug.
  double percent(double day) const {
    const double grown = resistant_rate * (day - resistant_from);
    const double resistant = -4 + std::min(grown, 10 - grown);
    return std::min(std::pow(10.0, sensitive) + std::pow(10.0, resistant), 100.0);
  }
};

CmlPatient simulate_cml_patient(const CmlScenario& scenario, std::uint32_t index) {
  Random random(scenario.seed, {simulation_stream, index});
  CmlPatient patient{.record = {.id = fmt::format("P{:03}", index + 1)}};
  draw_covariates(patient, random);
  // Staggered entry, and a few deaths or departures each year.
  const double study_end = scenario.follow_up * std::min(1.0, 0.3 + 1.2 * random.uniform());
  const double end = std::min(study_end, 270 + exponential_draw(random, 30 * days_per_year));
  draw_dispensings(patient, scenario, end, random);
  Leukaemia leukaemia{scenario, random, patient.first_line == "imatinib" ? -1.3 : -1.8};

  auto dispensing = patient.dispensings.begin();
  double in_hand = 0;
  int day = 0;
  for (const double visit_day : draw_visit_days(scenario, end, random)) {
    for (; day < visit_day; ++day) {
      for (; dispensing != patient.dispensings.end() && dispensing->time <= day; ++dispensing) {
        in_hand += dispensing->days_supplied;
      }
      leukaemia.pass_day(in_hand);
      in_hand = std::max(in_hand - 1, 0.0);
    }
    const double truth = leukaemia.percent(visit_day);
    const double value = three_digits(truth * std::pow(10.0, scenario.noise * random.normal()));
    const double limit = scenario.limits[random.index(scenario.limits.size())];
    patient.truth.push_back(truth);
    patient.record.visits.push_back({visit_day, std::max(value, limit), value < limit});
  }
  return patient;
}

}  // namespace

Findings simulate_cml(const CmlScenario& scenario,
                      const std::function<void(const CmlPatient&)>& sink, const Context& context) {
  context.begin();
  std::size_t results = 0;
  for (std::uint32_t index = 0; index < scenario.size; ++index) {
    context.progress("Simulating", index / static_cast<double>(scenario.size));
    const CmlPatient patient = simulate_cml_patient(scenario, index);
    results += patient.truth.size();
    sink(patient);
  }
  context.progress("Simulating", 1);
  return {{fmt::format("Simulated {} of BCR::ABL1 (%) in {}.", counted(results, "result"),
                       counted(scenario.size, "patient"))}};
}

}  // namespace nadir::monitoring
