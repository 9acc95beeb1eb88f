// A [3H, depth] matrix of gate weights, multiplied a panel at a time: the three gates of one vector
// of units. Int8Weights has the same interface.
#pragma once

#include "dot.h"

namespace pyrecipe::cpu {

template <class T>
class FloatWeights {
 public:
  using Value = T;

  // `matrix` has to outlive this object, unless `packs`: then it is needed only until `pack` is
  // done.
  FloatWeights(const T* matrix, Index hidden, Index depth, bool packs)
      : matrix_(matrix),
        hidden_(hidden),
        depth_(depth),
        packs_(packs),
        panels_(packs ? ceil_div(hidden, kLanes<T>) * panel_size() : 0) {}

  // Whether `rows` rows in all lose more on dot products than packing would cost. Both are in the
  // time of one row; a copy that leaves the cache costs more.
  static bool repays_packing(Index hidden, Index depth, Index rows) {
    const bool is_large = 3 * hidden * depth * Index{sizeof(T)} > 2 * level2_cache_bytes();
    const double loss = rows * (0.25 + 1.5 * kLanes<T> / depth);
    return rows > 0 && (depth < kLanes<T> || loss > (is_large ? 32 : 8));
  }

  Index hidden() const { return hidden_; }
  Index depth() const { return depth_; }
  Index bytes() const { return 3 * hidden_ * depth_ * sizeof(T); }

  void pack(Range panels) const {
    const Matrix<const T> transposed{matrix_, 1, depth_};
    for (Index panel = panels.begin; packs_ && panel < panels.end; ++panel) {
      const Index unit = panel * kLanes<T>;
      for (int gate = 0; gate < 3; ++gate) {
        pack_vector(transposed.from(0, gate * hidden_ + unit), depth_, hidden_ - unit,
                    panels_.data() + panel * panel_size() + gate * kLanes<T>);
      }
    }
  }

  // Rows are multiplied as they are, and need no scratch.
  Index prepared_row_size() const { return 0; }
  Matrix<const T> prepare(Matrix<const T> rows, Range, T*) const { return rows; }

  template <class Visit>
  PYRECIPE_INLINE void for_each_tile_of(Range rows, Index next, const Visit& visit) const {
    const T* upcoming = packs_ && next >= 0 ? panels_.data() + next * panel_size() : nullptr;
    for_each_tile(rows, upcoming, depth_, visit);
  }

  // `sums` gets kPanelWidth values for each row of the tile.
  PYRECIPE_INLINE void multiply(Matrix<const T> rows, Range tile, Index panel, Prefetch prefetch,
                                T* sums) const {
    const Matrix<const T> left = rows.from(tile.begin, 0);
    if (packs_) {
      const T* weights = panels_.data() + panel * panel_size();
      return multiply_tile<T>(
          tile.size(),
          {left, weights, depth_, {sums, kPanelWidth<T>}, kPanelWidth<T>, false, prefetch});
    }
    const Index unit = panel * kLanes<T>;
    for (int gate = 0; gate < 3; ++gate) {
      multiply_dots<T>(tile.size(), {left,
                                     matrix_ + (gate * hidden_ + unit) * depth_,
                                     hidden_ - unit,
                                     depth_,
                                     {sums + gate * kLanes<T>, kPanelWidth<T>}});
    }
  }

 private:
  Index panel_size() const { return depth_ * kPanelWidth<T>; }

  const T* const matrix_;
  const Index hidden_, depth_;
  const bool packs_;
  const Scratch<T> panels_;
};

}  // namespace pyrecipe::cpu
