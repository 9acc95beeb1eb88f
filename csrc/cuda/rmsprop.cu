// RMSprop in one pass over memory, for a list of parameters or for the rows that a batch touched.
#include "tensor_table.cuh"
#include "token_rows.cuh"

namespace pyrecipe::cuda {
namespace {

// One weight and its state, between their loads and their stores.
template <Format F>
struct Entry {
  Word weight, mean_square, mean, velocity;

  static PYRECIPE_DEVICE Entry load(const Parameter& p, Index at) {
    return {load_bits(F, p.weight, at), load_bits(F, p.mean_square, at),
            load_optional_bits(F, p.mean, at), load_optional_bits(F, p.velocity, at)};
  }

  PYRECIPE_DEVICE void update(const Parameter& p, const RmspropSettings<float>& settings, Index at,
                              float grad) const {
    float w = decode(F, weight), s = decode(F, mean_square);
    float m = decode(F, mean), v = decode(F, velocity);
    rmsprop_update(settings, p.mean != nullptr, p.velocity != nullptr, grad, w, s, m, v);
    store(F, p.weight, at, w);
    store(F, p.mean_square, at, s);
    if (p.mean) store(F, p.mean, at, m);
    if (p.velocity) store(F, p.velocity, at, v);
  }
};

PYRECIPE_DEVICE RmspropSettings<float> current_settings(const Rmsprop& step) {
  RmspropSettings<float> settings = step.settings;
  settings.lr = step.lr.get();
  return settings;
}

// An empty parameter gets a block too, to count its step.
Index blocks_of(const Parameter& p) {
  return std::max<Index>(ceil_div(p.count, kValuesPerBlock), 1);
}

template <Format F>
__global__ void __launch_bounds__(kThreads)
    rmsprop_kernel(const __grid_constant__ TensorTable<Parameter> table, const Rmsprop step) {
  const int index = table.find(blockIdx.x);
  const Parameter p = table.tensors[index];
  const Index first = (Index{blockIdx.x} - table.starts[index]) * kValuesPerBlock + threadIdx.x;
  if (first == 0) p.step.increment();
  Entry<F> entries[kValuesPerThread] = {};
  Word grads[kValuesPerThread] = {};
#pragma unroll
  for (int i = 0; i < kValuesPerThread; ++i) {
    if (first + i * kThreads >= p.count) break;
    entries[i] = Entry<F>::load(p, first + i * kThreads);
    grads[i] = load_bits(F, p.grad, first + i * kThreads);
  }
  const RmspropSettings<float> settings = current_settings(step);
#pragma unroll
  for (int i = 0; i < kValuesPerThread; ++i) {
    if (first + i * kThreads >= p.count) break;
    entries[i].update(p, settings, first + i * kThreads, decode(F, grads[i]));
  }
}

template <Format F>
__global__ void __launch_bounds__(kThreads)
    rmsprop_rows_kernel(const Rmsprop step, void* weight, void* mean_square, const TokenRows grad,
                        const Index* row_steps, const Scalar now) {
  const Run run(grad, blockIdx.x);
  if (run.is_empty()) return;
  RmspropSettings<float> settings = current_settings(step);
  settings.decay = pow(settings.alpha, now.get() - row_steps[run.id]);
  Parameter p{};
  p.weight = weight, p.mean_square = mean_square;
  for_each_sum<F>(grad, run, [&](Index column, float sum) {
    const Index at = run.id * grad.width + column;
    Entry<F>::load(p, at).update(p, settings, at, sum);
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

void rmsprop(const Rmsprop& step, const std::vector<Parameter>& parameters, cudaStream_t stream) {
  with_format(step.format, [&](auto constant) {
    constexpr Format F = kStoredAs<decltype(constant)::value>;
    for_each_table<Rmsprop>(parameters, blocks_of, [&](const auto& table, Index) {
      launch(rmsprop_kernel<F>, {dim3(table.blocks())}, stream, table, step);
    });
  });
}

void rmsprop_rows(const Rmsprop& step, void* weight, void* mean_square, const TokenRows& grad,
                  Index* row_steps, Scalar now, cudaStream_t stream) {
  if (grad.count == 0 || grad.width == 0) return;
  with_format(step.format, [&](auto constant) {
    launch(rmsprop_rows_kernel<kStoredAs<decltype(constant)::value>>, grid_over(grad), stream, step,
           weight, mean_square, grad, row_steps, now);
  });
  launch(stamp_rows_kernel, {dim3(ceil_div(grad.count, kThreads))}, stream, grad, row_steps, now);
}

}  // namespace pyrecipe::cuda
