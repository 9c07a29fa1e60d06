// What a draw holds, and where a fit's draws are kept.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace nadir {

/// Decides a variable's convergence rule and its group in draws.nc.
enum class Role {
  shared,          ///< a population parameter
  individual,      ///< a patient's effect or a covariate's coefficient
  derived,         ///< in the posterior, but under no rule of its own
  log_likelihood,  ///< pointwise
  statistic,       ///< of the sampler, named as ArviZ does; "diverging" is 0 or 1
};

/// A scalar (no dimension), or a vector with one label an element.
struct Variable {
  std::string name;
  Role role = Role::shared;
  std::string dimension;
  std::vector<std::string> labels;

  std::size_t size() const { return dimension.empty() ? 1 : labels.size(); }
};

/// The columns of a draw: the variables' elements, one after another.
struct DrawLayout {
  std::vector<Variable> variables;

  std::size_t columns() const;
  /// The first column of a variable, which must exist.
  std::size_t column(std::string_view variable) const;
  bool contains(std::string_view variable) const;
  /// "sigma", "alpha[rho_r]", ..., one a column.
  std::vector<std::string> column_names() const;
};

/// The next `draws` draws of every chain, as values[chain][draw][column].
struct DrawWindow {
  float* values = nullptr;
  std::size_t chains = 0;
  std::size_t draws = 0;
  std::size_t columns = 0;
};

/// A fit's draws, in memory or in a file. Reads may come from several threads at once.
class DrawStore {
 public:
  DrawStore() = default;
  DrawStore(const DrawStore&) = delete;
  DrawStore& operator=(const DrawStore&) = delete;
  virtual ~DrawStore() = default;

  /// Forgets any draws held; a fit that tunes again starts its draws afresh.
  virtual void start(const DrawLayout& layout, std::size_t chains) = 0;
  virtual void append(const DrawWindow& window) = 0;

  virtual const DrawLayout& layout() const = 0;
  virtual std::size_t chains() const = 0;
  virtual std::size_t draws() const = 0;  ///< of each chain

  /// Fills out[column - first][chain][draw] for `count` columns.
  virtual void read(std::size_t first, std::size_t count, std::span<float> out) const = 0;

  /// Runs `reads` once the last draw is in. A store with a file writes to it meanwhile.
  virtual void flush_during(const std::function<void()>& reads) { reads(); }
  /// Completes the store's file, if it has one. No read may follow.
  virtual void close() {}
};

/// One column of each chain's draws, one chain after another.
std::vector<float> pooled_draws(const DrawStore& store, std::size_t column);

/// At most `count` of those, evenly spaced.
std::vector<double> spaced_draws(const DrawStore& store, std::size_t column, std::size_t count);

}  // namespace nadir
