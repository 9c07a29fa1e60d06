#include "host/models/population.hpp"

#include <numeric>

#include "host/diagnostics/draws.hpp"
#include "kernels/math/student.hpp"

namespace nadir {

Effects Population::offsets(const ModelSpec& model, std::span<const double> covariates) const {
  Effects sums{};
  for (std::size_t r = 0; r * covariates.size() < beta.size(); ++r) {
    sums.at(model.population.regressed[r]) = std::transform_reduce(
        covariates.begin(), covariates.end(), &beta[r * covariates.size()], 0.0);
  }
  return sums;
}

Noise<double> Population::noise(const ModelSpec& model) const {
  const int first = model.index().noise(0);
  return Noise<double>::from(model.error.family,
                             {shared.at(first), shared.at(first + 1), shared.at(first + 2)});
}

Effects Population::patient(const ModelSpec& model, std::span<const double> covariates,
                            const Effects& normals, double first_value) const {
  const SharedIndex index = model.index();
  Effects effects = offsets(model, covariates);
  for (int k = 0; k < index.effects; ++k) {
    const double centre = model.anchored(k) ? std::log(first_value) : shared[index.alpha(k)];
    effects[k] = model.curve.natural(
        k, centre + effects[k] + std::exp(shared[index.log_omega(k)]) * normals[k]);
  }
  return effects;
}

double draw_error(Tails tails, Random& random) {
  const double z = random.normal();
  return tails == Tails::normal ? z : z * lane::student_spread(random.uniform(), random.uniform());
}

double draw_value(const ErrorFamily& family, const Noise<double>& noise, double f, Random& random) {
  if (family.false_zeros && random.uniform() < noise.false_share) return -HUGE_VAL;
  return noise.value(family, f, draw_error(family.tails, random));
}

std::vector<Population> population_draws(const ModelSpec& model, const DrawStore& store,
                                         std::size_t count) {
  const DrawLayout& layout = store.layout();
  std::vector<Population> draws(std::min(count, store.chains() * store.draws()));
  const std::vector<SharedParameter> parameters = shared_parameters(model);
  for (std::size_t d = 0; d < parameters.size(); ++d) {
    const SharedParameter& parameter = parameters[d];
    if (!layout.contains(parameter.variable)) continue;
    const auto values = spaced_draws(
        store, layout.column(parameter.variable) + std::max(parameter.effect, 0), count);
    for (std::size_t i = 0; i < draws.size(); ++i)
      draws[i].shared.at(d) = normal_scale(parameter.transform, values[i]);
  }
  for (const Variable& variable : layout.variables) {
    for (std::size_t j = 0; variable.dimension == "covariate" && j < variable.size(); ++j) {
      const auto values = spaced_draws(store, layout.column(variable.name) + j, count);
      for (std::size_t i = 0; i < draws.size(); ++i) draws[i].beta.push_back(values[i]);
    }
  }
  return draws;
}

}  // namespace nadir
