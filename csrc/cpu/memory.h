// Scratch memory that lives for one call, and what the kernels know about caches and pages.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <new>

#include "arena.h"

namespace pyrecipe::cpu {

inline Index level2_cache_bytes() {
  constexpr Index kTypical = 512 << 10;
#ifdef _SC_LEVEL2_CACHE_SIZE
  static const Index reported = sysconf(_SC_LEVEL2_CACHE_SIZE);
  if (reported > 0) return std::clamp<Index>(reported, 256 << 10, 2 << 20);
#endif
  return kTypical;
}

// Whether an array is likely to be in main memory by the time that it is used again.
template <class T>
bool leaves_caches(Index count) {
  return count * Index{sizeof(T)} > 8 * level2_cache_bytes();
}

// An address to prefetch. It may be past the end of the array, where a pointer may not be formed.
template <class T>
PYRECIPE_INLINE const void* beyond(const T* from, Index count) {
  return reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(from) + count * sizeof(T));
}

// Call before first writing a large array: faulting it in 4 KB at a time costs more than filling
// it.
template <class T>
void prefer_huge_pages([[maybe_unused]] T* array, [[maybe_unused]] Index count) {
#ifdef MADV_HUGEPAGE
  constexpr Index kHugePage = 2 << 20;
  const Index address = reinterpret_cast<std::intptr_t>(array);
  const Index begin = round_up(address, kHugePage);
  const Index end = (address + count * Index{sizeof(T)}) / kHugePage * kHugePage;
  if (array && begin < end) madvise(reinterpret_cast<void*>(begin), end - begin, MADV_HUGEPAGE);
#endif
}

// An array that is not initialized: from an arena if one is given and has room, or from the heap.
template <class T>
class Scratch {
 public:
  explicit Scratch(Index count, Arena* arena = nullptr)
      : arena_(count ? arena : nullptr), bytes_(count * sizeof(T)) {
    if (arena_) data_ = static_cast<T*>(arena_->take(bytes_));
    if (data_ || !count) return;
    data_ = owned_ = static_cast<T*>(::operator new(bytes_, kLineAlignment, std::nothrow));
    if (!data_ && arena_) arena_->give_back(bytes_);
    if (!data_) throw std::bad_alloc();
    prefer_huge_pages(data_, count);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    if (owned_) ::operator delete(owned_, kLineAlignment);
    if (arena_) arena_->give_back(bytes_);
  }

  T* data() const { return data_; }

 private:
  Arena* const arena_;
  const Index bytes_;
  T *data_ = nullptr, *owned_ = nullptr;
};

}  // namespace pyrecipe::cpu
