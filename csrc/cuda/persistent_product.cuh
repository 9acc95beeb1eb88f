// The product in both recurrences: a block's 48 rows of weights times its group's rows of the
// batch.
//
// The weights are the tensor cores' 16-row operand and the batch is the 8-row one, so a batch of 8
// wastes nothing. The depth is cut into spans of 64 bytes, which the warps take in turn; their sums
// meet in shared memory. So each value of the batch is read by one warp only, straight from L2.
//
// A dot product does not care about the order of its terms. Lane (g, t) = (lane / 4, lane % 4)
// therefore takes the 16 adjacent bytes at place t of a span, from row g of the batch and from rows
// g and g + 8 of the weights, and feeds their four words to two instructions.
#pragma once

#include "persistent_weights.cuh"

namespace pyrecipe::cuda::persistent {

// The batch's operand, through which a group's blocks hand each other a step's results. Steps
// write its two buffers in turn, so one barrier between them is enough.
//
// It lies as [span][buffer][value][tile][lane], so a warp reads 512 adjacent bytes, and a thread's
// addresses are constants apart. It starts as zeros, which pad the depth.
template <class T>
class Exchange {
 public:
  static constexpr int kValueChunks = T::kRounds * T::kTiles * kLanes;
  static constexpr int kBufferChunks = T::kExchanged * kValueChunks;
  static constexpr int kSpanChunks = 2 * kBufferChunks;

  // `unit` and `row` are those of this thread's first cell.
  PYRECIPE_DEVICE Exchange(Chunk* chunks, int unit, int row)
      : first_read_(chunks + warp() * kSpanChunks + (kOnTensorCores<F> ? lane() : lane() % 4 * 8)),
        first_cell_(reinterpret_cast<Bits<F>*>(chunks + unit / kSpanValues * kSpanChunks) +
                    row * kSpanValues + unit % kSpanValues) {}

  // The chunk with which this thread starts a product. Ask for it before the barrier.
  PYRECIPE_DEVICE const Chunk* first_read(int buffer, int value = 0) const {
    return opaque(first_read_ + (buffer * kBufferChunks + value * kValueChunks));
  }

  PYRECIPE_DEVICE void write(int buffer, int cell, int value, float number) const {
    Bits<F>* first = first_cell_ + buffer * kBufferChunks * kChunkValues<F>;
    first[value * kValueChunks * kChunkValues<F> + cell * T::kCellStride * kSpanValues] =
        operand_bits<F>(number);
  }

 private:
  static constexpr Format F = T::kFormat;
  static constexpr int kSpanValues = 4 * kChunkValues<F>;

  const Chunk* const first_read_;
  Bits<F>* const first_cell_;
};

template <class T>
class BlockProduct {
 public:
  using Results = float[T::kCells][T::kResults];

  PYRECIPE_DEVICE explicit BlockProduct(const BlockWeights<T::kFormat>& weights)
      : weights_(weights) {}

  // Every thread of the block calls this, with a __syncthreads between one call and the next. It
  // gets the results for those of its cells that are among the first `rows`.
  PYRECIPE_DEVICE void multiply(const Chunk* first_read, int rows, Results& results) const {
#pragma unroll 1
    for (int round = 0;; ++round) {
      const Chunk* from = first_read + round * kTiles * kLanes;
      Sums sums = {};
      if constexpr (kOnTensorCores<F>) {
        accumulate_on_tensor_cores(from, rows, sums);
      } else {
        accumulate_by_fma(from, rows, sums);
      }
      share_sums(sums);
#pragma unroll
      for (int cell = 0; cell < T::kCells; ++cell) {
        if (cell / T::kRoundCells == round) gather_sums(cell % T::kRoundCells, results[cell]);
      }
      rows -= T::kRoundRows;
      if (T::kRounds == 1 || rows <= 0) return;
      __syncthreads();  // This round's sums have been read.
    }
  }

 private:
  static constexpr Format F = T::kFormat;
  static constexpr int kTiles = T::kTiles, kOperands = T::kOperands, kResults = T::kResults;
  static constexpr int kValueChunks = Exchange<T>::kValueChunks;
  static constexpr int kWarpStride = kWarps * Exchange<T>::kSpanChunks;

  // Lane (g, t) holds weight rows {g, g, g + 8, g + 8} times batch rows {2t, 2t + 1, 2t, 2t + 1}.
  using Sums = float[kSlabs][kTiles][4];

  PYRECIPE_DEVICE void accumulate_on_tensor_cores(const Chunk* from, int rows, Sums& sums) const {
    // Spans whose loads go out together, to hide L2's latency. Seven cover 1,792 16-bit units.
    constexpr int kInFlight = kOperands * kTiles < 4 ? 7 : 4;
    const int spans = weights_.spans(), rows_from_own = rows - lane() / 4;
#pragma unroll 1
    for (int first = warp(); first < spans; first += kInFlight * kWarps) {
      Chunk values[kInFlight][kOperands][kTiles];
#pragma unroll
      for (int i = 0; i < kInFlight; ++i) {
        const int rows_here = i == 0 || first + i * kWarps < spans ? rows_from_own : 0;
#pragma unroll
        for (int j = 0; j < kOperands * kTiles; ++j) {
          const int operand = j / kTiles, tile = j % kTiles;
          const Chunk* at = from + (i * kWarpStride + operand * kValueChunks + tile * kLanes);
          values[i][operand][tile] = tile * kTileRows < rows_here ? load_fresh(at) : Chunk{};
        }
      }
#pragma unroll
      for (int i = 0; i < kInFlight; ++i) {
        if (first + i * kWarps >= spans) break;
        multiply_span(first + i * kWarps, values[i], sums);
      }
      from += kInFlight * kWarpStride;
    }
  }

