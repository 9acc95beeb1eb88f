// Queues a layer's passes: its table of steps, its large products, and its recurrence.
#include <algorithm>

#include "formats.cuh"
#include "launch.cuh"
#include "layer.h"

namespace pyrecipe::cuda {
namespace {

// The biases' gradients are sums over the tokens, taken in at most this many parts.
constexpr int kMostBiasParts = 128, kFewestRowsInAPart = 32;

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

// `array` is [gridDim.y, rows, width].
__global__ void __launch_bounds__(kThreads)
    clear_unused_rows_kernel(Format format, void* array, Index rows, Index width, const int* used) {
  const Index first = blockIdx.y * rows * width;
  for (Index i = *used * width + Index{blockIdx.x} * kThreads + threadIdx.x; i < rows * width;
       i += Index{gridDim.x} * kThreads) {
    store(format, array, first + i, 0);
  }
}

// A thread sums one column of `d_gates` over a part of the rows. `sums` is [D, parts, width].
template <Format F>
__global__ void __launch_bounds__(kThreads)
    sum_parts_kernel(const void* d_gates, int rows, int width, int parts, float* sums) {
  const int column = blockIdx.x * kThreads + threadIdx.x;
  if (column >= width) return;
  const Index direction = blockIdx.y / parts, part = blockIdx.y % parts;
  const Index first = direction * rows, end = first + (part + 1) * rows / parts;
  float sum = 0;
#pragma unroll 8
  for (Index row = first + part * rows / parts; row < end; ++row) {
    sum += decode(F, load_bits(F, d_gates, row * width + column));
  }
  sums[Index{blockIdx.y} * width + column] = sum;
}

__global__ void __launch_bounds__(kThreads)
    bias_gradients_kernel(const Shape shape, const float* sums, int parts,
                          const PerDirection<WeightGradients> gradients) {
  const int column = blockIdx.x * kThreads + threadIdx.x, width = Gru::kGrads * shape.hidden;
  if (column >= width) return;
  float sum = 0;
#pragma unroll 8
  for (int part = 0; part < parts; ++part)
    sum += sums[(Index{blockIdx.y} * parts + part) * width + column];
  const WeightGradients to = gradients[blockIdx.y];
  const int grad = column / shape.hidden;
  if (to.bias_ih && grad != Gru::kRecurrent) store(shape.format, to.bias_ih, column, sum);
  if (to.bias_hh && grad != Gru::kCandidate) {
    store(shape.format, to.bias_hh, grad == Gru::kRecurrent ? column - shape.hidden : column, sum);
  }
}

int bias_parts(int rows) { return std::clamp<Index>(rows / kFewestRowsInAPart, 1, kMostBiasParts); }

// The recurrence's own workspace comes first.
struct Layout : WorkspaceLayout {
  Layout(const Plan& plan, bool backward, bool takes_ids, int rows, int steps) {
    const Index columns = Index{plan.shape.directions} * plan.shape.hidden;
    const Index inputs = takes_ids ? 0 : 3 * columns * rows * bytes_of(plan.shape.format);
    const Index sums = Gru::kGrads * columns * bias_parts(rows) * sizeof(float);
    reserve(plan.workspace_bytes(backward));
    starts_at = reserve((steps + Index{1}) * sizeof(int));
    scratch_at = reserve(backward ? sums : inputs);
  }

  Index starts_at, scratch_at;
};

// One pass of one layer.
class Pass {
 public:
  Pass(const Plan& plan, const Layer& layer, bool backward, const Blas& blas, cudaStream_t stream)
      : shape_(plan.shape),
        layer_(layer),
        layout_(plan, backward, layer.takes_ids, layer.rows, layer.steps),
        host{stream, blas, layer.sizes_on_device ? nullptr : layer.batch_sizes},
        recurrence{{layer.steps, shape_.batch, nullptr},
                   layer.rows,
                   {layer.weights[0].weight_hh, layer.weights[1].weight_hh},
                   layer.workspace} {
    if (layer.batch_sizes) queue_starts();
  }

  // Rows that no token uses still enter the large products, so they must be zeros.
  void clear_unused_rows(void* array, int count, Index width) const {
    constexpr Index kMostBlocks = 256;
    if (!array || !may_leave_rows_) return;
    const dim3 blocks(std::min(ceil_div(layer_.rows * width, kThreads), kMostBlocks), count);
    launch(clear_unused_rows_kernel, {blocks}, host.stream, shape_.format, array, layer_.rows,
           width, recurrence.steps.starts + layer_.steps);
  }

  // Each token's W_ih x, or the table in which its id finds that.
  AnyMatrix queue_inputs(int direction) const {
    const AnyMatrix table = layer_.weights[direction].table;
    if (layer_.takes_ids || direction >= shape_.directions) return table;
    const Index gates = Index{3} * shape_.hidden;
    void* inputs = at(scratch<void>(), direction * gates * layer_.rows);
    multiply({{layer_.input, layer_.width},
              {table.data, layer_.width, true},
              inputs,
              layer_.rows,
              gates,
              layer_.width});
    return {inputs, shape_.format, gates, 1};
  }

