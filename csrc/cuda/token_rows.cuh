// Sums of the rows that share a token id, without atomics: a sum's order is that of the tokens.
//
// blockIdx.x is a place in the sorted ids. The blocks at an id's first place do all its work, each
// for some of the columns.
#pragma once

#include <algorithm>

#include "formats.cuh"
#include "launch.cuh"
#include "updates.h"

namespace pyrecipe::cuda {

inline constexpr int kValuesPerThread = 4, kValuesPerBlock = kValuesPerThread * kThreads;

inline Grid grid_over(const TokenRows& tokens) {
  constexpr Index kMaxGridY = 65535;
  return {dim3(tokens.count, std::min(ceil_div(tokens.width, kValuesPerBlock), kMaxGridY))};
}

// The places in the sorted ids that this block sums: none, unless it is at an id's first.
struct Run {
  PYRECIPE_DEVICE Run(const TokenRows& tokens, Index place) : begin(place), end(place) {
    const Index* ids = tokens.sorted_ids;
    id = checked_id(ids[begin], tokens.vocabulary);
    if (begin > 0 && ids[begin - 1] == ids[begin]) return;
    end = begin + 1;
    if (end == tokens.count || ids[end] != ids[begin]) return;
    for (Index limit = tokens.count; end < limit;) {
      const Index middle = (end + limit) / 2;
      ids[middle] == ids[begin] ? end = middle + 1 : limit = middle;
    }
  }

  PYRECIPE_DEVICE bool is_empty() const { return begin == end; }

  Index begin, end, id;
};

// Calls `use(column, sum)` for each of this thread's columns.
template <Format F, class Use>
PYRECIPE_DEVICE void for_each_sum(const TokenRows& tokens, const Run& run, const Use& use) {
  const AnyMatrix& rows = tokens.rows;
  for (Index first = Index{blockIdx.y} * kValuesPerBlock + threadIdx.x; first < tokens.width;
       first += Index{gridDim.y} * kValuesPerBlock) {
    float sums[kValuesPerThread] = {};
#pragma unroll 8
    for (Index place = run.begin; place < run.end; ++place) {
      const Index row = tokens.order[place] * rows.row_stride;
#pragma unroll
      for (int i = 0; i < kValuesPerThread; ++i) {
        // Clamped, not skipped: loads that need no branch can all be in flight.
        const Index column = first + i * kThreads < tokens.width ? first + i * kThreads : first;
        sums[i] += decode(F, load_bits(F, rows.data, row + column * rows.column_stride));
      }
    }
#pragma unroll
    for (int i = 0; i < kValuesPerThread; ++i) {
      if (first + i * kThreads < tokens.width) use(first + i * kThreads, sums[i]);
    }
  }
}

}  // namespace pyrecipe::cuda
