// What code shared by the CPU and the GPU needs from its compiler.
#pragma once

#include <cstdint>

#ifdef __CUDACC__
#define PYRECIPE_INLINE __host__ __device__ __forceinline__
#else
#define PYRECIPE_INLINE inline __attribute__((always_inline))
#endif

namespace pyrecipe {

using Index = std::int64_t;

PYRECIPE_INLINE constexpr Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }
PYRECIPE_INLINE constexpr Index round_up(Index a, Index b) { return ceil_div(a, b) * b; }

}  // namespace pyrecipe
