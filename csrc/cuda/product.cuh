// The product in both recurrences: a block's 48 rows of weights times 32 rows of the batch.
//
// The weights are the tensor cores' 16-row operand and the batch is the 8-row one, so a batch of 8
// wastes nothing. The depth is cut into spans of 64 bytes, which the warps take in turn; their sums
// meet in shared memory. So each value of the batch is read by one warp only, straight from L2.
//
// A dot product does not care about the order of its terms. Lane (g, t) = (lane / 4, lane % 4)
// therefore takes the 16 adjacent bytes at place t of a span, from row g of the batch and from rows
// g and g + 8 of the weights, and feeds their four words to two instructions.
#pragma once

#include "launch.cuh"
#include "tensor_cores.cuh"

namespace pyrecipe::cuda {

inline constexpr int kSlabRows = 16, kSlabs = 3;  // Of weights.
inline constexpr int kTileRows = 8, kTiles = 4;   // Of the batch.
inline constexpr int kPassRows = kTiles * kTileRows;
inline constexpr int kRowsPerThread = kSlabRows * kPassRows / kThreads;
static_assert(kRowsPerThread == 2, "a thread's rows are the two that one accumulator holds");

inline constexpr int kSpanBytes = 4 * sizeof(Chunk);
inline constexpr int kWeightChunksPerSpan = kSlabs * 2 * kLanes;
inline constexpr int kSumChunks = kWarps * kSlabs * kTiles * kLanes;

template <Format F>
inline constexpr int kChunkValues = sizeof(Chunk) / sizeof(Bits<F>);

// The batch's operand, through which blocks hand each other a step's results. It lies as
// [tile][span][lane], so a warp reads 512 adjacent bytes. It starts as zeros, which pad the depth.
template <Format F>
struct Exchange {
  Chunk* chunks;
  int spans;

  PYRECIPE_DEVICE const Chunk* at(int tile, int span) const {
    return chunks + (Index{tile} * spans + span) * kLanes;
  }

  PYRECIPE_DEVICE void write(int row, int k, float value) const {
    constexpr int kSpanValues = 4 * kChunkValues<F>;
    const Index span = Index{row / kTileRows} * spans + k / kSpanValues;
    const Index place = (span * kTileRows + row % kTileRows) * kSpanValues + k % kSpanValues;
    reinterpret_cast<Bits<F>*>(chunks)[place] = operand_bits<F>(value);
  }
};

// Where a block's weights lie in W_hh.
template <Format F>
struct WeightSlice {
  const Bits<F>* matrix;
  Index origin, slab_stride, row_stride, depth_stride;
  int rows[kSlabs];  // That exist; the rest are padding.
  int depth;

  PYRECIPE_DEVICE bool has_whole_chunks() const {
    return depth_stride == 1 && depth % kChunkValues<F> == 0 &&
           reinterpret_cast<std::uintptr_t>(matrix) % sizeof(Chunk) == 0;
  }

  // Free of branches, so that the loads of several chunks can be in flight together.
  template <bool kWholeChunks>
  PYRECIPE_DEVICE Chunk load(int slab, int row, int k) const {
    const Index at = origin + slab * slab_stride + row * row_stride + k * depth_stride;
    const int available = row >= rows[slab] ? 0 : depth - k;
    Chunk chunk{};
    if constexpr (kWholeChunks) {
      if (available > 0) chunk = *reinterpret_cast<const Chunk*>(matrix + at);
    } else {
      constexpr int kPerWord = kChunkValues<F> / 4;
#pragma unroll
      for (int i = 0; i < kChunkValues<F>; ++i) {
        const Word bits = i < available ? matrix[at + i * depth_stride] : 0;
        chunk.words[i / kPerWord] |= bits << (16 * (i % kPerWord));
      }
    }
    return chunk;
  }
};

template <Format F>
class BlockProduct {
 public:
  // The first `resident_spans` of the weights live in shared memory, and the rest in `overflow`.
  PYRECIPE_DEVICE BlockProduct(int spans, int resident_spans, Chunk* overflow)
      : spans_(spans), resident_spans_(resident_spans), overflow_(overflow) {}

