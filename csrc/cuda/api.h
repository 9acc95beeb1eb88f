// What the CUDA kernels offer to the Python module. Nothing here needs nvcc.
//
// Calls queue work on `stream`, on the current device, and neither wait for it nor allocate.
#pragma once

#include <cuda_runtime.h>

#include <stdexcept>
#include <string>

#include "../rmsprop_update.h"

namespace pyrecipe::cuda {

inline void check(cudaError_t status, const char* call) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Or the next call would report this error again.
  throw std::runtime_error(std::string(call) + " failed: " + cudaGetErrorString(status) +
                           "; `pyrecipe doctor` checks the set-up");
}

#define PYRECIPE_CHECK(function, ...) ::pyrecipe::cuda::check(function(__VA_ARGS__), #function)

// kTf32 is float32 in memory, and multiplies on tensor cores.
enum class Format { kFloat32, kTf32, kFloat16, kBFloat16 };

// A matrix whose format is known only at run time.
struct AnyMatrix {
  void* data;
  Format format;
  Index row_stride, column_stride;
};

// How one pass of a recurrence runs on one device, and where its workspace's parts begin.
struct Plan {
  Format format;
  int hidden, batch, steps;
  bool persistent;
  int blocks;          // Along the hidden units.
  int groups;          // Along the batch. Groups never wait for each other.
  int spans;           // Of a product's depth.
  int resident_spans;  // Those whose weights stay in shared memory.
  int shared_bytes;
  Index exchange_at, partials_at, state_at, starts_at, weights_at, workspace_bytes;
};

Plan plan_recurrence(Format format, bool backward, int hidden, int batch, int steps,
                     bool allow_persistent);

// Arrays are contiguous and in the plan's format, and laid out as for the CPU kernels.
struct Recurrence {
  const void* weight_hh;
  const Index* batch_sizes;
  bool sizes_on_device;  // If so they are checked there. They may leave rows unused at the end.
  int rows;              // Of each array that has one for each token.
  bool reverse;
  void* workspace;
};

struct GruForward {
  AnyMatrix inputs;
  const Index* ids;  // Optional, like the biases, `initial` and `saved`.
  Index vocabulary;
  const void *bias_ih, *bias_hh, *initial;
  void *output, *last, *saved;
};

struct GruBackward {
  const void *d_output, *d_last;  // Optional, like `d_initial`.
  const void* saved;
  void *d_gates, *d_initial;
};

void gru_forward(const Plan&, const Recurrence&, const GruForward&, cudaStream_t stream);
void gru_backward(const Plan&, const Recurrence&, const GruBackward&, cudaStream_t stream);

// Rows that belong to tokens, after a stable sort of the tokens' ids.
struct TokenRows {
  AnyMatrix rows;
  const Index* sorted_ids;
  const Index* order;  // The row of each sorted id.
  Index count, width, vocabulary;
};

// Each id's sum goes to the row of `sums` that has its number if `by_id`. Otherwise it goes to the
// place of its first occurrence in `sorted_ids`, and the other occurrences get zeros.
void sum_by_token(const TokenRows&, const AnyMatrix& sums, bool by_id, cudaStream_t stream);

// A number that a captured graph can read afresh at each replay.
struct Scalar {
  const double* on_device;  // Null to use `value`.
  double value;

  PYRECIPE_INLINE double get() const { return on_device ? *on_device : value; }
};

struct Rmsprop {
  Format format;
  void *weight, *mean_square;
  void *mean, *velocity;  // Optional.
  Scalar lr;
  RmspropSettings<float> settings;
};

void rmsprop(const Rmsprop&, const void* grad, Index count, cudaStream_t stream);
void rmsprop_rows(const Rmsprop&, const TokenRows& grad, Index* row_steps, Scalar step,
                  cudaStream_t stream);

}  // namespace pyrecipe::cuda
