// The factor by which torch.nn.utils.clip_grad_norm_ scales gradients, for every back end.
#pragma once

#include "portable.h"

namespace pyrecipe {

// A norm that is NaN gives NaN.
PYRECIPE_INLINE double clip_scale(double norm, double max_norm) {
  const double scale = max_norm / (norm + 1e-6);
  return scale > 1 ? 1 : scale;
}

}  // namespace pyrecipe
