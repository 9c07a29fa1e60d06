// What an analysis says of any sampled fit, whatever its model.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "host/analysis/findings.hpp"
#include "host/data/cohort.hpp"
#include "host/engine/batch.hpp"

namespace nadir {

/// Puts the verdict on convergence first, and adds its shortfalls and the facts of the sampling.
void add_convergence(Findings& findings, const FitResult& fit);

/// Only `device`, `instruction_set`, `precision` and `sampler`, as for a batch of fits.
void add_sampler_facts(Findings& findings, const Backend& backend, Sampler sampler);

/// The summaries of a vector variable's elements, in order.
std::span<const Summary> summaries_of(const Verdict& verdict, const std::string& variable);

/// Over the variables that have a convergence rule. One undefined diagnostic makes the worst so.
Summary worst_diagnostics(const std::vector<Summary>& summaries);

std::string r_hat_text(double r_hat);
/// "3 of 4000 transitions diverged", or what that means for the blocked sampler.
std::string divergence_text(const FitResult& fit);

struct ShownPatients {
  std::vector<std::string> ids;
  std::size_t count = 0;  ///< if none is named: this many, spread evenly by length of follow-up
};

/// Indices into `cohort.patients`. Throws OptionError for an id that is not there.
std::vector<std::size_t> patients_to_draw(const ShownPatients& wanted, const Cohort& cohort);

}  // namespace nadir
