// RMSprop in one pass over memory, for a whole parameter or for some of its rows.
#pragma once

#include <algorithm>

#include "../rmsprop_update.h"
#include "threads.h"

namespace pyrecipe::cpu {

template <class T>
struct Rmsprop {
  const T* grad;
  T* weight;
  T* mean_square;
  T* mean;      // Null unless centred.
  T* velocity;  // Null without momentum.
  RmspropSettings<T> settings;
};

inline constexpr Index kWeightsWorthThreads = 1 << 15;

template <bool kCentred, bool kMomentum, class T>
void update_weights(const Rmsprop<T> step, Range weights) {
#pragma omp simd
  for (Index i = weights.begin; i < weights.end; ++i) {
    T mean = kCentred ? step.mean[i] : 0, velocity = kMomentum ? step.velocity[i] : 0;
    rmsprop_update(step.settings, kCentred, kMomentum, step.grad[i], step.weight[i],
                   step.mean_square[i], mean, velocity);
    if (kCentred) step.mean[i] = mean;
    if (kMomentum) step.velocity[i] = velocity;
  }
}

template <class T>
void rmsprop(const Rmsprop<T>& step, Index count, int threads) {
  constexpr void (*kUpdates[2][2])(Rmsprop<T>, Range) = {
      {update_weights<false, false, T>, update_weights<false, true, T>},
      {update_weights<true, false, T>, update_weights<true, true, T>}};
  const auto update = kUpdates[step.mean != nullptr][step.velocity != nullptr];
  // Shares start at multiples of a block, so that the number of threads cannot decide which weights
  // the loop's scalar tail takes and rounds in its own way.
  constexpr Index kBlock = 256;
  run_team(count < kWeightsWorthThreads ? 1 : threads, [&](Worker worker) {
    const Range blocks = worker.share_of(ceil_div(count, kBlock));
    update(step, {blocks.begin * kBlock, std::min(blocks.end * kBlock, count)});
  });
}

// `step.grad` holds one row for each of the distinct `rows`. A row's mean square first takes the
// decay that it missed since `row_steps` last saw it.
template <class T>
void rmsprop_rows(const Rmsprop<T>& step, const Index* rows, Index count, Index width,
                  Index* row_steps, Index now, int threads) {
  run_team(count * width < kWeightsWorthThreads ? 1 : threads, [&](Worker worker) {
    const Range own = worker.share_of(count);
    for (Index i = own.begin; i < own.end; ++i) {
      Rmsprop<T> row = step;
      row.grad += i * width;
      row.weight += rows[i] * width;
      row.mean_square += rows[i] * width;
      // As doubles, since the counts of a damaged state could overflow.
      row.settings.decay = std::pow(step.settings.alpha, double(now) - double(row_steps[rows[i]]));
      row_steps[rows[i]] = now;
      update_weights<false, false>(row, {0, width});
    }
  });
}

}  // namespace pyrecipe::cpu
