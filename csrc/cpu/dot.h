// Products with weights that are read where they lie, for work too small to repay packing them.
// Each result is a dot product of two rows, so its lanes have to be added up at the end.
#pragma once

#include "tile.h"

namespace pyrecipe::cpu {

inline constexpr int kDotRows = kVectorRegisters / 4 - 2;  // Four sums each, and five operands.

// Lane i of the result is the sum of the lanes of vectors[i].
template <class T>
PYRECIPE_INLINE Vec<T> sum_lanes(Vec<T> (&vectors)[kLanes<T>]) {
  constexpr auto kEachLane = std::make_integer_sequence<int, kLanes<T>>{};
#pragma GCC unroll 4
  for (int half = kLanes<T> / 2; half > 0; half /= 2) {
#pragma GCC unroll 8
    for (int i = 0; i < half; ++i) {
      vectors[i] = interleave<0>(vectors[i], vectors[i + half], kEachLane) +
                   interleave<kLanes<T> / 2>(vectors[i], vectors[i + half], kEachLane);
    }
  }
  return vectors[0];
}

template <class T>
struct DotProducts {
  Matrix<const T> left;
  const T* weights;  // `count` rows, each `depth` long. The depth is at least one vector.
  Index count, depth;
  const T* upcoming;  // The weights of the next product, or null to prefetch nothing.
  Matrix<T> result;   // Gets one vector in each row.
};

template <class T, int kRows>
void multiply_fixed_dots(const DotProducts<T>& product) {
  constexpr int kTogether = std::min(4, kLanes<T>);
  const Index depth = product.depth, ragged = depth % kLanes<T>;
  // A ragged end is read as the last whole vector, less the lanes that have been counted.
  Vec<T> lane;
  for (int i = 0; i < kLanes<T>; ++i) lane[i] = i;
  const auto is_new = lane >= T(kLanes<T> - ragged);

  Vec<T> unsummed[kRows][kLanes<T>];
  for (int first = 0; first < kLanes<T>; first += kTogether) {
    const T* weights[kTogether];
    for (int j = 0; j < kTogether; ++j) {
      weights[j] = product.weights + std::min<Index>(first + j, product.count - 1) * depth;
    }
    const bool is_last = first + kTogether >= std::min<Index>(product.count, kLanes<T>);
    const T* const upcoming =
        is_last || !product.upcoming ? product.upcoming : weights[0] + kTogether * depth;
    Vec<T> sums[kRows][kTogether] = {};
    const auto add = [&](Index k, auto keep) __attribute__((always_inline)) {
      Vec<T> right[kTogether];
#pragma GCC unroll 4
      for (int j = 0; j < kTogether; ++j) {
        right[j] = keep(load(weights[j] + k));
        // In the order of memory, which is faster than a row beside each of these.
        if (upcoming) __builtin_prefetch(beyond(upcoming, k * kTogether + j * kLanes<T>), 0, 2);
      }
#pragma GCC unroll 6
      for (int i = 0; i < kRows; ++i) {
        const Vec<T> left = keep(load(product.left.data + i * product.left.row_stride + k));
#pragma GCC unroll 4
        for (int j = 0; j < kTogether; ++j) sums[i][j] += left * right[j];
      }
    };
    for (Index k = 0; k < depth - ragged; k += kLanes<T>) add(k, [](Vec<T> all) { return all; });
    if (ragged) add(depth - kLanes<T>, [&](Vec<T> all) { return is_new ? all : Vec<T>{}; });
#pragma GCC unroll 24
    for (int i = 0; i < kRows * kTogether; ++i) {
      unsummed[i / kTogether][first + i % kTogether] = sums[i / kTogether][i % kTogether];
    }
  }
  for (int i = 0; i < kRows; ++i) store(product.result.at(i, 0), sum_lanes<T>(unsummed[i]));
}

template <class T, int... kFewer>
constexpr auto dot_kernels(std::integer_sequence<int, kFewer...>) {
  return std::array{&multiply_fixed_dots<T, kFewer + 1>...};
}

template <class T>
void multiply_dots(Index rows, DotProducts<T> product) {
  static constexpr auto kKernels = dot_kernels<T>(std::make_integer_sequence<int, kDotRows>{});
  while (rows > 0) {
    const Index taken = ceil_div(rows, ceil_div(rows, kDotRows));
    kKernels[taken - 1](product);
    if ((rows -= taken) == 0) break;
    product.left = product.left.from(taken, 0);
    product.result = product.result.from(taken, 0);
  }
}

}  // namespace pyrecipe::cpu
