// A [kGates * H, depth] matrix of weights, multiplied a panel at a time. Int8Weights has the same
// interface.
#pragma once

#include <limits>

#include "dot.h"
#include "transposed.h"

namespace pyrecipe::cpu {

enum class Packing {
  kNone,     // Dot products with the rows where they lie.
  kRows,     // The rows that meet the weights are packed in their place.
  kEachUse,  // One panel at a time, which never leaves the cache.
  kOnce,
};

// How much a call will multiply by a matrix.
struct Usage {
  Index rows, passes;
  Index rows_each;  // In a typical pass, or 0 if that varies.
};

template <class T, int kGates>
class FloatWeights {
 public:
  using Layout = Panels<T, kGates>;

  // Packed for good: `matrix` is needed until `pack` and `find_zero_products` are done.
  FloatWeights(const T* matrix, Index hidden, Index depth)
      : FloatWeights(matrix, hidden, depth, Packing::kOnce) {}

  // For one call, and packed only if that pays. `matrix` has to outlive this object.
  FloatWeights(const T* matrix, Index hidden, Index depth, Usage usage)
      : FloatWeights(matrix, hidden, depth, cheapest_packing(hidden, depth, usage)) {}

  Index hidden() const { return hidden_; }
  Index depth() const { return depth_; }
  Index bytes() const { return kGates * hidden_ * depth_ * sizeof(T); }

  void pack(Range panels) const {
    for (Index panel = panels.begin; packing_ == Packing::kOnce && panel < panels.end; ++panel) {
      pack_panel(panel, panels_.data() + panel * panel_size());
    }
  }

  // Writes the matrix that was packed for good.
  void unpack(T* matrix) const {
    for (Index row = 0; row < kGates * hidden_; ++row) {
      const Index gate = row / hidden_, unit = row % hidden_;
      const Index panel = unit / Layout::kUnits;
      const T* column =
          panels_.data() + panel * panel_size() + gate * gate_stride(panel) + unit % Layout::kUnits;
      for (Index k = 0; k < depth_; ++k) matrix[row * depth_ + k] = column[k * Layout::kWidth];
    }
  }

  // A zero state needs no product, but an infinite weight must still make it NaN, as in torch.
  void find_zero_products(Range panels) const {
    for (Index panel = panels.begin; panel < panels.end; ++panel) {
      T* sums = zero_products_.data() + panel * Layout::kWidth;
      const Index units = std::min<Index>(Layout::kUnits, hidden_ - panel * Layout::kUnits);
      std::fill_n(sums, Layout::kWidth, T{});
      for (Index first = 0; first < Layout::kWidth; first += Layout::kUnits) {
        if (times_zero(source(panel, first), units * depth_) == 0) continue;
        for (Index j = first; j < first + units; ++j)
          sums[j] = times_zero(source(panel, j), depth_);
      }
    }
  }

  const T* zero_products(Index panel) const {
    return zero_products_.data() + panel * Layout::kWidth;
  }

  // What a thread needs for up to `rows` rows.
  Index scratch_size(Index rows) const {
    if (packing_ == Packing::kRows) return round_up(rows * depth_, kLanes<T>) + kLanes<T>;
    return packing_ == Packing::kEachUse ? panel_size() : 0;
  }

  // The rows in the form that `for_each_tile_of` takes, with the same range.
  Matrix<const T> prepare(Matrix<const T> rows, Range range, T* scratch) const {
    if (packing_ != Packing::kRows) return rows;
    for (Range block{range.begin, range.begin}; block.end < range.end;) {
      block = next_block<T>({block.end, range.end});
      transpose_rows(rows.from(block.begin, 0), block.size(), depth_,
                     scratch + block.begin * depth_);
    }
    return {scratch, depth_};
  }

