// The product in the one-block kernels: a warp's 16 units of each gate, over the whole depth, times
// the block's four sequences.
//
// The depth is cut into spans of 64 bytes. A thread keeps its weights for the first spans in
// registers, since shared memory would take longer to read than the products take, and the rest in
// shared memory. Of each half of a span, lane (g, t) has words 2t and 2t + 1 of units g and g + 8.
//
// A tensor core multiplies eight columns. Column 2t has the first half of sequence t's span and
// column 2t + 1 the second, so one load feeds the products with both halves of the weights. Each
// half has its own sums, of which only its own columns count.
#pragma once

#include "block_layout.cuh"
#include "tensor_cores.cuh"

namespace pyrecipe::cuda::one_block {

// A multiprocessor's registers allow 255 to each thread of 8 warps, and 168 to each of 12. So a
// layer that needs more than 8 warps keeps fewer weights in them, and has kernels of its own.
inline constexpr int kFewWarps = 8, kManyWarps = 12;

// Going backwards the weights are transposed, each gate has its own operand, and their sums add up.
template <Format F, int kMostWarps, bool kBackward>
class WarpProduct {
 public:
  static constexpr int kOperands = kBackward ? kGates : 1, kResults = kBackward ? 1 : kGates;

  static constexpr int shared_bytes(int hidden) {
    const int spans = spans_for(hidden) > kRegisterSpans ? spans_for(hidden) - kRegisterSpans : 0;
    return (kWeightsAt + warps_for(hidden) * spans * kFragments * kLanes) * sizeof(Chunk);
  }

  // Every thread of the block calls this, and passes a barrier before it writes an operand.
  PYRECIPE_DEVICE WarpProduct(const Cells& cells, const void* weight_hh)
      : cells_(cells), spans_(spans_for(cells.hidden)) {
#pragma unroll
    for (int cell = 0; cell < kCells; ++cell) {
      const Word k = cells.unit(cell);
      write_at_[cell] = opaque<int>(k / kSpanValues * kSpanBytes + k % kHalfValues * kValueBytes +
                                    place_in_span(k / kHalfValues % 2, cells.sequence));
    }
    const int column = threadIdx.x % kLanes / 4;
    read_at_ = opaque<int>(cells.sequence * sizeof(Pair) +
                           (kOnTensorCores<F> ? place_in_span(column % 2, column / 2)
                                              : place_in_span(0, cells.sequence)));
    // Zeros pad the depth. The first chunk is TokenWalk's: it pads nothing, and is in the buffer of
    // the second step.
    for (int i = 1 + threadIdx.x; i < kWeightsAt; i += cells.threads) {
      shared_memory()[i] = {};
    }
    const auto* matrix = static_cast<const Bits<F>*>(weight_hh);
    // A span at a time: with all their loads in flight, registers would run out.
#pragma unroll 1
    for (int span = 0; span < spans_; ++span) {
      Chunk fragments[kFragments];
      load_span(matrix, span, fragments);
      keep(span, fragments);
    }
  }

  // Every thread of the block calls this with its own cells' values, and gets its own cells' sums.
  //
  // Steps take two buffers in turn, so one barrier is enough: a warp that writes the next step's
  // operands cannot disturb one that still reads these.
  PYRECIPE_DEVICE void multiply(const float (&operands)[kCells][kOperands],
                                float (&results)[kCells][kResults]) {
    buffer_ = kBufferBytes - buffer_;
    write(operands);
    __syncthreads();  // Every warp's operands are written.
    Sums sums = {};
#pragma unroll
    for (int span = 0; span < kRegisterSpans; ++span) {
      // Tensor cores multiply the padding in less time than a branch would cost.
      if (kOnTensorCores<F> || span < spans_) accumulate(span, registers_[span], sums);
    }
#pragma unroll 1
    for (int span = kRegisterSpans; kOverflowsRegisters && span < spans_; ++span) {
      Chunk fragments[kFragments];
#pragma unroll
      for (int f = 0; f < kFragments; ++f) fragments[f] = shared_fragment(span, f);
      accumulate(span, fragments, sums);
    }
#pragma unroll
    for (int cell = 0; cell < kCells; ++cell) {
#pragma unroll
      for (int gate = 0; gate < kGates; ++gate) {
        if (kBackward && gate > 0) {
          // By FMA the gates have added into the first one's sums.
          if (kOnTensorCores<F>) results[cell][0] += own_sum(sums[gate], cell);
        } else {
          results[cell][gate % kResults] = own_sum(sums[gate], cell);
        }
      }
    }
  }

