#include "host/models/ou/ou_posterior.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/core/errors.hpp"
#include "host/core/statistics.hpp"
#include "host/diagnostics/diagnostics.hpp"
#include "host/engine/nuts_chains.hpp"

namespace nadir {

struct OuNuts;

namespace {

class OuChains : private PackedOu, public NutsChains {
 public:
  OuChains(const Backend& backend, const SamplerSettings& settings, RandomKey key,
           const OuModel& model, const OuCohort& cohort, std::size_t first_statistic)
      : PackedOu(backend, model, cohort),
        NutsChains(backend, settings, key,
                   target(*this, model, settings.chains, key, first_statistic)),
        model_(model),
        cohort_(cohort),
        single_(backend.precision == Precision::float32) {}

  /// Each patient's quadratic in mu is rounded at the size of its constant term, and those errors
  /// must together stay well under one unit of energy.
  bool precise_enough() const override {
    if (!single_) return true;
    const auto priors = ou_coordinate_priors(model_, cohort_.groups.size());
    const auto parameter = [&](int i) { return priors[i].value(position(0, i)); };
    const double noise = lane::square(parameter(view().tau())) + model_.jitter;
    const double area = model_.unit * model_.unit;
    double squares = 0;
    for (const OuSeries& series : cohort_.series) {
      const OuRates<double> rates{parameter(series.group),
                                  area * lane::square(parameter(view().groups + series.group)),
                                  area * noise};
      squares += lane::square(
          filter_ou_series(model_.kind, rates, series.years, series.values, mean(series.values))
              .misfit(0));
    }
    return std::sqrt(squares) * std::numeric_limits<float>::epsilon() < 0.02;
  }

 private:
  /// The chains start from draws of the prior.
  static NutsTarget target(const PackedOu& packed, const OuModel& model, int chains, RandomKey key,
                           std::size_t first_statistic) {
    const OuView& view = packed.view();
    NutsTarget target{.tasks = &Backend::tasks<OuNuts>,
                      .density = packed.view_for_kernels(),
                      .scratch = static_cast<std::size_t>(view.scratch()),
                      .first_statistic = first_statistic,
                      .warmup = 300};
    const std::vector<OuPrior> priors = ou_coordinate_priors(model, view.groups);
    for (const OuPrior& prior : priors)
      target.scale.push_back(prior.half_normal > 0 ? 1 : prior.sd);
    for (int chain = 0; chain < chains; ++chain) {
      Random random(std::uint64_t{key[0]} << 32U | key[1],
                    {static_cast<std::uint32_t>(superchain_of(chain, chains))});
      for (const OuPrior& prior : priors) target.starts.push_back(prior.draw_coordinate(random));
    }
    return target;
  }

  const OuModel& model_;
  const OuCohort& cohort_;
  bool single_;
};

class OuPosterior : public Posterior {
 public:
  OuPosterior(const OuModel& model, OuCohort cohort) : model_(model), cohort_(std::move(cohort)) {}

  Sampler sampler(const SamplerSettings& settings) const override {
    if (settings.sampler == Sampler::blocked) {
      throw InputError(
          "The OU models have no blocked sampler; use --sampler nuts, or leave it out");
    }
    return Sampler::nuts;
  }

  DrawLayout layout(const SamplerSettings& /*settings*/) const override {
    std::vector<std::string> ids;
    for (const OuSeries& series : cohort_.series) ids.push_back(series.id);
    std::vector<Variable> variables{{"theta", Role::shared, "group", cohort_.groups},
                                    {"sigma", Role::shared, "group", cohort_.groups}};
    if (!model_.tau.fixed()) variables.push_back({"tau"});
    if (!model_.mu_mean.fixed()) variables.push_back({"mu_mean"});
    if (!model_.mu_sd.fixed()) variables.push_back({"mu_sd"});
    // A lone series has no population: its mu is held to the same rule as its rates.
    variables.push_back({"mu", ids.size() == 1 ? Role::shared : Role::individual, "patient", ids});
    if (model_.pointwise)
      variables.push_back({"log_likelihood", Role::log_likelihood, "patient", ids});
    for (Variable& statistic : nuts_statistics()) variables.push_back(std::move(statistic));
    return {variables};
  }

  std::size_t bytes(const SamplerSettings& settings) const override {
    const OuView sizes{.groups = static_cast<int>(cohort_.groups.size()),
                       .patients = static_cast<int>(cohort_.series.size())};
    return nuts_bytes(settings, sizes.coordinate_room(), sizes.scratch()) +
           (cohort_.transitions() + sizes.patient_room()) * 4 * sizeof(double);
  }

  std::unique_ptr<Chains> start(const Backend& backend, const SamplerSettings& settings,
                                RandomKey key) const override {
    return std::make_unique<OuChains>(backend, settings, key, model_, cohort_,
                                      layout(settings).columns() - nuts_statistic::count);
  }

