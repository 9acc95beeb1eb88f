// The interface of the token sums, the optimizer's kernels and clipping.
#pragma once

#include <vector>

#include "../rmsprop_update.h"
#include "api.h"

namespace pyrecipe::cuda {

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
  Real on_device;  // Null to use `value`.
  double value;

  PYRECIPE_INLINE double get() const { return on_device.at ? on_device.get() : value; }
};

struct Rmsprop {
  Format format;
  Scalar lr;
  RmspropSettings<float> settings;
};

using Parameter = RmspropTensor<void>;

// Also adds 1 to each parameter's step, which is in the device's memory.
void rmsprop(const Rmsprop&, const std::vector<Parameter>&, cudaStream_t stream);
void rmsprop_rows(const Rmsprop&, void* weight, void* mean_square, const TokenRows& grad,
                  Index* row_steps, Scalar step, cudaStream_t stream);

struct DenseGradient {
  void* values;
  Index count;
};

struct SparseGradient {
  void* values;  // [count, width]
  Index count, width;
};

// The ids of all the sparse gradients' rows, end to end, after a stable sort.
struct SortedIds {
  const Index* ids;
  const Index* order;  // Where each was before it.
  Index count;
};

struct Clip {
  Format format;
  std::vector<DenseGradient> dense;    // These are scaled.
  std::vector<SparseGradient> sparse;  // These only count towards the norm.
  SortedIds sorted;
  double max_norm;
  float* workspace;
  void *norm, *scale;  // One value each, in `format`.
};

Index clip_workspace_floats(const std::vector<DenseGradient>&, Index sparse_rows);
void clip_norm(const Clip&, cudaStream_t stream);

}  // namespace pyrecipe::cuda
