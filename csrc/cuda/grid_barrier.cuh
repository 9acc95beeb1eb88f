// A barrier among blocks of one cooperative launch.
#pragma once

#include "formats.cuh"
#include "launch.cuh"

namespace pyrecipe::cuda {

// In two halves, so that a block can store its results and load its next operands while the others
// catch up. The counter starts at zero and only rises. __syncthreads extends one thread's release
// and acquire to its whole block.
class GridBarrier {
 public:
  static constexpr int kCounterBytes = 128;  // A cache line each, since they are polled.

  PYRECIPE_DEVICE GridBarrier(Word* counter, int blocks) : counter_(counter), blocks_(blocks) {}

  PYRECIPE_DEVICE void arrive() {
    target_ += blocks_;
    __syncthreads();
    if (is_leader()) increment_release(counter_);
  }

  // Returns once every block has arrived as often as this one.
  PYRECIPE_DEVICE void wait() const {
    if (is_leader()) {
      for (Word polls = 1; static_cast<std::int32_t>(load_acquire(counter_) - target_) < 0;
           ++polls) {
        PYRECIPE_DEVICE_ASSERT(polls < kMostPolls,
                               "a grid barrier timed out: set PYRECIPE_CUDA_PATH=general");
      }
    }
    __syncthreads();
  }

 private:
  // Each poll is a round trip to L2, so these take ten seconds or more. Unlike a clock, the count
  // stops while the kernel is preempted or at a breakpoint, and slows with it under a sanitizer.
  static constexpr Word kMostPolls = 1 << 26;

  // The last warp is the likeliest to have no other work.
  static PYRECIPE_DEVICE bool is_leader() { return threadIdx.x == kThreads - 1; }

  Word* const counter_;
  const Word blocks_;
  Word target_ = 0;
};

}  // namespace pyrecipe::cuda