  // Calls `visit(tile, multiply)`. `multiply(sums)` writes a panel's width for each of its rows.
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
    const bool packs_next = packing_ == Packing::kEachUse && next >= 0;
    Index to_prefetch = 0, end = packs_next ? Layout::used_columns(next, hidden_) : 0;
    // A lone tile reads faster than it could fetch the next panel, so it fetches its own. With one
    // or two rows the loads themselves run far enough ahead.
    constexpr Index kStreamAhead = (16 << 10) / sizeof(T);
    const bool streams = packing_ == Packing::kOnce && range.size() > 2 &&
                         range.size() <= Layout::kRows &&
                         leaves_caches<T>(kGates * hidden_ * depth_);
    const bool has_blocks = packing_ == Packing::kRows;
    alignas(kCacheLineBytes) T block_sums[kPanelWidth<T> * Layout::kWidth];
    for (Range block{range.begin, range.begin}; block.end < range.end;) {
      block = has_blocks ? next_block<T>({block.end, range.end}) : range;
      if (has_blocks)
        multiply_block(rows, block, panel, block.end == range.end ? next : -1, block_sums);
      for_each_tile<Layout::kVectors>(block, upcoming, depth_, [&](Range tile, Prefetch prefetch) {
        if (to_prefetch < end) prefetch = {source(next, to_prefetch), kVectorBytes};
        to_prefetch += kLanes<T>;
        if (streams) prefetch = {beyond(weights, kStreamAhead), Layout::kWidth * sizeof(T)};
        visit(tile, [&](T* sums) {
          if (has_blocks) {
            std::copy_n(block_sums + (tile.begin - block.begin) * Layout::kWidth,
                        tile.size() * Layout::kWidth, sums);
          } else {
            multiply(rows.from(tile.begin, 0), tile.size(), panel,
                     tile.end == range.end ? next : -1, weights, prefetch, sums);
          }
        });
      });
    }
  }

 private:
  FloatWeights(const T* matrix, Index hidden, Index depth, Packing packing)
      : matrix_(matrix),
        hidden_(hidden),
        depth_(depth),
        packing_(packing),
        panels_(packing == Packing::kOnce ? Layout::count(hidden) * panel_size() : 0),
        zero_products_(Layout::count(hidden) * Layout::kWidth) {}

  // Costs are measured ones, in the time that one row takes with packed weights.
  static Packing cheapest_packing(Index hidden, Index depth, Usage usage) {
    const auto [rows, passes, rows_each] = usage;
    if (rows == 0) return Packing::kNone;
    const Index bytes = kGates * hidden * depth * sizeof(T);
    const bool leaves_cache = bytes > 2 * level2_cache_bytes();
    const double once = leaves_cache ? 32 : 6, each_use = (leaves_cache ? 8.0 : 4.0) * passes;
    constexpr Index kShortRow = 2 << 10;  // Bytes, for which all the operands stay in L1.
    const bool is_short = passes == 1 && depth * Index{sizeof(T)} <= kShortRow;
    const double extra = is_short ? 0.08 : rows > passes * kDotRows ? 0.3 : 0.15;
    const double none = rows * (extra + 1.5 * kLanes<T> / depth);
    // Lanes are idle unless the rows fill them. Threads may halve the rows of weights that fit.
    const Index lanes = kLanes<T> * (leaves_cache || rows < 4 * kLanes<T> ? 1 : 2);
    const double idle = rows_each ? round_up(rows_each, lanes) - rows_each : lanes / 2;
    const double transposed = passes * (idle + 1) + rows * 0.5 * kLanes<T> / depth;
    const double least = std::min({once, each_use, transposed});
    if (depth >= kLanes<T> && none < least) return Packing::kNone;
    return least == once ? Packing::kOnce : least == each_use ? Packing::kEachUse : Packing::kRows;
  }

  // 0, or NaN if any of the values is not finite.
  static T times_zero(const T* values, Index count) {
    Vec<T> sums[4] = {};
    Index i = 0;
    for (; i + 4 * kLanes<T> <= count; i += 4 * kLanes<T>) {
#pragma GCC unroll 4
      for (int v = 0; v < 4; ++v) sums[v] += load(values + i + v * kLanes<T>) * 0;
    }
    for (; i < count; i += kLanes<T>) sums[0] += load(values + i, count - i) * 0;
    const Vec<T> lanes = sums[0] + sums[1] + sums[2] + sums[3];
    bool is_finite = true;
    for (int lane = 0; lane < kLanes<T>; ++lane) is_finite &= lanes[lane] == 0;
    return is_finite ? 0 : std::numeric_limits<T>::quiet_NaN();
  }

