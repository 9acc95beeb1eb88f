// The GRU cell's equations, as torch.nn.GRU has them, for every back end.
//
//   r = sigmoid(x_r + a_r)      x = W_ih input + b_ih
//   z = sigmoid(x_z + a_z)      a = W_hh h     + b_hh
//   n = tanh(x_n + r a_n)
//   h' = n + z (h - n)
//
// V is a scalar or a vector of hidden units. Math supplies sigmoid and tanh for it.
#pragma once

#include "portable.h"

namespace pyrecipe {

// The H-wide columns of a token's row of `saved`, which forward writes and backward reads.
enum Saved {
  kSavedReset,
  kSavedUpdate,
  kSavedCandidate,
  kSavedRecurrent,
  kSavedState,
  kSavedCount
};

// The H-wide columns of a token's row of `d_gates`. The first three are the gradient of x. That
// of a shares the first two, and has kGradRecurrent as its third.
enum Grad { kGradReset, kGradUpdate, kGradCandidate, kGradRecurrent, kGradCount };

PYRECIPE_INLINE constexpr int recurrent_grad_column(int gate) {
  return gate == kGradCandidate ? kGradRecurrent : gate;
}

template <class V>
struct Cell {
  V saved[kSavedCount];

  PYRECIPE_INLINE V next_state() const {
    return saved[kSavedCandidate] +
           saved[kSavedUpdate] * (saved[kSavedState] - saved[kSavedCandidate]);
  }
};

template <class Math, class V>
PYRECIPE_INLINE Cell<V> cell_forward(const V (&x)[3], const V (&a)[3], V h) {
  const V r = Math::sigmoid(x[0] + a[0]);
  const V z = Math::sigmoid(x[1] + a[1]);
  return {{r, z, Math::tanh(x[2] + r * a[2]), a[2], h}};
}

template <class V>
struct CellGrad {
  V gates[kGradCount];
  V state;  // The part of h's gradient that does not pass through W_hh.
};

template <class V>
PYRECIPE_INLINE CellGrad<V> cell_backward(const Cell<V>& cell, V d_next) {
  const V r = cell.saved[kSavedReset], z = cell.saved[kSavedUpdate];
  const V n = cell.saved[kSavedCandidate], h = cell.saved[kSavedState];
  const V d_mixed = d_next * (1 - z);
  const V d_candidate = d_mixed * (1 - n * n);
  const V d_recurrent = d_candidate * r;
  const V d_reset = d_recurrent * cell.saved[kSavedRecurrent] * (1 - r);
  return {{d_reset, d_mixed * z * (h - n), d_candidate, d_recurrent}, d_next * z};
}

}  // namespace pyrecipe
