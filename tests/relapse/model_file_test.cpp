// model.nc holds the whole of a ModelSpec, and damage to it is refused.
#include "host/io/model_file.hpp"

#include <gmock/gmock.h>

#include "host/core/errors.hpp"
#include "host/io/netcdf.hpp"
#include "tests/support/files.hpp"

namespace nadir::testing {
namespace {

/// No two numbers are alike, and none is a default.
ModelSpec spec_with_every_part() {
  using enum Prior::Family;
  ModelSpec spec{curve_named("claret"),
                 {{ErrorScale::combined, Tails::student, 0.1 + 0.2, true},
                  {normal, -1.1, 0.3},
                  {half_normal, -0.7, 1.2},
                  {normal, -3.9, 1.5},
                  1.0 / 30},
                 {.baseline = Baseline::first_value,
                  .scale = 2.3,
                  .regressed = {0, 2},
                  .horseshoe = {1.5, 3, 0.4, true, 10}},
                 HazardSpec{"os", "weibull", {"log-value", "slope"}}};
  for (int k = 0; k < spec.curve.size(); ++k) {
    spec.population.alpha.at(k) = {normal, -5.0 / 3 + k, 1.7 + k};
    spec.population.omega.at(k) = {k % 2 == 0 ? half_normal : normal, 0.11 * (k + 1), 0.25 + k};
  }
  return spec;
}

/// The bindings stop compiling when a struct gains a member, so none can be forgotten.
auto parts_of(const ModelSpec& spec) {
  const auto& [curve, error, population, hazard] = spec;
  const auto& [family, sigma, b, false_zeros, unseen_zero_limit] = error;
  const auto& [baseline, scale, alpha, omega, regressed, horseshoe] = population;
  const auto& [expected, slab_shape, slab_scale, times_sigma, sigma_unit] = horseshoe;
  const auto& [event, hazard_baseline, links] = hazard.value();
  return std::tuple(curve.name, curve.index, family, sigma, b, false_zeros, unseen_zero_limit,
                    baseline, scale, alpha, omega, regressed, expected, slab_shape, slab_scale,
                    times_sigma, sigma_unit, event, hazard_baseline, links);
}

TEST(ModelFile, GivesBackEveryPartOfTheModelAndItsDraws) {
  SavedModel saved{.spec = spec_with_every_part(),
                   .encoding = Encoding::learn({{{"age", {50, 61, 70}}, {"sex", {0, 1, 0}}}})};
  for (const double shift : {0.0, 0.01, 0.02}) {
    Population& draw = saved.population.emplace_back(Population{.beta = {0.5, -1, 2, shift}});
    for (int d = 0; d < saved.spec.index().size(); ++d) draw.shared.at(d) = shift - 0.3 * d;
  }
  const Scratch scratch;
  write_model_file(scratch / "model.nc", saved);
  const SavedModel read = read_model_file(scratch / "model.nc");

  EXPECT_TRUE(parts_of(read.spec) == parts_of(saved.spec)) << spec_to_json(read.spec);
  ASSERT_EQ(read.population.size(), saved.population.size());
  const auto as_floats = ::testing::DoubleNear(1e-6);
  for (std::size_t i = 0; i < read.population.size(); ++i) {
    EXPECT_THAT(read.population[i].shared,
                ::testing::Pointwise(as_floats, saved.population[i].shared));
    EXPECT_THAT(read.population[i].beta, ::testing::Pointwise(as_floats, saved.population[i].beta));
  }
}

TEST(ModelFile, RefusesADamagedDescriptionOfTheModel) {
  const std::string sound = spec_to_json(spec_with_every_part());
  for (std::size_t size = 0; size < sound.size(); ++size)
    ASSERT_FALSE(spec_from_json(sound.substr(0, size))) << size;

  const Scratch scratch;
  const auto refused = [&](const std::string& part, const char* damage, const char* reason) {
    std::string text = sound;
    text.replace(text.find(part), part.size(), damage);
    NetcdfWriter file(scratch / "model.nc", "nadir curve model", 2);
    file.attribute("/", "model", text);
    file.close();
    EXPECT_THAT([&] { read_model_file(scratch / "model.nc"); },
                ::testing::ThrowsMessage<InputError>(::testing::HasSubstr(reason)))
        << damage;
  };
  const char* unusable = "'model' is not usable";
  refused("student", "cauchy", unusable);
  refused("combined", "", unusable);
  refused("first-value", "last-value", unusable);
  refused("half-normal", "gamma", unusable);
  refused("waning", "wanting", unusable);
  refused("claret", "stein-fojo", unusable);
  refused("\"links\"", "\"link\"", unusable);
  refused("\"hazard\"", "\"arms\":2,\"hazard\"", unusable);
  refused("2.3", "\"2.3\"", unusable);
  refused("2.3", "null", unusable);
  refused("claret", "gompertz", "not a curve that this version knows");
}

}  // namespace
}  // namespace nadir::testing
