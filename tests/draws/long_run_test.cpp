// A resumed run and merged shards equal an unbroken run, and what does not belong is refused.
#include "host/report/long_run/result_checkpoint.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "host/core/random.hpp"
#include "host/io/output_file.hpp"
#include "tests/support/files.hpp"

namespace nadir::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

struct Interrupted {};

constexpr std::size_t toy_units = 7;

struct ToyAttempt {
  std::vector<Settings::Change> changes;
  std::size_t stop_after = toy_units;
  Target target = Target::baseline;
  std::string data = "data.csv";
};

void conclude_toy(const FinishedUnits& units) {
  const RowSink sink =
      units.table_sink("toy", {"unit", "number", "undefined", "flag", "text", "nothing"});
  for (const std::size_t unit : units.numbers) sink(units.read(unit).at("toy").at(0));
}

void keep_one_draw(DrawStore& store) {
  float value = 1;
  store.start({{{"sigma"}}}, 1);
  store.append({&value, 1, 1, 1});
  store.close();
}

class LongRuns : public ::testing::Test {
 protected:
  LongRuns() { scratch.write("data.csv", "1,2,3"); }

  Settings settings_for(const std::string& out, std::vector<Settings::Change> changes) const {
    changes.push_back({"run.out", (scratch / out).string()});
    changes.push_back({"run.quiet", "true"});
    return Settings(changes);
  }

  /// Does the units last first, and gives how many it did.
  std::size_t run_toy(const std::string& out, const ToyAttempt& attempt) const {
    const Settings settings = settings_for(out, attempt.changes);
    Result result("toy", settings, {}, resume_choice(settings));
    ResultCheckpoint checkpoint(result, settings);
    const Context context = checkpoint.attach({});
    LongRun run({"unit", toy_units, attempt.target, {{scratch / attempt.data}}}, context);
    std::size_t done = 0;
    for (auto unit = run.pending().rbegin(); unit != run.pending().rend(); ++unit) {
      if (done++ == attempt.stop_after) throw Interrupted();
      const double number = Random(settings.seed(), {static_cast<std::uint32_t>(*unit)}).normal();
      keep_one_draw(*context.draw_store("draws/" + std::to_string(*unit)));
      run.save(*unit, {{"toy", {{*unit, number, std::nan(""), number > 0, "Å, \"b\"", {}}}}});
    }
    conclude_toy(run.finish());
    checkpoint.finish_result();
    return done;
  }

  void run_shard(const std::string& out, const std::string& shard, ToyAttempt attempt = {}) const {
    attempt.changes.push_back({"run.shard", shard});
    run_toy(out, attempt);
  }

  void merge(std::vector<std::string> folders) const {
    for (std::string& folder : folders) folder = (scratch / folder).string();
    Result result("merge", settings_for("merged", {}));
    conclude_toy(merge_shards(result, folders).units);
    result.finish();
  }

  void expect_as_unbroken(const std::string& out) const {
    run_toy("unbroken", {{{"run.force", "true"}}});
    const std::string table = read_file(scratch / "unbroken/toy.csv");
    EXPECT_EQ(std::count(table.begin(), table.end(), '\n'), toy_units + 1);
    EXPECT_EQ(read_file(scratch / out / "toy.csv"), table);
    EXPECT_EQ(read_run_record(scratch / out).files, read_run_record(scratch / "unbroken").files);
  }

  const Settings::Change resume{"run.resume", "true"};
  Scratch scratch;
};

TEST_F(LongRuns, ResumeDoesOnlyWhatIsLeftAndGivesTheSameResult) {
  EXPECT_THROW(run_toy("out", {{}, 2}), Interrupted);
  EXPECT_FALSE(holds_result(scratch / "out"));
  EXPECT_THROW(run_toy("out", {{resume}, 3}), Interrupted);
  EXPECT_EQ(run_toy("out", {{resume, {"run.threads", "3"}}}), 2);
  expect_as_unbroken("out");
}

TEST_F(LongRuns, AJournalCutAnywhereLosesOnlyWhatFollows) {
  Random random(1, {});
  for (int trial = 0; trial < 20; ++trial) {
    const std::string out = "out" + std::to_string(trial);
    EXPECT_THROW(run_toy(out, {{}, 4}), Interrupted);
    const auto journal = scratch / out / "nadir-unfinished/checkpoint/units.bin";
    const std::size_t size = std::filesystem::file_size(journal);
    std::filesystem::resize_file(journal, trial == 0 ? size - 1 : random.index(size));
    if (trial % 2 == 1) std::filesystem::resize_file(journal, size + 99);  // as after a power cut
    const std::size_t done = run_toy(out, {{resume}});
    EXPECT_TRUE(trial > 0 || done == 4);
    expect_as_unbroken(out);
  }
}

