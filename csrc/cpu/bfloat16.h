// Rounds float32 operands to bfloat16, in the pairs that AVX512-BF16 multiplies.
//
// The two instructions are written as assembly, so that no other code is compiled to need them.
#pragma once

#include "tile.h"

namespace pyrecipe::cpu {

// Asked at run time: some processors that have VNNI lack them.
inline bool has_bfloat16() { return __builtin_cpu_supports("avx512bf16"); }

inline Index pairs_in(Index values) { return ceil_div(values, 2); }

// The values of `first`, then those of `second`, each rounded to the nearest.
PYRECIPE_INLINE Vec<Pair> round_to_pairs(Vec<float> first, Vec<float> second) {
  Vec<Pair> pairs;
  asm volatile("vcvtne2ps2bf16 %1, %2, %0" : "=v"(pairs) : "v"(first), "v"(second));
  return pairs;
}

// Reads `count` values, or two vectors if there are more, as pairs of neighbours.
PYRECIPE_INLINE Vec<Pair> load_pairs(const float* from, Index count) {
  constexpr int kHalf = kLanes<float>;
  return round_to_pairs(load(from, count),
                        count > kHalf ? load(from + kHalf, count - kHalf) : Vec<float>{});
}

// Pairs each lane of `first` with the same lane of `second`.
PYRECIPE_INLINE Vec<Pair> zip_to_pairs(Vec<float> first, Vec<float> second) {
  const auto halves = (Vec<std::uint16_t>)round_to_pairs(first, second);
  const auto upper =
      (Vec<std::uint16_t>)_mm512_maskz_alignr_epi32(0xff, (__m512i)halves, (__m512i)halves, 8);
  return (Vec<Pair>)interleave<0>(halves, upper,
                                  std::make_integer_sequence<int, 2 * kLanes<Pair>>{});
}

// The stride of rounded rows: whole vectors, and an odd number, so that rows share no cache set.
inline Index pair_row_stride(Index depth) {
  return (ceil_div(pairs_in(depth), kLanes<Pair>) | 1) * kLanes<Pair>;
}

inline void round_rows(Matrix<const float> source, Range rows, Index depth, Matrix<Pair> rounded) {
  for (Index i = rows.begin; i < rows.end; ++i) {
    for (Index k = 0; k < depth; k += 2 * kLanes<float>) {
      store(rounded.at(i, k / 2), load_pairs(source.at(i, k), depth - k));
    }
  }
}

// As `pack_vector`, for a source whose columns are contiguous.
inline void pack_pairs_of_columns(Matrix<const float> source, Index depth, Index columns,
                                  Matrix<Pair> panel) {
  for (Index k = 0; k < depth; k += 2 * kLanes<float>) {
    Vec<Pair> square[kLanes<Pair>];
#pragma GCC unroll 16
    for (int j = 0; j < kLanes<Pair>; ++j) {
      square[j] = j < columns ? load_pairs(source.at(k, j), depth - k) : Vec<Pair>{};
    }
    transpose<Pair>(square);
#pragma GCC unroll 16
    for (int i = 0; i < kLanes<Pair>; ++i) {
      if (k + 2 * i < depth) store(panel.at(k / 2 + i, 0), square[i]);
    }
  }
}

// As `pack_panels`, for panels of kWidth columns and a source whose rows or columns are contiguous.
template <int kWidth>
void pack_pair_panels(Matrix<const float> source, Index depth, Index columns, Pair* panels,
                      Index panel_stride) {
  const auto panel_at = [&](Index j) {
    return Matrix<Pair>{panels + j / kWidth * panel_stride + j % kWidth, kWidth};
  };
  if (source.column_stride != 1) {
    for (Index j = 0; j < columns; j += kLanes<Pair>) {
      pack_pairs_of_columns(source.from(0, j), depth, columns - j, panel_at(j));
    }
    return;
  }
  for (Index band = 0; band < depth; band += kPackingBand) {
    for (Index j = 0; j < columns; j += kLanes<Pair>) {
      const auto read = [&](Index k) {
        if (k >= depth) return Vec<float>{};
        __builtin_prefetch(beyond(source.at(k, j), kPackingBand * source.row_stride), 0, 2);
        return load(source.at(k, j), columns - j);
      };
      for (Index k = band; k < std::min(band + kPackingBand, depth); k += 2) {
        store(panel_at(j).at(k / 2, 0), zip_to_pairs(read(k), read(k + 1)));
      }
    }
  }
}

}  // namespace pyrecipe::cpu
