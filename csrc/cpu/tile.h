// The one inner loop of every product: a few rows times a packed panel, summed in registers.
//
// A panel is `depth` rows of three vectors, or of four for a cell with four gates. In the forward
// recurrence those are all the gates of some units, so a finished tile has what the cell needs.
#pragma once

#include <algorithm>
#include <array>

#include "memory.h"
#include "simd.h"
#include "threads.h"

namespace pyrecipe::cpu {

inline constexpr int kPanelVectors = 3;
inline constexpr int kTileRows = kVectorRegisters / 4;
static_assert((kTileRows + 1) * kPanelVectors + 1 <= kVectorRegisters,
              "the sums, a panel row and one broadcast value must fit in registers");

// A wider tile keeps in registers its sums, whichever operand is smaller, and one of the other.
template <int kVectors>
inline constexpr int kTileRowsOf =
    kVectors <= kPanelVectors
        ? kTileRows
        : std::max((kVectorRegisters - kVectors - 1) / kVectors,
                   kHasFma ? std::min((kVectorRegisters - 1) / (kVectors + 1), kVectors) : 1);

template <class T>
inline constexpr int kPanelWidth = kPanelVectors * kLanes<T>;

// How a weight of kGates blocks of rows is cut into panels. A panel has every gate of its units.
template <class T, int kGates>
struct Panels {
  static constexpr int kUnitVectors = std::max(kPanelVectors / kGates, 1);
  static constexpr int kVectors = kGates * kUnitVectors;
  static constexpr int kUnits = kUnitVectors * kLanes<T>, kWidth = kVectors * kLanes<T>;
  static constexpr int kRows = kTileRowsOf<kVectors>;

  static Index count(Index hidden) { return ceil_div(hidden, kUnits); }

  // A panel's column is gate * kUnits + the unit within the panel.
  static Index gate_of(Index column) { return column / kUnits; }
  static Index unit_of(Index panel, Index column) { return panel * kUnits + column % kUnits; }

  // The leading columns that are worth multiplying, in whole vectors.
  static Index used_columns(Index panel, Index hidden) {
    if (kGates > 1) return kWidth;
    return std::min<Index>(kWidth, round_up(hidden - panel * kUnits, kLanes<T>));
  }
};

template <class T>
struct Matrix {
  T* data;
  Index row_stride;
  Index column_stride = 1;

