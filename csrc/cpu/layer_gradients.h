// A layer's gradients from its gates' gradients: each is one large product or sum over all tokens.
#pragma once

#include "layer.h"
#include "matmul.h"

namespace pyrecipe::cpu {

// Arrays are contiguous. A gradient that is not wanted is null.
template <class T>
struct LayerGradients {
  const T *d_gates, *d_projected, *saved, *input, *weight_ih;
  T *d_input, *d_weight_ih, *d_weight_hh, *d_bias_ih, *d_bias_hh, *d_weight_hr;
  Index tokens;
  Index stateless_tokens;  // Leading ones, whose previous state is zero.
};

template <class Cell, class T>
void sum_bias_gradients(const LayerGradients<T>& layer, Index hidden, int threads) {
  constexpr Index kWorthThreads = 1 << 15, kBlock = 64;
  const Index width = Cell::kGrads * hidden;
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
  for (int gate = 0; gate < Cell::kGates; ++gate) {
    const double *of_x = total.data() + gate * hidden,
                 *of_a = total.data() + Cell::recurrent_grad(gate) * hidden;
    if (layer.d_bias_ih) std::copy_n(of_x, hidden, layer.d_bias_ih + gate * hidden);
    if (layer.d_bias_hh) std::copy_n(of_a, hidden, layer.d_bias_hh + gate * hidden);
  }
}

template <class Cell, class T>
void layer_gradients(const LayerGradients<T>& layer, const Sizes& sizes, int threads) {
  const Index tokens = layer.tokens, width = sizes.width, hidden = sizes.hidden;
  const Index gates = Cell::kGates * hidden, output = sizes.output();
  const Matrix<const T> d_gates{layer.d_gates, Cell::kGrads * hidden};
  const Matrix<const T> transposed{layer.d_gates, 1, Cell::kGrads * hidden};
  const Matrix<const T> saved{layer.saved, sizes.saved_width<Cell>()};
  // With no tokens the arrays are null, and no address may be formed from them.
  const auto from = [](Matrix<const T> matrix, Index row, Index column, Index depth) {
    return depth > 0 ? matrix.from(row, column) : matrix;
  };
  if (layer.d_input) {
    matmul<T>({d_gates, {layer.weight_ih, width}, {layer.d_input, width}, tokens, width, gates},
              threads);
  }
  if (layer.d_weight_ih) {
    matmul<T>({transposed, {layer.input, width}, {layer.d_weight_ih, width}, gates, width, tokens},
              threads);
  }
  // One product for each run of gates whose gradients are adjacent.
  for (int gate = 0, end = 0; layer.d_weight_hh && gate < Cell::kGates; gate = end) {
    const int shift = Cell::recurrent_grad(gate) - gate;
    while (end < Cell::kGates && Cell::recurrent_grad(end) - end == shift) ++end;
    const Index first = layer.stateless_tokens, depth = tokens - first;
    matmul<T>({from(transposed, (gate + shift) * hidden, first, depth),
               from(saved, first, (Cell::kSaved - 1) * hidden, depth),
               {layer.d_weight_hh + gate * hidden * output, output},
               (end - gate) * hidden,
               output,
               depth},
              threads);
  }
  if (layer.d_weight_hr) {
    matmul<T>({{layer.d_projected, 1, output},
               from(saved, 0, Cell::kSaved * hidden, tokens),
               {layer.d_weight_hr, hidden},
               output,
               hidden,
               tokens},
              threads);
  }
  if (layer.d_bias_ih || layer.d_bias_hh) sum_bias_gradients<Cell>(layer, hidden, threads);
}

}  // namespace pyrecipe::cpu
