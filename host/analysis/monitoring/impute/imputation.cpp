#include "host/analysis/monitoring/impute/imputation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "host/core/errors.hpp"
#include "host/core/parallel.hpp"
#include "host/core/statistics.hpp"

namespace nadir::monitoring {
namespace {

constexpr std::size_t max_covariate_columns = 200;
/// Without leads a value depends on earlier ones only, so one pass would do. The second brings up
/// to date the later grid times that a sparse one pools.
constexpr std::size_t passes_from_past = 2;

enum class Sides { both, past };

/// Builds a regression's terms from centred values.
struct LocalTerms {
  const Standardised& data;
  Sides sides;
  std::size_t neighbours;
  Edges edges;
  std::vector<double> terms = std::vector(first_covariate() + data.design.columns.size(), 1.0);

  std::size_t size() const { return terms.size(); }
  std::size_t first_covariate() const { return 1 + neighbours * (sides == Sides::both ? 2 : 1); }

  /// Where a patient's values begin: nothing is filled from the past before the first result.
  std::size_t begin(std::size_t patient) const {
    return sides == Sides::both ? 0 : data.records.grid.first[patient];
  }

  /// Whether a result has the nearest neighbours that every imputed value has.
  bool enters(std::size_t patient, std::size_t slot) const {
    if (sides == Sides::past) return slot > begin(patient);
    return edges == Edges::mean || slot + 1 < data.records.grid.length(patient);
  }

  std::span<const double> at(const Series& centred, std::size_t patient, std::size_t slot) {
    const double* here = &centred[data.records.grid.cell(patient, slot)];
    put_side(here, -1, slot - begin(patient), &terms[1]);
    if (sides == Sides::both) {
      put_side(here, 1, data.records.grid.length(patient) - 1 - slot, &terms[1 + neighbours]);
    }
    const std::size_t columns = data.design.columns.size();
    std::copy_n(data.design.values.data() + patient * columns, columns,
                terms.data() + first_covariate());
    return terms;
  }

  void put_side(const double* here, std::ptrdiff_t direction, std::size_t available,
                double* side) const {
    // Day 0 has no lag, and its nearest value is the first lead.
    double value = available == 0 && edges == Edges::nearest ? here[-direction] : 0;
    for (std::size_t distance = 0; distance < neighbours; ++distance) {
      if (distance < available) {
        here += direction;
        value = *here;
      } else if (edges == Edges::mean) {
        value = 0;
      }
      side[distance] = value;
    }
  }
};

/// The state of one imputation as it sweeps over the grid times.
class LocalChain {
 public:
  LocalChain(const Standardised& data, const Patients& patients, Sides sides,
             const ImputationOptions& options, Random random)
      : data_(data),
        options_(options),
        random_(random),
        terms_{data, sides, options.neighbours, options.edges},
        centred_(data.observed.size()) {
    sort_cells(patients);
    check_size();
    centre_values(patients);
    for (std::size_t slot = 0; slot < slots(); ++slot) equations_.push_back(equations_at(slot));
  }

  std::size_t slots() const { return entrants_.size(); }
  bool has_gaps(std::size_t slot) const { return !gaps_[slot].empty(); }
  std::size_t observed(std::size_t slot) const { return entrants_[slot].size(); }
  double centre() const { return centre_; }

  struct Step {
    LeastSquares fit;
    Regression used;
    std::size_t rows;
  };

  /// Refits one grid time and imputes its gaps anew. Pooled neighbours keep their latest sums.
  Step update(std::size_t slot, Method method) {
    equations_[slot] = equations_at(slot);
    // The range widens until it has enough rows, or holds every grid time.
    const double wanted = options_.rows_per_term * static_cast<double>(terms_.size());
    std::size_t begin = slot;
    std::size_t end = slot + 1;
    for (std::size_t rows = observed(slot);
         rows < static_cast<std::size_t>(wanted) + 2 && end - begin < slots();) {
      if (begin > 0) rows += observed(--begin);
      if (end < slots()) rows += observed(end++);
    }
    NormalEquations pooled(terms_.size());
    for (std::size_t other = begin; other < end; ++other) {
      if (observed(other) > 0) pooled += equations_[other];
    }
    const LeastSquares fit(pooled, penalties(pooled));
    Step step{fit, options_.draw_coefficients ? fit.draw(random_) : fit.estimate(), pooled.rows()};
    if (method == Method::matching) {
      match(slot, begin, end, step);
    } else {
      for (const std::size_t patient : gaps_[slot]) {
        centred_[grid_.cell(patient, slot)] =
            step.used.at(terms_.at(centred_, patient, slot)) + step.used.sd * random_.normal();
      }
    }
    return step;
  }

