#include "kernels/teams/entry.hpp"

#include "kernels/models/ou.hpp"
#include "kernels/models/ou_predictive.hpp"

template struct nadir::Entry<nadir::OuNuts, nadir::this_target>;
template struct nadir::Entry<nadir::OuPredictive, nadir::this_target>;