  // Stores the weights as the fragments that each lane will load: [span][slab][half][lane].
  PYRECIPE_DEVICE void pack(const WeightSlice<F>& slice) const {
    slice.has_whole_chunks() ? pack_spans<true>(slice) : pack_spans<false>(slice);
  }

  // Every thread of the block calls this. Thread i gets, for each slab, the sums of the slab's
  // row i % 16 with batch rows first_row + 2 (i / 16) and the next; only `rows` rows are real.
  PYRECIPE_DEVICE void multiply(const Exchange<F>& batch, int first_row, int rows,
                                float (&result)[kRowsPerThread][kSlabs]) const {
    const int first_tile = first_row / kTileRows;
    const int tiles = rows < kPassRows ? (rows + kTileRows - 1) / kTileRows : kTiles;
    Sums sums = {};
    if constexpr (kOnTensorCores<F>) {
      accumulate_on_tensor_cores(batch, first_tile, tiles, sums);
    } else {
      accumulate_by_fma(batch, first_tile, tiles, sums);
    }
    add_across_warps(sums, tiles, result);
  }

 private:
  // Lane (g, t) holds weight rows {g, g, g + 8, g + 8} times batch rows {2t, 2t + 1, 2t, 2t + 1}.
  using Sums = float[kSlabs][kTiles][4];

  static PYRECIPE_DEVICE int warp() { return threadIdx.x / kLanes; }
  static PYRECIPE_DEVICE int lane() { return threadIdx.x % kLanes; }

  static PYRECIPE_DEVICE Word as_operand(Word word) {
    return F == Format::kTf32 ? operand_bits<F>(__uint_as_float(word)) : word;
  }

  // Calls `use(the span's weights)`. With a call for each place, the compiler knows which memory it
  // addresses.
  template <class Use>
  PYRECIPE_DEVICE void with_weights(int span, const Use& use) const {
    if (span < resident_spans_) {
      use(shared_memory() + kSumChunks + span * kWeightChunksPerSpan);
    } else {
      const Index before = Index{blockIdx.x} * (spans_ - resident_spans_) + span - resident_spans_;
      use(overflow_ + before * kWeightChunksPerSpan);
    }
  }

  PYRECIPE_DEVICE void load_fragments(int span, int of_lane, Chunk (&fragments)[kSlabs * 2]) const {
    with_weights(span, [&](const Chunk* packed) {
#pragma unroll
      for (int f = 0; f < kSlabs * 2; ++f) fragments[f] = packed[f * kLanes + of_lane];
    });
  }

  template <bool kWholeChunks>
  PYRECIPE_DEVICE void pack_spans(const WeightSlice<F>& slice) const {
    for (int span = warp(); span < spans_; span += kWarps) {
      const int k = (span * 4 + lane() % 4) * kChunkValues<F>;
      Chunk upper[kSlabs], lower[kSlabs];
#pragma unroll
      for (int slab = 0; slab < kSlabs; ++slab) {
        upper[slab] = slice.template load<kWholeChunks>(slab, lane() / 4, k);
        lower[slab] = slice.template load<kWholeChunks>(slab, lane() / 4 + 8, k);
      }
      with_weights(span, [&](Chunk* packed) {
#pragma unroll
        for (int f = 0; f < kSlabs * 2; ++f) {
          const Word* u = upper[f / 2].words + f % 2 * 2;
          const Word* l = lower[f / 2].words + f % 2 * 2;
          packed[f * kLanes + lane()] = {
              {as_operand(u[0]), as_operand(l[0]), as_operand(u[1]), as_operand(l[1])}};
        }
      });
    }
  }

