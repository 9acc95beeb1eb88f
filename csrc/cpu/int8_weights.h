// FloatWeights' interface, with 8-bit products, whose sums are exact. Each row of weights, and each
// row that meets them, is scaled so that its largest value becomes 127.
//
// That alone loses the small values beside a large one. So the weights' columns are first evened
// out, and a row whose product would still be too far off is refined with a second byte for each
// value and weight, which takes two more products.
#pragma once

#include <numeric>

#include "int8_rounding.h"

namespace pyrecipe::cpu {

// So that a sum, with kByteOffset, fits in 32 bits.
inline constexpr Index kMaxInt8Depth = 1 << 16;

template <int kGates>
class Int8Weights {
 public:
  using Layout = Panels<float, kGates>;

  Int8Weights(const float* matrix, Index hidden, Index depth)
      : hidden_(hidden),
        depth_(depth),
        quads_(ceil_div(depth, 4)),
        padded_quads_(round_up(quads_, kLanes<float> / 4)),
        columns_(Layout::count(hidden) * kWidth),
        factors_(column_factors(matrix, kGates * hidden, depth)),
        coarse_(columns_, quads_),
        fine_(columns_, quads_),
        scales_(columns_),
        zero_products_(columns_) {
    round_weights(matrix);
  }

  Index hidden() const { return hidden_; }
  Index depth() const { return depth_; }
  Index bytes() const { return kGates * hidden_ * depth_; }

  // The constructor has done both, since evening out needs the whole matrix.
  void pack(Range) const {}
  void find_zero_products(Range) const {}

  const float* zero_products(Index panel) const { return zero_products_.data() + panel * kWidth; }

  Index scratch_size(Index rows) const { return rows * prepared_row_size(); }

  Matrix<const float> prepare(Matrix<const float> rows, Range wanted, float* scratch) const {
    for (Index i = wanted.begin; i < wanted.end; ++i) {
      float* prepared = scratch + i * prepared_row_size();
      const RoundedRow<kByteOffset> row(rows.at(i, 0), factors_.data(), depth_);
      const bool refines = is_too_coarse(row.write_coarse(prepared + kBytes), row.scale());
      prepared[kScale] = row.scale();
      prepared[kIsRefined] = refines;
      if (refines) row.write_fine(prepared + kBytes, prepared + kBytes + padded_quads_);
    }
    return {scratch, prepared_row_size()};
  }

  template <class Visit>
  PYRECIPE_INLINE void for_each_tile_of(Matrix<const float> rows, Range range, Index panel,
                                        Index next, float*, const Visit& visit) const {
    const Quad* upcoming = next >= 0 ? coarse_.panel(next) : nullptr;
    for_each_tile<Layout::kVectors>(range, upcoming, quads_, [&](Range tile, Prefetch prefetch) {
      visit(tile, [&](float* sums) {
        const Matrix<const float> own = rows.from(tile.begin, 0);
        multiply<false>(own, tile.size(), kBytes, coarse_, panel, prefetch, sums);
        bool refines = false;
        for (Index i = 0; i < tile.size(); ++i) refines |= *own.at(i, kIsRefined) != 0;
        if (refines) refine(own, tile.size(), panel, sums);
      });
    });
  }

 private:
  static constexpr Index kWidth = Layout::kWidth;

  // The errors allowed in a product: as a share of what the row's variation gives it, and outright,
  // since a gate turns within a range of about 1 however large its terms are.
  static constexpr float kRelativeError = 0.02f, kAbsoluteError = 0.05f;
  // Values larger than states and standardized features may be mostly offsets that a bias cancels.
  static constexpr float kStandardSize = 1.5f, kErrorWithOffsets = 0.012f;

  // A prepared row. Its fine bytes follow its coarse ones.
  enum { kScale, kIsRefined, kBytes };
  Index prepared_row_size() const { return (ceil_div(kBytes + 2 * padded_quads_, 16) | 1) * 16; }

  // One byte of every weight, in panels.
  struct Plane {
    Plane(Index columns, Index quads) : quads(quads), bytes(columns * quads), excess(columns) {}

    Quad* panel(Index index) const { return bytes.data() + index * quads * kWidth; }

    void set_column(Index column, const Quad* values) const {
      Quad* to = panel(column / kWidth) + column % kWidth;
      for (Index k = 0; k < quads; ++k) to[k * kWidth] = values[k];
      const auto* each = reinterpret_cast<const std::int8_t*>(values);
      excess.data()[column] = std::accumulate(each, each + 4 * quads, 0) * kByteOffset;
    }

