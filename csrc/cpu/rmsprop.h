// RMSprop in one pass over memory, for a list of parameters or for some rows of one.
#pragma once

#include "../rmsprop_update.h"
#include "tensor_list.h"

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
void rmsprop(const std::vector<RmspropTensor<T>>& tensors, const RmspropSettings<T>& settings,
             int threads) {
  constexpr void (*kUpdates[2][2])(Rmsprop<T>, Range) = {
      {update_weights<false, false, T>, update_weights<false, true, T>},
      {update_weights<true, false, T>, update_weights<true, true, T>}};
  const TensorList<RmspropTensor<T>, 256> list(tensors);
  run_team(list.team_size(threads), [&](Worker worker) {
    list.for_each_part(worker, [&](const RmspropTensor<T>& t, Range part, Index) {
      const auto update = kUpdates[t.mean != nullptr][t.velocity != nullptr];
      update({t.grad, t.weight, t.mean_square, t.mean, t.velocity, settings}, part);
    });
  });
  for (const RmspropTensor<T>& tensor : tensors) tensor.step.increment();
}

// `step.grad` holds one row for each of the distinct `rows`. A row's mean square first takes the
// decay that it missed since `row_steps` last saw it.
template <class T>
void rmsprop_rows(const Rmsprop<T>& step, const Index* rows, Index count, Index width,
                  Index* row_steps, Index now, int threads) {
  run_team(count * width < kUpdatesWorthThreads ? 1 : threads, [&](Worker worker) {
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
