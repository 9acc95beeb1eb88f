// Lets one launch work on a list of tensors, as torch's multi_tensor_apply does.
//
// The table travels in the kernel's arguments: nothing is copied to the device or waited for, and a
// captured graph keeps it. Each tensor has a range of blocks, and a block searches for its own.
#pragma once

#include <vector>

#include "formats.cuh"

namespace pyrecipe::cuda {

// Before CUDA 12.1, a kernel's arguments may take 4 KB in all.
inline constexpr int kArgumentBytes = 4096, kOtherArgumentBytes = 96;

// Take it as `const __grid_constant__`, or indexing it may copy it to each thread's local memory.
template <class Tensor>
struct TensorTable {
  static constexpr int kCapacity =
      (kArgumentBytes - kOtherArgumentBytes - 2 * sizeof(Index)) / (sizeof(Tensor) + sizeof(int));

  Tensor tensors[kCapacity];
  int starts[kCapacity + 1];  // Each tensor's first block, and then the number of blocks.
  int size;

  PYRECIPE_INLINE int blocks() const { return starts[size]; }

  // The tensor that has this block. One with no blocks is never found.
  PYRECIPE_DEVICE int find(int block) const {
    int low = 0;
    for (int high = size; high - low > 1;) {
      const int middle = (low + high) / 2;
      starts[middle] <= block ? low = middle : high = middle;
    }
    return low;
  }
};

// Calls `use(table, blocks in earlier tables)` for as few tables as hold `tensors`, apart from any
// with no blocks. `Others` are the types of the kernel's other arguments.
template <class... Others, class Tensor, class BlocksOf, class Use>
void for_each_table(const std::vector<Tensor>& tensors, const BlocksOf& blocks_of, const Use& use) {
  using Table = TensorTable<Tensor>;
  static_assert(sizeof(Table) + (round_up(sizeof(Others), 8) + ... + 0) <= kArgumentBytes);
  Index earlier = 0;
  for (auto next = tensors.begin(); next != tensors.end();) {
    Table table{};
    for (; next != tensors.end() && table.size < Table::kCapacity; ++next, ++table.size) {
      const Index end = table.blocks() + blocks_of(*next);
      if (end > INT32_MAX) throw std::length_error("the tensors are too large for one launch");
      table.tensors[table.size] = *next;
      table.starts[table.size + 1] = static_cast<int>(end);
    }
    if (table.blocks() > 0) use(table, earlier);
    earlier += table.blocks();
  }
}

}  // namespace pyrecipe::cuda
