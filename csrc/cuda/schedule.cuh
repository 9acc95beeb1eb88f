// Which cells of a recurrence a thread owns, and how blocks wait for each other.
//
// blockIdx.x picks 16 hidden units. The batch is cut into passes of 32 rows, which the groups
// (blockIdx.y) take in turn. A thread keeps the same cells through every step, so their float32
// state needs no synchronisation.
//
// A recurrence is a list of phases. The persistent path runs them all in one launch, with barriers
// between them. The general path runs the same code, one phase a launch.
#pragma once

#include "product.cuh"

namespace pyrecipe::cuda {

inline constexpr int kCounterBytes = 128;  // A cache line each, since they are polled.

// One for the group, then one for each trio of blocks.
PYRECIPE_INLINE int counters_per_group(int blocks) { return 1 + blocks / 3; }

struct Phases {
  int begin, end;
};

// In two halves, so that a block can load what it needs next while the others catch up. The counter
// only rises, so it needs no reset. __syncthreads extends thread 0's release and acquire to its
// whole block. With no counter there is nothing to do: the end of the launch is the barrier.
class Barrier {
 public:
  PYRECIPE_DEVICE Barrier(Word* counter, int blocks) : counter_(counter), blocks_(blocks) {}

  PYRECIPE_DEVICE void arrive() {
    if (!counter_) return;
    target_ += blocks_;
    __syncthreads();
    if (threadIdx.x == 0) increment_release(counter_);
  }

  PYRECIPE_DEVICE void wait() {
    if (passed_ == target_) return;
    while (threadIdx.x == 0 && static_cast<std::int32_t>(load_acquire(counter_) - target_) < 0) {
    }
    __syncthreads();
    passed_ = target_;
  }

 private:
  Word* const counter_;
  const Word blocks_;
  Word target_ = 0, passed_ = 0;
};

struct Step {
  int first_token, rows;
};

template <Format F>
class Schedule {
 public:
  PYRECIPE_DEVICE Schedule(const Plan& plan, const Recurrence& recurrence)
      : plan_(plan), recurrence_(recurrence) {}

  PYRECIPE_DEVICE int unit() const { return blockIdx.x * kSlabRows + threadIdx.x % kSlabRows; }

  PYRECIPE_DEVICE int row(int pass, int i) const {
    return pass + threadIdx.x / kSlabRows * kRowsPerThread + i;
  }

  PYRECIPE_DEVICE bool owns_cell(int pass, int i, int rows) const {
    return row(pass, i) < rows && unit() < plan_.hidden;
  }

  // A pass goes by its first row.
  PYRECIPE_DEVICE int first_pass() const { return blockIdx.y * kPassRows; }
  PYRECIPE_DEVICE int pass_stride() const { return gridDim.y * kPassRows; }

  // Calls `visit(row, place in a [batch, H] array)` for each of this thread's cells.
  template <class Visit>
  PYRECIPE_DEVICE void for_each_cell(const Visit& visit) const {
    for (int pass = first_pass(); pass < plan_.batch; pass += pass_stride()) {
      for (int i = 0; i < kRowsPerThread; ++i) {
        if (owns_cell(pass, i, plan_.batch)) visit(row(pass, i), place(row(pass, i)));
      }
    }
  }

  // Of this thread's unit, in column `part` of an array that is [rows, parts, H].
  PYRECIPE_DEVICE Index place(Index row, int parts = 1, int part = 0) const {
    return (row * parts + part) * plan_.hidden + unit();
  }

  // Steps are numbered in the order in which the forward recurrence takes them.
  PYRECIPE_DEVICE Step step(int number) const {
    if (number >= plan_.steps) return {0, 0};
    const int* start = starts() + (recurrence_.reverse ? plan_.steps - 1 - number : number);
    return {start[0], start[1] - start[0]};
  }

  // Rows that no token uses still enter the large products, so they must be zeros.
  PYRECIPE_DEVICE void clear_unused_rows(void* array, int parts) const {
    const Index width = Index{parts} * plan_.hidden;
    const Index block = blockIdx.y * gridDim.x + blockIdx.x;
    for (Index i = starts()[plan_.steps] * width + block * kThreads + threadIdx.x;
         array && i < recurrence_.rows * width; i += Index{gridDim.x} * gridDim.y * kThreads) {
      store(F, array, i, 0);
    }
  }

  PYRECIPE_DEVICE BlockProduct<F> product() const {
    return {plan_.spans, plan_.resident_spans, part<Chunk>(plan_.weights_at)};
  }

  // Weights outside shared memory serve every group, and the first group packs them.
  PYRECIPE_DEVICE bool packs_weights() const { return plan_.persistent || blockIdx.y == 0; }

  PYRECIPE_DEVICE Exchange<F> exchange(int buffer) const {
    const Index chunks = ceil_div(plan_.batch, kTileRows) * plan_.spans * kLanes;
    return {part<Chunk>(plan_.exchange_at) + buffer * chunks, plan_.spans};
  }

  PYRECIPE_DEVICE float* state() const { return part<float>(plan_.state_at); }
  PYRECIPE_DEVICE float* partials() const { return part<float>(plan_.partials_at); }

  PYRECIPE_DEVICE Barrier group_barrier() const { return {counter(0), plan_.blocks}; }
  PYRECIPE_DEVICE Barrier trio_barrier() const { return {counter(1 + blockIdx.x / 3), 3}; }

 private:
  template <class T>
  PYRECIPE_DEVICE T* part(Index offset) const {
    return reinterpret_cast<T*>(static_cast<char*>(recurrence_.workspace) + offset);
  }

  PYRECIPE_DEVICE const int* starts() const { return part<int>(plan_.starts_at); }

  PYRECIPE_DEVICE Word* counter(int index) const {
    if (!plan_.persistent) return nullptr;
    return part<Word>((blockIdx.y * counters_per_group(plan_.blocks) + index) * kCounterBytes);
  }

  const Plan& plan_;
  const Recurrence& recurrence_;
};

}  // namespace pyrecipe::cuda
