#include "host/models/curve_posterior.hpp"

#include <algorithm>

#include "host/models/blocked_chains.hpp"
#include "host/models/curve_nuts_chains.hpp"

namespace nadir {
namespace {

class CurvePosterior : public Posterior {
 public:
  explicit CurvePosterior(CurveFit fit) : fit_(std::move(fit)) {
    describe_shared();
    describe_covariates();
    describe_patients();
    columns_.statistics = static_cast<int>(layout_.columns());
    columns_.scale = fit_.model.scale;
  }

  Sampler sampler(const SamplerSettings& settings) const override {
    return settings.sampler.value_or(Sampler::blocked);
  }

  DrawLayout layout(const SamplerSettings& settings) const override {
    DrawLayout layout = layout_;
    const auto statistics =
        sampler(settings) == Sampler::blocked ? blocked_statistics() : nuts_statistics();
    layout.variables.insert(layout.variables.end(), statistics.begin(), statistics.end());
    return layout;
  }

  std::size_t bytes(const SamplerSettings& settings) const override {
    const std::size_t coordinates =
        max_effects * (fit_.members.size() + fit_.design.columns.size());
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
    const bool anchored = fit_.model.baseline == Baseline::first_value;
    std::vector<std::string> pooled = effect_names(fit_.model.curve);
    if (anchored) pooled.pop_back();
    columns_.alpha = add({"alpha", Role::shared, "effect", pooled});
    columns_.omega = add({"omega", Role::shared, "effect", pooled});
    columns_.sigma = add({"sigma"});
    if (fit_.model.error == ErrorModel::combined) columns_.proportional = add({"b"});
    if (anchored) columns_.xi = add({"xi"});
  }

  void describe_covariates() {
    if (fit_.design.columns.empty()) return;
    std::vector<std::string> regressed;
    for (const int effect : regressed_effects(fit_.model.curve))
      regressed.push_back(effect_names(fit_.model.curve)[effect]);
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
        add_each({"", Role::individual, "patient", ids}, effect_names(fit_.model.curve));
    if (fit_.log_likelihood == Pointwise::record) {
      columns_.log_likelihood = add({"log_likelihood", Role::log_likelihood, "patient", ids});
    }
  }

  CurveFit fit_;
  DrawLayout layout_;
  CurveColumns columns_;
};

}  // namespace

CurveFit whole_cohort_fit(const Cohort& cohort, const ModelOptions& options) {
  CurveFit fit;
  std::vector<const Patient*> patients;
  for (const Patient& patient : cohort.patients) {
    patients.push_back(&patient);
    fit.members.push_back({.patient = &patient});
  }
  fit.model = curve_model(options, choose_error(cohort, options), patients, cohort.unit);
  return fit;
}

std::shared_ptr<const Posterior> curve_posterior(CurveFit fit) {
  return std::make_shared<CurvePosterior>(std::move(fit));
}

}  // namespace nadir
