// The files and report of `annotate`.
#pragma once

#include "host/analysis/check/annotate.hpp"
#include "host/report/result.hpp"

namespace nadir {

/// Writes series.csv, and groups.csv if the samples have groups.
void present(const Annotations& annotations, Result& result);

}  // namespace nadir
