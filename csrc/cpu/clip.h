// Clips a list of gradients by their joint 2-norm, with one team of threads.
#pragma once

#include <cmath>
#include <numeric>
#include <utility>

#include "../clip_scale.h"
#include "tensor_list.h"

namespace pyrecipe::cpu {

template <class T>
struct Gradient {
  T* values;
  Index count;
  bool is_scaled;  // Otherwise it only counts towards the norm.
};

template <class T>
double sum_of_squares(const T* values, Range range) {
  double sum = 0;
#pragma omp simd reduction(+ : sum) simdlen(32)
  for (Index i = range.begin; i < range.end; ++i) sum += double(values[i]) * values[i];
  return sum;
}

// Returns the norm and the scale. Each block has a sum of its own, and those are added in order,
// so the result is the same for any number of threads.
template <class T>
std::pair<T, T> clip_norm(const std::vector<Gradient<T>>& gradients, double max_norm, int threads) {
  constexpr Index kBlock = 4096;
  const TensorList<Gradient<T>, kBlock> list(gradients);
  std::vector<double> sums(list.blocks());
  std::pair<T, T> result;
  run_team(list.team_size(threads), [&](Worker worker) {
    list.for_each_part(worker, [&](const Gradient<T>& gradient, Range part, Index block) {
      for (Index i = part.begin; i < part.end; i += kBlock) {
        sums[block++] = sum_of_squares(gradient.values, {i, std::min(i + kBlock, part.end)});
      }
    });
    worker.wait_for_team();
    const double norm = std::sqrt(std::accumulate(sums.begin(), sums.end(), 0.0));
    const T scale = clip_scale(norm, max_norm);
    if (worker.index == 0) result = {T(norm), scale};
    if (scale == 1) return;
    list.for_each_part(worker, [scale](const Gradient<T> gradient, Range part, Index) {
      if (!gradient.is_scaled) return;
#pragma omp simd
      for (Index i = part.begin; i < part.end; ++i) gradient.values[i] *= scale;
    });
  });
  return result;
}

}  // namespace pyrecipe::cpu
