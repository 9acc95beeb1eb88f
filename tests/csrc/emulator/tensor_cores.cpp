// mma.sync, from the formulas in the PTX ISA manual (9.2), "Matrix Fragments for mma.m16n8k8" and
// "Matrix Fragments for mma.m16n8k16 with floating point type". It shares nothing with the kernels.
#include <cstring>

#include "device.h"

namespace emulator {
namespace {

struct Operands {
  Mma shape;
  float* c;
  const std::uint32_t *a, *b;
};

struct Place {
  int row, column;
};

// Of element i, in the lane whose groupID is g and whose threadID_in_group is t.
Place place_in_a(Mma shape, int g, int t, int i) {
  if (shape == Mma::kTf32K8) return {i == 0 || i == 2 ? g : g + 8, i < 2 ? t : t + 4};
  const bool is_upper = i < 2 || (4 <= i && i < 6);
  return {is_upper ? g : g + 8, t * 2 + (i & 1) + (i >= 4 ? 8 : 0)};
}

Place place_in_b(Mma shape, int g, int t, int i) {
  if (shape == Mma::kTf32K8) return {i == 0 ? t : t + 4, g};
  return {t * 2 + (i & 1) + (i >= 2 ? 8 : 0), g};
}

Place place_in_c(int g, int t, int i) { return {i < 2 ? g : g + 8, t * 2 + (i & 1)}; }

// 16-bit elements go two to a register, the first in the low half.
float element(Mma shape, const std::uint32_t* registers, int i) {
  std::uint32_t bits;
  if (shape == Mma::kTf32K8) {
    bits = registers[i] & 0xffffe000;
  } else {
    const std::uint16_t half = registers[i / 2] >> (i % 2 * 16);
    if (shape != Mma::kBFloat16K16) return float16_value(half);
    bits = std::uint32_t{half} << 16;
  }
  float value;
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

void multiply(void* const* lanes) {
  const auto operands = [&](int lane) { return static_cast<const Operands*>(lanes[lane]); };
  const Mma shape = operands(0)->shape;
  const int depth = shape == Mma::kFloat16K8 || shape == Mma::kTf32K8 ? 8 : 16;
  float a[16][16], b[16][8];
  for (int lane = 0; lane < 32; ++lane) {
    for (int i = 0; i < 16 * depth / 32; ++i) {
      const Place at = place_in_a(shape, lane >> 2, lane % 4, i);
      a[at.row][at.column] = element(shape, operands(lane)->a, i);
    }
    for (int i = 0; i < depth * 8 / 32; ++i) {
      const Place at = place_in_b(shape, lane >> 2, lane % 4, i);
      b[at.row][at.column] = element(shape, operands(lane)->b, i);
    }
  }
  for (int lane = 0; lane < 32; ++lane) {
    for (int i = 0; i < 4; ++i) {
      const Place at = place_in_c(lane >> 2, lane % 4, i);
      for (int k = 0; k < depth; ++k) operands(lane)->c[i] += a[at.row][k] * b[k][at.column];
    }
  }
}

}  // namespace

void mma(Mma shape, float* c, const std::uint32_t* a, const std::uint32_t* b) {
  Operands operands{shape, c, a, b};
  with_warp(&operands, multiply);
}

float float16_value(std::uint16_t bits) { return __builtin_bit_cast(_Float16, bits); }

std::uint16_t float16_bits(float value) {
  return __builtin_bit_cast(std::uint16_t, static_cast<_Float16>(value));
}

}  // namespace emulator
