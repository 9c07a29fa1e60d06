#include "host/analysis/monitoring/network.hpp"

#include <Eigen/Core>
#include <boost/align/aligned_allocator.hpp>
#include <cmath>
#include <numeric>

#include "host/analysis/monitoring/early_stop.hpp"

namespace nadir::monitoring {
namespace {

/// Aligned to cache lines, since the widest loads span one.
using Floats = std::vector<float, boost::alignment::aligned_allocator<float, 64>>;
using FloatMatrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using RowOrder = std::vector<std::uint32_t>;

Eigen::Map<Eigen::ArrayXf> as_array(Floats& values) {
  return {values.data(), static_cast<Eigen::Index>(values.size())};
}

RowOrder rows_in_order(std::size_t count) {
  RowOrder order(count);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

/// Calls use(rows) for consecutive parts of at most `size` rows.
template <class Use>
void for_parts(std::span<const std::uint32_t> rows, std::size_t size, const Use& use) {
  for (std::size_t begin = 0; begin < rows.size(); begin += size) {
    use(rows.subspan(begin, std::min(size, rows.size() - begin)));
  }
}

/// The forward and backward passes over a block of rows.
class NetworkPass {
 public:
  NetworkPass(NetworkShape shape, std::size_t steps, const NetworkLoops& loops)
      : shape_(shape),
        loops_(loops),
        statics_(rows * shape.static_rows()),
        steps_(steps, Step(rows * shape.hidden)),
        last_state_(rows * shape.hidden),
        outputs_(rows * NetworkShape::output_columns),
        slope_(rows * shape.hidden),
        transposed_(shape.size()) {
    for (std::size_t row = 0; row < rows; ++row) {
      statics_[row * shape.static_rows() + shape.statics] = 1;
      for (Step& step : steps_) step.inputs[row * NetworkShape::step_rows + Inputs::step_width] = 1;
    }
  }

  ByHorizon forecast(const Floats& weights, const Inputs& inputs) {
    ByHorizon forecasts;
    for_parts(rows_in_order(inputs.rows()), rows, [&](auto block) {
      forward(weights.data(), inputs, block);
      for (std::size_t row = 0; row < block.size(); ++row) {
        for (std::size_t horizon = 0; horizon < horizons; ++horizon) {
          forecasts[horizon].push_back(outputs_[row * NetworkShape::output_columns + horizon]);
        }
      }
    });
    return forecasts;
  }

  void gradient(const Floats& weights, const Examples& examples,
                std::span<const std::uint32_t> batch, Floats& gradient) {
    // Shuffled rows of a large cohort lie outside the caches.
    for (const std::uint32_t row : batch) {
      __builtin_prefetch(&examples.inputs.row(row).front());
      __builtin_prefetch(&examples.inputs.row(row).back());
      for (const auto& targets : examples.targets) __builtin_prefetch(&targets[row]);
    }
    as_array(gradient).setZero();
    for (std::size_t gate = 0; gate < NetworkShape::gates; ++gate) {
      transpose(weights, shape_.from_state(gate), shape_.hidden);
    }
    transpose(weights, shape_.output(), NetworkShape::output_columns);
    for_parts(batch, rows, [&](auto block) {
      forward(weights.data(), examples.inputs, block);
      outputs_to_errors(examples.targets, block);
      backward(gradient.data());
    });
  }

 private:
  static constexpr std::size_t rows = Network::block_rows;
  static constexpr std::size_t candidate = 2;

  struct Step {
    explicit Step(std::size_t size)
        : state(size), gates{Floats(size), Floats(size), Floats(size)}, recurrent(size) {}

    GateArrays arrays() {
      return {state.size(),    state.data(),    gates[0].data(),
              gates[1].data(), gates[2].data(), recurrent.data()};
    }
    /// The candidate keeps the state's part apart, for the reset gate to scale.
    Floats& from_state(std::size_t gate) { return gate == candidate ? recurrent : gates[gate]; }

    Floats inputs = Floats(rows * NetworkShape::step_rows);
    Floats state;  // before the step
    std::array<Floats, NetworkShape::gates> gates;
    Floats recurrent;
  };

  static Product times(const Floats& block, const float* weights, Floats& result) {
    const std::size_t inner = block.size() / rows;
    return {block.data(), inner, 1, weights, result.data(), rows, inner, result.size() / rows};
  }

  /// Adds block' slope to a matrix of the gradient.
  void add_outer(const Floats& block, const Floats& slope, float* gradient) const {
    const std::size_t width = block.size() / rows;
    loops_.multiply_add(
        {block.data(), 1, width, slope.data(), gradient, width, rows, slope.size() / rows});
  }

  void transpose(const Floats& weights, std::size_t offset, std::size_t columns) {
    const auto height = static_cast<Eigen::Index>(shape_.hidden);
    const auto width = static_cast<Eigen::Index>(columns);
    FloatMatrix::Map(&transposed_[offset], width, height) =
        FloatMatrix::Map(&weights[offset], height, width).transpose();
  }

  /// Rows past the block's end keep earlier inputs; their errors are set to 0.
  void load(const Inputs& inputs, std::span<const std::uint32_t> block) {
    for (std::size_t row = 0; row < block.size(); ++row) {
      const float* values = inputs.row(block[row]).data();
      const auto statics = static_cast<Eigen::Index>(shape_.statics);
      Eigen::ArrayXf::Map(&statics_[row * shape_.static_rows()], statics) =
          Eigen::ArrayXf::Map(values, statics);
      values += shape_.statics;
      for (Step& step : steps_) {
        for (std::size_t index = 0; index < Inputs::step_width; ++index) {
          step.inputs[row * NetworkShape::step_rows + index] = *values++;
        }
      }
    }
  }

  void forward(const float* weights, const Inputs& inputs, std::span<const std::uint32_t> block) {
    load(inputs, block);
    Floats& first = steps_.front().state;
    loops_.multiply(times(statics_, weights + NetworkShape::first_state(), first));
    loops_.tanh(first.data(), first.size());
    for (std::size_t index = 0; index < steps_.size(); ++index) {
      Step& step = steps_[index];
      for (std::size_t gate = 0; gate < NetworkShape::gates; ++gate) {
        loops_.multiply(times(step.inputs, weights + shape_.from_input(gate), step.gates[gate]));
        (gate == candidate ? loops_.multiply : loops_.multiply_add)(
            times(step.state, weights + shape_.from_state(gate), step.from_state(gate)));
      }
      Floats& next = index + 1 < steps_.size() ? steps_[index + 1].state : last_state_;
      loops_.gates_forward(step.arrays(), next.data());
    }
    loops_.multiply(times(last_state_, weights + shape_.output(), outputs_));
  }

  void outputs_to_errors(const ByHorizon& targets, std::span<const std::uint32_t> block) {
    for (std::size_t row = 0; row < rows; ++row) {
      float* outputs = &outputs_[row * NetworkShape::output_columns];
      for (std::size_t horizon = 0; horizon < horizons; ++horizon) {
        const float target = row < block.size() ? targets[horizon][block[row]] : NAN;
        outputs[horizon] = error_or_zero(outputs[horizon], target);
      }
      std::fill_n(outputs + horizons, NetworkShape::output_columns - horizons, 0.0F);
    }
  }

  void backward(float* gradient) {
    add_outer(last_state_, outputs_, gradient + shape_.output());
    Product from_outputs = times(outputs_, &transposed_[shape_.output()], slope_);
    from_outputs.inner = horizons;
    loops_.multiply(from_outputs);
    for (auto step = steps_.rbegin(); step != steps_.rend(); ++step) {
      loops_.gates_backward(step->arrays(), slope_.data());
      for (std::size_t gate = 0; gate < NetworkShape::gates; ++gate) {
        add_outer(step->inputs, step->gates[gate], gradient + shape_.from_input(gate));
        add_outer(step->state, step->from_state(gate), gradient + shape_.from_state(gate));
        loops_.multiply_add(
            times(step->from_state(gate), &transposed_[shape_.from_state(gate)], slope_));
      }
    }
    as_array(slope_) *= 1 - as_array(steps_.front().state).square();
    add_outer(statics_, slope_, gradient + NetworkShape::first_state());
  }

  NetworkShape shape_;
  NetworkLoops loops_;
  Floats statics_;
  std::vector<Step> steps_;
  Floats last_state_;
  Floats outputs_;
  Floats slope_;       // of the loss, by the state being passed back
  Floats transposed_;  // each matrix that a slope passes back through, at its own offset
};

/// Kingma and Ba (2015), with their constants.
class Adam {
 public:
  Adam(std::size_t size, double rate)
      : rate_(rate), mean_(Eigen::ArrayXf::Zero(static_cast<Eigen::Index>(size))), square_(mean_) {}

  void step(Floats& weights, Floats& gradient) {
    mean_decay_ *= 0.9;
    square_decay_ *= 0.999;
    mean_ = 0.9F * mean_ + 0.1F * as_array(gradient);
    square_ = 0.999F * square_ + 0.001F * as_array(gradient).square();
    const auto rate = static_cast<float>(rate_ * std::sqrt(1 - square_decay_) / (1 - mean_decay_));
    as_array(weights) -= rate * mean_ / (square_.sqrt() + 1e-8F);
  }

 private:
  double rate_;
  double mean_decay_ = 1;
  double square_decay_ = 1;
  Eigen::ArrayXf mean_;
  Eigen::ArrayXf square_;
};

/// Uniform within 1 / sqrt(hidden), as in PyTorch; the output starts at 0.
Floats initial_weights(NetworkShape shape, Random& random) {
  Floats weights(shape.size());
  const double reach = 1 / std::sqrt(static_cast<double>(shape.hidden));
  for (std::size_t index = 0; index < shape.output(); ++index) {
    weights[index] = static_cast<float>(reach * (2 * random.uniform() - 1));
  }
  return weights;
}

}  // namespace

Network Network::learn(const Examples& training, const Examples& validation,
                       const NetworkOptions& options, Random random) {
  const NetworkShape shape{training.inputs.statics, options.hidden};
  NetworkPass pass(shape, training.inputs.steps, network_loops().back());
  const auto error_of = [&](const Floats& weights) {
    const ByHorizon forecasts = pass.forecast(weights, validation.inputs);
    return squared_error(forecasts[0], validation.targets[0]) +
           squared_error(forecasts[1], validation.targets[1]);
  };
  Floats weights = initial_weights(shape, random);
  Floats best = weights;
  Floats gradient(shape.size());
  Adam adam(shape.size(), options.learning_rate);
  RowOrder order = rows_in_order(training.inputs.rows());
  for (EarlyStop stop(options.stop, error_of(best)); !stop.done();) {
    shuffle(order, random);
    Floats average(shape.size());
    float batches = 0;
    for_parts(order, options.batch, [&](auto batch) {
      pass.gradient(weights, training, batch, gradient);
      adam.step(weights, gradient);
      as_array(average) += (as_array(weights) - as_array(average)) * (1 / ++batches);
    });
    if (stop.improved(error_of(average))) best = average;
  }
  return {shape, {best.begin(), best.end()}};
}

ByHorizon Network::forecast(const Inputs& inputs) const {
  return NetworkPass(shape, inputs.steps, network_loops().back())
      .forecast({weights.begin(), weights.end()}, inputs);
}

std::vector<float> Network::gradient(const Examples& examples, const NetworkLoops& loops) const {
  Floats gradient(shape.size());
  NetworkPass(shape, examples.inputs.steps, loops)
      .gradient({weights.begin(), weights.end()}, examples, rows_in_order(examples.inputs.rows()),
                gradient);
  return {gradient.begin(), gradient.end()};
}

}  // namespace nadir::monitoring
