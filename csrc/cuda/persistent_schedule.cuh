// Which cells of a recurrence a thread owns, and where its block's and its group's memory is.
//
// A thread keeps the same cells through every step, so their float32 state stays in registers.
#pragma once

#include "grid_barrier.cuh"
#include "persistent_product.cuh"

namespace pyrecipe::cuda::persistent {

// One for the group, then one for each trio of blocks.
PYRECIPE_INLINE int counters_per_group(int blocks) { return 1 + blocks / 3; }

// A thread's cells in an array whose rows are [parts, H]. Made once, outside the steps.
template <class T>
class CellArray {
 public:
  // `first` is the thread's first cell in row 0, or null for an absent array.
  PYRECIPE_DEVICE CellArray(const void* first, int parts, int hidden)
      : first_(static_cast<Bits<F>*>(const_cast<void*>(first))),
        row_stride_(parts * hidden),
        part_stride_(hidden) {}

  PYRECIPE_DEVICE explicit operator bool() const { return first_; }

  // `first_row` is that of the group's first sequence.
  PYRECIPE_DEVICE Word load_bits(int first_row, int cell, int part = 0) const {
    return *at(first_row, cell, part);
  }

  PYRECIPE_DEVICE void store(int first_row, int cell, int part, float value) const {
    *at(first_row, cell, part) = encode(F, value);
  }

 private:
  static constexpr Format F = T::kFormat;

  PYRECIPE_DEVICE Bits<F>* at(int first_row, int cell, int part) const {
    return first_ + Index{first_row + cell * T::kCellStride} * row_stride_ + part * part_stride_;
  }

  Bits<F>* const first_;
  const int row_stride_, part_stride_;
};

template <class T>
class Schedule {
 public:
  PYRECIPE_DEVICE Schedule(const Partition& partition, const Recurrence& recurrence)
      : partition_(partition),
        recurrence_(recurrence),
        hidden(partition.shape.hidden),
        direction(partition.first_direction + blockIdx.y / partition.groups),
        unit(blockIdx.x * kSlabRows + threadIdx.x % kSlabRows),
        first_sequence_(blockIdx.y % partition.groups * partition.group_rows),
        owned_row_(unit < hidden ? row(0) : T::kGroupRows) {}

  // Rows count from the group's first sequence.
  static PYRECIPE_DEVICE int row(int cell) {
    return threadIdx.x / kSlabRows + cell * T::kCellStride;
  }

  // Calls `visit(cell)` for each of this thread's cells that is among the first `rows`.
  template <class Visit>
  PYRECIPE_DEVICE void for_each_cell(int rows, const Visit& visit) const {
#pragma unroll
    for (int cell = 0; cell < T::kCells; ++cell) {
      if (owned_row_ + cell * T::kCellStride < rows) visit(cell);
    }
  }

  PYRECIPE_DEVICE int sequences() const { return own_rows(partition_.shape.batch); }

  // The group's part of a step. If it has none, `rows` is zero or less.
  PYRECIPE_DEVICE Step step(int number) const {
    const Step whole = recurrence_.steps.at(direction, number);
    return {whole.first_token + first_sequence_, own_rows(whole.rows)};
  }

  // Of [D, batch, H], in which the group's first row is 0.
  PYRECIPE_DEVICE CellArray<T> states(const void* array) const {
    return cells(array, Index{direction} * partition_.shape.batch + first_sequence_, 1, 0);
  }

  // Of [rows, D, H].
  PYRECIPE_DEVICE CellArray<T> outputs(const void* array) const {
    return cells(array, 0, partition_.shape.directions, direction);
  }

  // Of [D, rows, parts, H].
  PYRECIPE_DEVICE CellArray<T> token_parts(const void* array, int parts) const {
    return cells(array, Index{direction} * recurrence_.rows, parts, 0);
  }

  PYRECIPE_DEVICE const Bits<T::kFormat>* weight_hh() const {
    return static_cast<const Bits<T::kFormat>*>(recurrence_.weight_hh[direction]);
  }

  PYRECIPE_DEVICE BlockWeights<T::kFormat> weights() const {
    const Index overflow_spans = partition_.spans - partition_.resident_spans;
    const Index before = block() * overflow_spans * kWeightChunksPerSpan;
    return {partition_.spans, partition_.resident_spans, shared_memory() + T::kSumChunks,
            opaque(part<Chunk>(partition_.overflow_at) + before)};
  }

  PYRECIPE_DEVICE Exchange<T> exchange() const {
    const Index before = Index{blockIdx.y} * partition_.spans * Exchange<T>::kSpanChunks;
    return {part<Chunk>(partition_.exchange_at) + before, unit, row(0)};
  }

  // The `count` values that this block has there.
  PYRECIPE_DEVICE float* partials(int count) const {
    return part<float>(partition_.partials_at) + block() * count;
  }

  PYRECIPE_DEVICE GridBarrier group_barrier() const { return {counter(0), int(gridDim.x)}; }
  PYRECIPE_DEVICE GridBarrier trio_barrier() const { return {counter(1 + blockIdx.x / 3), 3}; }

 private:
  static PYRECIPE_DEVICE int block() { return blockIdx.y * gridDim.x + blockIdx.x; }

  PYRECIPE_DEVICE int own_rows(int rows) const {
    const int left = rows - first_sequence_;
    return left < partition_.group_rows ? left : partition_.group_rows;
  }

  PYRECIPE_DEVICE CellArray<T> cells(const void* array, Index first, int parts, int part) const {
    const Index place = ((first + row(0)) * parts + part) * hidden + unit;
    return {advanced(array, T::kFormat, place), parts, hidden};
  }

  template <class Value>
  PYRECIPE_DEVICE Value* part(Index offset) const {
    return part_at<Value>(recurrence_.workspace, offset);
  }

  PYRECIPE_DEVICE Word* counter(int index) const {
    const int number = blockIdx.y * counters_per_group(gridDim.x) + index;
    return part<Word>(number * GridBarrier::kCounterBytes);
  }

  const Partition& partition_;
  const Recurrence& recurrence_;

 public:
  const int hidden, direction, unit;

 private:
  const int first_sequence_;
  const int owned_row_;  // Past every row, in a thread whose unit is padding.
};

}  // namespace pyrecipe::cuda::persistent