  Index panel_size() const { return depth_ * Layout::kWidth; }

  // The row of the matrix that a panel's column holds.
  const T* source(Index panel, Index column) const {
    return matrix_ + (Layout::gate_of(column) * hidden_ + Layout::unit_of(panel, column)) * depth_;
  }

  // The first row of the vector of columns that follows, or null.
  const T* source_after(Index panel, Index column, Index next) const {
    if (column + kLanes<T> < Layout::used_columns(panel, hidden_))
      return source(panel, column + kLanes<T>);
    return next >= 0 ? source(next, 0) : nullptr;
  }

  // The columns from one gate to the next in a packed panel. The last panel's few units lie close
  // together if they then need fewer vectors: a layer of 100 units multiplies 19, and not 21.
  Index gate_stride(Index panel) const {
    const Index units = hidden_ - panel * Layout::kUnits;
    return kGates > 1 && kGates * units <= Layout::kWidth - kLanes<T> ? units : Layout::kUnits;
  }

  void pack_panel(Index panel, T* to) const {
    for (Index j = 0; j < Layout::used_columns(panel, hidden_); j += kLanes<T>) {
      pack_vector<T, Layout::kWidth>({source(panel, j), 1, depth_}, depth_,
                                     hidden_ - Layout::unit_of(panel, j), to + j);
    }
    const Index stride = gate_stride(panel);
    if (stride < Layout::kUnits) move_gates(to, depth_, Layout::kUnits, stride);
  }

  // Changes the distance between the gates, of up to a vector each, in rows of a panel's width.
  static PYRECIPE_INLINE void move_gates(T* rows, Index count, Index from, Index to) {
    for (T* row = rows; row != rows + count * Layout::kWidth; row += Layout::kWidth) {
      Vec<T> gates[kGates];
#pragma GCC unroll 4
      for (int gate = 0; gate < kGates; ++gate) gates[gate] = load(row + gate * from, from);
#pragma GCC unroll 4
      for (int gate = 1; gate < kGates; ++gate) store(row + gate * to, gates[gate]);
    }
  }

  PYRECIPE_INLINE void multiply(Matrix<const T> left, Index rows, Index panel, Index next,
                                const T* packed, Prefetch prefetch, T* sums) const {
    const Matrix<T> result{sums, Layout::kWidth};
    const Index columns = Layout::used_columns(panel, hidden_);
    if (packed) {
      const Index stride = gate_stride(panel);
      const Index used = std::min(columns, round_up(kGates * stride, kLanes<T>));
      multiply_tile<T, Layout::kVectors>(
          rows, {left, packed, depth_, result, used, false, prefetch, Layout::kWidth});
      if (stride < Layout::kUnits) move_gates(sums, rows, stride, Layout::kUnits);
      return;
    }
    const bool is_far = leaves_caches<T>(kGates * hidden_ * depth_);
    for (Index j = 0; j < columns; j += kLanes<T>) {
      multiply_dots<T>(rows, {left, source(panel, j), hidden_ - Layout::unit_of(panel, j), depth_,
                              is_far ? source_after(panel, j, next) : nullptr, result.from(0, j)});
    }
  }

  void multiply_block(Matrix<const T> rows, Range block, Index panel, Index next, T* sums) const {
    const Index columns = Layout::used_columns(panel, hidden_);
    for (Index j = 0; j < columns; j += kLanes<T>) {
      multiply_transposed<T>({rows.at(block.begin, 0),
                              block.size(),
                              source(panel, j),
                              hidden_ - Layout::unit_of(panel, j),
                              depth_,
                              source_after(panel, j, next),
                              {sums + j, Layout::kWidth}});
    }
  }

  const T* const matrix_;
  const Index hidden_, depth_;
  const Packing packing_;
  const Scratch<T> panels_, zero_products_;
};

// The form in which a layer keeps its weights.
template <class T>
struct FloatFormat {
  using Value = T;
  template <int kGates>
  using Weights = FloatWeights<T, kGates>;
};

}  // namespace pyrecipe::cpu
