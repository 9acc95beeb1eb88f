// The general path: in each step, a cuBLAS product for each direction and one launch for the cells.
//
// A thread has one cell, and blockIdx.y is the direction. The state and its gradient stay in
// float32 between steps, and the product reads a copy in the layer's format.
#include <algorithm>

#include "cell_math.cuh"
#include "launch.cuh"
#include "recurrence.h"

namespace pyrecipe::cuda {
namespace {

// Where a thread's cell is.
struct CellIndex {
  PYRECIPE_DEVICE explicit CellIndex(const Shape& shape) : hidden(shape.hidden) {
    const Index cell = Index{blockIdx.x} * kThreads + threadIdx.x;
    row = cell / hidden;
    unit = cell - Index{row} * hidden;
    direction = blockIdx.y;
    sequence = Index{direction} * shape.batch + row;
  }

  // In column `part` of an array that is [rows, parts, H].
  PYRECIPE_DEVICE Index in(Index array_row, int parts = 1, int part = 0) const {
    return (array_row * parts + part) * hidden + unit;
  }

  int hidden, row, unit, direction;
  Index sequence;  // The row of a [D, batch, ...] array.
};

// Copies states into float32, and into `copy` in their own format. `from` and `copy` are optional.
__global__ void __launch_bounds__(kThreads)
    load_states_kernel(const Shape shape, const void* from, float* states, void* copy) {
  const CellIndex at(shape);
  if (at.row >= shape.batch) return;
  const float state = load_optional(shape.format, from, at.in(at.sequence));
  states[at.in(at.sequence)] = state;
  if (copy) store(shape.format, copy, at.in(at.sequence), state);
}

__global__ void __launch_bounds__(kThreads)
    store_states_kernel(const Shape shape, const float* states, void* to) {
  const CellIndex at(shape);
  if (at.row < shape.batch) store(shape.format, to, at.in(at.sequence), states[at.in(at.sequence)]);
}

// `products` is [D, batch, 3H]. `gru.last` is the product's copy of the states.
template <Format F>
__global__ void __launch_bounds__(kThreads)
    forward_cells_kernel(const Shape shape, const Recurrence recurrence, const GruForward gru,
                         int number, const float* products, float* states) {
  const CellIndex at(shape);
  const Step step = recurrence.steps.at(at.direction, number);
  if (at.row >= step.rows) return;
  const int token = step.first_token + at.row;
  const Index source = gru.ids ? checked_id(gru.ids[token], gru.vocabulary) : token;
  const AnyMatrix inputs = gru.inputs[at.direction];
  float x[3], a[3];
#pragma unroll
  for (int gate = 0; gate < 3; ++gate) {
    const Index place = source * inputs.row_stride + at.in(gate) * inputs.column_stride;
    x[gate] = decode(inputs.format, load_bits(inputs.format, inputs.data, place)) +
              load_optional(F, gru.bias_ih[at.direction], at.in(gate));
    a[gate] = products[at.in(at.sequence, 3, gate)] +
              load_optional(F, gru.bias_hh[at.direction], at.in(gate));
  }
  float next[] = {states[at.in(at.sequence)]}, saved[Gru::kSaved];
  Gru::forward<ScalarMath>(x, a, next, saved);
  const float state = states[at.in(at.sequence)] = next[0];
  store(F, gru.last, at.in(at.sequence), state);
  store(F, gru.output, at.in(token, shape.directions, at.direction), state);
  if (!gru.saved) return;
  const Index saved_row = Index{at.direction} * recurrence.rows + token;
#pragma unroll
  for (int part = 0; part < Gru::kSaved; ++part) {
    store(F, gru.saved, at.in(saved_row, Gru::kSaved, part), saved[part]);
  }
}

// Writes the product's operand, [D, batch, 3H], with zeros for sequences that have no token here.
template <Format F>
__global__ void __launch_bounds__(kThreads)
    backward_cells_kernel(const Shape shape, const Recurrence recurrence, const GruBackward gru,
                          int number, void* operand, float* d_states) {
  const CellIndex at(shape);
  if (at.row >= shape.batch) return;
  const Step step = recurrence.steps.at(at.direction, number);
  float grads[Gru::kGrads] = {};
  if (at.row < step.rows) {
    const int token = step.first_token + at.row;
    const Index row = Index{at.direction} * recurrence.rows + token;
    float saved[Gru::kSaved];
#pragma unroll
    for (int part = 0; part < Gru::kSaved; ++part) {
      saved[part] = decode(F, load_bits(F, gru.saved, at.in(row, Gru::kSaved, part)));
    }
    const float d_output =
        load_optional(F, gru.d_output, at.in(token, shape.directions, at.direction));
    float d_state[] = {d_states[at.in(at.sequence)] + d_output};
    Gru::backward<ScalarMath>(saved, d_state, grads);
    d_states[at.in(at.sequence)] = d_state[0];
#pragma unroll
    for (int part = 0; part < Gru::kGrads; ++part) {
      store(F, gru.d_gates, at.in(row, Gru::kGrads, part), grads[part]);
    }
  }
#pragma unroll
  for (int gate = 0; gate < 3; ++gate) {
    store(F, operand, at.in(at.sequence, 3, gate), grads[Gru::recurrent_grad(gate)]);
  }
}

class GeneralPlan : public Plan {
 public:
  explicit GeneralPlan(const Shape& shape) : Plan(shape) {
    const Index cells = Index{shape.directions} * shape.batch * shape.hidden;
    states_at_ = layout_.reserve(cells * sizeof(float));
    gates_at_ = layout_.reserve(3 * cells * sizeof(float));
    blocks = grid(shape.batch).blocks.x * shape.directions;
  }