  Series completed() const {
    Series values = data_.observed;
    for (std::size_t slot = 0; slot < slots(); ++slot) {
      for (const std::size_t patient : gaps_[slot]) {
        values[grid_.cell(patient, slot)] = centred_[grid_.cell(patient, slot)] + centre_;
      }
    }
    return values;
  }

 private:
  void sort_cells(const Patients& patients) {
    for (const std::size_t patient : patients) {
      const std::size_t length = grid_.length(patient);
      entrants_.resize(std::max(slots(), length));
      gaps_.resize(slots());
      for (std::size_t slot = terms_.begin(patient); slot < length; ++slot) {
        if (std::isnan(data_.observed[grid_.cell(patient, slot)])) {
          gaps_[slot].push_back(patient);
        } else if (terms_.enters(patient, slot)) {
          entrants_[slot].push_back(patient);
        }
      }
    }
  }

  void check_size() const {
    if (data_.design.columns.size() > max_covariate_columns) {
      throw InputError(fmt::format(
          "The covariates make {} columns, and imputation takes at most {}; name fewer.",
          data_.design.columns.size(), max_covariate_columns));
    }
    std::size_t rows = 0;
    for (const Patients& entrants : entrants_) rows += entrants.size();
    if (rows >= terms_.size() + 2) return;
    throw InputError(fmt::format(
        "{}: the regressions have {} terms but only {} results to learn from on a grid of {} days; "
        "give more patients, fewer covariates or a shorter --step.",
        data_.records.cohort.file, terms_.size(), rows, grid_.step));
  }

  /// One centre serves every grid time: means by time would add their noise to pooled regressions.
  /// Gaps start at it.
  void centre_values(const Patients& patients) {
    std::vector<double> results;
    for (const std::size_t patient : patients) {
      const double* values = data_.observed.data() + grid_.cell(patient, 0);
      std::copy_if(values, values + grid_.length(patient), std::back_inserter(results),
                   [](double value) { return !std::isnan(value); });
    }
    centre_ = mean(results);
    std::ranges::transform(data_.observed, centred_.begin(),
                           [&](double value) { return std::isnan(value) ? 0 : value - centre_; });
  }

  NormalEquations equations_at(std::size_t slot) {
    NormalEquations equations(terms_.size());
    const Patients& entrants = entrants_[slot];
    for (std::size_t index = 0; index < entrants.size(); ++index) {
      // A grid time cuts across the records, so in a large cohort each row misses the caches.
      constexpr std::size_t ahead = 16;
      if (index + ahead < entrants.size()) {
        const std::size_t coming = grid_.cell(entrants[index + ahead], slot);
        __builtin_prefetch(&centred_[coming - std::min(coming, options_.neighbours)]);
        __builtin_prefetch(&centred_[std::min(coming + options_.neighbours, centred_.size() - 1)]);
      }
      const std::size_t patient = entrants[index];
      equations.add(terms_.at(centred_, patient, slot), centred_[grid_.cell(patient, slot)]);
    }
    return equations;
  }

  /// Weak priors keep a term that is constant or repeated at a grid time from wild draws: a
  /// covariate's effect is of the order of the residual SD, and a neighbour's prior is worth a
  /// tenth of a row.
  std::vector<double> penalties(const NormalEquations& equations) const {
    std::vector<double> penalties(terms_.size(), 1.0);
    for (std::size_t term = 0; term < terms_.first_covariate(); ++term) {
      if (equations.mean_square(term) > 0) penalties[term] = 0.1 * equations.mean_square(term);
    }
    return penalties;
  }

  /// Type 1 matching: donors by the estimated coefficients, recipients by the drawn ones.
  void match(std::size_t slot, std::size_t begin, std::size_t end, const Step& step) {
    std::vector<std::pair<double, double>> donors;  // prediction, value
    for (std::size_t other = begin; other < end; ++other) {
      for (const std::size_t patient : entrants_[other]) {
        donors.emplace_back(step.fit.estimate().at(terms_.at(centred_, patient, other)),
                            centred_[grid_.cell(patient, other)]);
      }
    }
    std::ranges::sort(donors);
    for (const std::size_t patient : gaps_[slot]) {
      const double wanted = step.used.at(terms_.at(centred_, patient, slot));
      auto high = std::ranges::lower_bound(donors, wanted, {}, &std::pair<double, double>::first);
      auto low = high;
      const std::size_t count = std::min(options_.donors, donors.size());
      for (std::size_t taken = 0; taken < count; ++taken) {
        const bool below = high == donors.end() || (low != donors.begin() &&
                                                    wanted - low[-1].first <= high->first - wanted);
        below ? --low : ++high;
      }
      centred_[grid_.cell(patient, slot)] =
          low[static_cast<std::ptrdiff_t>(random_.index(count))].second;
    }
  }

