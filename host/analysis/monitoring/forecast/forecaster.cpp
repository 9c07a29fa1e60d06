#include "host/analysis/monitoring/forecast/forecaster.hpp"

#include <fmt/core.h>

#include <cmath>

#include "host/core/errors.hpp"
#include "host/core/parallel.hpp"

namespace nadir::monitoring {
namespace {

using Levels = std::array<std::vector<double>, horizons>;
using Residuals = std::array<std::vector<Residual>, horizons>;

const Series& target_series(const Prepared& data, std::size_t imputation, const Options& options) {
  return options.targets == Cells::observed ? data.observed : data.completed[imputation];
}

Levels last_values(const Prepared& data, std::span<const Origin> origins, InputSet inputs) {
  const Grid& grid = data.records.grid;
  std::vector<double> values;
  for (const Origin origin : origins) {
    const auto slot = static_cast<std::size_t>(last_known(grid, origin, inputs));
    values.push_back(data.observed[grid.starts[origin.patient] + slot]);
  }
  return {values, values};
}

/// One member's forecasts by each of the forecaster's models.
std::vector<Levels> member_levels(const Forecaster& forecaster, std::size_t imputation,
                                  const Prepared& data, std::span<const Origin> origins) {
  const Member& member = forecaster.members[imputation];
  auto [inputs, anchors] =
      inputs_at(data, imputation, origins, forecaster.inputs, forecaster.input_options);
  if (inputs.width() != member.start.centres.size()) {
    throw InputError(
        "The saved forecaster's inputs disagree with its own settings; train it anew.");
  }
  member.start.scale(inputs);
  const ByHorizon linear = member.start.forecast(inputs);
  std::vector<Levels> all;
  for (const Model model : forecaster.models) {
    if (model == Model::last_value) {
      all.push_back(last_values(data, origins, forecaster.inputs));
      continue;
    }
    const ByHorizon remainder =
        model == Model::xgboost ? member.trees->forecast(inputs) : member.network->forecast(inputs);
    Levels& levels = all.emplace_back(Levels{anchors, anchors});
    for (std::size_t horizon = 0; horizon < horizons; ++horizon) {
      const double sd = member.start.regressions[horizon].sd;
      for (std::size_t row = 0; row < origins.size(); ++row) {
        levels[horizon][row] += linear[horizon][row] + sd * remainder[horizon][row];
      }
    }
  }
  return all;
}

/// The training patients' origins that have a target, with each one's validation group.
struct TrainingOrigins {
  std::vector<Origin> origins;
  std::vector<std::size_t> group_of_patient;
  std::size_t groups = 0;

  TrainingOrigins(const Prepared& data, const Patients& training, InputSet inputs,
                  const Options& options, std::uint32_t fold)
      : origins(origins_of(data.records.grid, training, inputs, options)),
        group_of_patient(data.records.grid.patients()) {
    const Series& targets = target_series(data, 0, options);
    std::erase_if(origins, [&](Origin origin) {
      return std::isnan(value_ahead(data.records.grid, targets, origin, 0)) &&
             std::isnan(value_ahead(data.records.grid, targets, origin, 1));
    });
    Patients usable;
    for (const Origin origin : origins) {
      if (usable.empty() || usable.back() != origin.patient) usable.push_back(origin.patient);
    }
    if (usable.size() < 2) {
      throw InputError(fmt::format(
          "{}: fewer than two training patients have enough results for the inputs '{}' on a grid "
          "of {} days; give more patients, or other --inputs or --step.",
          data.records.cohort.file, name_of(inputs), data.records.grid.step));
    }
    Random random(options.seed, {validation_stream, fold});
    shuffle(usable, random);
    groups = std::min(options.validation_groups, usable.size());
    for (std::size_t rank = 0; rank < usable.size(); ++rank) {
      group_of_patient[usable[rank]] = rank % groups;
    }
  }

  struct Split {
    std::vector<Origin> fitted;
    std::vector<Origin> held_out;
  };

