// The GRU cell, as torch.nn.GRU has it.
//
//   r = sigmoid(x_r + a_r)
//   z = sigmoid(x_z + a_z)
//   n = tanh(x_n + r a_n)
//   h' = n + z (h - n)
#pragma once

#include "cell.h"

namespace pyrecipe {

struct Gru : CellDefaults {
  static constexpr const char* kName = "gru";
  static constexpr int kGates = 3, kStates = 1;
  static constexpr bool kCanProject = false, kFinishesSaved = true;
  enum { kReset, kUpdate, kCandidate, kRecurrent, kState, kSaved };
  static constexpr int kGrads = kRecurrent + 1;  // x_n and a_n have a gradient each.

  static PYRECIPE_INLINE constexpr int recurrent_grad(int gate) {
    return gate == kCandidate ? kRecurrent : gate;
  }

  template <class Math, class V>
  static PYRECIPE_INLINE void begin(const V (&x)[kGates], const V (&a)[kGates],
                                    V (&states)[kStates], V (&saved)[kSaved]) {
    const V r = saved[kReset] = Math::sigmoid(x[kReset] + a[kReset]);
    saved[kUpdate] = Math::sigmoid(x[kUpdate] + a[kUpdate]);
    saved[kCandidate] = x[kCandidate] + r * a[kCandidate];
    saved[kRecurrent] = a[kCandidate];
    saved[kState] = states[0];
  }

  template <class Math, class V>
  static PYRECIPE_INLINE void finish(V (&states)[kStates], V (&saved)[kSaved]) {
    const V n = saved[kCandidate] = Math::tanh(saved[kCandidate]);
    states[0] = n + saved[kUpdate] * (saved[kState] - n);
  }

  // The whole step, for a GPU, whose other threads hide the waits.
  template <class Math, class V>
  static PYRECIPE_INLINE void forward(const V (&x)[kGates], const V (&a)[kGates],
                                      V (&states)[kStates], V (&saved)[kSaved]) {
    begin<Math>(x, a, states, saved);
    finish<Math>(states, saved);
  }

  template <class Math, class V>
  static PYRECIPE_INLINE void backward(const V (&saved)[kSaved], V (&d_states)[kStates],
                                       V (&grads)[kGrads]) {
    const V r = saved[kReset], z = saved[kUpdate], n = saved[kCandidate];
    const V d_mixed = d_states[0] * (1 - z);
    grads[kCandidate] = d_mixed * (1 - n * n);
    grads[kRecurrent] = grads[kCandidate] * r;
    grads[kReset] = grads[kRecurrent] * saved[kRecurrent] * (1 - r);
    grads[kUpdate] = d_mixed * z * (saved[kState] - n);
    d_states[0] = d_states[0] * z;
  }
};

}  // namespace pyrecipe
