// The emulator's twin of csrc/cuda/instructions.cuh.
#pragma once

#include <cuda_runtime.h>

#define PYRECIPE_DEVICE_ASSERT(condition, message) ((condition) ? void() : emulator::fail(message))

namespace pyrecipe::cuda {

using Word = std::uint32_t;

struct alignas(16) Chunk {
  Word words[4];
};

using emulator::float16_bits;
using emulator::float16_value;
using emulator::increment_release;
using emulator::load_acquire;

inline Chunk* shared_memory() { return static_cast<Chunk*>(emulator::shared_memory()); }

// To nearest, ties to even.
inline std::uint16_t bfloat16_bits(float value) {
  const Word bits = __float_as_uint(value);
  return std::isnan(value) ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

// To nearest, ties away from zero.
inline Word tf32_bits(float value) {
  return std::isnan(value) ? 0x7fffe000 : (__float_as_uint(value) + 0x1000) & 0xffffe000;
}

inline float flushed(float x) {
  return std::fpclassify(x) == FP_SUBNORMAL ? std::copysign(0.f, x) : x;
}
inline float fast_exp2(float x) { return flushed(std::exp2(x)); }
inline float fast_reciprocal(float x) { return flushed(1 / flushed(x)); }

// The lanes' operands are on each other's stacks, which is no race.
__attribute__((no_sanitize("thread"))) inline void exchange_lanes(void* const* operands) {
  for (int lane = 0; lane < 32; ++lane) {
    float* own = static_cast<float*>(operands[lane]);
    own[2] = static_cast<float*>(operands[lane ^ static_cast<int>(own[1])])[0];
  }
}

inline float shuffle_xor(float value, int mask) {
  float operands[] = {value, static_cast<float>(mask), 0};  // The last is the result.
  emulator::with_warp(operands, exchange_lanes);
  return operands[2];
}

template <class T>
T opaque(T value) {
  return value;
}

template <class Stored, class Value>
void load_if(bool wanted, const Stored* from, Value& value) {
  if (wanted) value = *from;
}

template <class Stored>
void store_if(bool wanted, Stored* to, Stored value) {
  if (wanted) *to = value;
}

template <class T>
T load_fresh(const T* from) {
  return *from;
}

template <emulator::Mma kShape>
void mma_of_shape(float (&c)[4], const Chunk& a, Word b0, Word b1) {
  const Word b[] = {b0, b1};
  emulator::mma(kShape, c, a.words, b);
}

inline constexpr auto mma_float16_k16 = mma_of_shape<emulator::Mma::kFloat16K16>;
inline constexpr auto mma_bfloat16_k16 = mma_of_shape<emulator::Mma::kBFloat16K16>;
inline constexpr auto mma_tf32_k8 = mma_of_shape<emulator::Mma::kTf32K8>;

inline void mma_float16_k8(float (&c)[4], Word a0, Word a1, Word b) {
  mma_of_shape<emulator::Mma::kFloat16K8>(c, {{a0, a1}}, b, 0);
}

}  // namespace pyrecipe::cuda
