#include "kernels/teams/entry.hpp"

#include "bench/kernels/timed.hpp"

template struct nadir::Entry<nadir::TimedGradients, nadir::this_target>;
template struct nadir::Entry<nadir::TimedPeak, nadir::this_target>;