  PYRECIPE_DEVICE void multiply_span(int span, const Chunk (&values)[kOperands][kTiles],
                                     Sums& sums) const {
    Chunk fragments[kSlabs * 2];
    weights_.load_fragments(span, lane(), fragments);
#pragma unroll
    for (int half = 0; half < 2; ++half) {
#pragma unroll
      for (int i = 0; i < kSlabs * kTiles; ++i) {
        const int slab = i / kTiles, tile = i % kTiles;
        const Word* b = values[slab % kOperands][tile].words + 2 * half;
        mma<F>(sums[slab][tile], fragments[2 * slab + half], b[0], b[1]);
      }
    }
  }

  // The same sums from the same layouts, for formats that this card's tensor cores lack. A lane
  // loads for itself what they would have taken from its neighbours.
  PYRECIPE_DEVICE void accumulate_by_fma(const Chunk* from, int rows, Sums& sums) const {
    constexpr int kInFlight = kOperands * kTiles < 3 ? 4
                              : kTiles < 4           ? 2
                                                     : 1;  // Of a span's four places.
    const int g = lane() / 4, t = lane() % 4;
#pragma unroll 1
    for (int span = warp(); span < weights_.spans(); span += kWarps, from += kWarpStride) {
#pragma unroll 1
      for (int first = 0; first < 4; first += kInFlight) {
        Chunk values[kInFlight][kOperands][kTiles][2];
#pragma unroll
        for (int j = 0; j < kInFlight * kOperands * kTiles * 2; ++j) {
          const int row = j % 2, tile = j / 2 % kTiles, operand = j / 2 / kTiles % kOperands;
          const int i = j / 2 / kTiles / kOperands;
          const Chunk* at = from + first + (i + operand * kValueChunks + tile * kLanes + row * 4);
          const bool exists = tile * kTileRows + row < rows - 2 * t;
          values[i][operand][tile][row] = exists ? load_fresh(at) : Chunk{};
        }
#pragma unroll
        for (int i = 0; i < kInFlight; ++i)
          multiply_place(span, g * 4 + first + i, values[i], sums);
      }
    }
  }

  PYRECIPE_DEVICE void multiply_place(int span, int of_lane,
                                      const Chunk (&values)[kOperands][kTiles][2],
                                      Sums& sums) const {
    Chunk fragments[kSlabs * 2];
    weights_.load_fragments(span, of_lane, fragments);
#pragma unroll
    for (int word = 0; word < 4; ++word) {
#pragma unroll
      for (int i = 0; i < kSlabs * kTiles * 4; ++i) {
        const int slab = i / 4 / kTiles, tile = i / 4 % kTiles, lower = i % 4 / 2, row = i % 2;
        add_words_product(sums[slab][tile][i % 4],
                          fragments[2 * slab + word / 2].words[word % 2 * 2 + lower],
                          values[slab % kOperands][tile][row].words[word]);
      }
    }
  }

  static PYRECIPE_DEVICE void add_words_product(float& sum, Word a, Word b) {
    if constexpr (is_16_bit(F)) {
      sum += decode(F, a & 0xffff) * decode(F, b & 0xffff);
      sum += decode(F, a >> 16) * decode(F, b >> 16);
    } else {
      sum += decode(F, a) * decode(F, b);
    }
  }

  // Rotating g by 2t frees both the writes and the reads of bank conflicts.
  static PYRECIPE_DEVICE Chunk& sum_slot(int part, int result, int tile, int g, int t) {
    return shared_memory()[((part * kResults + result) * kTiles + tile) * kLanes + t * 8 +
                           (g + 2 * t) % 8];
  }

  template <bool kAdding>
  static PYRECIPE_DEVICE void write_sums(const Sums& sums) {
#pragma unroll
    for (int i = 0; i < kResults * kTiles; ++i) {
      const int result = i / kTiles, tile = i % kTiles;
      Chunk& slot = sum_slot(warp() % T::kSumParts, result, tile, lane() / 4, lane() % 4);
      Chunk total = kAdding ? slot : Chunk{};
#pragma unroll
      for (int word = 0; word < 4; ++word) {
        float sum = sums[result][tile][word];
        if constexpr (kResults == 1) sum += sums[1][tile][word] + sums[2][tile][word];
        if constexpr (kAdding) sum += __uint_as_float(total.words[word]);
        total.words[word] = __float_as_uint(sum);
      }
      slot = total;
    }
  }

  static PYRECIPE_DEVICE void share_sums(const Sums& sums) {
    if constexpr (T::kSumParts == kWarps) {
      write_sums<false>(sums);
    } else {
      // The later warps go first, since they never have more spans than the earlier.
      if (warp() >= T::kSumParts) write_sums<false>(sums);
      __syncthreads();
      if (warp() < T::kSumParts) write_sums<true>(sums);
    }
    __syncthreads();  // Every warp's sums are written.
  }

  static PYRECIPE_DEVICE void gather_sums(int cell, float (&results)[kResults]) {
    const int unit = threadIdx.x % kSlabRows, row = threadIdx.x / kSlabRows;
    if (T::kRoundRows < T::kCellStride && row >= T::kRoundRows) return;
    const int tile = row / kTileRows + cell * (T::kCellStride / kTileRows);
#pragma unroll
    for (int result = 0; result < kResults; ++result) {
#pragma unroll
      for (int part = 0; part < T::kSumParts; ++part) {
        const Chunk& slot = sum_slot(part, result, tile, unit % 8, row % kTileRows / 2);
        const float sum = __uint_as_float(slot.words[unit / 8 * 2 + row % 2]);
        results[result] = part ? results[result] + sum : sum;
      }
    }
  }

  const BlockWeights<F> weights_;
};

}  // namespace pyrecipe::cuda::persistent
