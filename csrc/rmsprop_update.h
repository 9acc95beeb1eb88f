// RMSprop's update of one weight, as torch.optim.RMSprop has it, for every back end.
#pragma once

#include <cmath>
#include <tuple>

#include "real.h"

namespace pyrecipe {

// Python's RmspropSettings: alpha, eps, weight_decay, momentum, maximize.
using RmspropOptions = std::tuple<double, double, double, double, bool>;

// A dense parameter, with its gradient and its state.
template <class T>
struct RmspropTensor {
  const T* grad;
  T* weight;
  T* mean_square;
  T* mean;      // Null unless centred.
  T* velocity;  // Null without momentum.
  Index count;
  Real step;
};

template <class T>
struct RmspropSettings {
  static RmspropSettings from(double lr, const RmspropOptions& options) {
    const auto [alpha, eps, weight_decay, momentum, maximize] = options;
    return {T(lr),           T(alpha),    T(1 - alpha),         T(eps),
            T(weight_decay), T(momentum), T(maximize ? -1 : 1), alpha};
  }

  T lr;
  T decay;  // alpha, or alpha^k for a row that was last touched k steps ago.
  T gain;   // 1 - alpha, rounded after the subtraction.
  T eps;
  T weight_decay;
  T momentum;
  T sign;        // -1 to maximize.
  double alpha;  // Unrounded, to be raised to large powers.
};

// `mean` is used only when centred, and `velocity` only with momentum.
template <class T>
PYRECIPE_INLINE void rmsprop_update(const RmspropSettings<T>& s, bool centred, bool has_momentum,
                                    T grad, T& weight, T& mean_square, T& mean, T& velocity) {
  grad *= s.sign;
  if (s.weight_decay != 0) grad += s.weight_decay * weight;
  mean_square = s.decay * mean_square + s.gain * grad * grad;
  T variance = mean_square;
  if (centred) {
    mean += s.gain * (grad - mean);
    variance -= mean * mean;
  }
  T change = grad / (std::sqrt(variance) + s.eps);
  if (has_momentum) change = velocity = s.momentum * velocity + change;
  weight -= s.lr * change;
}

}  // namespace pyrecipe
