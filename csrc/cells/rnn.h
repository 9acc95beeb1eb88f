// Elman's cell, as torch.nn.RNN has it: h' = tanh(x + a), or with ReLU in place of tanh.
#pragma once

#include "cell.h"

namespace pyrecipe {

template <bool kRelu>
struct Rnn : SummingCell<1> {
  static constexpr const char* kName = kRelu ? "rnn_relu" : "rnn_tanh";
  static constexpr int kStates = 1;
  static constexpr bool kCanProject = false;  // It could, but torch's does not.
  enum { kNext, kState, kSaved };

  template <class Math, class V>
  static PYRECIPE_INLINE void begin(const V (&x)[kGates], const V (&a)[kGates],
                                    V (&states)[kStates], V (&saved)[kSaved]) {
    const V sum = x[0] + a[0];
    saved[kState] = states[0];
    if constexpr (kRelu) {
      states[0] = sum < 0 ? V{} : sum;  // NaN passes through.
    } else {
      states[0] = Math::tanh(sum);
    }
    saved[kNext] = states[0];
  }

  template <class Math, class V>
  static PYRECIPE_INLINE void backward(const V (&saved)[kSaved], V (&d_states)[kStates],
                                       V (&grads)[kGrads]) {
    if constexpr (kRelu) {
      grads[0] = saved[kNext] <= 0 ? V{} : d_states[0];
    } else {
      grads[0] = d_states[0] * (1 - saved[kNext] * saved[kNext]);
    }
    d_states[0] = V{};
  }
};

}  // namespace pyrecipe
