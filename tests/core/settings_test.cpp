#include "host/options/settings.hpp"

#include <gmock/gmock.h>

#include "host/core/errors.hpp"
#include "tests/support/files.hpp"

namespace nadir {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
using Changes = std::vector<Settings::Change>;

TEST(Settings, AUsersValueOverridesThePublishedPresetWhateverTheOrder) {
  const Settings settings(Changes{{"curve.censoring", "left"}, {"run.published", "true"}});
  EXPECT_EQ(settings.text("curve.censoring"), "left");
  EXPECT_EQ(settings.text("curve.baseline"), "first-value");
}

TEST(Settings, AnUnknownKeyIsNamedWithItsFileAndLine) {
  const testing::Scratch scratch;
  const auto file = scratch.write("my.toml", "[sampler]\n\nchians = 8\n");
  EXPECT_THAT([&] { Settings{Settings::read(file)}; },
              ThrowsMessage<InputError>(HasSubstr("my.toml, line 3: sampler.chians")));
}

TEST(Settings, AValueOutOfBoundsNamesTheFlagThatGaveIt) {
  for (const char* text : {"0", "2.5", "nan", "1e30"}) {
    const Settings settings(Changes{{"sampler.chains", text, "--chains"}});
    EXPECT_THAT([&] { settings.integer("sampler.chains", {1}); },
                ThrowsMessage<InputError>(HasSubstr("--chains is")));
  }
}

TEST(Settings, WhatWasGivenSurvivesBeingSavedAndRead) {
  const Settings given(Changes{{"run.out", "it's \"é\"\\"},
                               {"run.quiet", "true"},
                               {"sampler.draws", "250"},
                               {"prior.alpha_sd", "0.1, 2,3e-9,4"}});
  const testing::Scratch scratch;
  const Settings read(Settings::read(scratch.write("my.toml", given.given_as_toml())));
  EXPECT_EQ(read.values(), given.values());
}

TEST(Settings, ThePrintedDefaultsAreAValidSettingsFile) {
  const testing::Scratch scratch;
  const auto file = scratch.write("all.toml", scratch.nadir("settings").out);
  const auto changes = Settings::read(file);
  EXPECT_EQ(changes.size(), Settings().values().size());
  EXPECT_EQ(Settings(changes).values(), Settings().values());
}

}  // namespace
}  // namespace nadir
