// Every instruction and intrinsic that plain C++ lacks. tests/csrc/emulator has a twin of this
// file, on which the rest of the kernels run unchanged on a host.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdint>
#include <type_traits>

#ifdef __CUDA_ARCH__
#define PYRECIPE_ARCH __CUDA_ARCH__
#else
#define PYRECIPE_ARCH 800  // The host's pass only parses device code.
#endif

// Unlike `assert`, this stays in a release build. The trap tells ptxas that no register outlives
// the call.
#define PYRECIPE_DEVICE_ASSERT(condition, message) \
  ((condition) ? void() : (__assert_fail(message, __FILE__, __LINE__, "pyrecipe"), __trap()))

extern "C" __host__ __device__ void __assert_fail(const char*, const char*, unsigned,
                                                  const char*) noexcept;

namespace pyrecipe::cuda {

using Word = std::uint32_t;

struct alignas(16) Chunk {
  Word words[4];
};

__device__ __forceinline__ Chunk* shared_memory() {
  extern __shared__ Chunk dynamic_shared[];
  return dynamic_shared;
}

__device__ __forceinline__ float float16_value(std::uint16_t bits) {
  return __half2float(__ushort_as_half(bits));
}

__device__ __forceinline__ std::uint16_t float16_bits(float value) {
  return __half_as_ushort(__float2half_rn(value));
}

__device__ __forceinline__ std::uint16_t bfloat16_bits(float value) {
  return __bfloat16_as_ushort(__float2bfloat16_rn(value));
}

// Tensor cores would otherwise cut the digits off. Needs sm_80.
__device__ __forceinline__ Word tf32_bits(float value) {
  Word bits;
  asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(bits) : "f"(value));
  return bits;
}

// One instruction each, good to two units in the last place. Subnormal numbers count as zero.
// They are also declared for the host, since the cell's equations are, but it never calls them.
#ifdef __CUDA_ARCH__
#define PYRECIPE_APPROXIMATE(instruction, x) asm(instruction ".approx.ftz.f32 %0, %0;" : "+f"(x))
#else
#define PYRECIPE_APPROXIMATE(instruction, x) __builtin_trap()
#endif

__host__ __device__ __forceinline__ float fast_exp2(float x) {
  PYRECIPE_APPROXIMATE("ex2", x);
  return x;
}

__host__ __device__ __forceinline__ float fast_reciprocal(float x) {
  PYRECIPE_APPROXIMATE("rcp", x);
  return x;
}

// The value of the lane whose number is this one's ^ `mask`. The whole warp calls it.
__device__ __forceinline__ float shuffle_xor(float value, int mask) {
  return __shfl_xor_sync(0xffffffff, value, mask);
}

// Returns its argument, hidden from the optimizer: the work that made it is not repeated in a later
// loop, and the work that uses it is not moved out of this one.
template <class T>
__device__ __forceinline__ T opaque(T value) {
  if constexpr (sizeof(T) == 8) {
    asm volatile("" : "+l"(value));
  } else if constexpr (std::is_same_v<T, float>) {
    asm volatile("" : "+f"(value));
  } else {
    asm volatile("" : "+r"(value));
  }
  return value;
}

// Accesses to global memory under a predicate. A branch would keep them from overlapping with the
// instructions around them. A load that does not happen leaves `value` as it was.
#define PYRECIPE_IF(instruction) "{ .reg .pred p; setp.ne.u32 p, %2, 0; @p " instruction "; }"
#define PYRECIPE_DEFINE_LOAD_IF(Stored, Value, type, constraint)                           \
  __device__ __forceinline__ void load_if(bool wanted, const Stored* from, Value& value) { \
    asm volatile(PYRECIPE_IF("ld.global." type " %0, [%1]")                                \
                 : constraint(value)                                                       \
                 : "l"(from), "r"(Word{wanted}));                                          \
  }
#define PYRECIPE_DEFINE_STORE_IF(Stored, type, constraint)                          \
  __device__ __forceinline__ void store_if(bool wanted, Stored* to, Stored value) { \
    asm volatile(PYRECIPE_IF("st.global." type " [%0], %1")                         \
                 :                                                                  \
                 : "l"(to), constraint(value), "r"(Word{wanted}));                  \
  }

PYRECIPE_DEFINE_LOAD_IF(std::uint16_t, Word, "u16", "+r")
PYRECIPE_DEFINE_LOAD_IF(Word, Word, "u32", "+r")
PYRECIPE_DEFINE_LOAD_IF(int, int, "s32", "+r")
PYRECIPE_DEFINE_LOAD_IF(std::int64_t, std::int64_t, "s64", "+l")
PYRECIPE_DEFINE_STORE_IF(std::uint16_t, "u16", "h")
PYRECIPE_DEFINE_STORE_IF(Word, "u32", "r")

// Loads of what another block wrote during this launch. They go to L2: L1 is not coherent.
__device__ __forceinline__ Chunk load_fresh(const Chunk* from) {
  Chunk chunk;
  asm volatile("ld.global.cg.v4.b32 {%0, %1, %2, %3}, [%4];"
               : "=r"(chunk.words[0]), "=r"(chunk.words[1]), "=r"(chunk.words[2]),
                 "=r"(chunk.words[3])
               : "l"(__cvta_generic_to_global(from))
               : "memory");
  return chunk;
}

__device__ __forceinline__ float load_fresh(const float* from) {
  float value;
  asm volatile("ld.global.cg.f32 %0, [%1];"
               : "=f"(value)
               : "l"(__cvta_generic_to_global(from))
               : "memory");
  return value;
}

__device__ __forceinline__ void increment_release(Word* counter) {
  asm volatile("red.release.gpu.global.add.u32 [%0], 1;"
               :
               : "l"(__cvta_generic_to_global(counter))
               : "memory");
}

__device__ __forceinline__ Word load_acquire(const Word* counter) {
  Word value;
  asm volatile("ld.acquire.gpu.global.u32 %0, [%1];"
               : "=r"(value)
               : "l"(__cvta_generic_to_global(counter))
               : "memory");
  return value;
}

// c[16 x 8] += a[16 x depth] b[depth x 8], by a whole warp, in the fragment layouts of the PTX
// manual's "Matrix Fragments for mma.m16n8k8" and "... mma.m16n8k16".
#define PYRECIPE_DEFINE_MMA(name, instruction)                                                  \
  __device__ __forceinline__ void name(float (&c)[4], const Chunk& a, Word b0, Word b1) {       \
    asm volatile(instruction " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
                 : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])                               \
                 : "r"(a.words[0]), "r"(a.words[1]), "r"(a.words[2]), "r"(a.words[3]), "r"(b0), \
                   "r"(b1));                                                                    \
  }

// These three need sm_80.
PYRECIPE_DEFINE_MMA(mma_float16_k16, "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32")
PYRECIPE_DEFINE_MMA(mma_bfloat16_k16, "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32")
PYRECIPE_DEFINE_MMA(mma_tf32_k8, "mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32")

__device__ __forceinline__ void mma_float16_k8(float (&c)[4], Word a0, Word a1, Word b) {
  asm volatile(
      "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 "
      "{%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
      : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
      : "r"(a0), "r"(a1), "r"(b));
}

}  // namespace pyrecipe::cuda
