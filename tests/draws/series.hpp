// Draws with known properties, for the tests of diagnostics and stores.
#pragma once

#include <cmath>
#include <functional>
#include <memory>
#include <vector>

#include "host/core/random.hpp"
#include "host/diagnostics/memory_draws.hpp"

namespace nadir::testing {

/// One column, as values[chain][draw].
using Series = std::vector<std::vector<float>>;

/// Stationary standard normal chains, whose ESS is (1 - correlation) / (1 + correlation) a draw.
inline Series autoregression(std::size_t chains, std::size_t draws, double correlation,
                             std::uint64_t seed = 1) {
  Random random(seed, {});
  Series series(chains);
  for (std::vector<float>& chain : series) {
    double value = random.normal();
    for (std::size_t draw = 0; draw < draws; ++draw) {
      chain.push_back(static_cast<float>(value));
      value = correlation * value + std::sqrt(1 - correlation * correlation) * random.normal();
    }
  }
  return series;
}

inline Series mapped(Series series,
                     const std::function<double(double, std::size_t, std::size_t)>& map) {
  for (std::size_t chain = 0; chain < series.size(); ++chain) {
    for (std::size_t draw = 0; draw < series[chain].size(); ++draw) {
      series[chain][draw] = static_cast<float>(map(series[chain][draw], chain, draw));
    }
  }
  return series;
}

/// Starts the store and appends the columns in windows.
inline void fill_store(DrawStore& store, const DrawLayout& layout,
                       const std::vector<Series>& columns, std::size_t window = 97) {
  const std::size_t chains = columns[0].size();
  const std::size_t draws = columns[0][0].size();
  store.start(layout, chains);
  for (std::size_t first = 0; first < draws; first += window) {
    const std::size_t count = std::min(window, draws - first);
    std::vector<float> values;
    for (std::size_t chain = 0; chain < chains; ++chain) {
      for (std::size_t draw = first; draw < first + count; ++draw) {
        for (const Series& column : columns) values.push_back(column[chain][draw]);
      }
    }
    store.append({values.data(), chains, count, columns.size()});
  }
}

inline std::unique_ptr<DrawStore> store_of(const std::vector<Series>& columns) {
  DrawLayout layout;
  for (std::size_t column = 0; column < columns.size(); ++column) {
    layout.variables.push_back({"x" + std::to_string(column)});
  }
  auto store = std::make_unique<MemoryDraws>();
  fill_store(*store, layout, columns);
  return store;
}

}  // namespace nadir::testing
