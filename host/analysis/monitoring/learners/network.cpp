// Training and running the recurrent network.
#include <Eigen/Core>
#include <boost/align/aligned_allocator.hpp>
#include <cmath>
#include <numeric>

#include "host/analysis/monitoring/learners/learners.hpp"
#include "host/engine/backend.hpp"

namespace nadir {
struct GruKernel;
}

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

/// Gives the kernel a block of rows at a time.
class NetworkPass {
 public:
  NetworkPass(NetworkShape shape, std::size_t steps, Target target = usable_cpu_targets().back())
      : shape_(shape), steps_(steps), target_(target) {
    for (std::size_t row = 0; row < rows; ++row) {
      statics_[row * shape.static_rows() + shape.statics] = 1;
      for (std::size_t step = 0; step < steps; ++step)
        step_input(step, row)[Inputs::step_width] = 1;
    }
  }
  NetworkPass(const NetworkPass&) = delete;
  NetworkPass& operator=(const NetworkPass&) = delete;

  ByHorizon forecast(const Floats& weights, const Inputs& inputs) {
    view_.weights = weights.data();
    view_.gradient = nullptr;
    ByHorizon forecasts;
    for_parts(rows_in_order(inputs.rows()), rows, [&](auto block) {
      run(inputs, block);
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
    view_.weights = weights.data();
    view_.gradient = gradient.data();
    for (std::size_t gate = 0; gate < NetworkShape::gates; ++gate) {
      transpose(shape_.from_state(gate), shape_.hidden);
    }
    transpose(shape_.output(), NetworkShape::output_columns);
    for_parts(batch, rows, [&](auto block) {
      for (std::size_t row = 0; row < rows; ++row) {
        for (std::size_t horizon = 0; horizon < horizons; ++horizon) {
          targets_[row * NetworkShape::output_columns + horizon] =
              row < block.size() ? examples.targets[horizon][block[row]] : NAN;
        }
      }
      run(examples.inputs, block);
    });
  }

 private:
  static constexpr std::size_t rows = GruView::rows;

  float* step_input(std::size_t step, std::size_t row) {
    return &step_inputs_[(step * rows + row) * NetworkShape::step_rows];
  }

  void transpose(std::size_t offset, std::size_t columns) {
    const auto height = static_cast<Eigen::Index>(shape_.hidden);
    const auto width = static_cast<Eigen::Index>(columns);
    FloatMatrix::Map(&transposed_[offset], width, height) =
        FloatMatrix::Map(view_.weights + offset, height, width).transpose();
  }

  /// Rows past the block's end keep earlier inputs, and have no targets.
  void run(const Inputs& inputs, std::span<const std::uint32_t> block) {
    const auto statics = static_cast<Eigen::Index>(shape_.statics);
    for (std::size_t row = 0; row < block.size(); ++row) {
      const float* values = inputs.row(block[row]).data();
      Eigen::ArrayXf::Map(&statics_[row * shape_.static_rows()], statics) =
          Eigen::ArrayXf::Map(values, statics);
      values += statics;
      for (std::size_t step = 0; step < steps_; ++step) {
        for (std::size_t k = 0; k < Inputs::step_width; ++k) step_input(step, row)[k] = *values++;
      }
    }
    run_tasks(target_, task_);
  }

  NetworkShape shape_;
  std::size_t steps_;
  Target target_;
  Floats statics_ = Floats(rows * shape_.static_rows());
  Floats step_inputs_ = Floats(steps_ * rows * NetworkShape::step_rows);
  Floats activations_ = Floats((steps_ + 1) * GruView::matrices_per_step * rows * shape_.hidden);
  Floats outputs_ = Floats(rows * NetworkShape::output_columns);
  Floats targets_ = Floats(outputs_.size(), NAN);
  Floats transposed_ = Floats(shape_.size());
  GruView view_{.shape = shape_,
                .steps = steps_,
                .statics = statics_.data(),
                .step_inputs = step_inputs_.data(),
                .activations = activations_.data(),
                .outputs = outputs_.data(),
                .targets = targets_.data(),
                .target_columns = horizons,
                .transposed = transposed_.data()};
  Tasks task_ = Backend{target_}.tasks<GruKernel>(&view_, 1);
};

/// Kingma and Ba (2015), with their constants.
struct Adam {
  double rate;
  Eigen::ArrayXf mean;  ///< starts at 0
  Eigen::ArrayXf square = mean;
  double mean_decay = 1;
  double square_decay = 1;

  void step(Floats& weights, Floats& gradient) {
    mean_decay *= 0.9;
    square_decay *= 0.999;
    mean = 0.9F * mean + 0.1F * as_array(gradient);
    square = 0.999F * square + 0.001F * as_array(gradient).square();
    const auto size = static_cast<float>(rate * std::sqrt(1 - square_decay) / (1 - mean_decay));
    as_array(weights) -= size * mean / (square.sqrt() + 1e-8F);
  }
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
  NetworkPass pass(shape, training.inputs.steps);
  const auto error_of = [&](const Floats& weights) {
    const ByHorizon forecasts = pass.forecast(weights, validation.inputs);
    return squared_error(forecasts[0], validation.targets[0]) +
           squared_error(forecasts[1], validation.targets[1]);
  };
  Floats weights = initial_weights(shape, random);
  Floats best = weights;
  Floats gradient(shape.size());
  Adam adam{options.learning_rate, Eigen::ArrayXf::Zero(std::ssize(weights))};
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
  return NetworkPass(shape, inputs.steps).forecast({weights.begin(), weights.end()}, inputs);
}

std::vector<float> Network::gradient(const Examples& examples, Target target) const {
  Floats gradient(shape.size());
  NetworkPass(shape, examples.inputs.steps, target)
      .gradient({weights.begin(), weights.end()}, examples, rows_in_order(examples.inputs.rows()),
                gradient);
  return {gradient.begin(), gradient.end()};
}

}  // namespace nadir::monitoring
