// What goes into a store or a netCDF file comes out again, and failures are clean.
#include "host/io/draw_file.hpp"

#include <gmock/gmock.h>
#include <sys/resource.h>

#include <csignal>

#include "host/core/errors.hpp"
#include "tests/draws/series.hpp"
#include "tests/support/files.hpp"

namespace nadir::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

const DrawLayout mixed_layout{{{"sigma", Role::shared},
                               {"m0", Role::individual, "patient", {"007", "Åse"}},
                               {"value", Role::log_likelihood, "patient", {"007", "Åse"}},
                               {"diverging", Role::statistic}}};

std::vector<Series> mixed_columns(std::size_t chains, std::size_t draws, std::uint64_t seed) {
  std::vector<Series> columns;
  for (std::size_t column = 0; column < mixed_layout.columns(); ++column) {
    columns.push_back(autoregression(chains, draws, 0, seed + column));
  }
  columns.back() = mapped(columns.back(), [](double x, auto, auto) { return x > 1 ? 1 : 0; });
  return columns;
}

void expect_store_holds(const DrawStore& store, const std::vector<Series>& columns) {
  std::vector<float> expected;
  for (const Series& column : columns) {
    for (const auto& chain : column) expected.insert(expected.end(), chain.begin(), chain.end());
  }
  std::vector<float> held(columns.size() * store.chains() * store.draws());
  store.read(0, columns.size(), held);
  ASSERT_EQ(held, expected);
}

TEST(DrawFile, GivesBackItsDrawsWhateverTheBudgetAndWindows) {
  const Scratch scratch;
  Random random(3, {});
  for (int trial = 0; trial < 40; ++trial) {
    const std::size_t chains = 1 + random.index(5);
    const std::size_t draws = 1 + random.index(90);
    const std::vector<Series> columns = mixed_columns(chains, draws, trial);
    DrawFile file(scratch / "draws.nc", std::size_t{1} << random.index(16));
    fill_store(file, mixed_layout, mixed_columns(2, 120, 99));  // forgotten by the next start
    fill_store(file, mixed_layout, columns, 1 + random.index(40));
    expect_store_holds(file, columns);
    file.close();

    const NetcdfReader saved(scratch / "draws.nc", draws_format, draws_format_version);
    ASSERT_THAT(saved.shape("posterior/m0"), ElementsAre(chains, draws, 2));
    const std::vector<float> m0 = saved.floats("posterior/m0");
    const std::vector<float> diverging = saved.floats("sample_stats/diverging");
    for (std::size_t index = 0; index < chains * draws; ++index) {
      ASSERT_EQ(m0[2 * index + 1], columns[2][index / draws][index % draws]);
      ASSERT_EQ(diverging[index], columns[5][index / draws][index % draws]);
    }
  }
}

TEST(DrawFile, KeepsLabelsAndTheObservedData) {
  const Scratch scratch;
  DrawFile file(scratch / "draws.nc");
  fill_store(file, mixed_layout, mixed_columns(2, 5, 1));
  file.close(
      {.patients = {{"007", {{0, 2.5}, {28, 0.1, true}}}, {"Åse", {{3, 4}}}}, .unit = "g/dL"});

  const NetcdfReader saved(scratch / "draws.nc", draws_format, draws_format_version);
  EXPECT_THAT(saved.texts("log_likelihood/patient"), ElementsAre("007", "Åse"));
  EXPECT_THAT(saved.texts("observed_data/patient_id"), ElementsAre("007", "007", "Åse"));
  EXPECT_THAT(saved.doubles("observed_data/value"), ElementsAre(2.5, 0.1, 4));
  EXPECT_THAT(saved.doubles("observed_data/censored"), ElementsAre(0, 1, 0));
  EXPECT_EQ(saved.text_attribute("observed_data/value", "unit"), "g/dL");
  EXPECT_TRUE(saved.contains("posterior/sigma"));
  EXPECT_FALSE(saved.contains("prior/sigma"));
}

[[noreturn]] void fill_past_limit(const std::filesystem::path& path, rlim_t bytes) {
  std::signal(SIGXFSZ, SIG_IGN);
  const rlimit limit{bytes, bytes};
  setrlimit(RLIMIT_FSIZE, &limit);
  try {
    DrawFile file(path, 8000);
    fill_store(file, mixed_layout, mixed_columns(4, 500, 1));
    file.close();
  } catch (const std::system_error& error) {
    std::fputs(error.what(), stderr);
    std::exit(1);
  }
  std::exit(0);
}

TEST(DrawFileDeathTest, AFullDiskGivesOneMessageAndACleanExit) {
  const Scratch scratch;
  for (const rlim_t bytes : {200, 20'000, 60'000}) {
    EXPECT_EXIT(fill_past_limit(scratch / "draws.nc", bytes), ::testing::ExitedWithCode(1),
                "^cannot write .*draws.nc: File too large$");
  }
}

TEST(NetcdfReader, RefusesOtherFilesAndNewerVersions) {
  const Scratch scratch;
  NetcdfWriter(scratch / "new.nc", "nadir test", 2).close();
  scratch.write("text.nc", "patient,time,value\n");
  const auto open = [&](const char* name, const char* format, int version) {
    return [=, &scratch] { NetcdfReader(scratch / name, format, version).floats("absent"); };
  };
  EXPECT_THAT(open("new.nc", "nadir test", 1), ThrowsMessage<InputError>(HasSubstr("newer nadir")));
  EXPECT_THAT(open("new.nc", "other", 2), ThrowsMessage<InputError>(HasSubstr("'nadir test'")));
  EXPECT_THAT(open("new.nc", "nadir test", 2), ThrowsMessage<InputError>(HasSubstr("absent")));
  EXPECT_THAT(open("text.nc", "nadir test", 2), ThrowsMessage<InputError>(HasSubstr("text.nc")));
}

}  // namespace
}  // namespace nadir::testing
