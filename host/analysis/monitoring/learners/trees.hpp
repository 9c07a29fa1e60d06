// Boosted trees from the XGBoost library, one ensemble for each horizon.
#pragma once

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "host/analysis/monitoring/learners/inputs.hpp"

namespace nadir::monitoring {

class Trees {
 public:
  /// Uses one thread, and keeps the rounds up to the lowest error on `validation`.
  static Trees learn(const Examples& training, const Examples& validation,
                     const TreeOptions& options);

  ByHorizon forecast(const Inputs& inputs) const;

  /// The inputs that vary, which are all that the trees are shown.
  const std::vector<std::size_t>& columns() const { return columns_; }
  /// XGBoost's own JSON; empty for a horizon at which no tree helped.
  std::array<std::string, horizons> save() const;
  static Trees load(std::vector<std::size_t> columns,
                    const std::array<std::string, horizons>& models);

 private:
  std::vector<std::size_t> columns_;
  std::array<std::shared_ptr<void>, horizons> boosters_;
};

}  // namespace nadir::monitoring
