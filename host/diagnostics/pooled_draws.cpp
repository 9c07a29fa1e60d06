#include "host/diagnostics/pooled_draws.hpp"

#include <algorithm>

namespace nadir {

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
