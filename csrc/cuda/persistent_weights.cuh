// A block's 48 rows of weights, stored as the fragments that each lane will load.
//
// They lie as [span][slab][half][lane]: in shared memory as far as it goes, and then in a part of
// the workspace that only this block uses.
#pragma once

#include "persistent_tiling.cuh"
#include "tensor_cores.cuh"

namespace pyrecipe::cuda::persistent {

PYRECIPE_DEVICE int warp() { return threadIdx.x / kLanes; }
PYRECIPE_DEVICE int lane() { return threadIdx.x % kLanes; }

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
class BlockWeights {
 public:
  PYRECIPE_DEVICE BlockWeights(int spans, int resident_spans, Chunk* resident, Chunk* overflow)
      : spans_(spans), resident_spans_(resident_spans), resident_(resident), overflow_(overflow) {}

  PYRECIPE_DEVICE int spans() const { return spans_; }

  PYRECIPE_DEVICE void pack(const WeightSlice<F>& slice) const {
    slice.has_whole_chunks() ? pack_spans<true>(slice) : pack_spans<false>(slice);
  }

  PYRECIPE_DEVICE void load_fragments(int span, int of_lane, Chunk (&fragments)[kSlabs * 2]) const {
    with_weights(span, [&](const Chunk* packed) {
#pragma unroll
      for (int f = 0; f < kSlabs * 2; ++f) fragments[f] = packed[f * kLanes + of_lane];
    });
  }

 private:
  static PYRECIPE_DEVICE Word as_operand(Word word) {
    return F == Format::kTf32 ? operand_bits<F>(__uint_as_float(word)) : word;
  }

  // Calls `use(the span's weights)`. With a call for each place, the compiler knows which memory it
  // addresses.
  template <class Use>
  PYRECIPE_DEVICE void with_weights(int span, const Use& use) const {
    if (span < resident_spans_) {
      use(resident_ + span * kWeightChunksPerSpan);
    } else {
      use(overflow_ + (span - resident_spans_) * kWeightChunksPerSpan);
    }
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

  const int spans_, resident_spans_;
  Chunk *const resident_, *const overflow_;
};

}  // namespace pyrecipe::cuda::persistent
