// Vectors as wide as the instruction set that this file is compiled for.
#pragma once

#ifdef __AVX2__
#include <immintrin.h>
#endif

#include <cstring>
#include <type_traits>
#include <utility>

#include "../portable.h"

namespace pyrecipe::cpu {

#if defined(__AVX512F__)
inline constexpr int kVectorBytes = 64, kVectorRegisters = 32;
#elif defined(__AVX2__)
inline constexpr int kVectorBytes = 32, kVectorRegisters = 16;
#elif defined(__aarch64__)
inline constexpr int kVectorBytes = 16, kVectorRegisters = 32;
#else
inline constexpr int kVectorBytes = 16, kVectorRegisters = 16;
#endif

// Without it a product needs a register of its own.
#if defined(__FMA__) || defined(__aarch64__)
inline constexpr bool kHasFma = true;
#else
inline constexpr bool kHasFma = false;
#endif

template <class T>
struct VectorOf {
  typedef T type __attribute__((vector_size(kVectorBytes)));
  typedef T unaligned __attribute__((vector_size(kVectorBytes), aligned(alignof(T))));
};

template <class T>
using Vec = typename VectorOf<T>::type;

template <class T>
inline constexpr int kLanes = kVectorBytes / sizeof(T);

PYRECIPE_INLINE constexpr std::uint64_t first_bytes(Index count) {
  return (std::uint64_t{1} << count) - 1;
}

// Reads `count` values, or a whole vector if there are more. Other lanes are zero.
template <class T>
PYRECIPE_INLINE Vec<T> load(const T* from, Index count = kLanes<T>) {
  if (count >= kLanes<T>) return *reinterpret_cast<const typename VectorOf<T>::unaligned*>(from);
#ifdef __AVX512BW__
  return (Vec<T>)_mm512_maskz_loadu_epi8(first_bytes(count * sizeof(T)), from);
#else
  Vec<T> value{};
  std::memcpy(&value, from, count * sizeof(T));
  return value;
#endif
}

// As `load`, from an optional array: an absent one reads as zeros.
template <class T>
PYRECIPE_INLINE Vec<T> load_or_zero(const T* array, Index offset, Index count) {
  return array ? load(array + offset, count) : Vec<T>{};
}

template <class T>
PYRECIPE_INLINE void store(T* to, Vec<T> value, Index count = kLanes<T>) {
  if (count >= kLanes<T>) {
    *reinterpret_cast<typename VectorOf<T>::unaligned*>(to) = value;
  } else {
#ifdef __AVX512BW__
    _mm512_mask_storeu_epi8(to, first_bytes(count * sizeof(T)), (__m512i)value);
#else
    const Vec<T> spilled = value;  // Keeps `value` in a register on the common path.
    std::memcpy(to, &spilled, count * sizeof(T));
#endif
  }
}

template <class T>
PYRECIPE_INLINE void multiply_add(Vec<T>& sums, T value, Vec<T> weights) {
  sums += value * weights;
}

// Four bytes, each from -127 to 127, which are multiplied with four others and summed.
using Quad = std::int32_t;

// VNNI takes the left bytes as unsigned, so they are stored with this added.
#ifdef __AVX512VNNI__
inline constexpr int kByteOffset = 128;
#else
inline constexpr int kByteOffset = 0;
#endif

PYRECIPE_INLINE void multiply_add(Vec<Quad>& sums, Quad value, Vec<Quad> weights) {
  const Vec<Quad> values = Vec<Quad>{} + value;
#if defined(__AVX512VNNI__)
  asm("vpdpbusd %2, %1, %0"
      : "+v"(sums)
      : "v"(values), "v"(weights));  // GCC 12 spills the intrinsic.
#elif defined(__AVX2__) && !defined(__AVX512F__)
  // The values' signs move to the weights, since this too takes the left bytes as unsigned.
  const __m256i pairs = _mm256_maddubs_epi16(_mm256_abs_epi8((__m256i)values),
                                             _mm256_sign_epi8((__m256i)weights, (__m256i)values));
  sums += (Vec<Quad>)_mm256_madd_epi16(pairs, _mm256_set1_epi16(1));
#else
  // Shifts extend the signs. Two products fit in 16 bits.
  using Pairs = Vec<std::int16_t>;
  const auto low = [](Vec<Quad> bytes) { return (Pairs)((Vec<std::uint16_t>)bytes << 8) >> 8; };
  const auto high = [](Vec<Quad> bytes) { return (Pairs)bytes >> 8; };
  const auto pairs =
      (Vec<std::uint32_t>)(low(values) * low(weights) + high(values) * high(weights));
  sums += ((Vec<Quad>)(pairs << 16) >> 16) + ((Vec<Quad>)pairs >> 16);
#endif
}

// Two bfloat16 values, which are multiplied with two others and summed.
using Pair = std::uint32_t;

// The type in which products of T are summed.
template <class T>
using Sum = std::conditional_t<std::is_same_v<T, Pair>, float, T>;

#ifdef __AVX512VNNI__
// Only for a processor that `has_bfloat16`.
PYRECIPE_INLINE void multiply_add(Vec<float>& sums, Pair value, Vec<Pair> weights) {
  asm("vdpbf16ps %2, %1, %0" : "+v"(sums) : "v"(Vec<Pair>{} + value), "v"(weights));
}
#endif

template <int kFirst, class V, int... kLane>
PYRECIPE_INLINE V interleave(V a, V b, std::integer_sequence<int, kLane...>) {
  return __builtin_shufflevector(a, b, (kFirst + kLane / 2 + kLane % 2 * sizeof...(kLane))...);
}

// Transposes a square of vectors by log2(lanes) perfect shuffles.
template <class T>
PYRECIPE_INLINE void transpose(Vec<T> (&rows)[kLanes<T>]) {
  constexpr int kHalf = kLanes<T> / 2;
  constexpr auto kEachLane = std::make_integer_sequence<int, kLanes<T>>{};
#pragma GCC unroll 4
  for (int round = 1; round < kLanes<T>; round *= 2) {
    Vec<T> mixed[kLanes<T>];
#pragma GCC unroll 8
    for (int i = 0; i < kHalf; ++i) {
      mixed[2 * i] = interleave<0>(rows[i], rows[i + kHalf], kEachLane);
      mixed[2 * i + 1] = interleave<kHalf>(rows[i], rows[i + kHalf], kEachLane);
    }
#pragma GCC unroll 16
    for (int i = 0; i < kLanes<T>; ++i) rows[i] = mixed[i];
  }
}

// Keeps `x` within the limit on either side of zero. NaN passes through.
template <class T>
PYRECIPE_INLINE Vec<T> clamp(Vec<T> x, T limit) {
  const Vec<T> most = Vec<T>{} + limit, least = -most;
#ifdef __AVX2__
  if constexpr (std::is_same_v<T, float>) {  // GCC would compare and blend, at twice the latency.
    asm("vminps %0, %1, %0" : "+v"(x) : "v"(most));
    asm("vmaxps %0, %1, %0" : "+v"(x) : "v"(least));
    return x;
  }
#endif
  x = x > most ? most : x;
  return x < least ? least : x;
}

// With x = k ln 2 + r, e^x = 2^k e^r, and |r| <= ln 2 / 2 suits a Taylor series. NaN passes
// through.
template <class T>
class VectorMath {
 public:
  static PYRECIPE_INLINE Vec<T> sigmoid(Vec<T> x) {
    const auto [scale, r] = reduce<-1>(x);
    return 1 / (scale * series<-1, 0, kTerms - 1>(r) + 1);
  }

