// Values in memory are raw bits of some format. All arithmetic on them is in float32.
#pragma once

#include <instructions.cuh>  // By the include path, so that the emulator can supply its own.
#include <type_traits>

#include "api.h"

#define PYRECIPE_DEVICE __device__ __forceinline__

namespace pyrecipe::cuda {

template <Format F>
using Bits = std::conditional_t<is_16_bit(F), std::uint16_t, Word>;

// For kernels that multiply no matrices, and so need not tell TF32 from float32.
template <Format F>
inline constexpr Format kStoredAs = is_16_bit(F) ? F : Format::kFloat32;

PYRECIPE_DEVICE float decode(Format format, Word bits) {
  if (format == Format::kFloat16) return float16_value(bits);
  return __uint_as_float(format == Format::kBFloat16 ? bits << 16 : bits);
}

PYRECIPE_DEVICE Word encode(Format format, float value) {
  if (format == Format::kFloat16) return float16_bits(value);
  return format == Format::kBFloat16 ? bfloat16_bits(value) : __float_as_uint(value);
}

// Loading is apart from decoding, which waits for it, so that many loads can be in flight.
PYRECIPE_DEVICE Word load_bits(Format format, const void* array, Index at) {
  return is_16_bit(format) ? static_cast<const std::uint16_t*>(array)[at]
                           : static_cast<const Word*>(array)[at];
}

// An absent array reads as zeros.
PYRECIPE_DEVICE Word load_optional_bits(Format format, const void* array, Index at) {
  return array ? load_bits(format, array, at) : 0;
}

PYRECIPE_DEVICE float load_optional(Format format, const void* array, Index at) {
  return decode(format, load_optional_bits(format, array, at));
}

PYRECIPE_DEVICE void store(Format format, void* array, Index at, float value) {
  if (is_16_bit(format)) {
    static_cast<std::uint16_t*>(array)[at] = encode(format, value);
  } else {
    static_cast<Word*>(array)[at] = encode(format, value);
  }
}

// An id that is safe to use: one out of range fails the launch, as in torch's own kernels.
PYRECIPE_DEVICE Index checked_id(Index id, Index vocabulary) {
  const bool in_range = 0 <= id && id < vocabulary;
  PYRECIPE_DEVICE_ASSERT(in_range, "a token id is out of range");
  return in_range ? id : 0;
}

// Calls `use(constant)`, where `constant()` is `format` at compile time.
template <class Use>
auto with_format(Format format, const Use& use) {
  switch (format) {
    case Format::kTf32:
      return use(std::integral_constant<Format, Format::kTf32>{});
    case Format::kFloat16:
      return use(std::integral_constant<Format, Format::kFloat16>{});
    case Format::kBFloat16:
      return use(std::integral_constant<Format, Format::kBFloat16>{});
    default:
      return use(std::integral_constant<Format, Format::kFloat32>{});
  }
}

}  // namespace pyrecipe::cuda
