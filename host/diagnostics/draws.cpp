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
  return std::any_of(variables.begin(), variables.end(),
                     [&](const Variable& candidate) { return candidate.name == variable; });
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

}  // namespace nadir
