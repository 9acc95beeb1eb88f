// A tensor of one float32 or float64 number, such as a step counter, for every back end.
#pragma once

#include "portable.h"

namespace pyrecipe {

struct Real {
  void* at;  // Null if there is none.
  bool is_double;

  PYRECIPE_INLINE double get() const {
    return is_double ? *static_cast<double*>(at) : *static_cast<float*>(at);
  }

  PYRECIPE_INLINE void increment() const {
    if (!at) return;
    if (is_double) {
      *static_cast<double*>(at) += 1;
    } else {
      *static_cast<float*>(at) += 1;
    }
  }
};

}  // namespace pyrecipe
