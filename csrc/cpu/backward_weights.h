// A weight as the backward recurrence multiplies by it: gradients of its rows to gradients of its
// columns. Each thread takes some panels of the columns.
#pragma once

#include "matmul.h"
#include "schedule.h"

namespace pyrecipe::cpu {

// Panels of nearly equal widths, whose number is a multiple of `shares`, so that no thread waits.
template <class T>
class EvenPanels {
 public:
  EvenPanels(Index columns, int shares)
      : columns_(columns),
        vectors_(ceil_div(columns, kLanes<T>)),
        panels_(std::min(vectors_, round_up(ceil_div(vectors_, kPanelVectors), shares))) {}

  Index count() const { return panels_; }

  Range columns_of(Range panels) const {
    const auto at = [&](Index panel) {
      return std::min(panel * vectors_ / panels_ * kLanes<T>, columns_);
    };
    return {at(panels.begin), at(panels.end)};
  }

 private:
  const Index columns_, vectors_, panels_;
};

// `matrix` is [blocks * block_rows, columns], and has to outlive this object. It is read in place
// with this `band`, or packed if that is 0.
template <class T>
class BackwardWeights {
 public:
  BackwardWeights(const T* matrix, int blocks, Index block_rows, Index columns, Index band,
                  int shares)
      : matrix_(matrix),
        blocks_(blocks),
        block_rows_(block_rows),
        columns_(columns),
        cut_(columns, shares),
        block_size_(block_rows * kPanelWidth<T>),
        band_(band),
        packed_(band ? 0 : panels() * blocks * block_size_) {}

  Index panels() const { return cut_.count(); }
  Range columns_of(Range panels) const { return cut_.columns_of(panels); }
  Index scratch_size(Index) const { return 0; }  // What a thread needs for this many rows.

  void pack(Range panels) const {
    const Index depth = packed_.data() ? blocks_ * block_rows_ : 0;
    for (Index k = 0; k < depth; k += kBand) {
      for (Index panel = panels.begin; panel < panels.end; ++panel) {
        const Range columns = columns_of({panel, panel + 1});
        pack_panels<T>({matrix_ + k * columns_ + columns.begin, columns_},
                       std::min(kBand, depth - k), columns.size(),
                       packed_.data() + (panel * depth + k) * kPanelWidth<T>, 0);
      }
    }
  }

  // result (+)= the sum over the blocks of left(block) times that block, for some rows and panels.
  template <class Left>
  void multiply(const Left& left, Range rows, Range panels, Matrix<T> result, bool accumulate,
                Index step, T* /* scratch */) const {
    if (rows.size() <= 0) return;
    if (packed_.data()) {
      return sweep(panels, step, [&](Index panel, Index next) {
        multiply_panel(left, rows, panel, next, result, accumulate);
      });
    }
    for (int block = 0; block < blocks_; ++block) {
      multiply_in_place<T>({left(block).from(rows.begin, 0),
                            {matrix_ + block * block_rows_ * columns_, columns_},
                            result.from(rows.begin, 0),
                            rows.size(),
                            columns_,
                            block_rows_},
                           columns_of(panels), accumulate || block > 0, band_);
    }
  }

 private:
  static constexpr Index kBand = 2 * kPackingBand;

  // A block at a time, so that its weights stay in L2.
  template <class Left>
  void multiply_panel(const Left& left, Range rows, Index panel, Index next, Matrix<T> result,
                      bool accumulate) const {
    const Range columns = columns_of({panel, panel + 1});
    const T* next_panel = next >= 0 ? packed_.data() + next * blocks_ * block_size_ : nullptr;
    for (int block = 0; block < blocks_; ++block) {
      const T* weights = packed_.data() + (panel * blocks_ + block) * block_size_;
      const T* upcoming = block + 1 < blocks_ ? weights + block_size_ : next_panel;
      for_each_tile(rows, upcoming, block_rows_, [&](Range tile, Prefetch prefetch) {
        multiply_tile<T>(tile.size(), {left(block).from(tile.begin, 0), weights, block_rows_,
                                       result.from(tile.begin, columns.begin), columns.size(),
                                       accumulate || block > 0, prefetch});
      });
    }
  }

  const T* const matrix_;
  const int blocks_;
  const Index block_rows_, columns_;
  const EvenPanels<T> cut_;
  const Index block_size_, band_;
  const Scratch<T> packed_;
};

}  // namespace pyrecipe::cpu
