#include "kernels/teams/entry.hpp"

#include "kernels/models/network/gru.hpp"

template struct nadir::Entry<nadir::GruKernel, nadir::this_target>;
