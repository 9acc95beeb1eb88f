// The gradients of some gates' weights and bias, in one pass over those gates' gradients.
//
// Each thread owns some rows of the weights. It copies a block of tokens' gradients into tiles, and
// while they are in L2 multiplies them by the inputs, multiplies them by the states, and sums them.
#pragma once

#include "matmul.h"

namespace pyrecipe::cpu {

// A weight, and what it multiplied.
template <class T>
struct Factor {
  Matrix<const T> operand;  // [tokens, width]
  T* d_weight;              // [rows, width], or null if it is not wanted.
  Index width;
  Index first_token = 0;  // Before which the operand is zero.
};

template <class T>
class WeightGradients {
 public:
  // `d_gates` is [tokens, rows]. `d_bias` gets its sum over the tokens, and may be null.
  WeightGradients(Matrix<const T> d_gates, Index tokens, Index rows,
                  const std::array<Factor<T>, 2>& factors, double* d_bias)
      : d_gates_(d_gates), tokens_(tokens), rows_(rows), factors_(factors), d_bias_(d_bias) {
    Index widest = 0;
    for (const Factor<T>& factor : factors) {
      if (!factor.d_weight) continue;
      widest = std::max(widest, factor.width);
      columns_ += factor.width;
    }
    // Each block adds to the results, which costs little while they too stay in the cache.
    const bool results_fit = rows * columns_ * Index{sizeof(T)} <= level2_cache_bytes();
    const Index blocks = std::max<Index>(ceil_div(tokens, results_fit ? 256 : 512), 1);
    block_tokens_ = std::max<Index>(round_up(ceil_div(tokens, blocks), 16), 16);
    block_rows_ = std::min(kMaxRows, round_up(rows, kTileRows));
    const Index panel_bytes = block_tokens_ * kPanelVectors * kVectorBytes;
    block_columns_ =
        kPanelWidth<T> * std::min(std::max<Index>(level2_cache_bytes() / 2 / panel_bytes, 1),
                                  ceil_div(widest, kPanelWidth<T>));
  }

  void run(int threads) const {
    if (!columns_ && !d_bias_) return;
    for (const Factor<T>& factor : factors_) {
      if (!factor.d_weight) continue;
      prefer_huge_pages(factor.d_weight, rows_ * factor.width);
      if (factor.first_token >= tokens_) std::fill_n(factor.d_weight, rows_ * factor.width, T{});
    }
    if (d_bias_) std::fill_n(d_bias_, rows_, 0);
    if (!is_worth_threads(rows_, columns_ + kLanes<T>, tokens_)) threads = 1;
    const Index scratch_size = block_tokens_ * (block_columns_ + block_rows_);
    const Scratch<T> scratch(threads * scratch_size);
    run_team(threads, [&](Worker worker) {
      T* const panels = scratch.data() + worker.index * scratch_size;
      const Range tiles = worker.share_of(ceil_div(rows_, kTileRows));
      const Index end = std::min(tiles.end * kTileRows, rows_);
      for (Index row = tiles.begin * kTileRows; row < end; row += block_rows_) {
        for (Index token = 0; token < tokens_; token += block_tokens_) {
          add_block({row, std::min(row + block_rows_, end)},
                    {token, std::min(token + block_tokens_, tokens_)}, panels,
                    panels + block_tokens_ * block_columns_);
        }
      }
    });
  }

 private:
  static constexpr Index kMaxRows = 1200;
  static_assert(kMaxRows % kTileRows == 0);

  void add_block(Range rows, Range tokens, T* panels, T* tiles) const {
    const Index depth = tokens.size();
    pack_row_tiles<T>({d_gates_.at(tokens.begin, rows.begin), 1, d_gates_.row_stride}, rows.size(),
                      depth, tiles);
    for (Index row = 0; d_bias_ && row < rows.size(); row += kTileRows) {
      add_to_bias(tiles + row * depth, depth,
                  {rows.begin + row, std::min(rows.begin + row + kTileRows, rows.end)});
    }
    for (const Factor<T>& factor : factors_) {
      const Index first = std::max(tokens.begin, factor.first_token), used = tokens.end - first;
      if (!factor.d_weight || used <= 0) continue;
      const Matrix<T> result{factor.d_weight + rows.begin * factor.width, factor.width};
      for (Index j = 0; j < factor.width; j += block_columns_) {
        const Index width = std::min(block_columns_, factor.width - j);
        pack_panels(factor.operand.from(first, j), used, width, panels, used * kPanelWidth<T>);
        for (Index row = 0; row < rows.size(); row += kTileRows) {
          const Matrix<const T> left{tiles + row * depth + (depth - used) * kTileRows, 1,
                                     kTileRows};
          for (Index column = 0; column < width; column += kPanelWidth<T>) {
            multiply_tile<T>(
                std::min<Index>(kTileRows, rows.size() - row),
                {left, panels + column * used, used, result.from(row, j + column),
                 std::min<Index>(kPanelWidth<T>, width - column), first > factor.first_token});
          }
        }
      }
    }
  }

  // Blocks are added in double precision, so that rounding does not grow with the tokens.
  void add_to_bias(const T* tile, Index depth, Range rows) const {
    constexpr int kTogether = 4 * kLanes<T>;
    static_assert(kTogether % kTileRows == 0);
    Vec<T> sums[4] = {};
    const Index count = depth * kTileRows;
    Index i = 0;
    for (; i + kTogether <= count; i += kTogether) {
#pragma GCC unroll 4
      for (int v = 0; v < 4; ++v) sums[v] += load(tile + i + v * kLanes<T>);
    }
    for (int v = 0; i < count; ++v, i += kLanes<T>) sums[v] += load(tile + i, count - i);
    T values[kTogether], totals[kTileRows] = {};
    std::memcpy(values, sums, sizeof values);
    for (int first = 0; first < kTogether; first += kTileRows) {
      for (int row = 0; row < kTileRows; ++row) totals[row] += values[first + row];
    }
    for (Index row = 0; row < rows.size(); ++row) d_bias_[rows.begin + row] += totals[row];
  }

  const Matrix<const T> d_gates_;
  const Index tokens_, rows_;
  const std::array<Factor<T>, 2> factors_;
  double* const d_bias_;
  Index columns_ = 0, block_tokens_, block_rows_, block_columns_;
};

}  // namespace pyrecipe::cpu
