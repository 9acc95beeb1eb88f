// A whole GRU layer: the products over all its tokens, around a plan's recurrence.
#pragma once

#include "recurrence.h"

namespace pyrecipe::cuda {

struct Weights {
  // W_ih transposed. With dense input W_ih is contiguous; with ids it has any strides and format.
  AnyMatrix table;
  const void *weight_hh, *bias_ih, *bias_hh;  // The biases are optional.
};

struct Layer {
  const void* input;  // [rows, width], or [rows] ids.
  bool takes_ids;
  int rows, steps;
  Index width;
  const Index* batch_sizes;  // Null if every step has the whole batch. They may leave rows unused.
  bool sizes_on_device;      // If so they are checked there.
  PerDirection<Weights> weights;
  void* workspace;
};

// Each is optional.
struct WeightGradients {
  void *weight_ih, *weight_hh, *bias_ih, *bias_hh;
};

struct LayerGradients {
  void* input;  // Optional.
  PerDirection<WeightGradients> weights;
  bool had_initial;
};

Index layer_workspace_bytes(const Plan&, bool backward, bool takes_ids, int rows, int steps);

void layer_forward(const Plan&, const Layer&, const void* initial, void* output, void* last,
                   void* saved, const Blas&, cudaStream_t stream);

// The gradient of a table of ids is left to `sum_by_token`.
void layer_backward(const Plan&, const Layer&, const GruBackward&, const LayerGradients&,
                    const Blas&, cudaStream_t stream);

}  // namespace pyrecipe::cuda
