// Plans and launches the recurrences.
#include <algorithm>

#include "gru_backward.cuh"
#include "gru_forward.cuh"

namespace pyrecipe::cuda {
namespace {

template <Format F>
__global__ void __launch_bounds__(kThreads, 1)
    gru_forward_kernel(const Plan plan, const Recurrence recurrence, const GruForward gru,
                       const Phases phases) {
  ForwardRecurrence<F>(plan, recurrence, gru).run(phases);
}

template <Format F>
__global__ void __launch_bounds__(kThreads, 1)
    gru_backward_kernel(const Plan plan, const Recurrence recurrence, const GruBackward gru,
                        const Phases phases) {
  BackwardRecurrence<F>(plan, recurrence, gru).run(phases);
}

struct SomeStarts {
  int values[kThreads];
};

__global__ void write_starts_kernel(const __grid_constant__ SomeStarts some, int count,
                                    int* starts) {
  if (static_cast<int>(threadIdx.x) < count) starts[threadIdx.x] = some.values[threadIdx.x];
}

__global__ void scan_sizes_kernel(const Index* sizes, int steps, int batch, int rows, int* starts) {
  if (threadIdx.x > 0) return;
  Index tokens = 0, previous = batch;
  bool valid = sizes[0] == batch;
  starts[0] = 0;
  for (int step = 0; step < steps; ++step) {
    const Index size = sizes[step];
    valid = valid && 0 <= size && size <= previous && tokens + size <= rows;
    previous = valid ? size : 0;
    starts[step + 1] = tokens += previous;
  }
  PYRECIPE_DEVICE_ASSERT(valid, "batch_sizes must start at the batch size, never rise, and fit");
}

// Writes each step's first token. Sizes on the host travel as kernel arguments: a copy would have
// to wait, and a captured graph would repeat it from memory that is gone.
void queue_starts(const Plan& plan, const Recurrence& recurrence, cudaStream_t stream) {
  int* starts = reinterpret_cast<int*>(static_cast<char*>(recurrence.workspace) + plan.starts_at);
  if (recurrence.sizes_on_device) {
    return launch(scan_sizes_kernel, {1}, stream, recurrence.batch_sizes, plan.steps, plan.batch,
                  recurrence.rows, starts);
  }
  for (int first = 0, tokens = 0; first <= plan.steps; first += kThreads) {
    SomeStarts some{};
    const int count = std::min(kThreads, plan.steps + 1 - first);
    for (int i = 0; i < count; ++i) {
      some.values[i] = tokens;
      if (first + i < plan.steps) tokens += recurrence.batch_sizes[first + i];
    }
    launch(write_starts_kernel, {1}, stream, some, count, starts + first);
  }
}

template <class Kernel, class Pass>
void run(Kernel kernel, const Plan& plan, const Recurrence& recurrence, const Pass& pass,
         int phases, cudaStream_t stream) {
  PYRECIPE_CHECK(cudaMemsetAsync, recurrence.workspace, 0, plan.state_at, stream);
  queue_starts(plan, recurrence, stream);
  const Grid grid{dim3(plan.blocks, plan.groups), plan.shared_bytes, plan.persistent};
  const int at_once = plan.persistent ? phases : 1;
  for (int phase = 0; phase < phases; phase += at_once) {
    launch(kernel, grid, stream, plan, recurrence, pass, Phases{phase, phase + at_once});
  }
}

int device_attribute(cudaDeviceAttr attribute) {
  int device, value;
  PYRECIPE_CHECK(cudaGetDevice, &device);
  PYRECIPE_CHECK(cudaDeviceGetAttribute, &value, attribute, device);
  return value;
}

// Persistent if the device can run a block for every 16 units at once, with as many of the weights
// in shared memory as fit there.
template <class Kernel>
void choose_path(Kernel kernel, bool allow_persistent, Plan& plan) {
  constexpr int kSumBytes = kSumChunks * sizeof(Chunk);
  constexpr int kWeightBytesPerSpan = kWeightChunksPerSpan * sizeof(Chunk);
  const int shared_limit = device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
  const int processors = device_attribute(cudaDevAttrMultiProcessorCount);
  PYRECIPE_CHECK(cudaFuncSetAttribute, kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                 shared_limit);
  const int resident = std::min(plan.spans, (shared_limit - kSumBytes) / kWeightBytesPerSpan);
  int blocks_per_processor;
  PYRECIPE_CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor, &blocks_per_processor, kernel,
                 kThreads, kSumBytes + resident * kWeightBytesPerSpan);

