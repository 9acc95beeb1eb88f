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

template <class T>
T* computed_here(T* address) {
  return address;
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
