#include "host/analysis/calibrate/calibrate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "host/core/errors.hpp"
#include "host/core/parallel.hpp"
#include "host/diagnostics/diagnostics.hpp"
#include "host/models/choose_target.hpp"

namespace nadir {
namespace {

std::size_t most_visits_in(const Cohort& cohort) {
  std::size_t most = 0;
  for (const Patient& patient : cohort.patients) most = std::max(most, patient.visits.size());
  return most;
}

/// Irregular gaps are exponential, as in the leukaemia cohort, whose gaps have a CV near 1.
std::vector<Visit> built_in_visits(const TrialDesign& design, Random& random) {
  std::vector<Visit> visits(1);
  while (visits.size() < design.visits) {
    if (visits.size() >= design.least_visits && random.uniform() < design.dropout) break;
    const double gap = design.spacing == Spacing::regular
                           ? design.spacing_days
                           : std::ceil(-design.spacing_days * std::log(random.uniform()));
    visits.push_back({visits.back().time + gap});
  }
  return visits;
}

/// Set far from the engine's keys, whose second part is a landmark.
enum CalibrationStream : std::uint32_t { cohort_stream = 0xCA11'0000, tie_stream };

void fit_simulations(LongRun& run, const std::vector<Experiment>& experiments,
                     const CalibrateOptions& options, Target target, const Context& context) {
  const std::vector<std::size_t>& units = run.pending();
  const RankingPlan& ranking = options.plan.ranking;
  const auto key = [&](std::size_t index, CalibrationStream stream) {
    return derive_key(options.sampler.seed, {static_cast<std::uint32_t>(units[index]), stream});
  };
  const auto simulate = [&](std::size_t index) {
    context.throw_if_cancelled();
    try {
      return experiments[units[index] / options.plan.simulations].simulate(
          key(index, cohort_stream));
    } catch (const InputError& error) {
      throw InputError(fmt::format("simulation {}: {}", units[index] + 1, error.what()));
    }
  };
  // Simulating costs little beside fitting, so a prior that overflows is refused before any fit.
  parallel_for(units.size(), simulate);

  std::vector<std::shared_ptr<const Trial>> running(units.size());
  const auto make = [&](std::size_t index) {
    const auto trial = running[index] = std::make_shared<const Trial>(simulate(index));
    const auto judge = [&, trial](const DrawStore& store) {
      return judge_columns(store, options.sampler.rule,
                           ranked_columns(store.layout(), trial->truth, ranking));
    };
    return Fit{.key = {static_cast<std::uint32_t>(units[index])},
               .posterior = trial->posterior(),
               .judge = judge,
               .checks = Checks::cheap};
  };
  const auto done = [&](std::size_t index, const FitResult& fit) {
    const auto trial = std::move(running[index]);
    run.save(units[index], rank_trial(*trial, fit, ranking, Random(key(index, tie_stream))).rows());
  };
  run_batch({units.size(), make, done, [&](double share) { run.progress(share); }}, options.sampler,
            target, context);
}

}  // namespace

std::vector<TrialDesign> grid_designs(const DesignGrid& grid, const Cohort* schedule) {
  auto [design, sizes, visits, levels] = grid;
  design.schedule = schedule;
  if (sizes.empty()) sizes = {schedule != nullptr ? schedule->patients.size() : design.size};
  if (visits.empty()) visits = {schedule != nullptr ? most_visits_in(*schedule) : design.visits};
  std::vector<std::optional<double>> noises(levels.begin(), levels.end());
  if (noises.empty()) noises.emplace_back();

  std::vector<TrialDesign> designs;
  for (const std::size_t size : sizes) {
    for (const std::size_t most : visits) {
      for (const std::optional<double> noise : noises) {
        design.size = size;
        design.visits = most;
        design.noise = noise;
        designs.push_back(design);
      }
    }
  }
  return designs;
}

std::string describe_schedule(const TrialDesign& design) {
  if (design.schedule != nullptr) return "the visit times in " + design.schedule->file;
  return fmt::format(
      "{} {:g} days and {:g}% dropout a visit",
      design.spacing == Spacing::regular ? "visits every" : "exponential gaps of mean",
      design.spacing_days, 100 * design.dropout);
}

std::vector<Patient> planned_patients(const TrialDesign& design, Random& random) {
  const std::size_t digits = std::max<std::size_t>(3, std::to_string(design.size).size());
  std::vector<Patient> patients(design.size);
  for (std::size_t index = 0; index < design.size; ++index) {
    patients[index].id = fmt::format("P{:0{}}", index + 1, digits);
    if (design.schedule == nullptr) {
      patients[index].visits = built_in_visits(design, random);
    } else {
      const std::vector<Patient>& own = design.schedule->patients;
      for (const Visit& visit : own[index % own.size()].visits | std::views::take(design.visits))
        patients[index].visits.push_back({visit.time});
    }
  }
  return patients;
}

Calibration calibrate(const std::optional<Dataset>& schedule, const CalibrateOptions& options,
                      const Context& context) {
  context.begin();
  Cohort visits = schedule ? schedule->cohort : Cohort();
  const auto of_model = [&](const auto& model) {
    return make_experiments(model, options.designs, schedule ? &*schedule : nullptr,
                            schedule ? &visits : nullptr);
  };
  const Experiments experiments = std::visit(of_model, options.model);
  const std::size_t count = options.plan.simulations * experiments.of_design.size();
  const Target target = choose_target(context.device, options.sampler, count);
  if (!options.plan.fit_config.empty()) visits.sources.push_back({options.plan.fit_config});
  LongRun run({"simulation", count, target, visits.sources}, context);
  fit_simulations(run, experiments.of_design, options, target, context);
  CalibrationDesigns designs{
      describe_schedule(experiments.of_design.front().design), {}, experiments.covariates};
  for (const auto& [design, noise, simulate] : experiments.of_design) {
    designs.each.push_back(
        {static_cast<double>(design.size), static_cast<double>(design.visits), noise});
  }
  Calibration calibration = conclude_calibration(options.plan, designs, run.finish(), context);
  calibration.findings.left_out = std::move(visits.left_out);
  calibration.findings.facts.merge(target_facts(target));
  return calibration;
}

}  // namespace nadir