  Index workspace_bytes(bool) const override { return layout_.size(); }

  void forward(const Recurrence& recurrence, const GruForward& gru,
               const Host& host) const override {
    const Index hidden = shape.hidden, cells = shape.batch * hidden;
    float* states = part_at<float>(recurrence.workspace, states_at_);
    float* products = part_at<float>(recurrence.workspace, gates_at_);
    launch(load_states_kernel, grid(shape.batch), host.stream, shape, gru.initial, states,
           gru.last);
    for (int number = 0; number < recurrence.steps.count; ++number) {
      // Zero states are multiplied too, since an infinite weight turns them into NaN.
      for (int d = 0; d < shape.directions; ++d) {
        const Operand left{advanced(gru.last, shape.format, d * cells), hidden};
        const Operand right{recurrence.weight_hh[d], hidden, true};
        const int rows = most_rows(recurrence, host, d, number);
        host.blas.multiply(
            shape.format,
            {left, right, products + 3 * d * cells, rows, 3 * hidden, hidden, false, true},
            host.stream);
      }
      with_format(shape.format, [&](auto format) {
        launch_cells(forward_cells_kernel<kStoredAs<decltype(format)::value>>, recurrence, host,
                     number, gru, products, states);
      });
    }
  }

  void backward(const Recurrence& recurrence, const GruBackward& gru,
                const Host& host) const override {
    const Index hidden = shape.hidden, cells = shape.batch * hidden;
    float* d_states = part_at<float>(recurrence.workspace, states_at_);
    void* operand = part_at<void>(recurrence.workspace, gates_at_);
    launch(load_states_kernel, grid(shape.batch), host.stream, shape, gru.d_last, d_states,
           nullptr);
    for (int number = recurrence.steps.count - 1; number >= 0; --number) {
      with_format(shape.format, [&](auto format) {
        launch_cells(backward_cells_kernel<kStoredAs<decltype(format)::value>>, recurrence, host,
                     number, gru, operand, d_states);
      });
      for (int d = 0; (number > 0 || gru.d_initial) && d < shape.directions; ++d) {
        const Operand left{advanced(operand, shape.format, 3 * d * cells), 3 * hidden};
        const Operand right{recurrence.weight_hh[d], hidden};
        const int rows = most_rows(recurrence, host, d, number);
        host.blas.multiply(
            shape.format, {left, right, d_states + d * cells, rows, hidden, 3 * hidden, true, true},
            host.stream);
      }
    }
    if (!gru.d_initial) return;
    launch(store_states_kernel, grid(shape.batch), host.stream, shape, d_states, gru.d_initial);
  }

 private:
  Grid grid(int rows) const {
    return {dim3(ceil_div(Index{rows} * shape.hidden, kThreads), shape.directions)};
  }

  // The sequences that have a token in a step, or all of them if the host cannot tell.
  int most_rows(const Recurrence& recurrence, const Host& host, int direction, int number) const {
    if (!host.batch_sizes) return shape.batch;
    return host.batch_sizes[direction ? recurrence.steps.count - 1 - number : number];
  }

  template <class Kernel, class Pass, class Gates>
  void launch_cells(Kernel kernel, const Recurrence& recurrence, const Host& host, int number,
                    const Pass& pass, Gates gates, float* states) const {
    const int rows = std::max(most_rows(recurrence, host, 0, number),
                              most_rows(recurrence, host, shape.directions - 1, number));
    if (rows)
      launch(kernel, grid(rows), host.stream, shape, recurrence, pass, number, gates, states);
  }

  WorkspaceLayout layout_;
  Index states_at_, gates_at_;
};

}  // namespace

std::unique_ptr<Plan> plan_general(const Shape& shape) {
  return std::make_unique<GeneralPlan>(shape);
}

}  // namespace pyrecipe::cuda
