#include "host/analysis/calibrate/designs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

namespace nadir {
namespace {

constexpr std::size_t usual_cohort_size = 50;
constexpr double largest_cohort_size = 100'000;
constexpr double most_planned_visits = 1000;

/// Sorted, and each once.
std::vector<double> grid_values(const Settings& settings, const char* key, Bounds bounds) {
  std::vector<double> values = settings.numbers(key, bounds);
  std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
  return values;
}

std::vector<std::size_t> grid_counts(const Settings& settings, const char* key, Bounds bounds,
                                     std::size_t otherwise) {
  std::vector<std::size_t> counts;
  for (const double value : grid_values(settings, key, bounds)) {
    if (value != std::floor(value)) settings.refuse(key, "give whole numbers");
    counts.push_back(static_cast<std::size_t>(value));
  }
  if (counts.empty()) counts.push_back(otherwise);
  return counts;
}

std::size_t most_visits_in(const Cohort& cohort) {
  std::size_t most = 0;
  for (const Patient& patient : cohort.patients) most = std::max(most, patient.visits.size());
  return most;
}

/// Irregular gaps are exponential, as in the leukaemia cohort, whose gaps have a CV near 1.
std::vector<Visit> built_in_visits(const TrialDesign& design, Random& random) {
  std::vector<Visit> visits(1);
  while (visits.size() < design.visits) {
    if (visits.size() >= design.least_visits && random.uniform() < design.dropout) break;
    const double gap = design.spacing == Spacing::regular
                           ? design.spacing_days
                           : std::ceil(-design.spacing_days * std::log(random.uniform()));
    visits.push_back({visits.back().time + gap});
  }
  return visits;
}

std::vector<Visit> borrowed_visits(const Patient& patient, std::size_t most) {
  std::vector<Visit> visits;
  for (const Visit& visit : patient.visits) {
    if (visits.size() < most) visits.push_back({visit.time});
  }
  return visits;
}

}  // namespace

std::optional<std::string> schedule_file(const Settings& settings) {
  const std::string name = settings.text("calibrate.schedule");
  if (name == "auto" || name == "regular" || name == "irregular") return std::nullopt;
  if (!std::filesystem::exists(name)) {
    settings.refuse("calibrate.schedule", "give regular, irregular or a file that exists");
  }
  return name;
}

std::vector<TrialDesign> read_designs(const Settings& settings, const DesignDefaults& defaults,
                                      const std::optional<Cohort>& schedule) {
  const std::string name = settings.text("calibrate.schedule");
  if (schedule && settings.text("calibrate.spacing") != "auto") {
    settings.refuse("calibrate.spacing", "leave it out, since the file gives the visit times");
  }
  TrialDesign design{
      .least_visits = defaults.least_visits,
      .spacing = name == "auto" ? defaults.spacing
                                : (name == "regular" ? Spacing::regular : Spacing::irregular),
      .spacing_days = settings.number_or_auto("calibrate.spacing", {positive.min, 36'525})
                          .value_or(defaults.spacing_days),
      .dropout = settings.number("calibrate.dropout", unit_interval),
      .schedule = schedule ? &*schedule : nullptr};
  const auto sizes = grid_counts(settings, "calibrate.size", {1, largest_cohort_size},
                                 schedule ? schedule->patients.size() : usual_cohort_size);
  const auto visits = grid_counts(settings, "calibrate.visits",
                                  {static_cast<double>(defaults.least_visits), most_planned_visits},
                                  schedule ? most_visits_in(*schedule) : defaults.visits);
  const std::vector<double> levels = grid_values(settings, "calibrate.noise", positive);
  std::vector<std::optional<double>> noises(levels.begin(), levels.end());
  if (noises.empty()) noises.emplace_back();

  std::vector<TrialDesign> designs;
  for (const std::size_t size : sizes) {
    for (const std::size_t most : visits) {
      for (const std::optional<double> noise : noises) {
        design.size = size;
        design.visits = most;
        design.noise = noise;
        designs.push_back(design);
      }
    }
  }
  return designs;
}

void apply_noise(const TrialDesign& design, const std::string& key, Settings& simulated,
                 Settings& fitted) {
  if (!design.noise) return;
  const Settings::Change change{key, fmt::format("{}", *design.noise), "--noise"};
  if (fitted.text(key) == simulated.text(key)) fitted.set(change);
  simulated.set(change);
}

std::string describe_schedule(const TrialDesign& design) {
  if (design.schedule != nullptr) return "the visit times in " + design.schedule->file;
  return fmt::format(
      "{} {:g} days and {:g}% dropout a visit",
      design.spacing == Spacing::regular ? "visits every" : "exponential gaps of mean",
      design.spacing_days, 100 * design.dropout);
}

std::vector<Patient> planned_patients(const TrialDesign& design, Random& random) {
  const std::size_t digits = std::max<std::size_t>(3, std::to_string(design.size).size());
  std::vector<Patient> patients(design.size);
  for (std::size_t index = 0; index < design.size; ++index) {
    patients[index].id = fmt::format("P{:0{}}", index + 1, digits);
    if (design.schedule == nullptr) {
      patients[index].visits = built_in_visits(design, random);
    } else {
      const std::vector<Patient>& own = design.schedule->patients;
      patients[index].visits = borrowed_visits(own[index % own.size()], design.visits);
    }
  }
  return patients;
}

}  // namespace nadir
