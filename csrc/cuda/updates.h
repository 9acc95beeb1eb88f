// The interface of the token sums and the optimizer's kernels.
#pragma once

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
