// A layer's gradients from its gates' gradients: each is one large product or sum over all tokens.
#pragma once

#include "../gru_cell.h"
#include "matmul.h"

namespace pyrecipe::cpu {

// Arrays are contiguous. A gradient that is not wanted is null.
template <class T>
struct LayerGradients {
  const T *d_gates, *saved, *input, *weight_ih;
  T *d_input, *d_weight_ih, *d_weight_hh, *d_bias_ih, *d_bias_hh;
  Index tokens, width, hidden;
  Index stateless_tokens;  // Leading ones, whose previous state is zero.
};

template <class T>
void sum_bias_gradients(const LayerGradients<T>& layer, int threads) {
  constexpr Index kWorthThreads = 1 << 15, kBlock = 64;
  const Index hidden = layer.hidden, width = kGradCount * hidden;
  const Scratch<T> partial(width);
  const Scratch<double> total(width);  // Of blocks, so that rounding does not grow with the tokens.
  run_team(layer.tokens * width < kWorthThreads ? 1 : threads, [&](Worker worker) {
    const Range own = worker.share_of(width);
    T* const sums = partial.data();
    std::fill(total.data() + own.begin, total.data() + own.end, 0);
    for (Index first = 0; first < layer.tokens; first += kBlock) {
      std::fill(sums + own.begin, sums + own.end, T{});
      for (Index token = first; token < std::min(first + kBlock, layer.tokens); ++token) {
        const T* row = layer.d_gates + token * width;
#pragma omp simd
        for (Index j = own.begin; j < own.end; ++j) sums[j] += row[j];
      }
      for (Index j = own.begin; j < own.end; ++j) total.data()[j] += sums[j];
    }
  });
  for (int gate = 0; gate < 3; ++gate) {
    const double *of_x = total.data() + gate * hidden,
                 *of_a = total.data() + recurrent_grad_column(gate) * hidden;
    if (layer.d_bias_ih) std::copy_n(of_x, hidden, layer.d_bias_ih + gate * hidden);
    if (layer.d_bias_hh) std::copy_n(of_a, hidden, layer.d_bias_hh + gate * hidden);
  }
}

template <class T>
void layer_gradients(const LayerGradients<T>& layer, int threads) {
  const Index tokens = layer.tokens, width = layer.width, hidden = layer.hidden;
  const Matrix<const T> d_gates{layer.d_gates, kGradCount * hidden};
  const Matrix<const T> transposed{layer.d_gates, 1, kGradCount * hidden};
  if (layer.d_input) {
    matmul<T>(
        {d_gates, {layer.weight_ih, width}, {layer.d_input, width}, tokens, width, 3 * hidden},
        threads);
  }
  if (layer.d_weight_ih) {
    matmul<T>(
        {transposed, {layer.input, width}, {layer.d_weight_ih, width}, 3 * hidden, width, tokens},
        threads);
  }
  if (layer.d_weight_hh) {
    const Index first = layer.stateless_tokens, depth = tokens - first;
    const Matrix<const T> saved{layer.saved, kSavedCount * hidden};
    // Whole gates that are adjacent in d_gates: reset and update, then the candidate.
    for (const Range gates : {Range{0, 2}, Range{2, 3}}) {
      Matmul<T> product{{},
                        {},
                        {layer.d_weight_hh + gates.begin * hidden * hidden, hidden},
                        gates.size() * hidden,
                        hidden,
                        depth};
      if (depth > 0) {
        product.left = transposed.from(recurrent_grad_column(gates.begin) * hidden, first);
        product.right = saved.from(first, kSavedState * hidden);
      }
      matmul(product, threads);
    }
  }
  if (layer.d_bias_ih || layer.d_bias_hh) sum_bias_gradients(layer, threads);
}

}  // namespace pyrecipe::cpu
