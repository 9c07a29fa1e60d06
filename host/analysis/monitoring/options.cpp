#include "host/analysis/monitoring/options.hpp"

#include <algorithm>

#include "host/data/cells.hpp"

namespace nadir::monitoring {

std::string_view name_of(Model model) { return model_names.at(static_cast<std::size_t>(model)); }

std::string_view name_of(InputSet inputs) {
  return input_set_names.at(static_cast<std::size_t>(inputs));
}

std::string_view name_of(Order order) {
  return order == Order::split_first ? "split-first" : "impute-first";
}

bool FeatureOptions::shows(std::string_view covariate) const {
  return std::any_of(covariates.begin(), covariates.end(), [&](const std::string& name) {
    return name == "all" || same_word(name, covariate);
  });
}

Options Options::in_other_order() const {
  Options other = *this;
  const bool to_published = order == Order::split_first;
  other.order = to_published ? Order::impute_first : Order::split_first;
  other.origins = other.targets = to_published ? Cells::all : Cells::observed;
  other.inputs.adherence_until =
      to_published ? AdherenceUntil::follow_up : AdherenceUntil::forecast;
  return other;
}

}  // namespace nadir::monitoring
