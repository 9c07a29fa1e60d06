// The forward and backward passes of a GRU, with a hidden unit in each lane. As in PyTorch,
//     r = sigmoid(.), z = sigmoid(.), n = tanh(. + r * recurrent), next = (1 - z) n + z state
#pragma once

#include "kernels/models/network/gru_view.hpp"
#include "kernels/teams/team.hpp"

namespace nadir {

/// Lambert's continued fraction, which reaches 1 at the clamp. Its error is under 1e-4.
template <class V>
NADIR_INLINE V rational_tanh(V x) {
  const V edge(4.97F);
  x = V(0.5) * (lane::abs(x + edge) - lane::abs(x - edge));
  return x * lane::polynomial(x * x, 1, 378, 17325, 135135) /
         lane::polynomial(x * x, 28, 3150, 62370, 135135);
}

template <TeamLike Team>
class GruPass {
 public:
  NADIR_INLINE GruPass(Team& team, const GruView& view)
      : team_(team), view_(view), shape_(view.shape) {}

  NADIR_INLINE void forward() const {
    const float* weights = view_.weights;
    multiply<Sum::fresh>(statics(), weights + NetworkShape::first_state(), at(0, state));
    each_unit([&](int i) { store(at(0, state), i, rational_tanh(load(at(0, state), i))); });
    for (std::size_t step = 0; step < view_.steps; ++step) {
      for (std::size_t gate = reset; gate <= candidate; ++gate) {
        multiply<Sum::fresh>(inputs(step), weights + shape_.from_input(gate), at(step, gate));
      }
      for (std::size_t gate = reset; gate < candidate; ++gate) {
        multiply<Sum::added>(at(step, state), weights + shape_.from_state(gate), at(step, gate));
      }
      multiply<Sum::fresh>(at(step, state), weights + shape_.from_state(candidate),
                           at(step, recurrent));
      gates_forward(step);
    }
    multiply<Sum::fresh>(at(view_.steps, state), weights + shape_.output(), outputs());
  }

  NADIR_INLINE void backward() const {
    float* gradient = view_.gradient;
    team_.each(GruView::rows * NetworkShape::output_columns, [&](int i) {
      const V target = lane::load<V>(view_.targets + i);
      store(outputs(), i, lane::where(lane::is_number(target), load(outputs(), i) - target));
    });
    team_.sync();
    add_outer(at(view_.steps, state), outputs(), gradient + shape_.output());
    product<Sum::fresh>({view_.outputs, NetworkShape::output_columns, 1}, GruView::rows,
                        view_.target_columns, view_.transposed + shape_.output(), slope());
    for (std::size_t step = view_.steps; step-- > 0;) {
      gates_backward(step);
      for (std::size_t gate = reset; gate <= candidate; ++gate) {
        const Block<float> from_state = at(step, gate == candidate ? recurrent : gate);
        add_outer(inputs(step), at(step, gate), gradient + shape_.from_input(gate));
        add_outer(at(step, state), from_state, gradient + shape_.from_state(gate));
        multiply<Sum::added>(from_state, view_.transposed + shape_.from_state(gate), slope());
      }
    }
    each_unit([&](int i) {
      store(slope(), i, load(slope(), i) * (V(1) - lane::square(load(at(0, state), i))));
    });
    add_outer(statics(), slope(), gradient + NetworkShape::first_state());
  }

 private:
  using V = typename Team::Lane;
  enum class Sum { fresh, added };
  /// A step's matrices. `recurrent` is the state's part of the candidate, which the reset gate
  /// scales, and `state` is the state before the step.
  static constexpr std::size_t reset = 0, update = 1, candidate = 2, recurrent = 3, state = 4;

  template <class Element>
  struct Block {
    Element* values;
    std::size_t columns;
  };
  /// Two strides let a block be read transposed.
  struct Strided {
    const float* values;
    std::size_t row;
    std::size_t column;
  };

  NADIR_INLINE Block<float> at(std::size_t step, std::size_t matrix) const {
    const std::size_t index = step * GruView::matrices_per_step + matrix;
    return {view_.activations + index * GruView::rows * shape_.hidden, shape_.hidden};
  }
  /// Of the loss, by the state being passed back. The last state has no gates, so there is room.
  NADIR_INLINE Block<float> slope() const { return at(view_.steps, reset); }
  NADIR_INLINE Block<float> outputs() const {
    return {view_.outputs, NetworkShape::output_columns};
  }
  NADIR_INLINE Block<const float> statics() const { return {view_.statics, shape_.static_rows()}; }
  NADIR_INLINE Block<const float> inputs(std::size_t step) const {
    return {view_.step_inputs + step * GruView::rows * NetworkShape::step_rows,
            NetworkShape::step_rows};
  }
  NADIR_INLINE static V load(Block<float> from, int i) { return lane::load<V>(from.values + i); }
  NADIR_INLINE static void store(Block<float> to, int i, V x) { lane::store(to.values + i, x); }
  NADIR_INLINE static V sigmoid(V x) { return V(0.5) + V(0.5) * rational_tanh(V(0.5) * x); }

