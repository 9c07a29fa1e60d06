#include "kernels/entry.hpp"

#include "kernels/forecast/forecast.hpp"

template struct nadir::Entry<nadir::ForecastKernel, nadir::this_target>;
