// Products with weights that are read where they lie, for enough rows to fill vectors.
//
// The inner loop's operands change places: the rows are packed, a lane each, and the weights are
// broadcast. That packs far less than the weights, but the sums come out transposed.
#pragma once

#include "tile.h"

namespace pyrecipe::cpu {

// The first of the nearly equal blocks, of up to a panel's lanes, into which some rows are cut.
template <class T>
PYRECIPE_INLINE Range next_block(Range rows) {
  const Index vectors = ceil_div(rows.size(), kLanes<T>);
  const Index taken = ceil_div(vectors, ceil_div(vectors, kPanelVectors));
  return {rows.begin, std::min(rows.begin + taken * kLanes<T>, rows.end)};
}

// Writes `count` rows as [depth][count]. A product reads up to a vector past the end of that.
template <class T>
void transpose_rows(Matrix<const T> rows, Index count, Index depth, T* to) {
  for (Index i = 0; i < count; i += kLanes<T>) {
    for (Index k = 0; k < depth; k += kLanes<T>) {
      Vec<T> square[kLanes<T>];
#pragma GCC unroll 16
      for (int j = 0; j < kLanes<T>; ++j) {
        square[j] = load(rows.at(std::min(i + j, count - 1), k), depth - k);
      }
      transpose<T>(square);
#pragma GCC unroll 16
      for (int j = 0; j < kLanes<T>; ++j) {
        if (k + j < depth) store(to + (k + j) * count + i, square[j], count - i);
      }
    }
  }
}

template <class T>
struct TransposedProduct {
  const T* block;  // From `transpose_rows`.
  Index rows;
  const T* weights;  // `count` rows, each `depth` long.
  Index count, depth;
  const T* upcoming;  // The weights of the next product, or null.
  Matrix<T> result;   // Gets one vector in each row, and in the spare rows of the last vector.
};

template <class T>
void multiply_transposed(const TransposedProduct<T>& product) {
  const auto& [block, rows, weights, given_count, depth, upcoming, result] = product;
  const Index count = std::min<Index>(given_count, kLanes<T>), lanes = round_up(rows, kLanes<T>);
  alignas(kCacheLineBytes) T sums[kLanes<T>][kPanelWidth<T>];
  for (Index unit = 0; unit < count; unit += kTileRows) {
    const Index taken = std::min<Index>(kTileRows, count - unit);
    const T* const own = weights + unit * depth;
    const Prefetch prefetch{unit + taken < count ? own + taken * depth : upcoming,
                            upcoming || unit + taken < count ? taken * Index{sizeof(T)} : 0};
    multiply_tile<T>(
        taken,
        {{own, depth}, block, depth, {sums[unit], kPanelWidth<T>}, lanes, false, prefetch, rows});
  }
  for (Index i = 0; i < lanes; i += kLanes<T>) {
    Vec<T> square[kLanes<T>];
#pragma GCC unroll 16
    for (int j = 0; j < kLanes<T>; ++j) square[j] = j < count ? load(sums[j] + i) : Vec<T>{};
    transpose<T>(square);
#pragma GCC unroll 16
    for (int j = 0; j < kLanes<T>; ++j) store(result.at(i + j, 0), square[j]);
  }
}

}  // namespace pyrecipe::cpu
