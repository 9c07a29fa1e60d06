#include "host/models/saved_model.hpp"

#include "host/diagnostics/pooled_draws.hpp"

namespace nadir {
namespace {

/// [column][draw], for `count` columns.
std::vector<float> thinned_columns(const DrawStore& store, std::size_t first, std::size_t count,
                                   std::size_t most) {
  std::vector<float> values;
  for (std::size_t column = first; column < first + count; ++column) {
    const std::vector<double> some = spaced_draws(store, column, most);
    values.insert(values.end(), some.begin(), some.end());
  }
  return values;
}

}  // namespace

PopulationDraws population_draws(const CurveModel& model, const DrawStore& store,
                                 std::size_t most) {
  const DrawLayout& layout = store.layout();
  const auto draws = [&](const std::string& name, std::size_t element = 0) {
    return thinned_columns(store, layout.column(name) + element, 1, most);
  };
  PopulationDraws population;
  population.sigma = draws("sigma");
  population.count = population.sigma.size();
  if (model.error == ErrorModel::combined) population.proportional = draws("b");
  const std::vector<std::string> effects = effect_names(model.curve);
  for (std::size_t k = 0; k < effects.size(); ++k) {
    const bool anchored = k + 1 == effects.size() && model.baseline == Baseline::first_value;
    population.alpha[k] = anchored ? std::vector<float>(population.count) : draws("alpha", k);
    population.omega[k] = anchored ? draws("xi") : draws("omega", k);
    for (const Variable& variable : layout.variables) {
      if (variable.name != "beta_" + effects[k]) continue;
      population.covariates = variable.size();
      population.beta[k] =
          thinned_columns(store, layout.column(variable.name), variable.size(), most);
    }
  }
  return population;
}

}  // namespace nadir