TEST_F(LongRuns, ResumeRefusesOtherSettingsDataShardOrBackEndAndKeepsTheCheckpoint) {
  EXPECT_THROW(run_toy("out", {{}, 2}), Interrupted);
  scratch.write("other.csv", "1,2,4");
  scratch.write("moved.csv", "1,2,3");
  const auto refused = [&](const ToyAttempt& attempt, const char* reason) {
    EXPECT_THAT([&] { run_toy("out", attempt); }, ThrowsMessage<InputError>(HasSubstr(reason)));
  };
  refused({}, "--resume");
  refused({{resume, {"run.seed", "2"}}}, "run.seed = '1', not '2'");
  refused({{resume, {"run.shard", "1/2"}}}, "is not a shard");
  refused({.changes = {resume}, .data = "other.csv"}, "other data");
  refused({.changes = {resume}, .target = Target::cuda}, "back end (baseline, not cuda)");
  EXPECT_EQ(run_toy("out", {.changes = {resume}, .data = "moved.csv"}), 5);
}

TEST_F(LongRuns, ARunThatFailsBeforeItsFirstUnitLeavesNothing) {
  EXPECT_THROW(run_toy("out", {{}, 0}), Interrupted);
  EXPECT_FALSE(std::filesystem::exists(scratch / "out"));
}

TEST_F(LongRuns, ShardsMergedInAnyOrderEqualTheUnshardedRun) {
  for (const std::string number : {"1", "2", "3"}) run_shard(number, number + "/3");
  merge({"3", "1", "2"});
  expect_as_unbroken("merged");
  EXPECT_EQ(read_run_record(scratch / "merged").command, "toy");
}

TEST_F(LongRuns, MergeNamesAShardThatIsMissingRepeatedForeignOrDamaged) {
  for (const std::string number : {"1", "2", "3"}) run_shard(number, number + "/3");
  run_shard("again", "2/3");
  run_shard("half", "2/2");
  run_shard("seeded", "2/3", {{{"run.seed", "5"}}});
  run_shard("wide", "2/3", {.target = Target::avx2});
  run_toy("whole", {});
  const auto refused = [&](const std::vector<std::string>& folders, const char* name,
                           const char* reason) {
    EXPECT_THAT([&] { merge(folders); },
                ThrowsMessage<InputError>(AllOf(HasSubstr(name), HasSubstr(reason))));
    EXPECT_FALSE(std::filesystem::exists(scratch / "merged"));
  };
  refused({"2"}, "1/3, 3/3", "missing");
  refused({"1", "2", "3", "again"}, "again", "both shard 2/3");
  refused({"1", "half", "3"}, "half", "one of 2 shards");
  refused({"1", "seeded", "3"}, "seeded", "run.seed");
  refused({"1", "wide", "3"}, "wide", "back end (avx2, not baseline)");
  refused({"1", "whole"}, "whole", "not a shard");
  refused({"1", "absent"}, "absent", "no finished result");
  std::filesystem::resize_file(scratch / "3/units.bin", 100);
  refused({"1", "2", "3"}, "3/units.bin", "damaged");
  scratch.write("3/units.bin", "nadir units, format version 2\n");
  refused({"1", "2", "3"}, "3/units.bin", "newer nadir");
}

TEST_F(LongRuns, ShardsMergeAcrossVersionsThatDifferOnlyInTheLastNumber) {
  for (const std::string number : {"1", "2"}) run_shard(number, number + "/2");
  const std::string record = read_file(scratch / "2/run.json");
  const std::string own = read_run_record(scratch / "2").text("version");
  const auto made_by = [&](const std::string& other) {
    scratch.write("2/run.json", std::string(record).replace(record.find(own), own.size(), other));
  };
  made_by("9" + own);
  EXPECT_THAT([&] { merge({"1", "2"}); }, ThrowsMessage<InputError>(HasSubstr("made by nadir 9")));
  made_by(own + "9");
  merge({"1", "2"});
  expect_as_unbroken("merged");
}

/// As an older version's record: it lacks one of today's settings, and has one since retired.
void age_record(const std::filesystem::path& file, const std::string& retired_value) {
  std::string record = read_file(file);
  const std::string key = "\"calibrate.dropout\"";
  const std::size_t from = record.find(key);
  record.replace(from, record.find(',', from) - from, "\"curve.retired\": " + retired_value);
  write_file(file, record);
}

TEST_F(LongRuns, RunsOfAVersionWithOtherSettingsResumeAndMerge) {
  EXPECT_THROW(run_toy("out", {{}, 2}), Interrupted);
  age_record(scratch / "out/nadir-unfinished/checkpoint/run.json", "1");
  EXPECT_EQ(run_toy("out", {{resume}}), 5);
  expect_as_unbroken("out");

  for (const auto& [out, shard, value] :
       {std::array{"1", "1/2", "1"}, {"2", "2/2", "1"}, {"other", "2/2", "5"}}) {
    run_shard(out, shard);
    age_record(scratch / out / "run.json", value);
  }
  EXPECT_THAT([&] { merge({"1", "other"}); },
              ThrowsMessage<InputError>(HasSubstr("curve.retired")));
  merge({"1", "2"});
  expect_as_unbroken("merged");
}

TEST_F(LongRuns, AShardMustBeOneOfAtMostAsManyAsThereAreUnits) {
  for (const char* shard : {"0/3", "4/3", "2", "1/3x", "-1/3", "1-3", "1/8"}) {
    EXPECT_THROW(run_shard("out", shard), InputError) << shard;
  }
}

}  // namespace
}  // namespace nadir::testing
