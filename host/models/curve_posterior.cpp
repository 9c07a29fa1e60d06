#include "host/models/curve_posterior.hpp"

#include <algorithm>

#include "host/core/errors.hpp"
#include "host/models/blocked_chains.hpp"
#include "host/models/curve_nuts_chains.hpp"

namespace nadir {
namespace {

class CurvePosterior : public Posterior {
 public:
  explicit CurvePosterior(CurveFit fit) : fit_(std::move(fit)) {
    if (fit_.model.hazard)
      throw InputError("this version cannot sample a model that has a hazard.");
    describe_shared();
    describe_covariates();
    describe_patients();
    columns_.statistics = static_cast<int>(layout_.columns());
    columns_.scale = fit_.model.population.scale;
  }

  Sampler sampler(const SamplerSettings& settings) const override {
    return fit_.saved != nullptr ? Sampler::blocked : settings.sampler.value_or(Sampler::blocked);
  }

  DrawLayout layout(const SamplerSettings& settings) const override {
    DrawLayout layout = layout_;
    const auto statistics =
        sampler(settings) == Sampler::blocked ? blocked_statistics() : nuts_statistics();
    layout.variables.insert(layout.variables.end(), statistics.begin(), statistics.end());
    if (fit_.saved != nullptr)
      layout.variables[layout_.variables.size() + BlockedStatistic::lp].name = "noise_score";
    return layout;
  }

  std::size_t bytes(const SamplerSettings& settings) const override {
    const std::size_t coordinates =
        fit_.model.curve.size() * (fit_.members.size() + fit_.design.columns.size());
    return blocked_bytes(settings, fit_) + (sampler(settings) == Sampler::nuts
                                                ? nuts_bytes(settings, coordinates, coordinates)
                                                : 0);
  }

  std::unique_ptr<Chains> start(const Backend& backend, const SamplerSettings& settings,
                                RandomKey key) const override {
    if (sampler(settings) == Sampler::nuts)
      return std::make_unique<CurveNutsChains>(backend, settings, key, fit_, columns_);
    return std::make_unique<BlockedChains>(backend, settings, key, fit_, columns_);
  }

 private:
  /// Returns the variable's first column.
  int add(Variable variable) {
    const auto first = static_cast<int>(layout_.columns());
    layout_.variables.push_back(std::move(variable));
    return first;
  }

  /// One variable like `pattern` for each of `names`, which are added to its name.
  int add_each(const Variable& pattern, const std::vector<std::string>& names) {
    const auto first = static_cast<int>(layout_.columns());
    for (const std::string& name : names) {
      layout_.variables.push_back(pattern);
      layout_.variables.back().name += name;
    }
    return first;
  }

  void describe_shared() {
    const ModelSpec& model = fit_.model;
    const std::vector<SharedParameter> parameters = shared_parameters(model);
    for (std::size_t d = fit_.saved != nullptr ? model.index().noise(0) : 0; d < parameters.size();
         ++d) {
      const SharedParameter& parameter = parameters[d];
      if (parameter.variable.empty()) continue;
      columns_.shared.at(d) = {static_cast<int>(layout_.columns()), parameter.transform,
                               parameter.in_unit ? std::log(model.population.scale) : 0};
      // Beside a saved population, a chain's own shared parameters are 0.
      if (fit_.saved != nullptr)
        columns_.shared.at(d).shift = fit_.saved->draws.front().shared.at(d);
      if (parameter.effect <= 0) {
        add({parameter.variable, fit_.saved != nullptr ? Role::derived : Role::shared,
             parameter.effect == 0 ? "effect" : ""});
      }
      if (parameter.effect >= 0)
        layout_.variables.back().labels.emplace_back(model.curve.effects[parameter.effect].name);
    }
  }

  void describe_covariates() {
    if (fit_.design.columns.empty()) return;
    std::vector<std::string> regressed;
    for (const int effect : fit_.model.population.regressed)
      regressed.emplace_back(fit_.model.curve.effects[effect].name);
    columns_.shrinkage = add_each({"tau_"}, regressed);
    add_each({"c2_"}, regressed);
    columns_.beta =
        add_each({"beta_", Role::individual, "covariate", fit_.design.columns}, regressed);
  }

  void describe_patients() {
    std::vector<std::string> ids;
    for (const Member& member : fit_.members) {
      if (member.recorded) ids.push_back(member.patient->id);
    }
    if (ids.empty()) return;
    columns_.recorded = static_cast<int>(ids.size());
    columns_.effects =
        add_each({"", Role::individual, "patient", ids}, fit_.model.curve.effect_names());
    if (fit_.log_likelihood == Pointwise::record) {
      columns_.log_likelihood = add({"log_likelihood", Role::log_likelihood, "patient", ids});
    }
  }

  CurveFit fit_;
  DrawLayout layout_;
  CurveColumns columns_;
};

}  // namespace

PackedPopulation::PackedPopulation(std::span<const Population> saved, Target target)
    : draws(saved) {
  const Backend backend{target};
  shared = backend.buffer<float>(draws.size() * max_shared);
  for (std::size_t i = 0; i < draws.size(); ++i)
    std::ranges::copy(draws[i].shared, &shared[i * max_shared]);
  backend.publish();
}

std::vector<const Patient*> all_patients(const Cohort& cohort) {
  std::vector<const Patient*> patients;
  for (const Patient& patient : cohort.patients) patients.push_back(&patient);
  return patients;
}

CurveFit whole_cohort_fit(const Cohort& cohort, ModelSpec model) {
  CurveFit fit{std::move(model)};
  for (const Patient& patient : cohort.patients) fit.members.push_back({.patient = &patient});
  return fit;
}

std::shared_ptr<const Posterior> new_patient_posterior(ModelSpec model,
                                                       const PackedPopulation& saved, Member member,
                                                       std::span<const double> covariates) {
  model.population.scale = 1;  // the saved draws are in the values' own unit
  CurveFit fit{.model = std::move(model),
               .design = {{}, {covariates.begin(), covariates.end()}},
               .saved = &saved,
               .copies = new_patient_chains};
  for (member.copy = 0; member.copy < new_patient_chains; ++member.copy) {
    member.recorded = member.copy == 0;
    fit.members.push_back(member);
  }
  return curve_posterior(std::move(fit));
}

std::shared_ptr<const Posterior> histories_posterior(ModelSpec model, const PackedPopulation& saved,
                                                     std::vector<Member> members) {
  model.population.scale = 1;
  return curve_posterior(
      {.model = std::move(model), .members = std::move(members), .saved = &saved});
}

std::shared_ptr<const Posterior> curve_posterior(CurveFit fit) {
  return std::make_shared<CurvePosterior>(std::move(fit));
}

}  // namespace nadir
