// Memory that a stack keeps between calls, so that a call like an earlier one allocates nothing.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <memory>
#include <new>

#include "../portable.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

namespace pyrecipe::cpu {

inline constexpr Index kCacheLineBytes = 64;
inline constexpr std::align_val_t kLineAlignment{kCacheLineBytes};

// Lends blocks to one thread, which gives them back in the opposite order.
class Arena {
 public:
  Arena() = default;
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena() { ::operator delete(memory_, kLineAlignment); }

  // Returns null if there is no room, but counts the block all the same.
  void* take(Index bytes) {
    const Index offset = used_;
    used_ += padded(bytes);
    if (used_ <= kMostKept) wanted_ = std::max(wanted_, used_);
    if (used_ > capacity_) return nullptr;
    mark(offset, bytes, true);
    return memory_ + offset;
  }

  void give_back(Index bytes) {
    used_ -= padded(bytes);
    if (used_ + padded(bytes) <= capacity_) mark(used_, bytes, false);
  }

  // Makes room for the blocks that it had to refuse. Nothing may be on loan.
  void grow() {
    if (wanted_ <= capacity_) return;
    ::operator delete(memory_, kLineAlignment);
    memory_ = static_cast<char*>(::operator new(wanted_, kLineAlignment, std::nothrow));
    capacity_ = memory_ ? wanted_ : 0;
    mark(0, capacity_, false);
  }

 private:
  // Bytes. A call that needs more takes so long that the heap's time does not show.
  static constexpr Index kMostKept = 8 << 20;

  // Leaves a gap, in which AddressSanitizer sees an overrun.
  static Index padded(Index bytes) { return round_up(bytes + 1, kCacheLineBytes); }

  void mark([[maybe_unused]] Index offset, [[maybe_unused]] Index bytes,
            [[maybe_unused]] bool is_lent) const {
#ifdef __SANITIZE_ADDRESS__
    (is_lent ? __asan_unpoison_memory_region : __asan_poison_memory_region)(memory_ + offset,
                                                                            bytes);
#endif
  }

  char* memory_ = nullptr;
  Index capacity_ = 0, used_ = 0, wanted_ = 0;
};

struct Workspace {
  Arena arenas[2];  // The caller's, and one for a direction that runs on another thread.
  Index calls = 0;
};

// Has a workspace for each call that has run at one time. It has no lock, which a fork could leave
// held for ever.
class WorkspacePool {
  struct Return {
    WorkspacePool* pool;

    void operator()(Workspace* workspace) const {
      for (Arena& arena : workspace->arenas) arena.grow();
      ++workspace->calls;
      for (std::atomic<Workspace*>& slot : pool->idle_) {
        Workspace* empty = nullptr;
        if (slot.compare_exchange_strong(empty, workspace)) return;
      }
      delete workspace;
    }
  };

 public:
  ~WorkspacePool() {
    for (std::atomic<Workspace*>& slot : idle_) delete slot.load();
  }

  std::unique_ptr<Workspace, Return> borrow() {
    for (std::atomic<Workspace*>& slot : idle_) {
      if (!slot.load(std::memory_order_relaxed)) continue;
      if (Workspace* found = slot.exchange(nullptr)) return {found, {this}};
    }
    return {new Workspace, {this}};
  }

 private:
  std::array<std::atomic<Workspace*>, 64> idle_{};
};

}  // namespace pyrecipe::cpu
