// The backward recurrence.
//
// Its product, d_a W_hh, is 3H deep. A block that made 16 whole columns would read three times what
// a forward block reads, and those reads are what limits a step. So blocks work in trios: each
// multiplies one gate's gradients into all 48 of the trio's units, and leaves a partial sum. The
// gradient of a state is always its `state()` entry plus its three partial sums.
//
// Phase 0 prepares. Then each step, last first, has a phase for its cells and one for its product.
// A final phase writes the initial state's gradient; without that, the last product is not needed.
#pragma once

#include "../gru_cell.h"
#include "schedule.cuh"

namespace pyrecipe::cuda {

inline constexpr int kBackwardBuffers = 2 * 3;  // By the step's parity, then by gate.

template <Format F>
class BackwardRecurrence {
 public:
  PYRECIPE_DEVICE BackwardRecurrence(const Plan& plan, const Recurrence& recurrence,
                                     const GruBackward& gru)
      : at_(plan, recurrence), plan_(plan), recurrence_(recurrence), gru_(gru) {}

  PYRECIPE_DEVICE void run(Phases phases) const {
    Barrier group = at_.group_barrier(), trio = at_.trio_barrier();
    if (phases.begin == 0) prepare();
    for (int phase = phases.begin > 0 ? phases.begin : 1; phase < phases.end; ++phase) {
      const int number = plan_.steps - 1 - (phase - 1) / 2;
      if (number < 0) {
        trio.wait();
        at_.for_each_cell(
            [&](int row, Index place) { store(F, gru_.d_initial, place, state_gradient(row)); });
        return;
      }
      const Step step = at_.step(number);
      if (step.rows <= at_.first_pass()) continue;  // The whole group skips it.
      if (phase % 2) {
        for (int pass = at_.first_pass(); pass < step.rows; pass += at_.pass_stride()) {
          differentiate_cells(number, step, pass, trio);
        }
        group.arrive();
      } else {
        group.wait();
        for (int pass = at_.first_pass(); pass < step.rows; pass += at_.pass_stride()) {
          multiply(number, step, pass);
        }
        trio.arrive();
      }
    }
  }

 private:
  static PYRECIPE_DEVICE int own_gate() { return blockIdx.x % 3; }
  static PYRECIPE_DEVICE int first_trio_unit() { return blockIdx.x / 3 * kSlabs * kSlabRows; }

  PYRECIPE_DEVICE float* partial(int gate, int row, int unit) const {
    return at_.partials() + (Index{row} * 3 + gate) * plan_.hidden + unit;
  }

  PYRECIPE_DEVICE float state_gradient(int row) const {
    float parts[3];
#pragma unroll
    for (int gate = 0; gate < 3; ++gate) parts[gate] = load_fresh(partial(gate, row, at_.unit()));
    return at_.state()[at_.place(row)] + (parts[0] + parts[1] + parts[2]);
  }

  PYRECIPE_DEVICE void prepare() const {
    const int hidden = plan_.hidden, units = hidden - first_trio_unit();
    if (at_.packs_weights()) {
      at_.product().pack({static_cast<const Bits<F>*>(recurrence_.weight_hh),
                          Index{own_gate()} * hidden * hidden + first_trio_unit(),
                          kSlabRows,
                          1,
                          hidden,
                          {units, units - kSlabRows, units - 2 * kSlabRows},
                          hidden});
    }
    at_.for_each_cell(
        [&](int, Index place) { at_.state()[place] = load_optional(F, gru_.d_last, place); });
    at_.clear_unused_rows(gru_.d_gates, kGradCount);
  }

  PYRECIPE_DEVICE void differentiate_cells(int number, Step step, int pass, Barrier& trio) const {
    // What forward saved is asked for first, and arrives during the wait.
    Word saved_bits[kRowsPerThread][kSavedCount] = {}, d_output_bits[kRowsPerThread] = {};
    float d_state[kRowsPerThread] = {};
#pragma unroll
    for (int i = 0; i < kRowsPerThread; ++i) {
      if (!at_.owns_cell(pass, i, step.rows)) continue;
      const int token = step.first_token + at_.row(pass, i);
#pragma unroll
      for (int part = 0; part < kSavedCount; ++part) {
        saved_bits[i][part] = load_bits(F, gru_.saved, at_.place(token, kSavedCount, part));
      }
      d_output_bits[i] = load_optional_bits(F, gru_.d_output, at_.place(token));
    }
    trio.wait();  // For the partial sums.
#pragma unroll
    for (int i = 0; i < kRowsPerThread; ++i) {
      if (at_.owns_cell(pass, i, step.rows)) d_state[i] = state_gradient(at_.row(pass, i));
    }
#pragma unroll
    for (int i = 0; i < kRowsPerThread; ++i) {
      if (!at_.owns_cell(pass, i, step.rows)) continue;
      const int row = at_.row(pass, i), token = step.first_token + row;
      Cell<float> cell;
#pragma unroll
      for (int part = 0; part < kSavedCount; ++part)
        cell.saved[part] = decode(F, saved_bits[i][part]);
      const CellGrad<float> grad = cell_backward(cell, d_state[i] + decode(F, d_output_bits[i]));
#pragma unroll
      for (int gate = 0; gate < 3; ++gate) {
        at_.exchange(number % 2 * 3 + gate)
            .write(row, at_.unit(), grad.gates[recurrent_grad_column(gate)]);
      }
      at_.state()[at_.place(row)] = grad.state;
#pragma unroll
      for (int part = 0; part < kGradCount; ++part) {
        store(F, gru_.d_gates, at_.place(token, kGradCount, part), grad.gates[part]);
      }
    }
  }

  PYRECIPE_DEVICE void multiply(int number, Step step, int pass) const {
    float sums[kRowsPerThread][kSlabs];
    at_.product().multiply(at_.exchange(number % 2 * 3 + own_gate()), pass, step.rows - pass, sums);
#pragma unroll
    for (int i = 0; i < kRowsPerThread; ++i) {
#pragma unroll
      for (int slab = 0; slab < kSlabs; ++slab) {
        const int row = at_.row(pass, i);
        const int unit = first_trio_unit() + slab * kSlabRows + threadIdx.x % kSlabRows;
        if (row < step.rows && unit < plan_.hidden) *partial(own_gate(), row, unit) = sums[i][slab];
      }
    }
  }

  const Schedule<F> at_;
  const Plan& plan_;
  const Recurrence& recurrence_;
  const GruBackward& gru_;
};

}  // namespace pyrecipe::cuda
