// RMSprop in one pass over memory, for a whole parameter or for the rows that a batch touched.
#include "token_rows.cuh"

namespace pyrecipe::cuda {
namespace {

// One weight and its state, between their loads and their stores.
template <Format F>
struct Entry {
  Word weight, mean_square, mean, velocity;

  static PYRECIPE_DEVICE Entry load(const Rmsprop& step, Index at) {
    return {load_bits(F, step.weight, at), load_bits(F, step.mean_square, at),
            load_optional_bits(F, step.mean, at), load_optional_bits(F, step.velocity, at)};
  }

  PYRECIPE_DEVICE void update(const Rmsprop& step, const RmspropSettings<float>& settings, Index at,
                              float grad) const {
    float w = decode(F, weight), s = decode(F, mean_square);
    float m = decode(F, mean), v = decode(F, velocity);
    rmsprop_update(settings, step.mean != nullptr, step.velocity != nullptr, grad, w, s, m, v);
    store(F, step.weight, at, w);
    store(F, step.mean_square, at, s);
    if (step.mean) store(F, step.mean, at, m);
    if (step.velocity) store(F, step.velocity, at, v);
  }
};

PYRECIPE_DEVICE RmspropSettings<float> current_settings(const Rmsprop& step) {
  RmspropSettings<float> settings = step.settings;
  settings.lr = step.lr.get();
  return settings;
}

template <Format F>
__global__ void __launch_bounds__(kThreads)
    rmsprop_kernel(const Rmsprop step, const void* grad, Index count) {
  const Index first = Index{blockIdx.x} * kValuesPerBlock + threadIdx.x;
  Entry<F> entries[kValuesPerThread] = {};
  Word grads[kValuesPerThread] = {};
#pragma unroll
  for (int i = 0; i < kValuesPerThread; ++i) {
    if (first + i * kThreads >= count) break;
    entries[i] = Entry<F>::load(step, first + i * kThreads);
    grads[i] = load_bits(F, grad, first + i * kThreads);
  }
  const RmspropSettings<float> settings = current_settings(step);
#pragma unroll
  for (int i = 0; i < kValuesPerThread; ++i) {
    if (first + i * kThreads >= count) break;
    entries[i].update(step, settings, first + i * kThreads, decode(F, grads[i]));
  }
}

template <Format F>
__global__ void __launch_bounds__(kThreads)
    rmsprop_rows_kernel(const Rmsprop step, const TokenRows grad, const Index* row_steps,
                        const Scalar now) {
  const Run run(grad, blockIdx.x);
  if (run.is_empty()) return;
  RmspropSettings<float> settings = current_settings(step);
  settings.decay = pow(settings.alpha, now.get() - row_steps[run.id]);
  for_each_sum<F>(grad, run, [&](Index column, float sum) {
    const Index at = run.id * grad.width + column;
    Entry<F>::load(step, at).update(step, settings, at, sum);
  });
}

// A launch of its own, since several blocks read each row's old step.
__global__ void stamp_rows_kernel(const TokenRows grad, Index* row_steps, const Scalar now) {
  const Index place = Index{blockIdx.x} * kThreads + threadIdx.x;
  if (place >= grad.count) return;
  const Run run(grad, place);
  if (!run.is_empty()) row_steps[run.id] = now.get();
}

}  // namespace

void rmsprop(const Rmsprop& step, const void* grad, Index count, cudaStream_t stream) {
  if (count == 0) return;
  with_format(step.format, [&](auto constant) {
    launch(rmsprop_kernel<decltype(constant)::value>, {dim3(ceil_div(count, kValuesPerBlock))},
           stream, step, grad, count);
  });
}

void rmsprop_rows(const Rmsprop& step, const TokenRows& grad, Index* row_steps, Scalar now,
                  cudaStream_t stream) {
  if (grad.count == 0 || grad.width == 0) return;
  with_format(step.format, [&](auto constant) {
    launch(rmsprop_rows_kernel<decltype(constant)::value>, grid_over(grad), stream, step, grad,
           row_steps, now);
  });
  launch(stamp_rows_kernel, {dim3(ceil_div(grad.count, kThreads))}, stream, grad, row_steps, now);
}

}  // namespace pyrecipe::cuda
