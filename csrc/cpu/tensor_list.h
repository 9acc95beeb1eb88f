// Shares a list of tensors among a team of threads, as if they were one long tensor.
#pragma once

#include <algorithm>
#include <vector>

#include "threads.h"

namespace pyrecipe::cpu {

inline constexpr Index kUpdatesWorthThreads = 1 << 15;

// Each tensor is cut into blocks from its own start. So neither the number of threads nor the other
// tensors can decide which values a loop's scalar tail takes and rounds in its own way.
template <class Tensor, Index kBlock>
class TensorList {
 public:
  explicit TensorList(const std::vector<Tensor>& tensors) : tensors_(tensors) {
    for (const Tensor& tensor : tensors) {
      values_ += tensor.count;
      blocks_ += ceil_div(tensor.count, kBlock);
    }
  }

  Index blocks() const { return blocks_; }
  int team_size(int threads) const { return values_ < kUpdatesWorthThreads ? 1 : threads; }

  // Calls `use(tensor, values, block)` for each tensor that the worker has a part of. `block` is
  // the number, in the whole list, of the block at which that part starts.
  template <class Use>
  void for_each_part(const Worker& worker, const Use& use) const {
    const Range own = worker.share_of(blocks_);
    Index first = 0;
    for (const Tensor& tensor : tensors_) {
      const Index begin = std::max<Index>(own.begin - first, 0) * kBlock;
      const Index end = std::min((own.end - first) * kBlock, tensor.count);
      if (begin < end) use(tensor, Range{begin, end}, first + begin / kBlock);
      first += ceil_div(tensor.count, kBlock);
    }
  }

 private:
  const std::vector<Tensor>& tensors_;
  Index values_ = 0, blocks_ = 0;
};

}  // namespace pyrecipe::cpu
