// A weight as the backward recurrence multiplies by it: gradients of its rows to gradients of its
// columns. Each thread takes some panels of the columns.
#pragma once

#include "matmul.h"
#include "schedule.h"

namespace pyrecipe::cpu {

// `matrix` is [blocks * block_rows, columns], and has to outlive this object.
template <class T>
class BackwardWeights {
 public:
  BackwardWeights(const T* matrix, int blocks, Index block_rows, Index columns, bool packs)
      : matrix_(matrix),
        blocks_(blocks),
        block_rows_(block_rows),
        columns_(columns),
        block_size_(block_rows * kPanelWidth<T>),
        packed_(packs ? panels() * blocks * block_size_ : 0) {}

  Index panels() const { return ceil_div(columns_, kPanelWidth<T>); }
  Index bytes() const { return blocks_ * block_rows_ * columns_ * sizeof(T); }

  Range columns_of(Range panels) const {
    const auto at = [&](Index panel) { return std::min(panel * kPanelWidth<T>, columns_); };
    return {at(panels.begin), at(panels.end)};
  }

  void pack(Range panels) const {
    const Range columns = columns_of(panels);
    if (!packed_.data() || columns.size() <= 0) return;
    pack_panels<T>({matrix_ + columns.begin, columns_}, blocks_ * block_rows_, columns.size(),
                   packed_.data() + panels.begin * blocks_ * block_size_, blocks_ * block_size_);
  }

  // result (+)= the sum over the blocks of left(block) times that block, for some rows and panels.
  template <class Left>
  void multiply(const Left& left, Range rows, Range panels, Matrix<T> result, bool accumulate,
                Index step) const {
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
                           columns_of(panels), accumulate || block > 0);
    }
  }

 private:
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
  const Index block_rows_, columns_, block_size_;
  const Scratch<T> packed_;
};

}  // namespace pyrecipe::cpu