  T* at(Index row, Index column) const { return data + row * row_stride + column * column_stride; }
  Matrix from(Index row, Index column) const {
    return {at(row, column), row_stride, column_stride};
  }
};

// Row-major sources are packed a few rows at a time, so that each row is read as a stream.
inline constexpr Index kPackingBand = 8;

// Copies `depth` rows of up to one vector's columns into a panel, padding with zeros.
template <class T, int kWidth = kPanelWidth<T>>
void pack_vector(Matrix<const T> source, Index depth, Index columns, T* panel) {
  columns = std::min<Index>(columns, kLanes<T>);
  if (source.column_stride == 1) {
    for (Index k = 0; k < depth; ++k) {
      // The rows are too short and far apart for the processor to see the next band coming.
      __builtin_prefetch(beyond(source.at(k, 0), kPackingBand * source.row_stride), 0, 2);
      store(panel + k * kWidth, load(source.at(k, 0), columns));
    }
    return;
  }
  Index k = 0;
  for (; source.row_stride == 1 && k + kLanes<T> <= depth; k += kLanes<T>) {
    Vec<T> square[kLanes<T>];
#pragma GCC unroll 16
    for (int j = 0; j < kLanes<T>; ++j) square[j] = j < columns ? load(source.at(k, j)) : Vec<T>{};
    transpose<T>(square);
#pragma GCC unroll 16
    for (int i = 0; i < kLanes<T>; ++i) store(panel + (k + i) * kWidth, square[i]);
  }
  for (; k < depth; ++k) {
    for (int j = 0; j < kLanes<T>; ++j) {
      panel[k * kWidth + j] = j < columns ? *source.at(k, j) : T{};
    }
  }
}

// Packs `columns` adjacent columns into panels that lie `panel_stride` apart.
template <class T>
void pack_panels(Matrix<const T> source, Index depth, Index columns, T* panels,
                 Index panel_stride) {
  const Index band = source.column_stride == 1 ? kPackingBand : depth;
  for (Index k = 0; k < depth; k += band) {
    for (Index j = 0; j < columns; j += kLanes<T>) {
      T* panel = panels + j / kPanelWidth<T> * panel_stride + j % kPanelWidth<T>;
      pack_vector(source.from(k, j), std::min(band, depth - k), columns - j,
                  panel + k * kPanelWidth<T>);
    }
  }
}

// Memory to draw into the cache while a tile is computed: `stride` more bytes for each panel row.
struct Prefetch {
  const void* begin = nullptr;
  Index stride = 0;
};

template <class T>
struct TileProduct {
  Matrix<const T> left;
  const T* panel;
  Index depth;
  Matrix<Sum<T>> result;
  Index columns;
  bool accumulate;
  Prefetch prefetch = {};
  Index panel_stride = kPanelWidth<T>;
};

template <class T, int kRows, int kVectors>
void multiply_fixed_tile(const TileProduct<T>& product) {
  const Index row_stride = product.left.row_stride, depth_stride = product.left.column_stride;
  const T* left = product.left.data;
  const T* panel = product.panel;
  const Index panel_stride = product.panel_stride;
  auto upcoming = reinterpret_cast<std::uintptr_t>(product.prefetch.begin ? product.prefetch.begin
                                                                          : product.panel);
#pragma GCC unroll 8
  for (int i = 0; i < kRows; ++i) {
    const char* row = reinterpret_cast<const char*>(product.result.at(i, 0));
    for (int byte = 0; byte < kVectors * kVectorBytes; byte += kCacheLineBytes) {
      __builtin_prefetch(row + byte, 1);
    }
  }
  Vec<Sum<T>> sums[kRows][kVectors] = {};
#pragma GCC unroll 2
  for (Index k = 0; k < product.depth; ++k) {
    if constexpr ((kRows + 1) * kVectors < kVectorRegisters) {
      Vec<T> right[kVectors];
#pragma GCC unroll 4
      for (int v = 0; v < kVectors; ++v) right[v] = load(panel + k * panel_stride + v * kLanes<T>);
#pragma GCC unroll 8
      for (int i = 0; i < kRows; ++i) {
        const T value = left[i * row_stride + k * depth_stride];
#pragma GCC unroll 4
        for (int v = 0; v < kVectors; ++v) multiply_add(sums[i][v], value, right[v]);
      }
    } else {
#pragma GCC unroll 4
      for (int v = 0; v < kVectors; ++v) {
        const Vec<T> right = load(panel + k * panel_stride + v * kLanes<T>);
#pragma GCC unroll 8
        for (int i = 0; i < kRows; ++i) {
          multiply_add(sums[i][v], left[i * row_stride + k * depth_stride], right);
        }
      }
    }
    __builtin_prefetch(reinterpret_cast<const void*>(upcoming), 0, 2);
    if (product.prefetch.stride > kCacheLineBytes) {
#pragma GCC unroll 4
      for (int byte = kCacheLineBytes; byte < kVectors * kVectorBytes; byte += kCacheLineBytes) {
        __builtin_prefetch(reinterpret_cast<const void*>(upcoming + byte), 0, 2);
      }
    }
    upcoming += product.prefetch.stride;
  }
#pragma GCC unroll 8
  for (int i = 0; i < kRows; ++i) {
#pragma GCC unroll 4
    for (int v = 0; v < kVectors; ++v) {
      Sum<T>* to = product.result.at(i, v * kLanes<T>);
      store(to, product.accumulate ? load(to) + sums[i][v] : sums[i][v]);
    }
  }
}

template <class T, int kMostVectors, int... kShape>
constexpr auto tile_kernels(std::integer_sequence<int, kShape...>) {
  return std::array{
      &multiply_fixed_tile<T, kShape / kMostVectors + 1, kShape % kMostVectors + 1>...};
}

// result (+)= left x panel, for up to a tile's rows and a panel's columns.
template <class T, int kMostVectors = kPanelVectors>
PYRECIPE_INLINE void multiply_tile(Index rows, const TileProduct<T>& product) {
  constexpr int kShapes = kTileRowsOf<kMostVectors> * kMostVectors;
  static constexpr auto kKernels =
      tile_kernels<T, kMostVectors>(std::make_integer_sequence<int, kShapes>{});
  const Index vectors = ceil_div(product.columns, kLanes<T>);
  const auto kernel = kKernels[(rows - 1) * kMostVectors + vectors - 1];
  if (product.columns == vectors * kLanes<T>) return kernel(product);

  // A ragged edge goes through a buffer, so that the kernels deal in whole vectors only.
  alignas(kCacheLineBytes) Sum<T> edge[kTileRows][kMostVectors * kLanes<T>];
  TileProduct<T> padded = product;
  padded.result = {edge[0], kMostVectors * kLanes<T>};
  padded.accumulate = false;
  kernel(padded);
  for (Index i = 0; i < rows; ++i) {
    Sum<T>* row = product.result.at(i, 0);
    for (Index j = 0; j < product.columns; j += kLanes<T>) {
      const Index count = product.columns - j;
      const Vec<Sum<T>> sums = load(edge[i] + j);
      store(row + j, product.accumulate ? load(row + j, count) + sums : sums, count);
    }
  }
}

// Calls `visit(tile's rows, Prefetch)` for equal tiles: 5 + 4 rows run faster than 8 + 1. Between
// them the tiles prefetch `next_panel`, if there is one.
template <int kVectors = kPanelVectors, class T, class Visit>
PYRECIPE_INLINE void for_each_tile(Range rows, const T* next_panel, Index depth,
                                   const Visit& visit) {
  if (rows.size() <= 0) return;
  const Index tiles = ceil_div(rows.size(), kTileRowsOf<kVectors>);
  const Index least = rows.size() / tiles, longer = rows.size() % tiles;
  const Index stride = std::min(kCacheLineBytes, kVectors * kVectorBytes / tiles);
  for (Index tile = 0, row = rows.begin; tile < tiles; ++tile) {
    const Index end = row + least + (tile < longer);
    Prefetch prefetch;
    if (next_panel) {
      prefetch = {reinterpret_cast<const char*>(next_panel) + tile * depth * stride, stride};
    }
    visit(Range{row, end}, prefetch);
    row = end;
  }
}

}  // namespace pyrecipe::cpu