 private:
  OuModel model_;
  OuCohort cohort_;
};

}  // namespace

std::vector<OuPrior> ou_coordinate_priors(const OuModel& model, std::size_t groups) {
  std::vector<OuPrior> priors(groups, model.theta);
  priors.insert(priors.end(), groups, model.sigma);
  priors.insert(priors.end(), {model.tau, model.mu_mean, model.mu_sd});
  return priors;
}

PackedOu::PackedOu(const Backend& backend, const OuModel& model, const OuCohort& cohort)
    : view_(backend.buffer<OuView>()) {
  view_[0] = {.kind = model.kind,
              .groups = static_cast<int>(cohort.groups.size()),
              .patients = static_cast<int>(cohort.series.size()),
              .jitter = model.jitter,
              .origin = model.origin,
              .unit = model.unit,
              .pointwise = model.pointwise};
  std::vector<int> order(cohort.series.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](int i) { return cohort.series[i].years.size(); });
  pack_priors(backend, model);
  pack_series(backend, cohort, order);
  pack_groups(backend, cohort, order);

  std::vector<int> columns;
  int recorded = 0;
  for (const OuPrior& prior : ou_coordinate_priors(model, cohort.groups.size())) {
    columns.push_back(prior.fixed() ? -1 : recorded++);
  }
  view_->coordinate_column = hold(backend, columns);
  for (int& patient : order) patient += recorded;
  view_->mu_column = hold(backend, order);
}

void PackedOu::pack_priors(const Backend& backend, const OuModel& model) {
  const auto precision = [](double sd) { return sd > 0 ? 1 / (sd * sd) : 0; };
  coordinate_fields_ =
      RealBuffer(backend, std::size_t{ou_coordinate::fields} * view_->coordinate_room());
  view_->coordinate_fields = coordinate_fields_.view();
  int coordinate = 0;
  for (const OuPrior& prior : ou_coordinate_priors(model, view_->groups)) {
    int field = 0;
    for (const double value : {static_cast<double>(prior.link), prior.floor, prior.gain,
                               prior.centre, precision(prior.sd), precision(prior.half_normal)}) {
      coordinate_fields_.set(
          packed_index(coordinate, field++, ou_coordinate::fields, backend.width()), value);
    }
    ++coordinate;
  }
}

void PackedOu::pack_series(const Backend& backend, const OuCohort& cohort,
                           const std::vector<int>& order) {
  const int width = backend.width();
  std::vector<int> first_row{0};
  for (int first = 0; first < view_->patients; first += width) {
    first_row.push_back(first_row.back() +
                        static_cast<int>(cohort.series[order[first]].transitions()));
  }
  patient_fields_ = RealBuffer(backend, std::size_t{ou_patient::fields} * view_->patient_room());
  visits_ = RealBuffer(backend, std::size_t{ou_visit::fields} * first_row.back() * width);
  view_->patient_fields = patient_fields_.view();
  view_->visits = visits_.view();
  view_->first_row = hold(backend, first_row);

  for (int patient = 0; patient < view_->patients; ++patient) {
    const OuSeries& series = cohort.series[order[patient]];
    const double centre = mean(series.values);
    const auto centred = [&](std::size_t j) { return (series.values[j] - centre) / view_->unit; };
    const auto at = [&](int field) {
      return packed_index(patient, field, ou_patient::fields, width);
    };
    patient_fields_.set(at(ou_patient::first_value), centred(0));
    patient_fields_.set(at(ou_patient::centre), (centre - view_->origin) / view_->unit);
    patient_fields_.set(at(ou_patient::transitions), static_cast<double>(series.transitions()));
    int slot = first_row[patient / width] * width + patient % width;
    for (std::size_t j = 1; j < series.years.size(); ++j, slot += width) {
      // A gap of 0 marks padding, so a real one must not round to it.
      const double gap = std::max(series.years[j] - series.years[j - 1], 1e-30);
      visits_.set(packed_index(slot, ou_visit::gap, ou_visit::fields, width), gap);
      visits_.set(packed_index(slot, ou_visit::value, ou_visit::fields, width), centred(j));
    }
  }
}

void PackedOu::pack_groups(const Backend& backend, const OuCohort& cohort,
                           const std::vector<int>& order) {
  std::vector<int> group(view_->patient_room());
  std::vector<int> first_member(view_->groups + 1);
  for (int patient = 0; patient < view_->patients; ++patient) {
    group[patient] = cohort.series[order[patient]].group;
    ++first_member[group[patient] + 1];
  }
  std::partial_sum(first_member.begin(), first_member.end(), first_member.begin());
  std::vector<int> members(view_->patients);
  std::iota(members.begin(), members.end(), 0);
  std::ranges::stable_sort(members, {}, [&](int patient) { return group[patient]; });
  view_->group = hold(backend, group);
  view_->members = hold(backend, members);
  view_->first_member = hold(backend, first_member);
}

const int* PackedOu::hold(const Backend& backend, const std::vector<int>& indices) {
  const Buffer<int>& buffer = indices_.emplace_back(backend.buffer<int>(indices.size()));
  std::ranges::copy(indices, buffer.begin());
  return buffer.input();
}

std::shared_ptr<const Posterior> ou_posterior(const OuModel& model, OuCohort cohort) {
  return std::make_shared<OuPosterior>(model, std::move(cohort));
}

}  // namespace nadir
