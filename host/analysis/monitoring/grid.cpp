#include "host/analysis/monitoring/grid.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <numeric>

#include "host/core/errors.hpp"
#include "host/data/sampling.hpp"

namespace nadir::monitoring {
namespace {

constexpr double max_slots = 2000;
constexpr std::size_t max_cells = 100'000'000;

/// For each grid time up to the last result, its visit or none.
std::vector<const Visit*> nearest_visits(const std::vector<Visit>& visits, double step) {
  std::vector<const Visit*> chosen;
  for (auto next = visits.begin(); next != visits.end();) {
    const double day = static_cast<double>(chosen.size()) * step;
    while (next != visits.end() && next->time < day - step / 2) ++next;
    auto best = visits.end();
    for (auto visit = next; visit != visits.end() && visit->time <= day + step / 2; ++visit) {
      if (best == visits.end() || std::abs(visit->time - day) < std::abs(best->time - day)) {
        best = visit;
      }
    }
    chosen.push_back(best == visits.end() ? nullptr : &*best);
    if (best != visits.end()) next = best + 1;
  }
  while (!chosen.empty() && chosen.back() == nullptr) chosen.pop_back();
  return chosen;
}

void list_unaligned(Cohort& cohort, const Patient& patient, std::vector<const Visit*> chosen,
                    double step) {
  std::erase(chosen, nullptr);
  for (const Visit& visit : patient.visits) {
    if (std::binary_search(chosen.begin(), chosen.end(), &visit)) continue;
    cohort.left_out.push_back({cohort.file, visit.row, patient.id,
                               visit.time < -step / 2 ? "over half a grid step before treatment"
                                                      : "another result stands for its grid time"});
  }
}

}  // namespace

Patients Grid::everyone() const {
  Patients all(patients());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

double usual_step(const Cohort& cohort) {
  constexpr std::array<double, 4> steps{30, 90, 180, 365};
  const double gap = summarise_sampling(cohort).median_gap;
  if (std::isnan(gap)) {
    throw InputError(cohort.file + ": no patient has results on two days; a series is needed.");
  }
  return *std::min_element(steps.begin(), steps.end(), [&](double left, double right) {
    return std::abs(left - gap) < std::abs(right - gap);
  });
}

Grid align(Cohort& cohort, double step, const FormatOf& format_of, LastCell last) {
  Grid grid{.step = step};
  for (std::size_t index = 0; index < cohort.patients.size(); ++index) {
    const Patient& patient = cohort.patients[index];
    const Visit& latest = patient.visits.back();
    if (latest.time / step > max_slots || grid.cells.size() > max_cells) {
      throw InputError(fmt::format(
          "{}, row {}: with day {} and a step of {} days, the grid passes its limit of {} times "
          "and {} cells; check the time and --time-unit, or give a longer --step.",
          cohort.file, latest.row, latest.time, step, max_slots, max_cells));
    }
    auto chosen = nearest_visits(patient.visits, step);
    if (last == LastCell::latest && !chosen.empty()) chosen.back() = &latest;
    list_unaligned(cohort, patient, chosen, step);

    const auto cell_of = [&](const Visit& visit) {
      return Cell{visit.time, visit.value, format_of(index, visit), true, visit.censored};
    };
    grid.baselines.push_back(cell_of(patient.visits.front()));
    int format = grid.baselines.back().format;
    for (std::size_t slot = 0; slot < chosen.size(); ++slot) {
      grid.cells.push_back(chosen[slot] != nullptr
                               ? cell_of(*chosen[slot])
                               : Cell{.time = grid.day(slot), .format = format});
      format = grid.cells.back().format;
    }
    const auto first = std::find_if(chosen.begin(), chosen.end(),
                                    [](const Visit* visit) { return visit != nullptr; });
    grid.first.push_back(static_cast<std::size_t>(first - chosen.begin()));
    grid.starts.push_back(grid.cells.size());
    grid.slots = std::max(grid.slots, chosen.size());
  }
  return grid;
}

}  // namespace nadir::monitoring
