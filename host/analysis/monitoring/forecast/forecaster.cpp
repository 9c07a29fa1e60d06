#include "host/analysis/monitoring/forecast/forecaster.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/core/errors.hpp"
#include "host/core/parallel.hpp"

namespace nadir::monitoring {
namespace {

/// By model, then horizon.
template <class Value>
using ByTask = std::vector<std::vector<Value>>;

const Series& target_series(const Prepared& data, std::size_t imputation, const Options& options) {
  return options.targets == Cells::observed ? data.observed : data.completed[imputation];
}

std::vector<double> last_values(const Prepared& data, std::span<const Origin> origins,
                                InputSet set) {
  const Grid& grid = data.records.grid;
  std::vector<double> values;
  for (const Origin origin : origins) {
    values.push_back(data.observed[grid.cell(origin.patient, last_known(grid, origin, set))]);
  }
  return values;
}

ByTask<double> member_levels(const Forecaster& forecaster, std::size_t imputation,
                             const Prepared& data, std::span<const Origin> origins) {
  const Member& member = forecaster.members[imputation];
  Inputs inputs = inputs_at(data, imputation, origins, forecaster.inputs, forecaster.input_options);
  if (inputs.width() != member.start.centres.size()) {
    throw InputError(
        "The saved forecaster's inputs disagree with its own settings; train it anew.");
  }
  member.start.scale(inputs);
  const ByHorizon linear = member.start.forecast(inputs);
  ByTask<double> all;
  for (const Model model : forecaster.models) {
    if (model == Model::last_value) {
      all.insert(all.end(), horizons, last_values(data, origins, forecaster.inputs));
      continue;
    }
    const ByHorizon remainder =
        model == Model::xgboost ? member.trees->forecast(inputs) : member.network->forecast(inputs);
    for (std::size_t horizon = 0; horizon < horizons; ++horizon) {
      std::vector<double>& levels = all.emplace_back(inputs.anchors);
      const double sd = member.start.regressions[horizon].sd;
      for (std::size_t row = 0; row < origins.size(); ++row) {
        levels[row] += linear[horizon][row] + sd * remainder[horizon][row];
      }
    }
  }
  return all;
}

struct Split {
  std::vector<Origin> fitted;
  std::vector<Origin> held_out;
};

/// The training patients' origins that have a target, split once for each group that is held out.
std::vector<Split> validation_splits(const Prepared& data, const Patients& training,
                                     InputSet inputs, const Options& options, std::uint32_t fold) {
  const Grid& grid = data.records.grid;
  const Series& targets = target_series(data, 0, options);
  std::vector<Origin> origins = origins_of(grid, training, inputs, options);
  std::erase_if(origins, [&](Origin origin) {
    return std::isnan(value_ahead(grid, targets, origin, 0)) &&
           std::isnan(value_ahead(grid, targets, origin, 1));
  });
  Patients usable;
  for (const Origin origin : origins) {
    if (usable.empty() || usable.back() != origin.patient) usable.push_back(origin.patient);
  }
  if (usable.size() < 2) {
    throw InputError(fmt::format(
        "{}: fewer than two training patients have enough results for the inputs '{}' on a grid "
        "of {} days; give more patients, or other --inputs or --step.",
        data.records.cohort.file, name_of(inputs), grid.step));
  }
  Random random(options.seed, {validation_stream, fold});
  shuffle(usable, random);
  const std::size_t groups = std::min(options.validation_groups, usable.size());
  std::vector<std::size_t> group_of(grid.patients());
  for (std::size_t rank = 0; rank < usable.size(); ++rank) group_of[usable[rank]] = rank % groups;
  std::vector<Split> splits(std::min(groups, data.completed.size()));
  for (std::size_t group = 0; group < splits.size(); ++group) {
    auto& [fitted, held_out] = splits[group];
    std::ranges::partition_copy(origins, std::back_inserter(held_out), std::back_inserter(fitted),
                                [&](Origin origin) { return group_of[origin.patient] == group; });
  }
  return splits;
}

Examples examples_at(const Prepared& data, std::size_t imputation, std::span<const Origin> origins,
                     InputSet set, const Options& options) {
  Examples examples{inputs_at(data, imputation, origins, set, options.inputs)};
  const Series& targets = target_series(data, imputation, options);
  for (std::size_t horizon = 0; horizon < horizons; ++horizon) {
    for (std::size_t row = 0; row < origins.size(); ++row) {
      const double target = value_ahead(data.records.grid, targets, origins[row], horizon);
      examples.targets[horizon].push_back(
          static_cast<float>(target - examples.inputs.anchors[row]));
    }
  }
  return examples;
}

Member train_member(const Prepared& data, std::size_t imputation, const Split& split,
                    InputSet inputs, const Options& options, std::uint32_t fold) {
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

ByTask<Residual> member_residuals(const Forecaster& forecaster, std::size_t imputation,
                                  const Prepared& data, std::span<const Origin> origins,
                                  const Options& options) {
  const Series& targets = target_series(data, imputation, options);
  const ByTask<double> levels = member_levels(forecaster, imputation, data, origins);
  ByTask<Residual> residuals(levels.size());
  for (std::size_t task = 0; task < levels.size(); ++task) {
    for (std::size_t row = 0; row < origins.size(); ++row) {
      const double level = levels[task][row];
      const double target = value_ahead(data.records.grid, targets, origins[row], task % horizons);
      if (std::isnan(target - level)) continue;
      residuals[task].push_back({static_cast<float>(level), static_cast<float>(target - level)});
    }
  }
  return residuals;
}

void learn_errors(Forecaster& forecaster, std::span<const ByTask<Residual>> of_members) {
  forecaster.errors.resize(forecaster.models.size());
  parallel_for(forecaster.models.size() * horizons, [&](std::size_t task) {
    std::vector<Residual> all;
    for (const auto& member : of_members) std::ranges::copy(member[task], std::back_inserter(all));
    forecaster.errors[task / horizons][task % horizons] = ResidualQuantiles::learn(std::move(all));
  });
}

/// Apart from the random numbers of every fold.
constexpr std::uint32_t whole_cohort = 1'000'000;

}  // namespace

void fill_from_past(Prepared& data, std::uint64_t seed) {
  data.completed.resize(data.imputers.size());
  parallel_for(data.imputers.size(), [&](std::uint32_t index) {
    const RandomKey key = derive_key(seed, {filling_stream, index});
    data.completed[index] = data.imputers[index].fill(data, key);
  });
}

Prepared prepare(const Records& records, const Patients& training, const Options& options,
                 std::uint32_t fold, const Context& context) {
  const bool split_first = options.order == Order::split_first;
  const Patients from = split_first ? training : records.grid.everyone();
  Prepared data{Standardised::learn(records, from, options), adherence_of(records, options.inputs)};
  if (!split_first) {
    for (Imputation& one : impute_two_sided(data, options, imputation_stream, context))
      data.completed.push_back(std::move(one.values));
    return data;
  }
  data.imputers.resize(options.imputation.imputations);
  parallel_for(data.imputers.size(), [&](std::uint32_t index) {
    context.throw_if_cancelled();
    const Random random(options.seed, {imputation_stream, fold + 1, index});
    data.imputers[index] = PastImputer::learn(data, training, options.imputation, random);
  });
  fill_from_past(data, options.seed);
  return data;
}

std::vector<TaskForecasts> Forecaster::forecast(const Prepared& data,
                                                std::span<const Origin> origins,
                                                const Question& question,
                                                const Scorer& score) const {
  std::vector<ByTask<double>> levels(members.size());
  parallel_for(members.size(), [&](std::size_t member) {
    levels[member] = member_levels(*this, member, data, origins);
  });
  std::vector<TaskForecasts> all(models.size() * horizons);
  std::vector<double> of_members(members.size());
  for (std::size_t index = 0; index < all.size(); ++index) {
    const Task task = all[index].task = {models[index / horizons], inputs, index % horizons};
    for (std::size_t row = 0; row < origins.size(); ++row) {
      std::ranges::transform(levels, of_members.begin(),
                             [&](auto& own) { return own[index][row]; });
      Forecast pooled = errors[index / horizons][task.horizon].pool(of_members, question);
      if (score) score(task, origins[row], of_members, pooled);
      const int format = data.records.grid.of(origins[row].patient)[origins[row].slot].format;
      for (double* value : {&pooled.value, &pooled.lower, &pooled.upper}) {
        *value = data.standardiser.in_units(*value, format);
      }
      all[index].forecasts.push_back({origins[row], pooled});
    }
  }
  return all;
}

std::vector<Forecaster> train(const Prepared& data, const Patients& training,
                              const Options& options, std::uint32_t fold, const Context& context) {
  const std::size_t count = data.completed.size();
  std::vector<Forecaster> forecasters;
  std::vector<std::vector<Split>> splits;
  std::vector<std::vector<ByTask<Residual>>> residuals;
  for (const InputSet inputs : options.input_sets) {
    forecasters.push_back({inputs, options.inputs, options.models, std::vector<Member>(count), {}});
    splits.push_back(validation_splits(data, training, inputs, options, fold));
    residuals.emplace_back(splits.back().size());
  }
  parallel_for(forecasters.size() * count, [&](std::size_t task) {
    context.throw_if_cancelled();
    const std::size_t set = task / count;
    const std::size_t member = task % count;
    Forecaster& forecaster = forecasters[set];
    const Split& split = splits[set][member % splits[set].size()];
    forecaster.members[member] =
        train_member(data, member, split, forecaster.inputs, options, fold);
    // Later members hold out the same patients again, whose errors must count once.
    if (member >= splits[set].size()) return;
    residuals[set][member] = member_residuals(forecaster, member, data, split.held_out, options);
  });
  for (std::size_t set = 0; set < forecasters.size(); ++set) {
    learn_errors(forecasters[set], residuals[set]);
  }
  return forecasters;
}

SavedForecaster SavedForecaster::learn(const Records& records, Options options, Model model,
                                       const Context& context) {
  options = in_order(options, Order::split_first);
  options.models = {model};
  options.input_sets.resize(1);
  const Patients everyone = records.grid.everyone();
  const Prepared data = prepare(records, everyone, options, whole_cohort, context);
  return {.marker = records.cohort.marker,
          .unit = records.cohort.unit,
          .step = records.grid.step,
          .days_per_time = records.cohort.days_per_time,
          .patients = everyone.size(),
          .uses_adherence = !data.adherence.empty(),
          .seed = options.seed,
          .level = options.level,
          .threshold = options.threshold,
          .threshold_format = options.threshold_format,
          .standardiser = data.standardiser,
          .encoding = data.encoding,
          .imputers = data.imputers,
          .forecaster = std::move(train(data, everyone, options, whole_cohort, context).front())};
}

std::string SavedForecaster::threshold_text() const {
  const std::string& shown = threshold_format.empty() ? unit : threshold_format;
  return fmt::format("{}{}{}", threshold, shown.empty() || shown == "%" ? "" : " ", shown);
}

}  // namespace nadir::monitoring
