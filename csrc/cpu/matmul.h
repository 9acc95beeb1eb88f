// The products outside the time loop, for processors on which torch's BLAS leaves speed unused.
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
          for (Index i = 0; i < std::min<Index>(kTileRows, rows - row); ++i) {
            to[i] = *source.at(row + i, k);
          }
        }
      }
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

// Every size is at least 1.
template <class T>
void matmul(const Matmul<T>& product, int threads) {
  constexpr Index kWorthThreads = 1 << 19;  // Multiply-adds.
  if (product.rows * product.columns * product.depth < kWorthThreads) threads = 1;
  const BlockedMatmul<T> blocked(product);
  const Scratch<T> scratch(threads * blocked.scratch_size());
  prefer_huge_pages(product.result.data, product.rows * product.result.row_stride);

  run_team(threads, [&](Worker worker) {
    // Cutting the longer side leaves the smaller operand as the one that every thread reads.
    Range rows{0, product.rows}, columns{0, product.columns};
    Range& cut = product.rows > product.columns ? rows : columns;
    const Index unit = &cut == &rows ? kTileRows : kLanes<T>;
    const Range units = worker.share_of(ceil_div(cut.end, unit));
    cut = {units.begin * unit, std::min(units.end * unit, cut.end)};
    if (cut.size() > 0) {
      blocked.run(rows, columns, scratch.data() + worker.index * blocked.scratch_size());
    }
  });
}

}  // namespace pyrecipe::cpu
