// Damaged files give a valid cohort or a refusal. NADIR_FUZZ_RUNS makes a longer run.
#include <algorithm>
#include <cmath>

#include "host/core/random.hpp"
#include "host/data/encoding.hpp"
#include "host/data/patient_table.hpp"
#include "host/options/check_options.hpp"
#include "tests/data/binary_files.hpp"

namespace nadir::testing {
namespace {

int fuzz_runs() {
  const char* runs = std::getenv("NADIR_FUZZ_RUNS");
  return runs != nullptr ? std::stoi(runs) : 800;
}

void mutate(std::string& text, Random& random) {
  static const std::vector<std::string> pieces{
      ",", ";", "\t",         "\"",   "\n",    "\r",  " ",   ".",      "-",      "/",      "<",
      "%", "0", "9999999999", "e308", "e-320", "NA",  "ND",  "\u00a0", "\u2212", "\u2264", "\xc3",
      "(", ")", ":",          "=\"",  "'",     "g/L", "Mar", "Z",      "mrd"};
  for (std::size_t edits = 1 + random.index(3); edits > 0; --edits) {
    const std::size_t at = random.index(text.size() + 1);
    const std::string piece = random.index(4) > 0
                                  ? pieces[random.index(pieces.size())]
                                  : text.substr(random.index(text.size() + 1), random.index(12));
    text.replace(at, random.index(3), piece);
  }
}

void expect_valid(const Cohort& cohort) {
  for (std::size_t index = 0; index < cohort.patients.size(); ++index) {
    const Patient& patient = cohort.patients[index];
    ASSERT_EQ(find_patient(cohort, patient.id), index);
    ASSERT_FALSE(patient.visits.empty());
    double previous = -INFINITY;
    for (const Visit& visit : patient.visits) {
      ASSERT_TRUE(std::isfinite(visit.time) && std::isfinite(visit.value) &&
                  visit.time >= previous);
      previous = visit.time;
    }
  }
}

/// Runs `read` on files from `make`. A fair share must get through, or the test proves little.
template <class Make, class Read>
void fuzz(std::uint32_t stream, const Changes& changes, Make make, Read read) {
  const Scratch scratch;
  Settings settings(changes);
  settings.set({"patients.file", (scratch / "file").string()});
  Random random(4, {stream});
  int accepted = 0;
  for (int run = 0; run < fuzz_runs() && !::testing::Test::HasFailure(); ++run) {
    const std::string bytes = make(random);
    SCOPED_TRACE(bytes);
    std::filesystem::remove(scratch / "file");  // truncating makes some file systems flush
    try {
      read(scratch.write("file", bytes), settings);
      ++accepted;
    } catch (const InputError& error) {
      EXPECT_THAT(error.what(), ::testing::HasSubstr("; "));  // a remedy follows
    }
  }
  EXPECT_GT(accepted, fuzz_runs() / 20);
}

auto mutations_of(std::vector<std::string> samples) {
  return [samples = std::move(samples)](Random& random) {
    std::string text = samples[random.index(samples.size())];
    mutate(text, random);
    return text;
  };
}

void read_valid_cohort(const std::filesystem::path& file, const Settings& settings) {
  expect_valid(cohort_in(file, settings));
}

TEST(Fuzzing, Measurements) {
  fuzz(0, {{"input.unit", "g/dL"}},
       mutations_of(
           {"Title\npatient;Time "
            "(weeks);value;unit;censored\n007;1.028;3,5;g/L;0\nA-3;-1;<0,1;g/dL;1\nA-3;2;ND;;\n",
            "patient,start,date,value\nA,13/01/2021,03/04/2021 10:00,1 g/L\nB,01MAR2020,\"May 3, "
            "2020\",2 g/dL\n",
            "USUBJID,PARAMCD,ADY,ADT,AVAL,AVALC,ANL01FL\nS1,M,1,2021-01-01,3,,Y\nS1,M,9,2021-01-09,"
            ",<1,Y\n",
            "ID TIME DV EVID LLOQ TIMEUNIT\n1 0 0 1 . MONTHS\n1 2.5 0 0 0.1 MONTHS\n"}),
       read_valid_cohort);
}

TEST(Fuzzing, Workbooks) {
  const auto make = [](Random& random) {
    WorkbookParts parts = sample_workbook();
    mutate(
        std::next(parts.begin(), static_cast<std::ptrdiff_t>(random.index(parts.size())))->second,
        random);
    return zipped(parts);
  };
  fuzz(1, {}, make, read_valid_cohort);
}

TEST(Fuzzing, PatientFiles) {
  const Cohort cohort{.patients = {{"A"}, {"B"}, {"C"}}};
  fuzz(2, {{"covariates.use", "all"}},
       mutations_of({"patient,age,sex,smoker,os_time,os_event\nA,61.5,f,yes,12,1\nB,70,m,no,3,0\nC,"
                     ",f,no,5,1\n"}),
       [&](const std::filesystem::path& /*file*/, const Settings& settings) {
         const CovariateValues values = covariates_of(cohort, settings).at();
         const Encoding encoding = Encoding::from_json(Encoding::learn(values).to_json());
         for (const double value : encoding.apply(values).values) ASSERT_TRUE(std::isfinite(value));
         const PatientTable patients = patients_of(settings);
         for (const std::string& name : patients.event_names())
           ASSERT_EQ(patients.event(cohort, name).size(), 3);
       });
}

TEST(Fuzzing, Annotations) {
  fuzz(3, {{"annotate.columns.fusion", "F"}, {"annotate.columns.cells_at_remission", "L"}},
       mutations_of({"Patient;Day;Type;ClinicalData;F;L\nP1;0;Diagnosis;MRD "
                     "<0,01%;Yes;No\nP1;9;Germline;mrd15, CR;-;-\n"}),
       [](const std::filesystem::path& file, const Settings& settings) {
         for (const auto& [patient, samples] :
              annotate(read_table({file}, read_input_options(settings)), {}, {},
                       read_annotate_options(settings))
                  .samples) {
           for (const AnnotatedSample& sample : samples)
             ASSERT_TRUE(sample.burden >= 0 && sample.burden <= 1);
         }
       });
}

}  // namespace
}  // namespace nadir::testing
