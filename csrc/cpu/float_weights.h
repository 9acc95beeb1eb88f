// A [3H, depth] matrix of gate weights, multiplied a panel at a time: the three gates of one vector
// of units. Int8Weights has the same interface.
#pragma once

#include "dot.h"

namespace pyrecipe::cpu {

enum class Packing {
  kNone,     // Dot products with the rows where they lie.
  kEachUse,  // One panel at a time, which never leaves the cache.
  kOnce,
};

template <class T>
class FloatWeights {
 public:
  using Value = T;

  // `matrix` has to outlive this object; with kOnce, only until `pack` is done.
  FloatWeights(const T* matrix, Index hidden, Index depth, Packing packing = Packing::kOnce)
      : matrix_(matrix),
        hidden_(hidden),
        depth_(depth),
        packing_(packing),
        panels_(packing == Packing::kOnce ? ceil_div(hidden, kLanes<T>) * panel_size() : 0) {}

  // For `rows` rows in all, over `uses` passes through the weights. Costs are measured ones, in the
  // time that one row takes with packed weights.
  static Packing cheapest_packing(Index hidden, Index depth, Index rows, Index uses) {
    if (rows == 0) return Packing::kNone;
    const bool leaves_cache = 3 * hidden * depth * Index{sizeof(T)} > 2 * level2_cache_bytes();
    const double once = leaves_cache ? 32 : 6, each_use = (leaves_cache ? 8.0 : 4.0) * uses;
    const double none = rows * ((rows > uses * kDotRows ? 0.3 : 0.15) + 1.5 * kLanes<T> / depth);
    if (depth >= kLanes<T> && none < std::min(once, each_use)) return Packing::kNone;
    return each_use < once ? Packing::kEachUse : Packing::kOnce;
  }

  Index hidden() const { return hidden_; }
  Index depth() const { return depth_; }
  Index bytes() const { return 3 * hidden_ * depth_ * sizeof(T); }

  void pack(Range panels) const {
    for (Index panel = panels.begin; packing_ == Packing::kOnce && panel < panels.end; ++panel) {
      pack_panel(panel, panels_.data() + panel * panel_size());
    }
  }

  // What a thread needs for up to `rows` rows.
  Index scratch_size(Index) const { return packing_ == Packing::kEachUse ? panel_size() : 0; }

  // The rows in the form that `for_each_tile_of` takes.
  Matrix<const T> prepare(Matrix<const T> rows, Range, T*) const { return rows; }

  // Calls `visit(tile, multiply)`. `multiply(sums)` writes kPanelWidth values for each of its rows.
  template <class Visit>
  PYRECIPE_INLINE void for_each_tile_of(Matrix<const T> rows, Range range, Index panel, Index next,
                                        T* scratch, const Visit& visit) const {
    const T *weights = nullptr, *upcoming = nullptr;
    if (packing_ == Packing::kOnce) {
      weights = panels_.data() + panel * panel_size();
      if (next >= 0) upcoming = panels_.data() + next * panel_size();
    } else if (packing_ == Packing::kEachUse) {
      pack_panel(panel, scratch);
      weights = scratch;
    }
    int gate_to_prefetch = packing_ == Packing::kEachUse && next >= 0 ? 0 : 3;
    for_each_tile(range, upcoming, depth_, [&](Range tile, Prefetch prefetch) {
      if (gate_to_prefetch < 3) prefetch = {source(next, gate_to_prefetch++), kVectorBytes};
      visit(tile, [&](T* sums) {
        multiply(rows.from(tile.begin, 0), tile.size(), panel, weights, prefetch, sums);
      });
    });
  }

 private:
  Index panel_size() const { return depth_ * kPanelWidth<T>; }

  const T* source(Index panel, int gate) const {
    return matrix_ + (gate * hidden_ + panel * kLanes<T>)*depth_;
  }

  void pack_panel(Index panel, T* to) const {
    for (int gate = 0; gate < 3; ++gate) {
      pack_vector<T>({source(panel, gate), 1, depth_}, depth_, hidden_ - panel * kLanes<T>,
                     to + gate * kLanes<T>);
    }
  }

  PYRECIPE_INLINE void multiply(Matrix<const T> left, Index rows, Index panel, const T* packed,
                                Prefetch prefetch, T* sums) const {
    const Matrix<T> result{sums, kPanelWidth<T>};
    if (packed)
      return multiply_tile<T>(rows,
                              {left, packed, depth_, result, kPanelWidth<T>, false, prefetch});
    for (int gate = 0; gate < 3; ++gate) {
      multiply_dots<T>(rows, {left, source(panel, gate), hidden_ - panel * kLanes<T>, depth_,
                              result.from(0, gate * kLanes<T>)});
    }
  }

  const T* const matrix_;
  const Index hidden_, depth_;
  const Packing packing_;
  const Scratch<T> panels_;
};

}  // namespace pyrecipe::cpu
