// The files and report of `annotate`.
#pragma once

#include "host/data/annotations.hpp"
#include "host/report/result.hpp"

namespace nadir {

/// Writes series.csv, and groups.csv if the samples have groups. Compares those with --patients.
void write_annotations(const Annotations& annotations, const Settings& settings, Result& result);

}  // namespace nadir