 private:
  static constexpr int kValueBytes = sizeof(Bits<F>), kHalfBytes = 32;
  static constexpr int kWordValues = sizeof(Word) / kValueBytes;
  static constexpr int kHalfValues = kHalfBytes / kValueBytes, kSpanValues = 2 * kHalfValues;
  static constexpr int kFragments = kGates * 2;  // Of a thread in a span: [gate][half].
  static constexpr int kMostSpans = kMostWarps * kWarpUnits / kSpanValues;
  static constexpr int kRegisterSpans = kMostWarps > kFewWarps ? 2 : is_16_bit(F) ? 4 : 6;
  static constexpr bool kOverflowsRegisters = kRegisterSpans < kMostSpans;

  // Shared memory starts with the operands, as [buffer][operand][span][half][sequence][32 bytes].
  static constexpr int kSpanBytes = 2 * kSequences * kHalfBytes;
  static constexpr int kOperandBytes = kMostSpans * kSpanBytes;
  static constexpr int kBufferBytes = kOperands * kOperandBytes;
  static constexpr int kWeightsAt = 2 * kBufferBytes / sizeof(Chunk);

  struct alignas(8) Pair {
    Word words[2];
  };

  // [gate][half][mma's four] on tensor cores. By FMA, [gate][cell][sequence ^ the lane's own].
  using Sums = float[kGates][2][4];

  static PYRECIPE_INLINE constexpr int spans_for(int hidden) {
    return (hidden + kSpanValues - 1) / kSpanValues;
  }

  // Swapping the second half's sequences frees both the writes and the reads of bank conflicts.
  static PYRECIPE_DEVICE int place_in_span(int half, int sequence) {
    return (half * kSequences + (sequence ^ 2 * half)) * kHalfBytes;
  }

  PYRECIPE_DEVICE char* span_of(int operand, int span) const {
    return reinterpret_cast<char*>(shared_memory()) + buffer_ + operand * kOperandBytes +
           span * kSpanBytes;
  }

  PYRECIPE_DEVICE Pair read(int gate, int span, int place) const {
    return *reinterpret_cast<const Pair*>(span_of(gate % kOperands, span) + place);
  }

  PYRECIPE_DEVICE void write(const float (&operands)[kCells][kOperands]) const {
#pragma unroll
    for (int cell = 0; cell < kCells; ++cell) {
#pragma unroll
      for (int operand = 0; operand < kOperands; ++operand) {
        *reinterpret_cast<Bits<F>*>(span_of(operand, 0) + write_at_[cell]) =
            operand_bits<F>(operands[cell][operand]);
      }
    }
  }

  // No other thread touches it.
  PYRECIPE_DEVICE Chunk& shared_fragment(int span, int fragment) const {
    const int group = (span - kRegisterSpans) * cells_.threads + threadIdx.x / kLanes * kLanes;
    return shared_memory()[kWeightsAt + group * kFragments + fragment * kLanes +
                           threadIdx.x % kLanes];
  }

