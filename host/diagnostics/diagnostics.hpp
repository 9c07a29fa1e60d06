// Moments, quantiles, R-hat and effective sample sizes of a fit's draws.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "host/diagnostics/draws.hpp"
#include "host/diagnostics/summary.hpp"

namespace nadir {

/// Above this many chains R-hat is nested: it compares `superchains` groups of chains.
inline constexpr std::size_t most_plain_chains = 16;
inline constexpr std::size_t superchains = 8;

/// Which dispersed start a chain takes. Nested R-hat sees a start that has not been forgotten only
/// if the chains of a superchain share it (Margossian et al. 2024).
constexpr std::size_t superchain_of(std::size_t chain, std::size_t chains) {
  return chains > most_plain_chains ? chain % superchains : chain;
}

/// One Summary a column, by the definitions of Vehtari et al. (2021) and ArviZ. A column with a
/// value that is not finite is all NaN. One that is constant, or has fewer than four draws a chain,
/// has NaN for its diagnostics.
std::vector<Summary> summarise(const DrawStore& store, std::span<const std::size_t> columns);
std::vector<Summary> summarise(const DrawStore& store, std::size_t first, std::size_t count);

}  // namespace nadir
