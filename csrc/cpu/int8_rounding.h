// Rounds a row of floats to bytes, and what that leaves over to a second byte each.
#pragma once

#include <cmath>
#include <vector>

#include "tile.h"

namespace pyrecipe::cpu {

// The second byte counts this many to each step of the first.
inline constexpr float kFineSteps = 254;

typedef std::uint8_t LaneBytes __attribute__((vector_size(kLanes<float>)));
typedef std::int8_t SignedLaneBytes __attribute__((vector_size(kLanes<float>)));

// Combines a vector's lanes.
template <class T, class Combine>
PYRECIPE_INLINE T reduce_lanes(Vec<T> lanes, const Combine& combine) {
  constexpr auto kEachLane = std::make_integer_sequence<int, kLanes<T>>{};
#pragma GCC unroll 4
  for (int count = kLanes<T>; count > 1; count /= 2) {
    lanes = combine(interleave<0>(lanes, lanes, kEachLane),
                    interleave<kLanes<T> / 2>(lanes, lanes, kEachLane));
  }
  return lanes[0];
}

// Sums over a row, in steps of its scale.
struct Moments {
  float sum, squares, squared_errors;
};

// A row's values times `factors`, in steps of a scale that makes the largest 127. Bytes are written
// in whole vectors, with kOffset added.
template <int kOffset>
class RoundedRow {
 public:
  PYRECIPE_INLINE RoundedRow(const float* row, const float* factors, Index depth)
      : row_(row),
        factors_(factors),
        depth_(depth),
        scale_(largest() / 127),
        inverse_(std::isnormal(scale_) ? 1 / scale_ : 0) {}

  // Not finite if a value is not.
  float scale() const { return scale_; }

  PYRECIPE_INLINE Moments write_coarse(void* bytes) const {
    Vec<float> sum = {}, squares = {}, squared_errors = {};
    for (Index k = 0; k < depth_; k += kLanes<float>) {
      const Vec<float> steps = at(k) * inverse_, error = steps - write(steps, bytes, k);
      sum += steps, squares += steps * steps, squared_errors += error * error;
    }
    const auto add = [](Vec<float> a, Vec<float> b) { return a + b; };
    return {reduce_lanes<float>(sum, add), reduce_lanes<float>(squares, add),
            reduce_lanes<float>(squared_errors, add)};
  }

  // What the bytes of `write_coarse` miss.
  void write_fine(const void* coarse, void* bytes) const {
    for (Index k = 0; k < depth_; k += kLanes<float>) {
      LaneBytes written;
      std::memcpy(&written, static_cast<const char*>(coarse) + k, sizeof written);
      const Vec<Quad> whole =
          __builtin_convertvector((SignedLaneBytes)(written ^ std::uint8_t{kOffset}), Vec<Quad>);
      write((at(k) * inverse_ - __builtin_convertvector(whole, Vec<float>)) * kFineSteps, bytes, k);
    }
  }

 private:
  PYRECIPE_INLINE Vec<float> at(Index k) const {
    return load(row_ + k, depth_ - k) * load(factors_ + k, depth_ - k);
  }

  // Returns the whole numbers that it wrote.
  static PYRECIPE_INLINE Vec<float> write(Vec<float> steps, void* bytes, Index k) {
    constexpr float kRounder = (3 << 22) + kOffset;  // Leaves the integer in the lowest byte.
    const Vec<float> rounded = steps + kRounder;
    const LaneBytes lowest = __builtin_convertvector((Vec<Quad>)rounded, LaneBytes);
    std::memcpy(static_cast<char*>(bytes) + k, &lowest, sizeof lowest);
    return rounded - kRounder;
  }

  // As integers, the bits of magnitudes are in order, and NaN's are largest.
  PYRECIPE_INLINE float largest() const {
    const auto larger = [](Vec<Quad> a, Vec<Quad> b) { return a > b ? a : b; };
    Vec<Quad> bits = {};
    for (Index k = 0; k < depth_; k += kLanes<float>) {
      bits = larger(bits, (Vec<Quad>)at(k) & 0x7fffffff);
    }
    return ((Vec<float>)(Vec<Quad>{} + reduce_lanes<Quad>(bits, larger)))[0];
  }

  const float *const row_, *const factors_;
  const Index depth_;
  const float scale_, inverse_;
};

// For each column of a matrix, the power of two by which it is larger than the median column.
// Dividing the column by it, and multiplying the input by it, changes no product (as in
// SmoothQuant).
inline std::vector<float> column_factors(const float* matrix, Index rows, Index depth) {
  std::vector<double> squares(depth), usable;
  for (Index i = 0; i < rows; ++i) {
    for (Index k = 0; k < depth; ++k) {
      const double weight = matrix[i * depth + k];
      squares[k] += weight * weight;
    }
  }
  for (const double sum : squares) {
    if (std::isnormal(sum)) usable.push_back(sum);
  }
  std::vector<float> factors(depth, 1);
  if (usable.empty()) return factors;
  const auto median = usable.begin() + usable.size() / 2;
  std::nth_element(usable.begin(), median, usable.end());
  for (Index k = 0; k < depth; ++k) {
    constexpr double kMostBits =
        40;  // Also for a column of zeros, whose input then counts as none.
    if (!std::isfinite(squares[k])) continue;
    const double bits = std::clamp(std::log2(squares[k] / *median) / 2, -kMostBits, kMostBits);
    factors[k] = std::exp2(std::trunc(bits));
  }
  return factors;
}

}  // namespace pyrecipe::cpu