  // From e^2x - 1, which keeps the relative accuracy near zero.
  static PYRECIPE_INLINE Vec<T> tanh(Vec<T> x) {
    const auto [scale, r] = reduce<2>(x);
    const Vec<T> e = scale * r * series<2, 1, kTerms>(r) + (scale - 1);
    return e / (e + 2);
  }

 private:
  static constexpr bool kSingle = std::is_same_v<T, float>;
  static constexpr int kTerms = kSingle ? 7 : 13;

  struct Reduced {
    Vec<T> scale, rest;
  };

  // Returns 2^k and r / kFactor, for kFactor x. A power of two goes into the constants exactly.
  template <int kFactor>
  static PYRECIPE_INLINE Reduced reduce(Vec<T> x) {
    using Bits = std::conditional_t<kSingle, std::uint32_t, std::uint64_t>;
    constexpr int kMantissaBits = kSingle ? 23 : 52, kExponentBias = kSingle ? 127 : 1023;
    constexpr T kLimit = (kSingle ? 80 : 700) / (kFactor < 0 ? -kFactor : kFactor);
    constexpr T kLog2E = 1.4426950408889634, kLn2High = 0.693359375;
    constexpr T kLn2Low = -2.1219444005469058e-4;
    // Adding this rounds to an integer, and leaves the biased exponent in the lowest bits.
    constexpr T kRounder = T(Bits{3} << (kMantissaBits - 1)) + kExponentBias;

    x = clamp(x, kLimit);
    const Vec<T> rounded = x * (kFactor * kLog2E) + kRounder, k = rounded - kRounder;
    return {(Vec<T>)((Vec<Bits>)rounded << kMantissaBits),
            x - k * (kLn2High / kFactor) - k * (kLn2Low / kFactor)};
  }

  // The terms of e^(kFactor x) from the power kFirst to kLast, over x^kFirst.
  template <int kFactor, int kFirst, int kLast>
  static PYRECIPE_INLINE Vec<T> series(Vec<T> x) {
    Vec<T> sum = Vec<T>{} + coefficient(kFactor, kLast);
    // Two terms at a time, which halves the chain of dependent operations.
#pragma GCC unroll 6
    for (int n = kLast - 2; n >= kFirst; n -= 2) {
      sum = sum * (x * x) + (coefficient(kFactor, n) + x * coefficient(kFactor, n + 1));
    }
    return sum;
  }

  // factor^n / n!
  static PYRECIPE_INLINE constexpr T coefficient(int factor, int n) {
    double value = 1;
    for (int i = 1; i <= n; ++i) value = value * factor / i;
    return T(value);
  }
};

}  // namespace pyrecipe::cpu
