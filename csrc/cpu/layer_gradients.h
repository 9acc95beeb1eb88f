// A layer's gradients from its gates' gradients: each is one large product or sum over all tokens.
#pragma once

#include "layer.h"
#include "weight_gradients.h"

namespace pyrecipe::cpu {

// Plain arrays are contiguous. A gradient that is not wanted is null.
template <class T>
struct LayerGradients {
  const T *d_gates, *d_projected, *input, *weight_ih;
  Matrix<const T> states;  // The h before each token; then, with a projection, what W_hr narrowed.
  T *d_input, *d_weight_ih, *d_weight_hh, *d_bias_ih, *d_bias_hh, *d_weight_hr;
  Index tokens;
  Index stateless_tokens;  // Leading ones, whose previous state is zero.
};

// Of W_ih, W_hh and their biases.
template <class Cell, class T>
void gate_weight_gradients(const LayerGradients<T>& layer, const Sizes& sizes, int threads) {
  const Index hidden = sizes.hidden, width = Cell::kGrads * hidden;
  const Scratch<double> sums(layer.d_bias_ih || layer.d_bias_hh ? width : 0);
  // With no tokens the arrays are null, and no address may be formed from them.
  const auto from = [&](auto* array, Index offset) {
    return array && layer.tokens ? array + offset : array;
  };
  // The gate whose x or a has a column of `d_gates` as its gradient, or -1.
  const auto gate_of_x = [](int column) { return column < Cell::kGates ? column : -1; };
  const auto gate_of_a = [](int column) {
    int gate = Cell::kGates - 1;
    while (gate >= 0 && Cell::recurrent_grad(gate) != column) --gate;
    return gate;
  };
  // One pass for each run of columns that belong to adjacent gates of the same weights.
  for (int column = 0, end = 0; column < Cell::kGrads; column = end) {
    const int x = gate_of_x(column), a = gate_of_a(column);
    const auto follows = [&](int first, int gate) {
      return gate == (first < 0 ? -1 : first + end - column);
    };
    while (end < Cell::kGrads && follows(x, gate_of_x(end)) && follows(a, gate_of_a(end))) ++end;
    const auto rows_of = [&](T* weight, int gate, Index depth) {
      return weight && gate >= 0 ? weight + gate * hidden * depth : nullptr;
    };
    const Factor<T> ih{
        {layer.input, sizes.width}, rows_of(layer.d_weight_ih, x, sizes.width), sizes.width};
    const Factor<T> hh{layer.states, rows_of(layer.d_weight_hh, a, sizes.output()), sizes.output(),
                       layer.stateless_tokens};
    WeightGradients<T>({from(layer.d_gates, column * hidden), width}, layer.tokens,
                       (end - column) * hidden, {ih, hh},
                       sums.data() ? sums.data() + column * hidden : nullptr)
        .run(threads);
  }
  for (int gate = 0; sums.data() && gate < Cell::kGates; ++gate) {
    const double *of_x = sums.data() + gate * hidden,
                 *of_a = sums.data() + Cell::recurrent_grad(gate) * hidden;
    if (layer.d_bias_ih) std::copy_n(of_x, hidden, layer.d_bias_ih + gate * hidden);
    if (layer.d_bias_hh) std::copy_n(of_a, hidden, layer.d_bias_hh + gate * hidden);
  }
}

template <class Cell, class T>
void layer_gradients(const LayerGradients<T>& layer, const Sizes& sizes, int threads) {
  const Index tokens = layer.tokens, width = sizes.width, hidden = sizes.hidden;
  if (layer.d_input) {
    matmul<T>({{layer.d_gates, Cell::kGrads * hidden},
               {layer.weight_ih, width},
               {layer.d_input, width},
               tokens,
               width,
               Cell::kGates * hidden},
              threads);
  }
  gate_weight_gradients<Cell>(layer, sizes, threads);
  if (layer.d_weight_hr) {
    const Matrix<const T> unprojected = tokens ? layer.states.from(0, hidden) : layer.states;
    const Factor<T> hr{unprojected, layer.d_weight_hr, hidden};
    WeightGradients<T>({layer.d_projected, sizes.projected}, tokens, sizes.projected, {hr}, nullptr)
        .run(threads);
  }
}

}  // namespace pyrecipe::cpu