  template <class Body>
  NADIR_INLINE void each_unit(const Body& body) const {
    team_.each(static_cast<int>(GruView::rows * shape_.hidden), body);
    team_.sync();
  }

  /// C = A B or C += A B, where C has a multiple of 4 rows. A tile of C stays in registers, and
  /// each element is summed in one order, wherever its row lies.
  template <Sum sum>
  NADIR_OUTLINE void product(Strided a, std::size_t rows, std::size_t inner, const float* b,
                             Block<float> c) const {
    constexpr int height = 4;
    team_.each(static_cast<int>(c.columns), [&](int left) {
      for (std::size_t top = 0; top < rows; top += height) {
        float* tile = c.values + top * c.columns + left;
        std::array<V, height> sums;
        for (int i = 0; i < height; ++i) {
          sums[i] = sum == Sum::added ? lane::load<V>(tile + i * c.columns) : V(0);
        }
        for (std::size_t k = 0; k < inner; ++k) {
          const V factor = lane::load<V>(b + k * c.columns + left);
          for (int i = 0; i < height; ++i) {
            sums[i] += V(a.values[(top + i) * a.row + k * a.column]) * factor;
          }
        }
        for (int i = 0; i < height; ++i) lane::store(tile + i * c.columns, sums[i]);
      }
    });
    team_.sync();
  }

  template <Sum sum, class Element>
  NADIR_INLINE void multiply(Block<Element> a, const float* weights, Block<float> c) const {
    product<sum>({a.values, a.columns, 1}, GruView::rows, a.columns, weights, c);
  }

  /// Adds A' slopes to a matrix of the gradient.
  template <class Element>
  NADIR_INLINE void add_outer(Block<Element> a, Block<float> slopes, float* gradient) const {
    product<Sum::added>({a.values, 1, a.columns}, a.columns, GruView::rows, slopes.values,
                        {gradient, slopes.columns});
  }

  /// Turns the gates' sums into their values, and writes the next state.
  NADIR_INLINE void gates_forward(std::size_t step) const {
    const auto r = at(step, reset), z = at(step, update), n = at(step, candidate);
    const auto held = at(step, recurrent), before = at(step, state), next = at(step + 1, state);
    each_unit([&](int i) {
      store(r, i, sigmoid(load(r, i)));
      store(z, i, sigmoid(load(z, i)));
    });
    each_unit([&](int i) {
      const V value = rational_tanh(load(n, i) + load(r, i) * load(held, i));
      store(n, i, value);
      store(next, i, value + load(z, i) * (load(before, i) - value));
    });
  }

  /// Turns the gates' values into the loss's slopes by their sums, and the slope by the next state
  /// into the part of the slope by this state that passes no weight.
  NADIR_INLINE void gates_backward(std::size_t step) const {
    each_unit([&](int i) {
      const V r = load(at(step, reset), i), z = load(at(step, update), i);
      const V n = load(at(step, candidate), i), by_next = load(slope(), i);
      const V renewed = by_next * (V(1) - z);
      const V by_candidate = renewed * (V(1) - n * n);
      store(at(step, reset), i, by_candidate * load(at(step, recurrent), i) * r * (V(1) - r));
      store(at(step, update), i, renewed * (load(at(step, state), i) - n) * z);
      store(at(step, candidate), i, by_candidate);
      store(at(step, recurrent), i, by_candidate * r);
      store(slope(), i, by_next * z);
    });
  }

  Team& team_;
  GruView view_;
  NetworkShape shape_;
};

/// The network has single precision only.
struct GruKernel {
  using View = GruView;

  template <TeamLike Team>
  NADIR_INLINE static void run(Team& team, const View& view, int /*index*/) {
    if constexpr (std::same_as<typename Team::Real, float>) {
      const GruPass<Team> pass(team, view);
      pass.forward();
      if (view.gradient != nullptr) pass.backward();
    }
  }
};

}  // namespace nadir