  const int passes = ceil_div(plan.batch, kPassRows);
  plan.persistent = allow_persistent && device_attribute(cudaDevAttrCooperativeLaunch) &&
                    blocks_per_processor > 0 && plan.blocks <= processors;
  if (plan.persistent) {
    plan.resident_spans = resident;
    // Weights that overflow are packed in this same launch, so only their own block may read them.
    plan.groups = resident == plan.spans ? std::min(passes, processors / plan.blocks) : 1;
  } else {
    plan.groups = std::min<Index>(passes, ceil_div(4 * processors, plan.blocks));
  }
  plan.shared_bytes = kSumBytes + plan.resident_spans * kWeightBytesPerSpan;
}

// The counters come first. Everything before `state_at` starts as zeros.
void lay_out_workspace(bool backward, Plan& plan) {
  const auto reserve = [&](Index bytes) {
    const Index offset = plan.workspace_bytes;
    plan.workspace_bytes += round_up(bytes, kCounterBytes);
    return offset;
  };
  const Index state_bytes = Index{plan.batch} * plan.hidden * sizeof(float);
  const Index buffer_bytes = round_up(plan.batch, kTileRows) * plan.spans * kSpanBytes;
  const Index overflow_spans = Index{plan.blocks} * (plan.spans - plan.resident_spans);
  reserve(Index{plan.groups} * counters_per_group(plan.blocks) * kCounterBytes);
  plan.exchange_at = reserve(buffer_bytes * (backward ? kBackwardBuffers : kForwardBuffers));
  plan.partials_at = reserve(backward ? 3 * state_bytes : 0);
  plan.state_at = reserve(state_bytes);
  plan.starts_at = reserve((plan.steps + Index{1}) * sizeof(int));
  plan.weights_at = reserve(overflow_spans * kWeightChunksPerSpan * sizeof(Chunk));
}

}  // namespace

Plan plan_recurrence(Format format, bool backward, int hidden, int batch, int steps,
                     bool allow_persistent) {
  Plan plan{};
  plan.format = format;
  plan.hidden = hidden;
  plan.batch = batch;
  plan.steps = steps;
  plan.blocks = round_up(ceil_div(hidden, kSlabRows), backward ? 3 : 1);
  plan.spans = ceil_div(Index{hidden} * (is_16_bit(format) ? 2 : 4), kSpanBytes);
  with_format(format, [&](auto constant) {
    constexpr Format F = decltype(constant)::value;
    backward ? choose_path(gru_backward_kernel<F>, allow_persistent, plan)
             : choose_path(gru_forward_kernel<F>, allow_persistent, plan);
  });
  lay_out_workspace(backward, plan);
  return plan;
}

void gru_forward(const Plan& plan, const Recurrence& recurrence, const GruForward& gru,
                 cudaStream_t stream) {
  with_format(plan.format, [&](auto constant) {
    run(gru_forward_kernel<decltype(constant)::value>, plan, recurrence, gru, 1 + plan.steps,
        stream);
  });
}

void gru_backward(const Plan& plan, const Recurrence& recurrence, const GruBackward& gru,
                  cudaStream_t stream) {
  const int phases = 2 * plan.steps + (gru.d_initial ? 2 : 0);
  with_format(plan.format, [&](auto constant) {
    run(gru_backward_kernel<decltype(constant)::value>, plan, recurrence, gru, phases, stream);
  });
}

}  // namespace pyrecipe::cuda
