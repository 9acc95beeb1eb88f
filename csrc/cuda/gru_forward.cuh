// The forward recurrence. A block's three slabs are the three gates of its 16 units, so each
// thread's sums go straight into its cells. Phase 0 prepares, and phase 1 + s takes step s.
//
// Step s reads exchange buffer s % 2 and writes the other, so one barrier a step is enough.
#pragma once

#include "../gru_cell.h"
#include "schedule.cuh"

namespace pyrecipe::cuda {

inline constexpr int kForwardBuffers = 2;

struct ScalarMath {
  static PYRECIPE_INLINE float sigmoid(float x) { return 1 / (1 + expf(-x)); }
  static PYRECIPE_INLINE float tanh(float x) { return tanhf(x); }
};

template <Format F>
class ForwardRecurrence {
 public:
  PYRECIPE_DEVICE ForwardRecurrence(const Plan& plan, const Recurrence& recurrence,
                                    const GruForward& gru)
      : at_(plan, recurrence), recurrence_(recurrence), gru_(gru), hidden_(plan.hidden) {
#pragma unroll
    for (int gate = 0; gate < 3; ++gate) {
      const bool exists = at_.unit() < hidden_;
      bias_ih_[gate] = exists ? load_optional(F, gru.bias_ih, at_.place(gate)) : 0;
      bias_hh_[gate] = exists ? load_optional(F, gru.bias_hh, at_.place(gate)) : 0;
    }
  }

  PYRECIPE_DEVICE void run(Phases phases) const {
    Barrier group = at_.group_barrier();
    for (int phase = phases.begin; phase < phases.end; ++phase) {
      if (phase == 0) {
        prepare();
      } else {
        const Step step = at_.step(phase - 1);
        if (step.rows <= at_.first_pass()) continue;  // The whole group skips it.
        for (int pass = at_.first_pass(); pass < step.rows; pass += at_.pass_stride()) {
          advance(phase - 1, step, pass, group);
        }
      }
      group.arrive();
    }
  }

 private:
  PYRECIPE_DEVICE void prepare() const {
    const int first_unit = blockIdx.x * kSlabRows, units = hidden_ - first_unit;
    if (at_.packs_weights()) {
      at_.product().pack({static_cast<const Bits<F>*>(recurrence_.weight_hh),
                          Index{first_unit} * hidden_,
                          Index{hidden_} * hidden_,
                          hidden_,
                          1,
                          {units, units, units},
                          hidden_});
    }
    at_.for_each_cell([&](int row, Index place) {
      const float state = load_optional(F, gru_.initial, place);
      at_.state()[place] = state;
      // Into both, since in reverse a short sequence starts at any step.
      for (int buffer = 0; gru_.initial && buffer < kForwardBuffers; ++buffer) {
        at_.exchange(buffer).write(row, at_.unit(), state);
      }
    });
    at_.clear_unused_rows(gru_.output, 1);
    at_.clear_unused_rows(gru_.saved, kSavedCount);
  }

  PYRECIPE_DEVICE void advance(int number, Step step, int pass, Barrier& group) const {
    // The cells' other operands are asked for first, and arrive during the wait and the product.
    const AnyMatrix& inputs = gru_.inputs;
    Word input_bits[kRowsPerThread][3] = {};
    float previous[kRowsPerThread] = {};
#pragma unroll
    for (int i = 0; i < kRowsPerThread; ++i) {
      if (!at_.owns_cell(pass, i, step.rows)) continue;
      const int token = step.first_token + at_.row(pass, i);
      const Index source = gru_.ids ? checked_id(gru_.ids[token], gru_.vocabulary) : token;
#pragma unroll
      for (int gate = 0; gate < 3; ++gate) {
        const Index place = source * inputs.row_stride + at_.place(gate) * inputs.column_stride;
        input_bits[i][gate] = load_bits(inputs.format, inputs.data, place);
      }
      previous[i] = at_.state()[at_.place(at_.row(pass, i))];
    }
    const int surviving = at_.step(number + 1).rows;

    float sums[kRowsPerThread][kSlabs] = {};
    group.wait();
    if (number > 0 || gru_.initial) {
      at_.product().multiply(at_.exchange(number % 2), pass, step.rows - pass, sums);
    }

#pragma unroll
    for (int i = 0; i < kRowsPerThread; ++i) {
      if (!at_.owns_cell(pass, i, step.rows)) continue;
      const int row = at_.row(pass, i), token = step.first_token + row;
      float x[3], a[3];
#pragma unroll
      for (int gate = 0; gate < 3; ++gate) {
        x[gate] = bias_ih_[gate] + decode(inputs.format, input_bits[i][gate]);
        a[gate] = bias_hh_[gate] + sums[i][gate];
      }
      const Cell<float> cell = cell_forward<ScalarMath>(x, a, previous[i]);
      const float state = cell.next_state();
      at_.exchange((number + 1) % 2).write(row, at_.unit(), state);
      at_.state()[at_.place(row)] = state;
      store(F, gru_.output, at_.place(token), state);
      if (row >= surviving) store(F, gru_.last, at_.place(row), state);
#pragma unroll
      for (int part = 0; part < kSavedCount; ++part) {
        if (gru_.saved) store(F, gru_.saved, at_.place(token, kSavedCount, part), cell.saved[part]);
      }
    }
  }

  const Schedule<F> at_;
  const Recurrence& recurrence_;
  const GruForward& gru_;
  const int hidden_;
  float bias_ih_[3], bias_hh_[3];
};

}  // namespace pyrecipe::cuda
