// Weights for both recurrences whose products are in bfloat16. They are rounded as they are packed,
// and the rows that meet them as they are prepared. Sums, and all else, stay float32.
#pragma once

#include "backward_weights.h"
#include "bfloat16.h"
#include "float_weights.h"

namespace pyrecipe::cpu {

// FloatWeights' interface. It always packs, so it is for calls with many rows.
template <int kGates>
class Bfloat16Weights {
 public:
  using Layout = Panels<float, kGates>;

  // `matrix` is needed until `pack` is done.
  Bfloat16Weights(const float* matrix, Index hidden, Index depth, Usage)
      : matrix_(matrix),
        hidden_(hidden),
        depth_(depth),
        pairs_(pairs_in(depth)),
        panels_(Layout::count(hidden) * pairs_ * kWidth),
        zero_products_(Layout::count(hidden) * kWidth) {}

  Index hidden() const { return hidden_; }
  Index depth() const { return depth_; }
  Index bytes() const { return kGates * hidden_ * pairs_ * sizeof(Pair); }

  void pack(Range panels) const {
    for (Index panel = panels.begin; panel < panels.end; ++panel) {
      for (Index j = 0; j < Layout::used_columns(panel, hidden_); j += kLanes<Pair>) {
        const Index unit = Layout::unit_of(panel, j);
        const float* rows = matrix_ + (Layout::gate_of(j) * hidden_ + unit) * depth_;
        pack_pairs_of_columns({rows, 1, depth_}, depth_, hidden_ - unit,
                              {panel_at(panel) + j, kWidth});
      }
    }
  }

  void find_zero_products(Range panels) const {
    const Pair zero = 0;
    for (Index panel = panels.begin; panel < panels.end; ++panel) {
      multiply({&zero, 0, 0}, 1, panel, {}, zero_products_.data() + panel * kWidth);
    }
  }

  const float* zero_products(Index panel) const { return zero_products_.data() + panel * kWidth; }

  Index scratch_size(Index rows) const { return rows * pair_row_stride(depth_); }

  Matrix<const float> prepare(Matrix<const float> rows, Range wanted, float* scratch) const {
    round_rows(rows, wanted, depth_, {reinterpret_cast<Pair*>(scratch), pair_row_stride(depth_)});
    return {scratch, pair_row_stride(depth_)};
  }

  template <class Visit>
  PYRECIPE_INLINE void for_each_tile_of(Matrix<const float> rows, Range range, Index panel,
                                        Index next, float*, const Visit& visit) const {
    const Matrix<const Pair> left{reinterpret_cast<const Pair*>(rows.data), rows.row_stride};
    for_each_tile<Layout::kVectors>(
        range, next >= 0 ? panel_at(next) : nullptr, pairs_, [&](Range tile, Prefetch prefetch) {
          visit(tile, [&](float* sums) {
            multiply(left.from(tile.begin, 0), tile.size(), panel, prefetch, sums);
          });
        });
  }

 private:
  static constexpr Index kWidth = Layout::kWidth;

  Pair* panel_at(Index panel) const { return panels_.data() + panel * pairs_ * kWidth; }

  PYRECIPE_INLINE void multiply(Matrix<const Pair> left, Index rows, Index panel, Prefetch prefetch,
                                float* sums) const {
    const Index columns = Layout::used_columns(panel, hidden_);
    multiply_tile<Pair, Layout::kVectors>(
        rows, {left, panel_at(panel), pairs_, {sums, kWidth}, columns, false, prefetch, kWidth});
  }

  const float* const matrix_;
  const Index hidden_, depth_, pairs_;
  const Scratch<Pair> panels_;
  const Scratch<float> zero_products_;
};

struct Bfloat16Format {
  using Value = float;
  template <int kGates>
  using Weights = Bfloat16Weights<kGates>;
};

// BackwardWeights' interface. It always packs.
class Bfloat16BackwardWeights {
 public:
  Bfloat16BackwardWeights(const float* matrix, int blocks, Index block_rows, Index columns, Index,
                          int shares)
      : matrix_(matrix),
        blocks_(blocks),
        block_rows_(block_rows),
        columns_(columns),
        pairs_(pairs_in(block_rows)),
        cut_(columns, shares),
        packed_(panels() * blocks * pairs_ * kWidth) {}

  Index panels() const { return cut_.count(); }
  Range columns_of(Range panels) const { return cut_.columns_of(panels); }
  Index scratch_size(Index rows) const { return rows * pair_row_stride(block_rows_); }

  void pack(Range panels) const {
    for (int block = 0; block < blocks_; ++block) {
      for (Index k = 0; k < block_rows_; k += kPackingBand) {
        for (Index panel = panels.begin; panel < panels.end; ++panel) {
          const Range columns = columns_of({panel, panel + 1});
          const float* band = matrix_ + (block * block_rows_ + k) * columns_ + columns.begin;
          pack_pair_panels<kWidth>({band, columns_}, std::min(kPackingBand, block_rows_ - k),
                                   columns.size(), panel_at(block, panel) + k / 2 * kWidth, 0);
        }
      }
    }
  }

  // A block at a time, so that its rounded rows stay in the cache for all the panels.
  template <class Left>
  void multiply(const Left& left, Range rows, Range panels, Matrix<float> result, bool accumulate,
                Index step, float* scratch) const {
    if (rows.size() <= 0 || panels.size() <= 0) return;
    const Matrix<Pair> rounded{reinterpret_cast<Pair*>(scratch), pair_row_stride(block_rows_)};
    sweep({0, blocks_}, step, [&](Index block, Index) {
      round_rows(left(block), rows, block_rows_, rounded);
      sweep(panels, step, [&](Index panel, Index next) {
        const Range columns = columns_of({panel, panel + 1});
        const Pair* upcoming = next >= 0 ? panel_at(block, next) : nullptr;
        for_each_tile(rows, upcoming, pairs_, [&](Range tile, Prefetch prefetch) {
          multiply_tile<Pair>(tile.size(), {{rounded.at(tile.begin, 0), rounded.row_stride},
                                            panel_at(block, panel),
                                            pairs_,
                                            result.from(tile.begin, columns.begin),
                                            columns.size(),
                                            accumulate,
                                            prefetch});
        });
      });
      accumulate = true;
    });
  }

 private:
  static constexpr Index kWidth = kPanelWidth<Pair>;

  Pair* panel_at(Index block, Index panel) const {
    return packed_.data() + (block * panels() + panel) * pairs_ * kWidth;
  }

  const float* const matrix_;
  const int blocks_;
  const Index block_rows_, columns_, pairs_;
  const EvenPanels<float> cut_;
  const Scratch<Pair> packed_;
};

}  // namespace pyrecipe::cpu
