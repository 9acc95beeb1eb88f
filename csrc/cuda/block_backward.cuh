// The one-block kernel's backward pass. The state's float32 gradient stays in registers.
//
// A cell's gradients are multiples of its next state's. The factors come from saved values alone,
// so they are worked out a step ahead, from loads two steps ahead, and only one multiplication lies
// between two products.
#pragma once

#include "block_product.cuh"
#include "cell_math.cuh"

namespace pyrecipe::cuda::one_block {

// What a thread needs for a step, other than the state's gradient.
struct StepFactors {
  int token;
  float gate_factors[kCells][Gru::kGrads], state_factors[kCells][1];
  float d_output[kCells];
};

template <Format F>
class SavedReader {
 public:
  PYRECIPE_DEVICE SavedReader(const Columns<F>& saved, const Columns<F>& d_output, TokenWalk& walk)
      : saved_(saved), d_output_(d_output), walk_(walk) {
    fetch();
  }

  PYRECIPE_DEVICE StepFactors next() {
    StepFactors step;
    step.token = token_;
#pragma unroll
    for (int cell = 0; cell < kCells; ++cell) {
      float values[Gru::kSaved];
#pragma unroll
      for (int part = 0; part < Gru::kSaved; ++part) {
        values[part] = decode(F, saved_bits_[cell][part]);
      }
      // Without a token the bits are stale. An update gate of 1 passes the gradient on unchanged.
      if (token_ < 0) values[Gru::kUpdate] = 1;
      step.state_factors[cell][0] = 1;
      Gru::backward<ScalarMath>(values, step.state_factors[cell], step.gate_factors[cell]);
      step.d_output[cell] = token_ < 0 ? 0 : decode(F, d_output_bits_[cell]);
    }
    fetch();
    return step;
  }

 private:
  PYRECIPE_DEVICE void fetch() {
    token_ = walk_.next();
#pragma unroll
    for (int cell = 0; cell < kCells; ++cell) {
#pragma unroll
      for (int part = 0; part < Gru::kSaved; ++part) {
        saved_.fetch(cell, token_, part, saved_bits_[cell][part]);
      }
      d_output_.fetch(cell, token_, 0, d_output_bits_[cell]);
    }
  }

  const Columns<F> saved_, d_output_;
  TokenWalk& walk_;
  int token_;
  Word saved_bits_[kCells][Gru::kSaved] = {}, d_output_bits_[kCells] = {};
};

template <Format F, int kMostWarps>
__global__ void __launch_bounds__(kMostWarps* kLanes, 1)
    block_backward_kernel(const Shape shape, const Recurrence recurrence, const GruBackward gru) {
  const Cells cells(shape);
  const int direction = cells.direction;
  const Index first_row = Index{direction} * recurrence.rows;
  WarpProduct<F, kMostWarps, true> product(cells, recurrence.weight_hh[direction]);
  TokenWalk walk(cells, recurrence.steps, direction == 0);
  SavedReader<F> reader({cells, gru.saved, Gru::kSaved, first_row * Gru::kSaved},
                        {cells, gru.d_output, shape.directions, direction}, walk);
  const Columns<F> d_gates(cells, gru.d_gates, Gru::kGrads, first_row * Gru::kGrads);

  StepFactors now = reader.next();
  float d_states[kCells];  // With the gradient of the step's output.
#pragma unroll
  for (int cell = 0; cell < kCells; ++cell) {
    d_states[cell] =
        Columns<F>(cells, gru.d_last).load_or_zero(cell, cells.state_row) + now.d_output[cell];
  }

#pragma unroll 1
  for (int step = 0; step < walk.block_steps(); ++step) {
    float d_a[kCells][kGates], through_weights[kCells][1];
#pragma unroll
    for (int cell = 0; cell < kCells; ++cell) {
#pragma unroll
      for (int gate = 0; gate < kGates; ++gate) {
        d_a[cell][gate] = now.gate_factors[cell][Gru::recurrent_grad(gate)] * d_states[cell];
      }
    }
    product.multiply(d_a, through_weights);
#pragma unroll
    for (int cell = 0; cell < kCells; ++cell) {
#pragma unroll
      for (int part = 0; part < Gru::kGrads; ++part) {
        d_gates.store(cell, now.token, part, now.gate_factors[cell][part] * d_states[cell]);
      }
      d_states[cell] *= now.state_factors[cell][0];
    }
    now = reader.next();
#pragma unroll
    for (int cell = 0; cell < kCells; ++cell) {
      d_states[cell] = d_states[cell] + now.d_output[cell] + through_weights[cell][0];
    }
  }
#pragma unroll
  for (int cell = 0; cell < kCells; ++cell) {
    Columns<F>(cells, gru.d_initial).store(cell, cells.state_row, 0, d_states[cell]);
  }
}

}  // namespace pyrecipe::cuda::one_block
