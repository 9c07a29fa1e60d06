#include "host/models/forecast/history_risks.hpp"

#include "host/engine/batch.hpp"
#include "host/models/error_choice.hpp"

namespace nadir {
namespace {

constexpr std::size_t histories_of_a_fit = 512;
constexpr int history_chains = 2;
constexpr int history_warmup = 50;
constexpr int history_draws = 64;
constexpr std::uint32_t history_stream = 0xC0EC;

}  // namespace

QuickModel::QuickModel(ModelSpec spec, std::span<const Patient* const> patients,
                       const SamplerSettings& settings, Target device, const Context& context)
    : model(std::move(spec)),
      sampler(settings),
      target(device),
      population(pilot_population(model, patients, settings, context)),
      monitoring(learn_monitoring(patients)) {}

std::vector<Risk> history_risks(const QuickModel& quick, const ForecastSettings& forecast,
                                std::span<const Member> histories, const Context& context) {
  SamplerSettings sampler = quick.sampler;
  sampler.chains = history_chains;
  sampler.warmup = history_warmup;
  sampler.draws = history_draws;
  sampler.thin = 1;
  const PackedPopulation packed({&quick.population, 1}, quick.target);
  std::vector<Risk> risks(histories.size());
  std::vector<std::shared_ptr<Forecaster>> forecasters((histories.size() + histories_of_a_fit - 1) /
                                                       histories_of_a_fit);
  const auto make = [&](std::size_t index) {
    const std::size_t first = index * histories_of_a_fit;
    const auto members =
        histories.subspan(first, std::min(histories_of_a_fit, histories.size() - first));
    std::vector<ForecastOrigin> origins;
    for (const Member& member : members)
      origins.push_back({member.patient->id, member.cutoff,
                         standing_at(forecast.rule, *member.patient, member.cutoff)});
    forecasters[index] =
        std::make_shared<Forecaster>(forecast, quick.model, quick.monitoring, std::move(origins));
    return Fit{
        .key = {.landmark = static_cast<std::uint32_t>(index), .model = history_stream},
        .posterior = histories_posterior(quick.model, packed, {members.begin(), members.end()}),
        .reduction = forecasters[index],
        .judge = [](const DrawStore&) { return Verdict{.converged = true}; }};
  };
  const auto done = [&](std::size_t index, const FitResult& fit) {
    for (std::size_t i = 0; i < forecasters[index]->origins().size(); ++i)
      risks[index * histories_of_a_fit + i] = forecasters[index]->rough_risk(*fit.draws, i);
    forecasters[index].reset();
  };
  run_batch({forecasters.size(), make, done}, sampler, quick.target, context);
  return risks;
}

}  // namespace nadir