  PYRECIPE_DEVICE Word load_word(const Bits<F>* matrix, int gate, int cell, int first_k) const {
    const int hidden = cells_.hidden, unit = cells_.unit(cell);
    const Address origin =
        address_of(matrix, gate * hidden * hidden + (kBackward ? unit : unit * hidden));
    Word word = 0;
#pragma unroll
    for (int i = 0; i < kWordValues; ++i) {
      const int k = first_k + i;
      const Address from = origin + Index{kBackward ? k * hidden : k} * kValueBytes;
      Word bits = 0;
      load_if(unit < hidden && k < hidden, reinterpret_cast<const Bits<F>*>(from), bits);
      word |= bits << 16 * i;
    }
    return F == Format::kTf32 ? operand_bits<F>(__uint_as_float(word)) : word;
  }

  PYRECIPE_DEVICE void load_span(const Bits<F>* matrix, int span,
                                 Chunk (&fragments)[kFragments]) const {
#pragma unroll
    for (int f = 0; f < kFragments; ++f) {
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const int word = 2 * cells_.sequence + i / kCells;
        const int k = span * kSpanValues + f % 2 * kHalfValues + word * kWordValues;
        fragments[f].words[i] = load_word(matrix, f / 2, i % kCells, k);
      }
    }
  }

  PYRECIPE_DEVICE void keep(int span, const Chunk (&fragments)[kFragments]) {
#pragma unroll
    for (int f = 0; f < kFragments; ++f) {
      if (kOverflowsRegisters && span >= kRegisterSpans) shared_fragment(span, f) = fragments[f];
      // An index that is known only at run time would move the registers to local memory.
#pragma unroll
      for (int i = 0; i < kRegisterSpans * 4; ++i) {
        Word& kept = registers_[i / 4][f].words[i % 4];
        kept = span == i / 4 ? fragments[f].words[i % 4] : kept;
      }
    }
  }

  PYRECIPE_DEVICE void accumulate(int span, const Chunk (&fragments)[kFragments],
                                  Sums& sums) const {
#pragma unroll
    for (int gate = 0; gate < kGates; ++gate) {
      if constexpr (kOnTensorCores<F>) {
        const Pair b = read(gate, span, read_at_);
        mma<F>(sums[gate][0], fragments[2 * gate], b.words[0], b.words[1]);
        mma<F>(sums[gate][1], fragments[2 * gate + 1], b.words[0], b.words[1]);
      } else {
        accumulate_by_fma(gate, span, 0, fragments[2 * gate], sums[gate % kResults]);
        accumulate_by_fma(gate, span, 1, fragments[2 * gate + 1], sums[gate % kResults]);
      }
    }
  }

  // For formats that this card's tensor cores lack. A lane multiplies its own quarter of the depth
  // with every sequence.
  PYRECIPE_DEVICE void accumulate_by_fma(int gate, int span, int half, Chunk weights,
                                         float (&sums)[kCells][kSequences]) const {
    if constexpr (is_16_bit(F)) {
      // Decoded once for all the steps, the weights would need twice the registers.
#pragma unroll
      for (Word& word : weights.words) word = opaque(word);
    }
#pragma unroll
    for (int other = 0; other < kSequences; ++other) {
      const Pair b =
          read(gate, span, (read_at_ ^ place_in_span(0, other ^ 2 * half)) + half * kSpanBytes / 2);
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        add_words_product(sums[i % kCells][other], weights.words[i], b.words[i / kCells]);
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

  static PYRECIPE_DEVICE float own_sum(const float (&sums)[2][4], int cell) {
    if constexpr (kOnTensorCores<F>) {
      return sums[0][2 * cell] + sums[1][2 * cell + 1];
    } else {
      const float* s = sums[cell];
      return s[0] + shuffle_xor(s[1], 1) + shuffle_xor(s[2], 2) + shuffle_xor(s[3], 3);
    }
  }

  const Cells& cells_;
  const int spans_;
  int buffer_ = 0, write_at_[kCells], read_at_;  // Offsets, in bytes.
  Chunk registers_[kRegisterSpans][kFragments] = {};
};

}  // namespace pyrecipe::cuda::one_block
