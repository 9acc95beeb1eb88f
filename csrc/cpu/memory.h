// Scratch memory that lives for one call, and what the kernels know about caches and pages.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <new>

#include "../portable.h"

namespace pyrecipe::cpu {

inline constexpr Index kCacheLineBytes = 64;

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

template <class T>
class Scratch {
 public:
  explicit Scratch(Index count)
      : data_(count ? static_cast<T*>(::operator new(count * sizeof(T), kAlignment)) : nullptr) {
    prefer_huge_pages(data_, count);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { ::operator delete(data_, kAlignment); }

  T* data() const { return data_; }

 private:
  static constexpr std::align_val_t kAlignment{kCacheLineBytes};
  T* const data_;
};

}  // namespace pyrecipe::cpu