  void queue_products(int direction, const GruBackward& gru, const LayerGradients& to) const {
    const Index rows = layer_.rows, width = layer_.width, hidden = shape_.hidden;
    const Index grad_width = Gru::kGrads * hidden, saved_width = Gru::kSaved * hidden;
    const void* d_gates = at(gru.d_gates, direction * rows * grad_width);
    const WeightGradients own = to.weights[direction];
    if (to.input) {
      multiply({{d_gates, grad_width},
                {layer_.weights[direction].table.data, width},
                to.input,
                rows,
                width,
                3 * hidden,
                direction > 0});
    }
    if (own.weight_ih) {
      multiply({{d_gates, grad_width, true},
                {layer_.input, width},
                own.weight_ih,
                3 * hidden,
                width,
                rows});
    }
    if (!own.weight_hh) return;
    // Zero states add nothing, and going forwards they are the first rows.
    const Index first = to.had_initial || direction ? 0 : shape_.batch;
    const Operand states{
        at(gru.saved, (direction * rows + first) * saved_width + Gru::kState * hidden),
        saved_width};
    // Whole gates that are adjacent in d_gates: reset and update, then the candidate.
    for (const int gate : {0, 2}) {
      const void* d_a = at(d_gates, first * grad_width + Gru::recurrent_grad(gate) * hidden);
      multiply({{d_a, grad_width, true},
                states,
                at(own.weight_hh, gate * hidden * hidden),
                (gate ? 1 : 2) * hidden,
                hidden,
                rows - first});
    }
  }

  void queue_bias_gradients(const void* d_gates, const PerDirection<WeightGradients>& to) const {
    if (!(to[0].bias_ih || to[0].bias_hh || to[1].bias_ih || to[1].bias_hh)) return;
    const int width = Gru::kGrads * shape_.hidden, parts = bias_parts(layer_.rows);
    const int blocks = ceil_div(width, kThreads);
    with_format(shape_.format, [&](auto format) {
      launch(sum_parts_kernel<kStoredAs<decltype(format)::value>>,
             {dim3(blocks, parts * shape_.directions)}, host.stream, d_gates, layer_.rows, width,
             parts, scratch<float>());
    });
    launch(bias_gradients_kernel, {dim3(blocks, shape_.directions)}, host.stream, shape_,
           scratch<float>(), parts, to);
  }

 private:
  template <class T>
  T* scratch() const {
    return part_at<T>(layer_.workspace, layout_.scratch_at);
  }

  template <class Void>
  Void* at(Void* array, Index offset) const {
    return advanced(array, shape_.format, offset);
  }

  void multiply(const Product& product) const {
    host.blas.multiply(shape_.format, product, host.stream);
  }

  // Writes each step's first token. Sizes on the host travel as kernel arguments: a copy would have
  // to wait, and a captured graph would repeat it from memory that is gone.
  void queue_starts() {
    int* starts = part_at<int>(layer_.workspace, layout_.starts_at);
    recurrence.steps.starts = starts;
    if (layer_.sizes_on_device) {
      may_leave_rows_ = true;
      return launch(scan_sizes_kernel, {1}, host.stream, layer_.batch_sizes, layer_.steps,
                    shape_.batch, layer_.rows, starts);
    }
    int tokens = 0;
    for (int first = 0; first <= layer_.steps; first += kThreads) {
      SomeStarts some{};
      const int count = std::min(kThreads, layer_.steps + 1 - first);
      for (int i = 0; i < count; ++i) {
        some.values[i] = tokens;
        if (first + i < layer_.steps) tokens += layer_.batch_sizes[first + i];
      }
      launch(write_starts_kernel, {1}, host.stream, some, count, starts + first);
    }
    may_leave_rows_ = tokens < layer_.rows;
  }

  const Shape& shape_;
  const Layer& layer_;
  const Layout layout_;
  bool may_leave_rows_ = false;

 public:
  const Host host;
  Recurrence recurrence;
};

}  // namespace

Index layer_workspace_bytes(const Plan& plan, bool backward, bool takes_ids, int rows, int steps) {
  return Layout(plan, backward, takes_ids, rows, steps).size();
}

void layer_forward(const Plan& plan, const Layer& layer, const void* initial, void* output,
                   void* last, void* saved, const Blas& blas, cudaStream_t stream) {
  const Pass pass(plan, layer, false, blas, stream);
  const Index hidden = plan.shape.hidden;
  pass.clear_unused_rows(output, 1, plan.shape.directions * hidden);
  pass.clear_unused_rows(saved, plan.shape.directions, Gru::kSaved * hidden);
  const auto& [forwards, backwards] = layer.weights;
  const GruForward gru{{pass.queue_inputs(0), pass.queue_inputs(1)},
                       layer.takes_ids ? static_cast<const Index*>(layer.input) : nullptr,
                       layer.width,
                       {forwards.bias_ih, backwards.bias_ih},
                       {forwards.bias_hh, backwards.bias_hh},
                       initial,
                       output,
                       last,
                       saved};
  plan.forward(pass.recurrence, gru, pass.host);
}

void layer_backward(const Plan& plan, const Layer& layer, const GruBackward& gru,
                    const LayerGradients& gradients, const Blas& blas, cudaStream_t stream) {
  const Pass pass(plan, layer, true, blas, stream);
  pass.clear_unused_rows(gru.d_gates, plan.shape.directions,
                         Index{Gru::kGrads} * plan.shape.hidden);
  plan.backward(pass.recurrence, gru, pass.host);
  for (int direction = 0; direction < plan.shape.directions; ++direction) {
    pass.queue_products(direction, gru, gradients);
  }
  pass.queue_bias_gradients(gru.d_gates, gradients.weights);
}

}  // namespace pyrecipe::cuda
