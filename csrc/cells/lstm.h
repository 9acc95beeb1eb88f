// The LSTM cell, as torch.nn.LSTM has it.
//
//   i, f, o = sigmoid(x + a), each with its own rows
//   g = tanh(x_g + a_g)
//   c' = f c + i g
//   h' = o tanh(c')
#pragma once

#include "cell.h"

namespace pyrecipe {

struct Lstm : SummingCell<4> {
  static constexpr const char* kName = "lstm";
  static constexpr int kStates = 2;
  static constexpr bool kCanProject = true;
  enum { kInput, kForget, kCandidate, kOutput, kMemory, kState, kSaved };

  template <class Math, class V>
  static PYRECIPE_INLINE void begin(const V (&x)[kGates], const V (&a)[kGates],
                                    V (&states)[kStates], V (&saved)[kSaved]) {
    const V i = saved[kInput] = Math::sigmoid(x[kInput] + a[kInput]);
    const V f = saved[kForget] = Math::sigmoid(x[kForget] + a[kForget]);
    const V g = saved[kCandidate] = Math::tanh(x[kCandidate] + a[kCandidate]);
    const V o = saved[kOutput] = Math::sigmoid(x[kOutput] + a[kOutput]);
    saved[kState] = states[0];
    saved[kMemory] = states[1];
    states[1] = f * states[1] + i * g;
    states[0] = o;
  }

  template <class Math, class V>
  static PYRECIPE_INLINE void finish(V (&states)[kStates], V (&)[kSaved]) {
    states[0] *= Math::tanh(states[1]);
  }

  template <class Math, class V>
  static PYRECIPE_INLINE void backward(const V (&saved)[kSaved], V (&d_states)[kStates],
                                       V (&grads)[kGrads]) {
    const V i = saved[kInput], f = saved[kForget], g = saved[kCandidate], o = saved[kOutput];
    // Working this out again is faster than saving it.
    const V squashed = Math::tanh(f * saved[kMemory] + i * g), d_squashed = d_states[0] * o;
    const V d_memory = d_states[1] + d_squashed * (1 - squashed * squashed);
    grads[kInput] = d_memory * i * g * (1 - i);
    grads[kForget] = d_memory * f * saved[kMemory] * (1 - f);
    grads[kCandidate] = d_memory * i * (1 - g * g);
    grads[kOutput] = d_squashed * squashed * (1 - o);
    d_states[0] = V{};
    d_states[1] = d_memory * f;
  }
};

}  // namespace pyrecipe
