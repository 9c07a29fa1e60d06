// A result folder is finished, or visibly not; and nothing else in it is harmed.
#include "host/report/result.hpp"

#include <gmock/gmock.h>
#include <sys/resource.h>

#include <csignal>

#include "host/io/output_file.hpp"
#include "tests/support/files.hpp"

namespace nadir {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

class ResultFolder : public ::testing::Test {
 protected:
  Settings settings(const std::string& force = "false") const {
    return Settings({{"run.out", out.string()},
                     {"run.force", force},
                     {"run.quiet", "true"},
                     {"run.seed", "7"}});
  }

  void write_result(const std::string& name, const std::string& force = "false") const {
    Result result("test", settings(force), {name});
    result.write(name, {{"x"}, {{1}}});
    result.report.sections.push_back({"Figures", {Figure{.name = name, .panels = {{}}}}});
    result.finish();
  }

  testing::Scratch scratch;
  fs::path out = scratch / "deep/out";
};

TEST_F(ResultFolder, RunJsonReadsBackAndPrintsWholeNumbersAsIntegers) {
  Result result("fit test", settings());
  result.add_input(scratch.write("data.csv", "123456789"));
  result.add({.left_out = {{"data.csv", 3, "007", "no value"}}, .facts = {{"draws", 100000.0}}});
  result.record_table("failures", {{"replicate", "why"}, {{2, "stuck"}}});
  EXPECT_EQ(result.finish(), ExitStatus::done);

  EXPECT_THAT(testing::read_file(out / "run.json"), HasSubstr("\"draws\": 100000,"));
  const RunRecord run = read_run_record(out);
  EXPECT_TRUE(std::get<bool>(run.fields.at("converged").value));
  EXPECT_EQ(run.number("seed"), 7);
  EXPECT_EQ(run.inputs.at(0).checksum, "crc32:cbf43926");  // the standard check value
  EXPECT_EQ(run.left_out.at(0).patient, "007");
  EXPECT_THAT(run.tables.at("failures").columns, ElementsAre("replicate", "why"));
  EXPECT_EQ(run.restore_settings().numbers("prior.alpha_mean"),
            Settings().numbers("prior.alpha_mean"));
}

TEST_F(ResultFolder, AShortfallGivesStatusThreeAndLeadsTheReport) {
  Result result("test", settings());
  result.report.shortfalls.emplace_back("R-hat is 2.");
  EXPECT_EQ(result.finish(), ExitStatus::fell_short);
  EXPECT_FALSE(std::get<bool>(read_run_record(out).fields.at("converged").value));
  EXPECT_THAT(testing::read_file(out / "report.html"),
              HasSubstr("fell short</h2><ul><li><b>R-hat is 2."));
}

TEST_F(ResultFolder, AnUnfinishedResultLeavesNothing) {
  Result("test", settings()).write("a.csv", {{"x"}});
  EXPECT_FALSE(fs::exists(scratch / "deep"));
}

TEST_F(ResultFolder, IsNeverReplacedUnasked) {
  write_result("a.csv");
  EXPECT_THAT([&] { write_result("b.csv"); }, ThrowsMessage<InputError>(HasSubstr("--force")));
  EXPECT_TRUE(fs::exists(out / "a.csv"));
}

TEST_F(ResultFolder, ForceRemovesTheEarlierResultAndNothingElse) {
  write_result("a.csv");
  write_file(out / "notes.txt", "mine");
  write_file(out / "figures/mine.svg", "mine");
  write_result("b.csv", "true");
  EXPECT_FALSE(fs::exists(out / "a.csv") || fs::exists(out / "figures/a_csv.svg"));
  EXPECT_TRUE(fs::exists(out / "notes.txt") && fs::exists(out / "figures/mine.svg"));
  EXPECT_THROW(write_result("notes.txt", "true"), InputError);
  EXPECT_EQ(testing::read_file(out / "notes.txt"), "mine");
}

TEST_F(ResultFolder, ForceSparesAnInputAndAnotherProgramsRunJson) {
  write_result("a.csv");
  EXPECT_THROW(Result("test", settings("true")).add_input(out / "../out/a.csv"), InputError);
  EXPECT_THROW(Result("test", settings("true")).add_input(out), InputError);
  EXPECT_TRUE(holds_result(out));
  write_file(out / "run.json", "{}");
  EXPECT_THROW(write_result("b.csv", "true"), InputError);
}

TEST_F(ResultFolder, ForceSparesALabsFileBeforeAnyWork) {
  write_result("a.csv");
  Settings with_labs = settings("true");
  with_labs.set({"covariates.labs", (out / "a.csv").string()});
  EXPECT_THROW(Result("test", with_labs), InputError);
}

TEST(SharedConfig, ItsDeviceBindsOnlyTheCommandsThatSample) {
  const testing::Scratch scratch;
  scratch.write("shared.toml", "sampler.instruction_set = 'another-machines'\n");
  EXPECT_EQ(scratch.nadir("simulate ou --size 3 --config shared.toml --out a").status, 0);
  EXPECT_EQ(scratch.nadir("fit ou a/measurements.csv --config shared.toml --out b").status, 2);
}

TEST_F(ResultFolder, ForceRemovesNothingOutsideTheFolder) {
  write_result("a.csv");
  const fs::path mine = scratch.write("mine.txt", "mine");
  RunRecord run = read_run_record(out);
  run.files.insert(run.files.end(), {"../../mine.txt", mine.string()});
  write_run_record(run, out);
  write_result("a.csv", "true");
  EXPECT_TRUE(fs::exists(mine));
}

TEST_F(ResultFolder, ASecondRunAtOnceIsRefusedAndHarmsNothing) {
  Result first("test", settings());
  first.write("a.csv", {{"x"}});
  EXPECT_THAT([&] { write_result("b.csv", "true"); },
              ThrowsMessage<InputError>(HasSubstr("Another run")));
  first.finish();
  EXPECT_TRUE(fs::exists(out / "a.csv"));
}

TEST_F(ResultFolder, AKillLeavesNoResultAndDoesNotBlockTheNextRun) {
  const auto killed = [&] {
    Result result("test", settings());
    result.write("a.csv", {{"x"}});
    std::raise(SIGKILL);
  };
  EXPECT_EXIT(killed(), ::testing::KilledBySignal(SIGKILL), "");
  EXPECT_FALSE(holds_result(out) || fs::exists(out / "a.csv"));
  write_result("b.csv");
  EXPECT_FALSE(fs::exists(out / "a.csv") || fs::exists(out / "nadir-unfinished"));
}

TEST_F(ResultFolder, AFullDiskKeepsTheEarlierResult) {
  write_result("a.csv");
  const auto cramped = [&] {
    std::signal(SIGXFSZ, SIG_IGN);
    const rlimit limit{1000, 1000};
    setrlimit(RLIMIT_FSIZE, &limit);
    try {
      write_result("b.csv", "true");
    } catch (const std::system_error&) {
      std::_Exit(1);
    }
  };
  EXPECT_EXIT(cramped(), ::testing::ExitedWithCode(1), "");
  EXPECT_TRUE(holds_result(out) && fs::exists(out / "a.csv"));
  EXPECT_FALSE(fs::exists(out / "b.csv") || fs::exists(out / "nadir-unfinished"));
}

TEST_F(ResultFolder, ACheckpointOutlastsAFailureUntilResumed) {
  write_file(Result("test", settings()).checkpoint() / "journal", "done so far");
  EXPECT_THAT([&] { write_result("a.csv"); }, ThrowsMessage<InputError>(HasSubstr("--resume")));
  Result resumed("test", settings(), {}, Resume::yes);
  EXPECT_EQ(testing::read_file(resumed.checkpoint() / "journal"), "done so far");
  resumed.finish();
  EXPECT_FALSE(fs::exists(out / "nadir-unfinished"));
}

TEST_F(ResultFolder, AFileInPlaceOfTheFolderIsRefused) {
  out = scratch.write("file", "mine");
  EXPECT_THROW(write_result("a.csv", "true"), InputError);
  EXPECT_EQ(testing::read_file(out), "mine");
}

TEST_F(ResultFolder, ANewerFormatIsRefused) {
  fs::create_directories(out);
  write_file(out / "run.json", R"({"program": "nadir", "format_version": 2})");
  EXPECT_THAT([&] { read_run_record(out); },
              ThrowsMessage<InputError>(HasSubstr("format version 2")));
}

TEST_F(ResultFolder, TheReportIsDrawnAgainByteForByte) {
  write_result("a.csv");
  const std::string page = testing::read_file(out / "report.html");
  fs::remove(out / "report.html");
  fs::remove_all(out / "figures");
  redraw_report(out);
  EXPECT_EQ(testing::read_file(out / "report.html"), page);
  EXPECT_TRUE(fs::exists(out / "figures/a_csv.svg") && fs::exists(out / "a.csv"));
}

}  // namespace
}  // namespace nadir
