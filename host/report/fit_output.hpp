// The parts of a fit's report that every model shares.
#pragma once

#include "host/engine/batch.hpp"
#include "host/report/result.hpp"

namespace nadir {

/// Writes summary.csv, and adds the shared parameters' table (also shown) and trace and rank plots.
/// Call it after adding the model's own sections: the table goes before them and the plots after.
void present(const FitResult& fit, Result& result);

/// Sentences for a methods paragraph: the sampler, its draws, and the convergence rule.
std::string sampling_methods(const FitResult& fit, const ConvergenceRule& rule);

}  // namespace nadir
