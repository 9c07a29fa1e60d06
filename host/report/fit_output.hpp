// The parts of a fit's result that every model shares.
#pragma once

#include "host/engine/batch.hpp"
#include "host/report/result.hpp"

namespace nadir {

/// Writes summary.csv from the verdict's summaries; records `converged` and the sampler's fields;
/// and adds the verdict, the shared parameters' table (also shown), and trace and rank plots. Call
/// it after adding the model's own sections: the table goes before them and the plots after.
void describe_fit(Result& result, const FitResult& fit);

/// The summaries of a vector variable's elements, in order.
std::span<const Summary> summaries_of(const Verdict& verdict, const std::string& variable);

/// In the format of summary.csv.
void write_summaries(const std::filesystem::path& file, const std::vector<Summary>& summaries);

/// Over the variables that have a convergence rule. One undefined diagnostic makes the worst so.
Summary worst_diagnostics(const std::vector<Summary>& summaries);

/// Records `device`, `instruction_set`, `precision` and `sampler`.
void record_sampler(Result& result, const Backend& backend, Sampler sampler);

/// Sentences for a methods paragraph: the sampler, its draws, and the convergence rule.
std::string sampling_methods(const FitResult& fit, const ConvergenceRule& rule);

}  // namespace nadir