  PYRECIPE_DEVICE void accumulate_on_tensor_cores(const Exchange<F>& batch, int first_tile,
                                                  int tiles, Sums& sums) const {
    constexpr int kInFlight = 4;  // Spans whose loads go out together, to hide L2's latency.
    for (int first = warp(); first < spans_; first += kInFlight * kWarps) {
      const Chunk* from = batch.at(first_tile, first) + lane();
      Chunk values[kInFlight][kTiles] = {};
#pragma unroll
      for (int i = 0; i < kInFlight; ++i) {
#pragma unroll
        for (int tile = 0; tile < kTiles; ++tile) {
          if (first + i * kWarps < spans_ && tile < tiles) {
            values[i][tile] = load_fresh(from + tile * spans_ * kLanes + i * kWarps * kLanes);
          }
        }
      }
#pragma unroll
      for (int i = 0; i < kInFlight; ++i) {
        if (first + i * kWarps >= spans_) break;
        Chunk fragments[kSlabs * 2];
        load_fragments(first + i * kWarps, lane(), fragments);
#pragma unroll
        for (int tile = 0; tile < kTiles; ++tile) {
          if (tile >= tiles) break;
#pragma unroll
          for (int half = 0; half < 2; ++half) {
            const Word* b = values[i][tile].words + 2 * half;
#pragma unroll
            for (int slab = 0; slab < kSlabs; ++slab) {
              mma<F>(sums[slab][tile], fragments[2 * slab + half], b[0], b[1]);
            }
          }
        }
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

  // The same sums from the same layouts, for formats that this card's tensor cores lack. A lane
  // loads for itself what they would have taken from its neighbours.
  PYRECIPE_DEVICE void accumulate_by_fma(const Exchange<F>& batch, int first_tile, int tiles,
                                         Sums& sums) const {
    const int g = lane() / 4, t = lane() % 4;
    for (int span = warp(); span < spans_; span += kWarps) {
#pragma unroll 2
      for (int place = 0; place < 4; ++place) {
        Chunk values[kTiles][2] = {}, fragments[kSlabs * 2];
#pragma unroll
        for (int i = 0; i < kTiles * 2; ++i) {
          if (i / 2 >= tiles) continue;
          const int row = 2 * t + i % 2;
          values[i / 2][i % 2] = load_fresh(batch.at(first_tile + i / 2, span) + row * 4 + place);
        }
        load_fragments(span, g * 4 + place, fragments);
#pragma unroll
        for (int tile = 0; tile < kTiles; ++tile) {
          if (tile >= tiles) break;
#pragma unroll
          for (int word = 0; word < 4; ++word) {
#pragma unroll
            for (int i = 0; i < kSlabs * 4; ++i) {
              const int slab = i / 4, lower = i % 4 / 2, row = i % 2;
              add_words_product(sums[slab][tile][i % 4],
                                fragments[2 * slab + word / 2].words[word % 2 * 2 + lower],
                                values[tile][row].words[word]);
            }
          }
        }
      }
    }
  }

  // Rotating g by 2t frees both the writes and the reads of bank conflicts.
  static PYRECIPE_DEVICE Chunk& sum_slot(int warp, int slab, int tile, int g, int t) {
    return shared_memory()[((warp * kSlabs + slab) * kTiles + tile) * kLanes + t * 8 +
                           (g + 2 * t) % 8];
  }

  static PYRECIPE_DEVICE void add_across_warps(const Sums& sums, int tiles,
                                               float (&result)[kRowsPerThread][kSlabs]) {
    __syncthreads();  // The previous product's sums have been read.
#pragma unroll
    for (int i = 0; i < kSlabs * kTiles; ++i) {
      if (i % kTiles >= tiles) continue;
      const float* s = sums[i / kTiles][i % kTiles];
      sum_slot(warp(), i / kTiles, i % kTiles, lane() / 4,
               lane() % 4) = {{__float_as_uint(s[0]), __float_as_uint(s[1]), __float_as_uint(s[2]),
                               __float_as_uint(s[3])}};
    }
    __syncthreads();  // Every warp's sums are written.
    const int row = threadIdx.x % kSlabRows, pair = threadIdx.x / kSlabRows;
#pragma unroll
    for (int slab = 0; slab < kSlabs; ++slab) {
      result[0][slab] = result[1][slab] = 0;
      if (pair / 4 >= tiles) continue;
#pragma unroll
      for (int w = 0; w < kWarps; ++w) {
        const Word* sum = sum_slot(w, slab, pair / 4, row % 8, pair % 4).words + row / 8 * 2;
        result[0][slab] += __uint_as_float(sum[0]);
        result[1][slab] += __uint_as_float(sum[1]);
      }
    }
  }

  const int spans_, resident_spans_;
  Chunk* const overflow_;
};

}  // namespace pyrecipe::cuda
