#include "kernels/teams/entry.hpp"

#include "kernels/models/stein_fojo.hpp"
#include "kernels/samplers/blocked/learn.hpp"
#include "kernels/samplers/blocked/sweep.hpp"

template struct nadir::Entry<nadir::BlockedSweeps<nadir::SteinFojo>, nadir::this_target>;
template struct nadir::Entry<nadir::BlockedLearning<nadir::SteinFojo>, nadir::this_target>;
