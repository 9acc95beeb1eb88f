// Which formats this card's tensor cores take, and one product in any of them.
#pragma once

#include "formats.cuh"

namespace pyrecipe::cuda {

template <Format F>
inline constexpr bool kOnTensorCores =
    F == Format::kFloat16 || (F != Format::kFloat32 && PYRECIPE_ARCH >= 800);

template <Format F>
PYRECIPE_DEVICE Word operand_bits(float value) {
  if constexpr (F == Format::kTf32 && kOnTensorCores<F>) {
    return tf32_bits(value);
  } else {
    return encode(F, value);
  }
}

// sums[16 x 8] += weights[16 x 8 words] b[8 words x 8], by a whole warp. Lane (g, t) = (lane / 4,
// lane % 4) gives words t and t + 4 of b's column g, and the weights {(g, t), (g + 8, t),
// (g, t + 4), (g + 8, t + 4)}. It gets the sums {(g, 2t), (g, 2t + 1), (g + 8, 2t), (g + 8, 2t +
// 1)}.
template <Format F>
PYRECIPE_DEVICE void mma(float (&sums)[4], const Chunk& weights, Word b0, Word b1) {
  if constexpr (F == Format::kTf32) {
    mma_tf32_k8(sums, weights, b0, b1);
  } else if constexpr (F == Format::kBFloat16) {
    mma_bfloat16_k16(sums, weights, b0, b1);
  } else if constexpr (PYRECIPE_ARCH >= 800) {
    mma_float16_k16(sums, weights, b0, b1);
  } else {
    mma_float16_k8(sums, weights.words[0], weights.words[1], b0);
    mma_float16_k8(sums, weights.words[2], weights.words[3], b1);
  }
}

}  // namespace pyrecipe::cuda
