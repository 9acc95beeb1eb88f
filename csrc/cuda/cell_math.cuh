// The activations of gru_cell.h for one unit.
#pragma once

#include "../gru_cell.h"
#include "formats.cuh"

namespace pyrecipe::cuda {

struct ScalarMath {
  static PYRECIPE_INLINE float sigmoid(float x) { return 1 / (1 + expf(-x)); }
  static PYRECIPE_INLINE float tanh(float x) { return tanhf(x); }
};

}  // namespace pyrecipe::cuda
