#include "kernels/teams/entry.hpp"

#include "kernels/reductions/forecast.hpp"

template struct nadir::Entry<nadir::ForecastKernel, nadir::this_target>;
