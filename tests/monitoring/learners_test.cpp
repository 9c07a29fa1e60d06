// The recurrent network and the boosted trees.
#include "host/analysis/monitoring/learners/learners.hpp"
#include "kernels/models/network/gru.hpp"
#include "tests/monitoring/cohorts.hpp"

namespace nadir::monitoring {
namespace {

/// Two targets that no linear model can fit; a fifth of them are missing.
Examples bent_examples(std::size_t rows, std::size_t statics, std::size_t steps, Random& random) {
  Examples examples{{statics, steps, {}}, {}};
  for (std::size_t index = 0; index < rows * examples.inputs.width(); ++index) {
    examples.inputs.values.push_back(static_cast<float>(random.normal()));
  }
  for (std::size_t row = 0; row < rows; ++row) {
    const auto x = examples.inputs.row(row);
    examples.targets[0].push_back(random.uniform() < 0.2 ? NAN : std::abs(x[0]));
    examples.targets[1].push_back(random.uniform() < 0.2 ? NAN : std::abs(x[statics]));
  }
  return examples;
}

/// The GRU written plainly, in double precision and with the exact tanh.
double plain_loss(NetworkShape shape, const std::vector<double>& weights,
                  const Examples& examples) {
  using Vector = std::vector<double>;
  const auto sum = [&](const Vector& x, std::size_t offset, std::size_t columns, std::size_t unit) {
    double total = 0;
    for (std::size_t k = 0; k < x.size(); ++k) total += x[k] * weights[offset + k * columns + unit];
    return total;
  };
  const std::size_t hidden = shape.hidden;
  double loss = 0;
  for (std::size_t row = 0; row < examples.inputs.rows(); ++row) {
    const float* values = examples.inputs.row(row).data();
    Vector statics(values, values + shape.statics);
    statics.push_back(1);
    Vector state(hidden);
    for (std::size_t j = 0; j < hidden; ++j) state[j] = std::tanh(sum(statics, 0, hidden, j));
    for (std::size_t step = 0; step < examples.inputs.steps; ++step) {
      const Vector x{values[shape.statics + 2 * step], values[shape.statics + 2 * step + 1], 1};
      const Vector before = state;
      for (std::size_t j = 0; j < hidden; ++j) {
        const auto input = [&](int gate) { return sum(x, shape.from_input(gate), hidden, j); };
        const auto held = [&](int gate) { return sum(before, shape.from_state(gate), hidden, j); };
        const double reset = 1 / (1 + std::exp(-input(0) - held(0)));
        const double update = 1 / (1 + std::exp(-input(1) - held(1)));
        state[j] = (1 - update) * std::tanh(input(2) + reset * held(2)) + update * before[j];
      }
    }
    for (std::size_t horizon = 0; horizon < horizons; ++horizon) {
      const double error = sum(state, shape.output(), NetworkShape::output_columns, horizon) -
                           examples.targets[horizon][row];
      if (!std::isnan(error)) loss += error * error / 2;
    }
  }
  return loss;
}

double bent_rmse(const ByHorizon& forecasts, const Examples& examples) {
  std::vector<double> squares;
  for (std::size_t horizon = 0; horizon < horizons; ++horizon) {
    for (std::size_t row = 0; row < examples.inputs.rows(); ++row) {
      const double error = forecasts[horizon][row] - examples.targets[horizon][row];
      if (!std::isnan(examples.targets[horizon][row])) squares.push_back(error * error);
    }
  }
  return std::sqrt(mean(squares));
}

TEST(Network, GradientsMatchFiniteDifferencesAtEveryVectorWidth) {
  Random random(3, {});
  struct Case {
    NetworkShape shape;
    std::size_t steps;
    std::size_t rows;
  };
  for (const auto [shape, steps, rows] : {Case{{9, 16}, 3, 37}, Case{{4, 32}, 2, 3}}) {
    const Examples examples = bent_examples(rows, shape.statics, steps, random);
    Network network{shape, std::vector<float>(shape.size())};
    for (float& weight : network.weights) weight = static_cast<float>(0.25 * random.normal());
    std::vector<double> weights(network.weights.begin(), network.weights.end());
    std::vector<double> differences;
    for (double& weight : weights) {
      const double held = std::exchange(weight, weight + 1e-5);
      const double above = plain_loss(shape, weights, examples);
      weight = held - 1e-5;
      differences.push_back((above - plain_loss(shape, weights, examples)) / 2e-5);
      weight = held;
    }
    EXPECT_GT(standard_deviation(differences), 0.01);
    for (const Target target : usable_cpu_targets()) {
      const auto single = network.gradient(examples, target);
      EXPECT_THAT(std::vector<double>(single.begin(), single.end()),
                  ::testing::Pointwise(DoubleNear(5e-5), differences));
    }
  }
}

TEST(Network, TanhIsWithinItsStatedError) {
  for (int step = -5000; step < 5000; ++step) {
    const float x = 0.01F * static_cast<float>(step);
    EXPECT_NEAR(rational_tanh(x), std::tanh(x), 1e-4F) << x;
  }
}

TEST(Learners, FitWhatALinearModelCannot) {
  Random random(4, {});
  const Options options = read_options(Settings());
  const Examples training = bent_examples(2000, 2, 2, random);
  const Examples validation = bent_examples(500, 2, 2, random);
  const Examples test = bent_examples(500, 2, 2, random);
  // The best linear model leaves the SD of a half-normal, 0.60.
  const Network network = Network::learn(training, validation, options.network, random);
  EXPECT_LT(bent_rmse(network.forecast(test.inputs), test), 0.1);
  const Trees trees = Trees::learn(training, validation, options.trees);
  EXPECT_LT(bent_rmse(trees.forecast(test.inputs), test), 0.2);
  EXPECT_EQ(Trees::load(trees.columns(), trees.save()).forecast(test.inputs),
            trees.forecast(test.inputs));
}

TEST(Learners, StopBeforeAnyStepThatHarmsHeldOutPatients) {
  Random random(5, {});
  const Options options = read_options(Settings());
  const Examples training = bent_examples(500, 2, 2, random);
  Examples opposite = training;
  for (auto& targets : opposite.targets) {
    for (float& target : targets) target = -target;
  }
  const ByHorizon nothing{std::vector<float>(500), std::vector<float>(500)};
  EXPECT_EQ(Network::learn(training, opposite, options.network, random).forecast(training.inputs),
            nothing);
  EXPECT_EQ(Trees::learn(training, opposite, options.trees).forecast(training.inputs), nothing);
}

}  // namespace
}  // namespace nadir::monitoring
