// FloatWeights' interface, with 8-bit products. Each row of weights, and each row that meets them,
// is scaled so that its largest value becomes 127. Sums are exact, so every processor agrees.
#pragma once

#include <cmath>

#include "tile.h"

namespace pyrecipe::cpu {

// So that a sum, with kByteOffset, fits in 32 bits.
inline constexpr Index kMaxInt8Depth = 1 << 16;

typedef std::uint8_t LaneBytes __attribute__((vector_size(kLanes<float>)));

template <int kGates>
class Int8Weights {
 public:
  using Layout = Panels<float, kGates>;

  // `matrix` is needed until `pack` is done.
  Int8Weights(const float* matrix, Index hidden, Index depth)
      : matrix_(matrix),
        hidden_(hidden),
        depth_(depth),
        quads_(ceil_div(depth, 4)),
        panels_(Layout::count(hidden) * quads_ * kWidth),
        scales_(Layout::count(hidden) * kWidth),
        zero_products_(Layout::count(hidden) * kWidth),
        excess_(Layout::count(hidden) * kWidth) {}

  Index hidden() const { return hidden_; }
  Index depth() const { return depth_; }
  Index bytes() const { return kGates * hidden_ * depth_; }

  void pack(Range panels) const {
    for (Index column = panels.begin * kWidth; column < panels.end * kWidth; ++column) {
      const Index panel = column / kWidth, gate = Layout::gate_of(column % kWidth);
      const Index unit = std::min(Layout::unit_of(panel, column % kWidth), hidden_ - 1);
      const float* row = matrix_ + (gate * hidden_ + unit) * depth_;
      const float scale = scales_.data()[column] = scale_of(row);
      auto* bytes = reinterpret_cast<std::int8_t*>(panels_.data() + panel * quads_ * kWidth +
                                                   column % kWidth);
      std::int32_t total = 0;
      for (Index k = 0; k < 4 * quads_; ++k) {
        const int value = k < depth_ && std::isnormal(scale) ? std::lrint(row[k] / scale) : 0;
        total += bytes[k / 4 * kWidth * sizeof(Quad) + k % 4] = value;
      }
      excess_.data()[column] = total * kByteOffset;
    }
  }

  void find_zero_products(Range panels) const {
    for (Index column = panels.begin * kWidth; column < panels.end * kWidth; ++column) {
      zero_products_.data()[column] = 0 * scales_.data()[column];
    }
  }

  const float* zero_products(Index panel) const { return zero_products_.data() + panel * kWidth; }

  Index scratch_size(Index rows) const { return rows * prepared_row_size(); }

  Matrix<const float> prepare(Matrix<const float> rows, Range wanted, float* scratch) const {
    constexpr float kRounder = (3 << 22) + kByteOffset;  // Leaves the integer in the lowest byte.
    for (Index i = wanted.begin; i < wanted.end; ++i) {
      float* prepared = scratch + i * prepared_row_size();
      const float* row = rows.at(i, 0);
      const float scale = prepared[0] = scale_of(row), inverse = scale > 0 ? 1 / scale : 0;
      for (Index k = 0; k < depth_; k += kLanes<float>) {
        const Vec<float> rounded = load(row + k, depth_ - k) * inverse + kRounder;
        const LaneBytes bytes = __builtin_convertvector((Vec<Quad>)rounded, LaneBytes);
        std::memcpy(prepared + 1 + k / 4, &bytes, sizeof bytes);
      }
    }
    return {scratch, prepared_row_size()};
  }

  template <class Visit>
  PYRECIPE_INLINE void for_each_tile_of(Matrix<const float> rows, Range range, Index panel,
                                        Index next, float*, const Visit& visit) const {
    for_each_tile<Layout::kVectors>(
        range, next >= 0 ? panel_at(next) : nullptr, quads_, [&](Range tile, Prefetch prefetch) {
          visit(tile, [&](float* sums) { multiply(rows, tile, panel, prefetch, sums); });
        });
  }

 private:
  static constexpr Index kWidth = Layout::kWidth;

  // A prepared row is its scale, then its bytes.
  Index prepared_row_size() const { return round_up(1 + quads_ + kLanes<float> / 4, 16); }

  PYRECIPE_INLINE void multiply(Matrix<const float> rows, Range tile, Index panel,
                                Prefetch prefetch, float* sums) const {
    alignas(kCacheLineBytes) Quad exact[kTileRows * kWidth];
    const Matrix<const Quad> left{reinterpret_cast<const Quad*>(rows.at(tile.begin, 1)),
                                  rows.row_stride};
    multiply_tile<Quad, Layout::kVectors>(
        tile.size(),
        {left, panel_at(panel), quads_, {exact, kWidth}, kWidth, false, prefetch, kWidth});
    for (Index i = 0; i < tile.size(); ++i) {
      const float scale = *rows.at(tile.begin + i, 0);
      for (Index j = 0; j < kWidth; j += kLanes<float>) {
        const Vec<Quad> sum =
            load(exact + i * kWidth + j) - load(excess_.data() + panel * kWidth + j);
        const Vec<float> scales = scale * load(scales_.data() + panel * kWidth + j);
        store(sums + i * kWidth + j, __builtin_convertvector(sum, Vec<float>) * scales);
      }
    }
  }

  const Quad* panel_at(Index panel) const { return panels_.data() + panel * quads_ * kWidth; }

  // NaN if the row has one. As integers, the bits of magnitudes are in order, and NaN's are
  // largest.
  float scale_of(const float* row) const {
    Vec<Quad> largest = {};
    for (Index k = 0; k < depth_; k += kLanes<float>) {
      const Vec<Quad> magnitude = (Vec<Quad>)load(row + k, depth_ - k) & 0x7fffffff;
      largest = magnitude > largest ? magnitude : largest;
    }
    constexpr auto kEachLane = std::make_integer_sequence<int, kLanes<float>>{};
#pragma GCC unroll 4
    for (int lanes = kLanes<float>; lanes > 1; lanes /= 2) {
      const Vec<Quad> low = interleave<0>(largest, largest, kEachLane);
      const Vec<Quad> high = interleave<kLanes<float> / 2>(largest, largest, kEachLane);
      largest = low > high ? low : high;
    }
    return ((Vec<float>)largest)[0] / 127;
  }

  const float* const matrix_;
  const Index hidden_, depth_, quads_;
  const Scratch<Quad> panels_;
  const Scratch<float> scales_, zero_products_;
  const Scratch<Quad> excess_;  // What kByteOffset adds to each column's sums.
};

struct Int8Format {
  using Value = float;
  template <int kGates>
  using Weights = Int8Weights<kGates>;
};

}  // namespace pyrecipe::cpu
