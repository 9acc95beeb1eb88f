// The products that follow the backward recurrence, in bfloat16. Both operands are rounded as they
// are packed, a block at a time, so no rounded copy of a whole array is made.
#pragma once

#include "bfloat16.h"
#include "layer_gradients.h"
#include "matmul.h"

namespace pyrecipe::cpu {

// As BlockedMatmul, for operands whose rows or columns are contiguous.
class BlockedBfloat16Matmul {
 public:
  explicit BlockedBfloat16Matmul(const Matmul<float>& product)
      : product_(product),
        block_depth_(round_up(ceil_div(product.depth, ceil_div(product.depth, kMaxDepth)), 32)),
        block_rows_(std::min(kMaxRows, round_up(product.rows, kGroup))),
        block_columns_(kWidth * std::clamp<Index>(level2_cache_bytes() / 2 / panel_bytes(), 1,
                                                  ceil_div(product.columns, kWidth))) {}

  Index scratch_size() const { return block_depth_ / 2 * (block_columns_ + block_rows_); }

  void run(Range rows, Range columns, float* scratch) const {
    Pair* const panels = reinterpret_cast<Pair*>(scratch);
    Pair* const groups = panels + block_depth_ / 2 * block_columns_;
    const Matrix<const float> left = product_.left;
    for (Index i = rows.begin; i < rows.end; i += block_rows_) {
      const Index height = std::min(block_rows_, rows.end - i);
      for (Index k = 0; k < product_.depth; k += block_depth_) {
        const Index depth = std::min(block_depth_, product_.depth - k), pairs = pairs_in(depth);
        pack_pair_panels<kGroup>({left.at(i, k), left.column_stride, left.row_stride}, depth,
                                 height, groups, pairs * kGroup);
        for (Index j = columns.begin; j < columns.end; j += block_columns_) {
          const Index width = std::min(block_columns_, columns.end - j);
          pack_pair_panels<kWidth>(product_.right.from(k, j), depth, width, panels, pairs * kWidth);
          multiply_block(groups, panels, height, width, pairs, product_.result.from(i, j), k > 0);
        }
      }
    }
  }

 private:
  // The left rows are packed a vector of them at a time, which is two tiles.
  static constexpr Index kGroup = kLanes<Pair>, kWidth = kPanelWidth<Pair>;
  static constexpr Index kMaxDepth = 1024, kMaxRows = 2048;
  static_assert(kGroup % kTileRows == 0 && kMaxRows % kGroup == 0);

  Index panel_bytes() const { return block_depth_ / 2 * kWidth * sizeof(Pair); }

  static void multiply_block(const Pair* groups, const Pair* panels, Index height, Index width,
                             Index pairs, Matrix<float> result, bool accumulate) {
    for (Index row = 0; row < height; row += kTileRows) {
      const Matrix<const Pair> left{groups + row / kGroup * kGroup * pairs + row % kGroup, 1,
                                    kGroup};
      for (Index column = 0; column < width; column += kWidth) {
        multiply_tile<Pair>(std::min<Index>(kTileRows, height - row),
                            {left, panels + column * pairs, pairs, result.from(row, column),
                             std::min(kWidth, width - column), accumulate});
      }
    }
  }

  const Matmul<float>& product_;
  const Index block_depth_, block_rows_, block_columns_;
};

// As `layer_gradients`, to which it leaves the biases.
template <class Cell>
void bfloat16_layer_gradients(const LayerGradients<float>& layer, const Sizes& sizes, int threads) {
  const Index tokens = layer.tokens, width = sizes.width, hidden = sizes.hidden;
  const Index gates = Cell::kGates * hidden, output = sizes.output(),
              first = layer.stateless_tokens;
  if (tokens == 0) return layer_gradients<Cell, float>(layer, sizes, threads);
  const auto multiply = [&](const Matmul<float>& product) {
    if (product.result.data) matmul<float, BlockedBfloat16Matmul>(product, threads);
  };
  const Matrix<const float> d_gates{layer.d_gates, Cell::kGrads * hidden};
  const Matrix<const float> transposed{layer.d_gates, 1, Cell::kGrads * hidden};
  multiply({d_gates, {layer.weight_ih, width}, {layer.d_input, width}, tokens, width, gates});
  multiply({transposed, {layer.input, width}, {layer.d_weight_ih, width}, gates, width, tokens});
  // One product for each run of gates whose gradients are adjacent.
  for (int gate = 0, end = 0; layer.d_weight_hh && gate < Cell::kGates; gate = end) {
    const int shift = Cell::recurrent_grad(gate) - gate;
    while (end < Cell::kGates && Cell::recurrent_grad(end) - end == shift) ++end;
    const Index token = std::min(first, tokens - 1);  // No address may be formed past the end.
    multiply({transposed.from((gate + shift) * hidden, token),
              layer.states.from(token, 0),
              {layer.d_weight_hh + gate * hidden * output, output},
              (end - gate) * hidden,
              output,
              tokens - first});
  }
  multiply({{layer.d_projected, 1, output},
            layer.states.from(0, hidden),
            {layer.d_weight_hr, hidden},
            output,
            hidden,
            tokens});
  LayerGradients<float> biases = layer;
  biases.d_input = biases.d_weight_ih = biases.d_weight_hh = biases.d_weight_hr = nullptr;
  layer_gradients<Cell, float>(biases, sizes, threads);
}

}  // namespace pyrecipe::cpu