    const Index quads;
    const Scratch<Quad> bytes;
    const Scratch<Quad> excess;  // What kByteOffset adds to each column's sums.
  };

  void round_weights(const float* matrix) {
    std::vector<float> divisors(depth_);
    for (Index k = 0; k < depth_; ++k) divisors[k] = 1 / factors_[k];
    std::vector<Quad> coarse(padded_quads_), fine(padded_quads_);
    for (Index column = 0; column < columns_; ++column) {
      const Index gate = Layout::gate_of(column % kWidth);
      const Index unit = Layout::unit_of(column / kWidth, column % kWidth);
      const float* weights = matrix + (gate * hidden_ + std::min(unit, hidden_ - 1)) * depth_;
      const RoundedRow<0> row(weights, divisors.data(), depth_);
      const Moments moments = row.write_coarse(coarse.data());
      row.write_fine(coarse.data(), fine.data());
      coarse_.set_column(column, coarse.data());
      fine_.set_column(column, fine.data());
      scales_.data()[column] = row.scale();
      zero_products_.data()[column] = 0 * row.scale();
      if (unit >= hidden_ || !std::isfinite(row.scale())) continue;
      const double share = double{row.scale()} * row.scale() / bytes();
      mean_square_ += share * moments.squares;
      mean_squared_error_ += share * moments.squared_errors;
    }
  }

  // Estimates the error of a row's product from what rounding did to it and to the weights.
  PYRECIPE_INLINE bool is_too_coarse(Moments row, double scale) const {
    const double squared_error =
        row.squared_errors * mean_square_ + row.squares * mean_squared_error_;
    const double variation = (row.squares - row.sum * row.sum / depth_) * mean_square_;
    const bool is_standard = row.squares * scale * scale <= kStandardSize * kStandardSize * depth_;
    const double limit = is_standard ? kAbsoluteError : kErrorWithOffsets;
    return squared_error > kRelativeError * kRelativeError * variation ||
           squared_error * scale * scale > limit * limit;
  }

  // Adds the second bytes' products for each run of rows that has them. No row affects another.
  __attribute__((noinline)) void refine(Matrix<const float> rows, Index count, Index panel,
                                        float* sums) const {
    for (Index begin = 0, end; begin < count; begin = end + 1) {
      for (end = begin; end < count && *rows.at(end, kIsRefined) != 0;) ++end;
      if (end == begin) continue;
      const Matrix<const float> run = rows.from(begin, 0);
      float* const own = sums + begin * kWidth;
      multiply<true>(run, end - begin, kBytes + padded_quads_, coarse_, panel, {}, own);
      multiply<true>(run, end - begin, kBytes, fine_, panel, {}, own);
    }
  }

  // Multiplies the bytes at `offset` in each prepared row by a panel of a plane.
  template <bool kRefines>
  PYRECIPE_INLINE void multiply(Matrix<const float> rows, Index count, Index offset,
                                const Plane& plane, Index panel, Prefetch prefetch,
                                float* sums) const {
    alignas(kCacheLineBytes) Quad exact[kTileRows * kWidth];
    const Matrix<const Quad> left{reinterpret_cast<const Quad*>(rows.at(0, offset)),
                                  rows.row_stride};
    multiply_tile<Quad, Layout::kVectors>(
        count,
        {left, plane.panel(panel), quads_, {exact, kWidth}, kWidth, false, prefetch, kWidth});
    const Quad* const excess = plane.excess.data() + panel * kWidth;
    const float* const scales = scales_.data() + panel * kWidth;
    for (Index i = 0; i < count; ++i) {
      const float scale = *rows.at(i, kScale) * (kRefines ? 1 / kFineSteps : 1);
      for (Index j = 0; j < kWidth; j += kLanes<float>) {
        const Vec<Quad> sum = load(exact + i * kWidth + j) - load(excess + j);
        const Vec<float> product =
            __builtin_convertvector(sum, Vec<float>) * (scale * load(scales + j));
        float* const to = sums + i * kWidth + j;
        store(to, kRefines ? load(to) + product : product);
      }
    }
  }

  const Index hidden_, depth_, quads_, padded_quads_, columns_;
  const std::vector<float> factors_;
  const Plane coarse_, fine_;
  const Scratch<float> scales_, zero_products_;
  double mean_square_ = 0, mean_squared_error_ = 0;  // Of a weight, once evened out.
};

struct Int8Format {
  using Value = float;
  template <int kGates>
  using Weights = Int8Weights<kGates>;
};

}  // namespace pyrecipe::cpu
