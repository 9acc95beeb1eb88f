// The one-block kernel's forward pass. The float32 state stays in the registers of its cell's
// thread.
//
// A step never waits for global memory: its inputs were asked for a step before.
#pragma once

#include "block_product.cuh"
#include "cell_math.cuh"

namespace pyrecipe::cuda::one_block {

// Reads a thread's W_ih x one step ahead, and so its ids two steps ahead. A table need not be in
// the layer's format: `Stored` has the size of its values.
template <class Stored>
class InputReader {
 public:
  PYRECIPE_DEVICE InputReader(const Cells& cells, const GruForward& gru, TokenWalk& walk)
      : cells_(cells),
        inputs_(gru.inputs[cells.direction]),
        origin_(opaque(address_of(static_cast<const Stored*>(inputs_.data),
                                  cells.first_unit * inputs_.column_stride))),
        ids_(gru.ids),
        sources_(gru.ids ? gru.vocabulary : kAnySource),
        walk_(walk) {
    fetch_source();
    advance();
  }

  PYRECIPE_DEVICE int token() const { return token_; }

  PYRECIPE_DEVICE float value(int cell, int gate) const {
    const Word bits = bits_[cell][gate];
    if constexpr (sizeof(Stored) == sizeof(float)) return decode(Format::kFloat32, bits);
    const float half = decode(Format::kFloat16, bits), bfloat = decode(Format::kBFloat16, bits);
    return inputs_.format == Format::kFloat16 ? half : bfloat;
  }

  PYRECIPE_DEVICE void advance() {
    const bool in_range = static_cast<std::uint64_t>(source_) < sources_;
    bad_ids_ += !in_range;
    token_ = in_range ? next_token_ : kNoToken;
    const Address row = opaque(origin_ + source_ * (inputs_.row_stride * sizeof(Stored)));
#pragma unroll
    for (int cell = 0; cell < kCells; ++cell) {
#pragma unroll
      for (int gate = 0; gate < kGates; ++gate) {
        const Index column = (gate * cells_.hidden + cell * kCellStride) * inputs_.column_stride;
        const auto* from = reinterpret_cast<const Stored*>(row + column * sizeof(Stored));
        load_if(cells_.exists(cell, token_), from, bits_[cell][gate]);
      }
    }
    fetch_source();
  }

  // Fails the launch if an id was out of range. Among the steps this would put a call in their
  // loop.
  PYRECIPE_DEVICE void check_ids() const { checked_id(-bad_ids_, 1); }

 private:
  static constexpr Index kAnySource = std::numeric_limits<Index>::max();

  PYRECIPE_DEVICE void fetch_source() {
    next_token_ = walk_.next();
    source_ = next_token_ < 0 ? 0 : next_token_;
    const auto* id = reinterpret_cast<const Index*>(address_of(ids_, next_token_));
    load_if(ids_ && next_token_ >= 0, id, source_);
  }

  const Cells& cells_;
  const AnyMatrix inputs_;
  const Address origin_;
  const Index* const ids_;
  const std::uint64_t sources_;  // The rows of the inputs.
  TokenWalk& walk_;
  int token_, next_token_, bad_ids_ = 0;
  Index source_;  // The next token's row.
  Word bits_[kCells][kGates] = {};
};

template <Format F, int kMostWarps, class StoredInput>
__global__ void __launch_bounds__(kMostWarps* kLanes, 1)
    block_forward_kernel(const Shape shape, const Recurrence recurrence, const GruForward gru) {
  const Cells cells(shape);
  const int direction = cells.direction;
  WarpProduct<F, kMostWarps, false> product(cells, recurrence.weight_hh[direction]);
  TokenWalk walk(cells, recurrence.steps, direction == 1);
  InputReader<StoredInput> inputs(cells, gru, walk);
  const Columns<F> bias_ih(cells, gru.bias_ih[direction]), bias_hh(cells, gru.bias_hh[direction]);
  const Columns<F> output(cells, gru.output, shape.directions, direction);
  const Columns<F> saved(cells, gru.saved, Gru::kSaved,
                         Index{direction} * recurrence.rows * Gru::kSaved);

  // Only the candidate's two biases have to stay apart.
  float states[kCells][1], input_biases[kCells][kGates], recurrent_biases[kCells];
#pragma unroll
  for (int cell = 0; cell < kCells; ++cell) {
    states[cell][0] = Columns<F>(cells, gru.initial).load_or_zero(cell, cells.state_row);
#pragma unroll
    for (int gate = 0; gate < kGates; ++gate) {
      input_biases[cell][gate] = bias_ih.load_or_zero(cell, gate);
      if (gate < 2) input_biases[cell][gate] += bias_hh.load_or_zero(cell, gate);
    }
    recurrent_biases[cell] = bias_hh.load_or_zero(cell, 2);
  }

#pragma unroll 1
  for (int step = 0; step < walk.block_steps(); ++step) {
    float x[kCells][kGates], a[kCells][kGates];
    product.multiply(states, a);
    const int token = inputs.token();
    // The sums come before the next loads, which can then go to the same registers.
#pragma unroll
    for (int cell = 0; cell < kCells; ++cell) {
#pragma unroll
      for (int gate = 0; gate < kGates; ++gate) {
        x[cell][gate] = opaque(inputs.value(cell, gate) + input_biases[cell][gate]);
      }
    }
    inputs.advance();
    float results[kCells][Gru::kSaved];
#pragma unroll
    for (int cell = 0; cell < kCells; ++cell) {
      a[cell][2] += recurrent_biases[cell];
      float next[] = {states[cell][0]};
      Gru::forward<ScalarMath>(x[cell], a[cell], next, results[cell]);
      if (cells.exists(cell, token)) states[cell][0] = next[0];
    }
#pragma unroll
    for (int cell = 0; cell < kCells; ++cell) {
#pragma unroll
      for (int part = 0; part < Gru::kSaved; ++part) {
        saved.store(cell, token, part, results[cell][part]);
      }
      output.store(cell, token, 0, states[cell][0]);
    }
  }
#pragma unroll
  for (int cell = 0; cell < kCells; ++cell) {
    Columns<F>(cells, gru.last).store(cell, cells.state_row, 0, states[cell][0]);
  }
  inputs.check_ids();
}

}  // namespace pyrecipe::cuda::one_block
