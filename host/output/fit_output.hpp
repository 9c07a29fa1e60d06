// The parts of a fit's result that every model shares.
#pragma once

#include "host/inference/batch.hpp"
#include "host/output/result.hpp"

namespace nadir {

/// Writes summary.csv from the verdict's summaries; records `converged` and the sampler's fields;
/// and adds the verdict, the shared parameters' table (also shown), and trace and rank plots. Call
/// it after adding the model's own sections: the table goes before them and the plots after.
void describe_fit(Result& result, const FitResult& fit);

/// The summaries of a vector variable's elements, in order.
std::span<const Summary> summaries_of(const Verdict& verdict, const std::string& variable);

/// Records `device`, `instruction_set`, `precision` and `sampler`.
void record_sampler(Result& result, const Backend& backend, Sampler sampler);

/// Sentences for a methods paragraph: the sampler, its draws, and the convergence rule.
std::string sampling_methods(const FitResult& fit, const ConvergenceRule& rule);

}  // namespace nadir
