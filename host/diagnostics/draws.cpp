#include "host/diagnostics/draws.hpp"

#include <algorithm>
#include <stdexcept>

namespace nadir {

std::size_t DrawLayout::columns() const {
  std::size_t count = 0;
  for (const Variable& variable : variables) count += variable.size();
  return count;
}

std::size_t DrawLayout::column(std::string_view variable) const {
  std::size_t first = 0;
  for (const Variable& candidate : variables) {
    if (candidate.name == variable) return first;
    first += candidate.size();
  }
  throw std::logic_error("no variable " + std::string(variable));
}

bool DrawLayout::contains(std::string_view variable) const {
  return std::ranges::count(variables, variable, &Variable::name) > 0;
}

std::vector<std::string> DrawLayout::column_names() const {
  std::vector<std::string> names;
  for (const Variable& variable : variables) {
    if (variable.dimension.empty()) names.push_back(variable.name);
    for (const std::string& label : variable.labels) {
      names.push_back(variable.name + "[" + label + "]");
    }
  }
  return names;
}

std::vector<float> pooled_draws(const DrawStore& store, std::size_t column) {
  std::vector<float> draws(store.chains() * store.draws());
  store.read(column, 1, draws);
  return draws;
}

std::vector<double> spaced_draws(const DrawStore& store, std::size_t column, std::size_t count) {
  const std::vector<float> all = pooled_draws(store, column);
  std::vector<double> some(std::min(count, all.size()));
  for (std::size_t i = 0; i < some.size(); ++i) some[i] = all[i * all.size() / some.size()];
  return some;
}

}  // namespace nadir
