// Who has which cells in the one-block kernels, and the order in which a block visits their tokens.
//
// blockIdx.y is the direction, and a block has four adjacent sequences. A warp has 16 units. Its
// lane (g, t) = (lane / 4, lane % 4) has units g and g + 8 of sequence t, with all their gates.
//
// Four sequences, not the eight that a tensor core could take: a step lasts as long as one thread's
// instructions do, and a small layer leaves multiprocessors to spare.
#pragma once

#include <limits>

#include "formats.cuh"
#include "launch.cuh"
#include "recurrence.h"

namespace pyrecipe::cuda::one_block {

inline constexpr int kSequences = 4, kWarpUnits = 16, kGates = Gru::kGates;
inline constexpr int kCells = 2, kCellStride = 8;  // Of a thread, and the units between them.
inline constexpr int kNoToken = std::numeric_limits<int>::min();  // Negative with any row added.

PYRECIPE_INLINE constexpr int warps_for(int hidden) {
  return (hidden + kWarpUnits - 1) / kWarpUnits;
}

// Where a thread's cells are.
struct Cells {
  PYRECIPE_DEVICE explicit Cells(const Shape& shape)
      : hidden(shape.hidden),
        threads(warps_for(hidden) * kLanes),
        direction(blockIdx.y),
        sequence(threadIdx.x % kSequences),
        row(blockIdx.x * kSequences + sequence),
        first_unit(threadIdx.x / kLanes * kWarpUnits + threadIdx.x % kLanes / kSequences),
        state_row(row < shape.batch ? direction * shape.batch + row : kNoToken) {}

  PYRECIPE_DEVICE int unit(int cell) const { return first_unit + cell * kCellStride; }

  // Whether a cell has a place in this row of an array. Rows that are negative do not exist.
  PYRECIPE_DEVICE bool exists(int cell, int array_row = 0) const {
    return array_row >= 0 && unit(cell) < hidden;
  }

  const int hidden, threads, direction;
  const int sequence, row;  // In the block, and in the batch.
  const int first_unit;
  const int state_row;  // In a [D, batch, H] array.
};

// An address in global memory. It is a number, since one that goes unused may lie outside any
// array.
using Address = std::uint64_t;

template <class T>
PYRECIPE_DEVICE Address address_of(const T* array, Index index = 0) {
  return reinterpret_cast<Address>(array) + index * sizeof(T);
}

// A thread's columns of an optional array whose rows have `parts` parts of H values each.
//
// A row's address costs one widening multiply-add, and the second cell's is a constant further on.
template <Format F>
class Columns {
 public:
  PYRECIPE_DEVICE Columns(const Cells& cells, const void* array, int parts = 1,
                          Index first_part = 0)
      : origin_(opaque(address_of(static_cast<const Bits<F>*>(array),
                                  first_part * cells.hidden + cells.first_unit))),
        part_bytes_(cells.hidden * sizeof(Bits<F>)),
        row_bytes_(parts * part_bytes_),
        least_row_{opaque(array && cells.exists(0) ? 0 : kBeyondAnyRow),
                   opaque(array && cells.exists(1) ? 0 : kBeyondAnyRow)} {}

  // What does not exist is neither read nor written. `bits` then stays as it is, which lets a loop
  // load into the same register in every turn: a copy would have to wait for the load.
  PYRECIPE_DEVICE void fetch(int cell, int row, int part, Word& bits) const {
    load_if(row >= least_row_[cell], at(cell, row, part), bits);
  }

  PYRECIPE_DEVICE float load_or_zero(int cell, int row) const {
    Word bits = 0;
    fetch(cell, row, 0, bits);
    return decode(F, bits);
  }

  PYRECIPE_DEVICE void store(int cell, int row, int part, float value) const {
    store_if(row >= least_row_[cell], at(cell, row, part), static_cast<Bits<F>>(encode(F, value)));
  }

 private:
  static constexpr int kBeyondAnyRow = std::numeric_limits<int>::max();

  PYRECIPE_DEVICE Bits<F>* at(int cell, Word row, Word part) const {
    return reinterpret_cast<Bits<F>*>(origin_ + Address{row} * row_bytes_ + part * part_bytes_ +
                                      cell * kCellStride * sizeof(Bits<F>));
  }

  const Address origin_;
  const Word part_bytes_, row_bytes_;
  const int least_row_[kCells];
};

// Gives a thread its sequence's token in each of the block's steps. Those are the steps of its
// first sequence, which is the longest.
class TokenWalk {
 public:
  // Every thread of the block calls this. It has one barrier, and borrows the first chunk of shared
  // memory until the barrier after that.
  PYRECIPE_DEVICE TokenWalk(const Cells& cells, const Steps& steps, bool from_the_end)
      : steps_(steps), row_(cells.row), stride_(from_the_end ? -1 : 1) {
    // Steps never grow, so exactly one thread finds each sequence's end.
    int* lengths = reinterpret_cast<int*>(shared_memory());
    for (int time = threadIdx.x / kSequences; time <= steps.count;
         time += cells.threads / kSequences) {
      const bool had_token = time == 0 || row_ < steps.at(0, time - 1).rows;
      if (had_token && row_ >= steps.at(0, time).rows) lengths[cells.sequence] = time;
    }
    __syncthreads();  // The lengths are written.
    block_steps_ = lengths[0];
    length_ = lengths[cells.sequence];
    time_ = from_the_end ? block_steps_ - 1 : 0;
    fetch();
  }

  PYRECIPE_DEVICE int block_steps() const { return block_steps_; }

  // Negative if the sequence has no token in the step, as in all after the block's last.
  PYRECIPE_DEVICE int next() {
    const int token = first_token_ + row_;
    time_ += stride_;
    fetch();
    return token;
  }

 private:
  PYRECIPE_DEVICE void fetch() {
    const bool has_token = static_cast<Word>(time_) < static_cast<Word>(length_);
    first_token_ = has_token ? time_ * steps_.batch : kNoToken;
    const auto* start = reinterpret_cast<const int*>(address_of(steps_.starts, time_));
    load_if(has_token && steps_.starts, start, first_token_);
  }

  const Steps steps_;
  const int row_, stride_;
  int block_steps_, length_, time_, first_token_;
};

}  // namespace pyrecipe::cuda::one_block
