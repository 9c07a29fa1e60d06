// Runs a test on every back end that this machine has, a GPU included.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <vector>

#include "host/engine/backend.hpp"
#include "kernels/teams/cuda/device.hpp"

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

/// A copy of what lies at an address that kernels were given.
template <class Element>
std::vector<Element> download(const Backend& backend, const Element* from, std::size_t count) {
  if (backend.target != Target::cuda) return {from, from + count};
  std::vector<Element> values(count);
  backend.publish();
  cuda::download(values.data(), from, count * sizeof(Element));
  return values;
}

template <class Element>
void upload(const Backend& backend, Element* to, const std::vector<Element>& values) {
  if (backend.target != Target::cuda) return void(std::ranges::copy(values, to));
  backend.publish();
  cuda::upload(to, values.data(), values.size() * sizeof(Element));
  cuda::finish();
}

/// The same for numbers in the back end's precision.
inline std::vector<double> download(const Backend& backend, Reals from, std::size_t count) {
  if (backend.precision == Precision::float64) return download(backend, from.as<double>(), count);
  const std::vector<float> values = download(backend, from.as<float>(), count);
  return {values.begin(), values.end()};
}

inline void upload(const Backend& backend, Reals to, const std::vector<double>& values) {
  if (backend.precision == Precision::float64) return upload(backend, to.as<double>(), values);
  upload(backend, to.as<float>(), std::vector<float>(values.begin(), values.end()));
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
