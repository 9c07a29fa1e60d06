// Runs a test on every back end that this machine has, a GPU included.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "host/engine/backend.hpp"

namespace nadir::testing {

inline std::vector<Backend> all_backends() {
  std::vector<Target> targets = usable_cpu_targets();
  if (cuda_usable()) targets.push_back(Target::cuda);
  std::vector<Backend> backends;
  for (const Target target : targets) {
    backends.push_back({target, Precision::float32});
    backends.push_back({target, Precision::float64});
  }
  return backends;
}

class OnEveryBackend : public ::testing::TestWithParam<Backend> {
 protected:
  static double by_precision(double single, double wide) {
    return GetParam().precision == Precision::float32 ? single : wide;
  }
};

inline std::string backend_label(const ::testing::TestParamInfo<Backend>& info) {
  const bool single = info.param.precision == Precision::float32;
  return target_name(info.param.target) + (single ? "_single" : "_double");
}

/// Declares a suite for TEST_P, whose GetParam() is a Backend.
#define NADIR_BACKEND_SUITE(Suite)                                                                 \
  using Suite = ::nadir::testing::OnEveryBackend;                                                  \
  INSTANTIATE_TEST_SUITE_P(Backends, Suite, ::testing::ValuesIn(::nadir::testing::all_backends()), \
                           ::nadir::testing::backend_label)

}  // namespace nadir::testing
