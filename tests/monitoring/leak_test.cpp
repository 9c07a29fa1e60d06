// What a forecast may depend on.
#include <map>

#include "host/analysis/monitoring/forecast/study.hpp"
#include "host/core/errors.hpp"
#include "host/core/parallel.hpp"
#include "host/io/forecaster_file.hpp"
#include "tests/monitoring/cohorts.hpp"

namespace nadir::monitoring {
namespace {

using ForecastKey = std::tuple<std::uint32_t, std::uint32_t, Model, InputSet, std::size_t>;
using AllForecasts = std::map<ForecastKey, std::array<double, 4>>;

std::array<double, 4> numbers_of(const ReportedForecast& forecast) {
  const auto [value, lower, upper, probability] = forecast.in_units;
  return {value, lower, upper, probability};
}

Settings quick_settings(int seed, std::vector<Settings::Change> changes = {}) {
  changes.insert(
      changes.end(),
      {{"run.seed", std::to_string(seed)}, {"impute.imputations", "2"}, {"forecast.folds", "1"}});
  return Settings(changes);
}

AllForecasts forecasts_of(const std::vector<CmlPatient>& patients, const Options& options) {
  AllForecasts all;
  for (const auto& [fold, task, forecasts] : run_study(records_of(patients), options).tests) {
    for (const ReportedForecast& forecast : forecasts) {
      const auto [patient, slot] = forecast.origin;
      all[{patient, slot, task.model, task.inputs, task.horizon}] = numbers_of(forecast);
    }
  }
  return all;
}

/// Ends the record, or alters its values, flags and dispensings and adds to it.
void change_after(CmlPatient& patient, double day, Random& random) {
  auto& visits = patient.record.visits;
  std::erase_if(patient.dispensings, [&](const Dispensing& one) { return one.time > day; });
  if (random.uniform() < 0.5) {
    std::erase_if(visits, [&](const Visit& visit) { return visit.time > day; });
    return;
  }
  patient.dispensings.push_back({day + 1, 500});
  for (Visit& visit : visits) {
    if (visit.time > day) visit = {visit.time, random.uniform() < 0.5 ? 1e-7 : 0, !visit.censored};
  }
  visits.push_back({9000, 50});
}

/// How many forecasts dated up to each test patient's cut are moved by changes after it.
std::size_t moved_by_the_future(const Settings& settings) {
  const Options options = read_options(settings);
  auto patients = simulated_patients(80, settings);
  const Grid grid = records_of(patients).grid;
  const AllForecasts before = forecasts_of(patients, options);
  Random random(options.seed, {});
  std::map<std::size_t, std::size_t> cuts;
  const Patients tested = test_folds(patients.size(), options).front();
  for (const std::size_t patient : tested) {
    std::size_t& slot = cuts[patient] = random.index(grid.length(patient));
    while (!grid.of(patient)[slot].observed) --slot;
    change_after(patients[patient], grid.forecast_day(patient, slot), random);
  }
  const AllForecasts after = forecasts_of(patients, options);
  std::size_t compared = 0;
  std::size_t moved = 0;
  for (const auto& [key, numbers] : before) {
    if (std::get<1>(key) > cuts.at(std::get<0>(key))) continue;
    ++compared;
    moved += after.at(key) == numbers ? 0 : 1;
  }
  EXPECT_GT(compared, 1000);
  return moved;
}

TEST(Leak, NothingAfterAForecastsDateMovesIt) {
  for (int seed = 1; seed <= 4; ++seed) EXPECT_EQ(moved_by_the_future(quick_settings(seed)), 0);
  EXPECT_EQ(moved_by_the_future(quick_settings(5, {{"forecast.origins", "all"}})), 0);
}

TEST(Leak, ThePublishedOrderAndItsAdherenceEachLeak) {
  EXPECT_GT(moved_by_the_future(quick_settings(1, {{"forecast.order", "impute-first"}})), 100);
  EXPECT_GT(moved_by_the_future(quick_settings(1, {{"adherence.until", "follow-up"}})), 0);
}

TEST(Leak, ASkippedResultHasNoEffectOnTheForecastThatSkipsIt) {
  const Settings settings = quick_settings(1, {{"forecast.origins", "all"}});
  const Options options = read_options(settings);
  auto patients = simulated_patients(80, settings);
  const Grid grid = records_of(patients).grid;
  const AllForecasts before = forecasts_of(patients, options);
  const Patients tested = test_folds(patients.size(), options).front();
  for (const std::size_t patient : tested) {
    for (Visit& visit : patients[patient].record.visits) {
      if (std::abs(visit.time - 180) < 45) visit = {visit.time, 77, !visit.censored};
    }
  }
  std::size_t compared = 0;
  for (const auto& [key, numbers] : forecasts_of(patients, options)) {
    const auto [patient, slot, model, inputs, horizon] = key;
    if (slot < 2 || !grid.of(patient)[2].observed) continue;
    if (slot == 2 && inputs == InputSet::full) {
      EXPECT_NE(before.at(key), numbers);
    } else if (inputs != InputSet::full && slot == (inputs == InputSet::skip_latest ? 2 : 3)) {
      EXPECT_EQ(before.at(key), numbers);
      ++compared;
    }
  }
  EXPECT_GT(compared, 50);
}

TEST(Study, ForecastsDoNotDependOnThreads) {
  const Settings settings = quick_settings(1);
  const auto patients = simulated_patients(60, settings);
  set_threads(1);
  const AllForecasts alone = forecasts_of(patients, read_options(settings));
  set_threads(3);
  EXPECT_TRUE(alone == forecasts_of(patients, read_options(settings)));
  set_threads(0);
}

TEST(Study, RunsOnACohortInMemoryAndCanBeCancelled) {
  const Settings settings = quick_settings(1);
  const MonitoredDataset data{{records_of(simulated_patients(40, settings)).cohort}};
  std::vector<double> shares;
  Context context{.on_progress = [&](std::string_view, double share) { shares.push_back(share); }};
  EXPECT_EQ(forecast(data, read_options(settings), context).scores.rows.size(), 3 * 3 * horizons);
  EXPECT_THAT(shares, ElementsAre(0, 0.5, 1));

  std::stop_source source;
  context = {.stop = source.get_token(), .on_progress = [&](auto...) { source.request_stop(); }};
  EXPECT_THROW(forecast(data, read_options(settings), context), Cancelled);
}

TEST(SavedForecaster, GivesTheSameForecastFromItsFileAndForAPatientAlone) {
  const testing::Scratch scratch;
  const Settings settings = quick_settings(1);
  const auto patients = simulated_patients(100, settings);
  const Records training = records_of(std::vector(patients.begin(), patients.begin() + 60));
  const Records together = records_of(std::vector(patients.begin() + 60, patients.end()));
  for (const Model model : {Model::xgboost, Model::rnn, Model::last_value}) {
    const auto saved = SavedForecaster::learn(training, read_options(settings), model);
    save_forecaster(saved, scratch / "saved.json");
    const auto loaded = load_forecaster(scratch / "saved.json");
    const auto expected = predict_records(saved, together).forecasts;
    for (std::size_t index = 0; index < expected.size(); ++index) {
      const auto alone =
          predict_records(loaded, records_of(std::vector{patients[60 + index]})).forecasts;
      EXPECT_EQ(numbers_of(alone.at(0)[0]), numbers_of(expected[index][0]));
      EXPECT_EQ(numbers_of(alone.at(0)[1]), numbers_of(expected[index][1]));
    }
  }
}

TEST(SavedForecaster, RefusesANewerOrDamagedFile) {
  const testing::Scratch scratch;
  const Settings settings = quick_settings(1);
  save_forecaster(SavedForecaster::learn(records_of(simulated_patients(20, settings)),
                                         read_options(settings), Model::rnn),
                  scratch / "saved.json");
  const std::string text = testing::read_file(scratch / "saved.json");
  const auto load_with = [&](const std::string& from, const std::string& to) {
    const auto file =
        scratch.write("edited.json", std::string(text).replace(text.find(from), from.size(), to));
    return [file] { load_forecaster(file); };
  };
  using ::testing::ThrowsMessage;
  EXPECT_THAT(load_with(R"("format_version":1)", R"("format_version":2)"),
              ThrowsMessage<InputError>(HasSubstr("format version 2")));
  EXPECT_THAT(load_with(R"("hidden":16)", R"("hidden":32)"),
              ThrowsMessage<InputError>(HasSubstr("damaged")));
  EXPECT_THAT(load_with("{", ""), ThrowsMessage<InputError>(HasSubstr("damaged")));
}

}  // namespace
}  // namespace nadir::monitoring