  const Standardised& data_;
  const Grid& grid_ = data_.records.grid;
  const ImputationOptions& options_;
  Random random_;
  LocalTerms terms_;
  Series centred_;
  double centre_ = 0;
  // For each grid time:
  std::vector<Patients> entrants_;  // whose result enters its regression
  std::vector<Patients> gaps_;      // whose value is imputed
  std::vector<NormalEquations> equations_;
};

Imputation impute_once(const Standardised& data, const ImputationOptions& options, Random random) {
  const auto missing = [](double value) { return std::isnan(value); };
  if (std::ranges::none_of(data.observed, missing)) return {data.observed, {}};
  LocalChain chain(data, data.records.grid.everyone(), Sides::both, options, random);
  Imputation imputation;
  for (std::size_t sweep = 0; sweep < options.sweeps; ++sweep) {
    for (std::size_t slot = 0; slot < chain.slots(); ++slot) {
      const auto step = chain.update(slot, options.method);
      if (!chain.has_gaps(slot)) continue;
      imputation.fits.push_back({sweep, slot, chain.observed(slot), step.rows, step.fit.estimate(),
                                 step.fit.standard_errors()});
    }
  }
  imputation.values = chain.completed();
  return imputation;
}

}  // namespace

std::vector<Imputation> impute_two_sided(const Standardised& data, const Options& options,
                                         Stream stream, const Context& context) {
  std::vector<Imputation> imputations(options.imputation.imputations);
  parallel_for(imputations.size(), [&](std::uint32_t index) {
    context.throw_if_cancelled();
    imputations[index] = impute_once(data, options.imputation, {options.seed, {stream, 0, index}});
  });
  return imputations;
}

std::vector<double> values_at(const std::vector<Imputation>& imputations, std::size_t cell) {
  std::vector<double> values;
  for (const Imputation& imputation : imputations) values.push_back(imputation.values[cell]);
  return values;
}

std::vector<std::string> term_names(const Design& design, const ImputationOptions& options) {
  std::vector<std::string> names{"intercept"};
  for (const char* side : {"lag", "lead"}) {
    for (std::size_t distance = 1; distance <= options.neighbours; ++distance) {
      names.push_back(fmt::format("{}{}", side, distance));
    }
  }
  names.insert(names.end(), design.columns.begin(), design.columns.end());
  return names;
}

PastImputer PastImputer::learn(const Standardised& data, const Patients& training,
                               const ImputationOptions& options, Random random) {
  LocalChain chain(data, training, Sides::past, options, random);
  PastImputer imputer{options.neighbours, options.edges, chain.centre(),
                      std::vector<Regression>(chain.slots())};
  for (std::size_t pass = 0; pass < passes_from_past; ++pass) {
    // Nothing comes before day 0, so it has no regression.
    for (std::size_t slot = 1; slot < chain.slots(); ++slot) {
      auto step = chain.update(slot, Method::normal);
      imputer.regressions[slot] = std::move(step.used);
      if (pass == 0 && step.rows > chain.observed(slot)) ++imputer.pooled;
    }
  }
  return imputer;
}

Series PastImputer::fill(const Standardised& data, RandomKey key) const {
  const Grid& grid = data.records.grid;
  LocalTerms terms{data, Sides::past, neighbours, edges};
  Series values = data.observed;
  Series centred(values.size());
  for (std::size_t patient = 0; patient < grid.patients(); ++patient) {
    const std::uint64_t id = std::hash<std::string>{}(data.records.cohort.patients[patient].id);
    Random random(id, {key[0], key[1]});
    for (std::size_t slot = terms.begin(patient); slot < grid.length(patient); ++slot) {
      const std::size_t cell = grid.cell(patient, slot);
      if (std::isnan(values[cell])) {
        const Regression& regression = regressions[std::min(slot, regressions.size() - 1)];
        values[cell] = centre + regression.at(terms.at(centred, patient, slot)) +
                       regression.sd * random.normal();
      }
      centred[cell] = values[cell] - centre;
    }
  }
  return values;
}

}  // namespace nadir::monitoring
