// The activations of a cell for one unit. They have no branch, so that a thread's cells overlap.
#pragma once

#include "formats.cuh"

namespace pyrecipe::cuda {

struct ScalarMath {
  static constexpr float kLog2E = 1.44269504f;

  static PYRECIPE_INLINE float sigmoid(float x) {
    return fast_reciprocal(1 + fast_exp2(-kLog2E * x));
  }

  // Near zero the exponential's form would cancel, and the Taylor series is exact to 6e-8.
  static PYRECIPE_INLINE float tanh(float x) {
    const float s = x * x;
    const float series = -1.f / 3 + s * (2.f / 15 + s * (-17.f / 315 + s * (62.f / 2835)));
    const float near_zero = x + x * s * series;
    const float elsewhere = 1 - 2 * fast_reciprocal(1 + fast_exp2(2 * kLog2E * x));
    return s < 0.09f ? near_zero : elsewhere;
  }
};

}  // namespace pyrecipe::cuda
