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

// Some neighbouring places in the sorted ids.
struct Places {
  Index begin, end;

  PYRECIPE_DEVICE bool is_empty() const { return begin == end; }
};

// The places that `belong` with `place`, which lie together: none, unless it is their first.
template <class Belong>
PYRECIPE_DEVICE Places run_from(Index place, Index count, const Belong& belong) {
  if (place > 0 && belong(place - 1)) return {place, place};
  Index end = place + 1;
  if (end == count || !belong(end)) return {place, end};
  for (Index limit = count; end < limit;) {
    const Index middle = (end + limit) / 2;
    belong(middle) ? end = middle + 1 : limit = middle;
  }
  return {place, end};
}

// The places that this block sums: none, unless it is at an id's first.
struct Run : Places {
  PYRECIPE_DEVICE Run(const TokenRows& tokens, Index place) {
    const Index* ids = tokens.sorted_ids;
    const Index own = ids[place];
    id = checked_id(own, tokens.vocabulary);
    Places::operator=(
        run_from(place, tokens.count, [&](Index other) { return ids[other] == own; }));
  }

  Index id;
};

// Calls `use(column, sum)` for each of this thread's columns. `order` counts `rows` from
// `first_row`.
template <Format F, class Use>
PYRECIPE_DEVICE void for_each_sum(const AnyMatrix& rows, Index width, const Index* order,
                                  Index first_row, const Places& run, const Use& use) {
  for (Index first = Index{blockIdx.y} * kValuesPerBlock + threadIdx.x; first < width;
       first += Index{gridDim.y} * kValuesPerBlock) {
    float sums[kValuesPerThread] = {};
#pragma unroll 8
    for (Index place = run.begin; place < run.end; ++place) {
      const Index row = (order[place] - first_row) * rows.row_stride;
#pragma unroll
      for (int i = 0; i < kValuesPerThread; ++i) {
        // Clamped, not skipped: loads that need no branch can all be in flight.
        const Index column = first + i * kThreads < width ? first + i * kThreads : first;
        sums[i] += decode(F, load_bits(F, rows.data, row + column * rows.column_stride));
      }
    }
#pragma unroll
    for (int i = 0; i < kValuesPerThread; ++i) {
      if (first + i * kThreads < width) use(first + i * kThreads, sums[i]);
    }
  }
}

template <Format F, class Use>
PYRECIPE_DEVICE void for_each_sum(const TokenRows& tokens, const Run& run, const Use& use) {
  for_each_sum<F>(tokens.rows, tokens.width, tokens.order, 0, run, use);
}

}  // namespace pyrecipe::cuda
