// The products that follow the backward recurrence.
//
// Each thread owns a rectangle of the result. A block of packed right-hand panels stays in L2 while
// tiles of left-hand rows pass through L1.
#pragma once

#include "tile.h"

namespace pyrecipe::cpu {

template <class T>
struct Matmul {
  Matrix<const T> left, right;
  Matrix<T> result;  // Row-major.
  Index rows, columns, depth;
};

// Interleaves each tile's rows, so that a column-major operand is read as one stream.
template <class T>
void pack_row_tiles(Matrix<const T> source, Index rows, Index depth, T* tiles) {
  for (Index band = 0; band < depth; band += kPackingBand) {
    for (Index row = 0; row < rows; row += kTileRows) {
      for (Index k = band; k < std::min(band + kPackingBand, depth); ++k) {
        T* to = tiles + row * depth + k * kTileRows;
        if (source.row_stride == 1 && row + kTileRows <= rows) {
          std::memcpy(to, source.at(row, k), kTileRows * sizeof(T));
        } else {
          for (Index i = 0; i < kTileRows; ++i)
            to[i] = row + i < rows ? *source.at(row + i, k) : T{};
        }
      }
    }
  }
}

inline constexpr Index kWidestBand = 64;

// The band for `multiply_in_place`, or 0 if one product with this many rows repays packing. A wide
// band saves loading the sums again. A narrow one streams better, which is all that one tile needs.
inline Index band_in_place(Index rows) {
  return rows <= kTileRows ? 16 : rows <= 6 * kTileRows ? kWidestBand : 0;
}

// `right` is row-major, and is read where it lies, `band` rows at a time.
template <class T>
void multiply_in_place(const Matmul<T>& product, Range columns, bool accumulate, Index band) {
  const Index stride = product.right.row_stride;
  for (Index k = 0; k < product.depth; k += band) {
    for (Index j = columns.begin; j < columns.end; j += kPanelWidth<T>) {
      const Index depth = std::min(band, product.depth - k);
      const Index width = std::min<Index>(kPanelWidth<T>, columns.end - j);
      TileProduct<T> tile{product.left.from(0, k),
                          product.right.at(k, j),
                          depth,
                          product.result.from(0, j),
                          width,
                          accumulate || k > 0,
                          {},
                          stride};
      alignas(kCacheLineBytes) T edge[kWidestBand * kPanelWidth<T>];
      if (width % kLanes<T>) {  // A whole vector would run past the end of the last row.
        pack_panels(product.right.from(k, j), depth, width, edge, 0);
        tile.panel = edge;
        tile.panel_stride = kPanelWidth<T>;
      }
      for_each_tile<kPanelVectors, T>({0, product.rows}, nullptr, 0, [&](Range rows, Prefetch) {
        tile.left = product.left.from(rows.begin, k);
        tile.result = product.result.from(rows.begin, j);
        multiply_tile(rows.size(), tile);
      });
    }
  }
}

template <class T>
class BlockedMatmul {
 public:
  explicit BlockedMatmul(const Matmul<T>& product)
      : product_(product),
        packs_left_(product.left.column_stride != 1),
        block_depth_(round_up(ceil_div(product.depth, ceil_div(product.depth, kMaxDepth)), 16)),
        block_rows_(packs_left_ ? std::min(kMaxPackedRows, round_up(product.rows, kTileRows))
                                : product.rows),
        block_columns_(kPanelWidth<T> *
                       std::clamp<Index>(level2_cache_bytes() / 2 / panel_bytes(), 1,
                                         ceil_div(product.columns, kPanelWidth<T>))) {}

  Index scratch_size() const {
    return block_depth_ * (block_columns_ + (packs_left_ ? block_rows_ : 0));
  }

  void run(Range rows, Range columns, T* scratch) const {
    T* const panels = scratch;
    T* const tiles = scratch + block_depth_ * block_columns_;
    for (Index i = rows.begin; i < rows.end; i += block_rows_) {
      const Index height = std::min(block_rows_, rows.end - i);
      for (Index k = 0; k < product_.depth; k += block_depth_) {
        const Index depth = std::min(block_depth_, product_.depth - k);
        if (packs_left_) pack_row_tiles(product_.left.from(i, k), height, depth, tiles);
        for (Index j = columns.begin; j < columns.end; j += block_columns_) {
          const Index width = std::min(block_columns_, columns.end - j);
          pack_panels(product_.right.from(k, j), depth, width, panels, depth * kPanelWidth<T>);
          for (Index row = 0; row < height; row += kTileRows) {
            const auto left = packs_left_ ? Matrix<const T>{tiles + row * depth, 1, kTileRows}
                                          : product_.left.from(i + row, k);
            for (Index column = 0; column < width; column += kPanelWidth<T>) {
              multiply_tile<T>(
                  std::min<Index>(kTileRows, height - row),
                  {left, panels + column * depth, depth, product_.result.from(i + row, j + column),
                   std::min<Index>(kPanelWidth<T>, width - column), k > 0});
            }
          }
        }
      }
    }
  }

 private:
  static constexpr Index kMaxDepth = 512, kMaxPackedRows = 1200;
  static_assert(kMaxPackedRows % kTileRows == 0);

  Index panel_bytes() const { return block_depth_ * kPanelVectors * kVectorBytes; }

  const Matmul<T>& product_;
  const bool packs_left_;
  const Index block_depth_, block_rows_, block_columns_;
};

inline bool is_worth_threads(Index rows, Index columns, Index depth) {
  // Multiply-adds; moving a value takes as long as a few.
  constexpr Index kWorthThreads = 1 << 18, kFew = 4;
  return std::max(rows, kFew) * columns * std::max(depth, kFew) >= kWorthThreads;
}

template <class T, class Blocked = BlockedMatmul<T>>
void matmul(const Matmul<T>& product, int threads) {
  if (product.rows == 0 || product.columns == 0) return;
  if (product.depth == 0)
    return void(std::fill(product.result.data, product.result.at(product.rows, 0), T{}));
  if (!is_worth_threads(product.rows, product.columns, product.depth)) threads = 1;
  const Index band = band_in_place(product.rows);
  // Beyond one tile, a format with faster products than T's repays packing.
  const bool in_place = band && product.right.column_stride == 1 &&
                        (product.rows <= kTileRows || std::is_same_v<Blocked, BlockedMatmul<T>>);
  const Blocked blocked(product);
  const Scratch<T> scratch(in_place ? 0 : threads * blocked.scratch_size());
  prefer_huge_pages(product.result.data, product.rows * product.result.row_stride);

  run_team(threads, [&](Worker worker) {
    // Cutting the longer side leaves the smaller operand as the one that every thread reads.
    Range rows{0, product.rows}, columns{0, product.columns};
    Range& cut = product.rows > product.columns && !in_place ? rows : columns;
    const Index unit = &cut == &rows ? kTileRows : kLanes<T>;
    const Range units = worker.share_of(ceil_div(cut.end, unit));
    cut = {units.begin * unit, std::min(units.end * unit, cut.end)};
    if (cut.size() <= 0) return;
    if (in_place) return multiply_in_place(product, columns, false, band);
    blocked.run(rows, columns, scratch.data() + worker.index * blocked.scratch_size());
  });
}

}  // namespace pyrecipe::cpu