  Split split(std::size_t imputation) const {
    Split split;
    for (const Origin origin : origins) {
      const bool held = group_of_patient[origin.patient] == imputation % groups;
      (held ? split.held_out : split.fitted).push_back(origin);
    }
    return split;
  }
};

Examples examples_at(const Prepared& data, std::size_t imputation, std::span<const Origin> origins,
                     InputSet set, const Options& options) {
  auto [inputs, anchors] = inputs_at(data, imputation, origins, set, options.inputs);
  Examples examples{std::move(inputs), {}};
  const Series& targets = target_series(data, imputation, options);
  for (std::size_t horizon = 0; horizon < horizons; ++horizon) {
    for (std::size_t row = 0; row < origins.size(); ++row) {
      examples.targets[horizon].push_back(static_cast<float>(
          value_ahead(data.records.grid, targets, origins[row], horizon) - anchors[row]));
    }
  }
  return examples;
}

Member train_member(const Prepared& data, std::size_t imputation,
                    const TrainingOrigins::Split& split, InputSet inputs, const Options& options,
                    std::uint32_t fold) {
  Examples fitted = examples_at(data, imputation, split.fitted, inputs, options);
  Examples held_out = examples_at(data, imputation, split.held_out, inputs, options);
  Member member{LinearStart::learn(fitted, options.ridge)};
  member.start.leave_remainder(fitted);
  member.start.leave_remainder(held_out);
  for (const Model model : options.models) {
    if (model == Model::xgboost) member.trees = Trees::learn(fitted, held_out, options.trees);
    if (model == Model::rnn) {
      const Random random(options.seed, {network_stream, fold, static_cast<std::uint32_t>(inputs),
                                         static_cast<std::uint32_t>(imputation)});
      member.network = Network::learn(fitted, held_out, options.network, random);
    }
  }
  return member;
}

/// For each of the forecaster's models.
std::vector<Residuals> member_residuals(const Forecaster& forecaster, std::size_t imputation,
                                        const Prepared& data, std::span<const Origin> origins,
                                        const Options& options) {
  const Series& targets = target_series(data, imputation, options);
  std::vector<Residuals> all;
  for (const Levels& levels : member_levels(forecaster, imputation, data, origins)) {
    Residuals& residuals = all.emplace_back();
    for (std::size_t horizon = 0; horizon < horizons; ++horizon) {
      for (std::size_t row = 0; row < origins.size(); ++row) {
        const double level = levels[horizon][row];
        const double error = value_ahead(data.records.grid, targets, origins[row], horizon) - level;
        if (std::isnan(error)) continue;
        residuals[horizon].push_back({static_cast<float>(level), static_cast<float>(error)});
      }
    }
  }
  return all;
}

/// `residuals` is by member, then by model.
void learn_errors(Forecaster& forecaster, std::span<const std::vector<Residuals>> residuals) {
  forecaster.errors.resize(forecaster.models.size());
  parallel_for(forecaster.models.size() * horizons, [&](std::size_t task) {
    const std::size_t model = task / horizons;
    const std::size_t horizon = task % horizons;
    std::vector<Residual> all;
    for (const auto& member : residuals) {
      if (member.empty()) continue;
      all.insert(all.end(), member[model][horizon].begin(), member[model][horizon].end());
    }
    forecaster.errors[model][horizon] = ResidualQuantiles::learn(std::move(all));
  });
}

Incomplete incomplete_of(const Prepared& data) {
  return {data.records.cohort, data.records.grid, data.observed, data.design};
}

/// Apart from the random numbers of every fold.
constexpr std::uint32_t whole_cohort = 1'000'000;

}  // namespace

void fill_from_past(Prepared& data, const std::vector<PastImputer>& imputers, std::uint64_t seed) {
  data.completed.resize(imputers.size());
  parallel_for(imputers.size(), [&](std::size_t imputation) {
    data.completed[imputation] = imputers[imputation].fill(
        incomplete_of(data),
        derive_key(seed, {filling_stream, static_cast<std::uint32_t>(imputation)}));
  });
}

Preparation prepare(const Records& records, const Adherence& adherence, const Patients& training,
                    const Options& options, std::uint32_t fold, const Context& context) {
  const bool split_first = options.order == Order::split_first;
  const Patients learned_from = split_first ? training : records.grid.everyone();
  Preparation preparation{{records, adherence, Standardiser::learn(records, learned_from, options),
                           Encoding::learn(records.covariates, learned_from)}};
  Prepared& data = preparation.data;
  data.observed = data.standardiser.standardised(records.grid);
  data.design = data.encoding.apply(records.covariates, records.grid.everyone());
  const std::size_t count = options.imputation.imputations;
  data.completed.resize(count);
  preparation.imputers.resize(split_first ? count : 0);
  parallel_for(count, [&](std::size_t index) {
    context.throw_if_cancelled();
    const Random random(options.seed, {imputation_stream, split_first ? fold + 1 : 0,
                                       static_cast<std::uint32_t>(index)});
    if (split_first) {
      preparation.imputers[index] =
          PastImputer::learn(incomplete_of(data), training, options.imputation, random);
    } else {
      data.completed[index] =
          impute_two_sided(incomplete_of(data), options.imputation, random).values;
    }
  });
  if (split_first) fill_from_past(data, preparation.imputers, options.seed);
  return preparation;
}

std::vector<MemberForecasts> Forecaster::forecast(const Prepared& data,
                                                  std::span<const Origin> origins) const {
  const std::size_t count = members.size();
  const std::vector<double> blank(origins.size() * count);
  std::vector<MemberForecasts> forecasts(models.size(), {count, {blank, blank}});
  parallel_for(count, [&](std::size_t member) {
    const auto levels = member_levels(*this, member, data, origins);
    for (std::size_t model = 0; model < models.size(); ++model) {
      for (std::size_t horizon = 0; horizon < horizons; ++horizon) {
        for (std::size_t row = 0; row < origins.size(); ++row) {
          forecasts[model].values[horizon][row * count + member] = levels[model][horizon][row];
        }
      }
    }
  });
  return forecasts;
}

std::vector<Forecaster> train(const Prepared& data, const Patients& training,
                              const Options& options, std::uint32_t fold, const Context& context) {
  const std::size_t count = data.completed.size();
  std::vector<Forecaster> forecasters;
  std::vector<TrainingOrigins> origins;
  for (const InputSet inputs : options.input_sets) {
    forecasters.push_back({inputs, options.inputs, options.models, std::vector<Member>(count), {}});
    origins.emplace_back(data, training, inputs, options, fold);
  }
  std::vector<std::vector<Residuals>> residuals(forecasters.size() * count);
  parallel_for(residuals.size(), [&](std::size_t task) {
    context.throw_if_cancelled();
    Forecaster& forecaster = forecasters[task / count];
    const std::size_t imputation = task % count;
    const auto split = origins[task / count].split(imputation);
    forecaster.members[imputation] =
        train_member(data, imputation, split, forecaster.inputs, options, fold);
    // Later members hold out the same patients again, whose errors must count once.
    if (imputation < origins[task / count].groups) {
      residuals[task] = member_residuals(forecaster, imputation, data, split.held_out, options);
    }
  });
  for (std::size_t set = 0; set < forecasters.size(); ++set) {
    learn_errors(forecasters[set], std::span(residuals).subspan(set * count, count));
  }
  return forecasters;
}

SavedForecaster SavedForecaster::learn(const Records& records, Options options, Model model,
                                       const Context& context) {
  options.order = Order::split_first;
  options.origins = options.targets = Cells::observed;
  options.inputs.adherence_until = AdherenceUntil::forecast;
  options.models = {model};
  options.input_sets.resize(1);
  const Patients everyone = records.grid.everyone();
  const Adherence adherence = adherence_of(records, options.inputs);
  auto [data, imputers] = prepare(records, adherence, everyone, options, whole_cohort, context);
  return {.marker = records.cohort.marker,
          .unit = records.cohort.unit,
          .step = records.grid.step,
          .days_per_time = records.cohort.days_per_time,
          .patients = everyone.size(),
          .uses_adherence = !adherence.empty(),
          .seed = options.seed,
          .level = options.level,
          .threshold = options.threshold,
          .threshold_format = options.threshold_format,
          .standardiser = data.standardiser,
          .encoding = data.encoding,
          .imputers = std::move(imputers),
          .forecaster = std::move(train(data, everyone, options, whole_cohort, context).front())};
}

std::string SavedForecaster::threshold_text() const {
  const std::string& shown = threshold_format.empty() ? unit : threshold_format;
  return fmt::format("{}{}{}", threshold, shown.empty() || shown == "%" ? "" : " ", shown);
}

}  // namespace nadir::monitoring
