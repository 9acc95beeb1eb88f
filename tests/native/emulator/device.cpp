// The emulator's scheduler. It is compiled without sanitizers, so its own state is no race.
#include "device.h"

#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <vector>

extern "C" {
__attribute__((weak)) void* __tsan_get_current_fiber();
__attribute__((weak)) void* __tsan_create_fiber(unsigned flags);
__attribute__((weak)) void __tsan_switch_to_fiber(void* fiber, unsigned flags);
__attribute__((weak)) void __tsan_acquire(const void* address);
__attribute__((weak)) void __tsan_release(const void* address);
}

namespace emulator {

Properties emulated_device;
dim3 gridDim;

namespace {

constexpr std::size_t kStackBytes = 128 << 10;
constexpr unsigned kLanes = 32, kSwitchWithoutOrder = 1;

void acquire(const void* address) { __tsan_acquire ? __tsan_acquire(address) : void(); }
void release(const void* address) { __tsan_release ? __tsan_release(address) : void(); }

struct Meeting {
  unsigned arrived = 0, round = 0;
};

struct Warp {
  Meeting meeting;
  void* operands[kLanes];
};

struct Block {
  dim3 index;
  void* shared;
  Meeting meeting;
  char order[2];  // By the round's parity, or a fast thread's next arrival would order too much.
  Warp warps[32];
};

struct Fiber {
  ucontext_t context;
  void* sanitizer;
  Block* block;
  unsigned thread;
  bool done;
  const unsigned* waits_on = nullptr;  // Until it no longer holds `seen`.
  unsigned seen;
  bool has_polled;
  std::uint32_t polled;
};

std::deque<Fiber> fibers;  // Kept between launches: each is costly to start under a sanitizer.
Fiber scheduler, *current;
const Launch* launched;
const char* failure;
char launch_begun, launch_ended;

void switch_to(Fiber& next) {
  Fiber& previous = *current;
  current = &next;
  if (__tsan_switch_to_fiber) __tsan_switch_to_fiber(next.sanitizer, kSwitchWithoutOrder);
  swapcontext(&previous.context, &next.context);
}

void wait_for_change(const unsigned& value) {
  current->waits_on = &value;
  current->seen = value;
  switch_to(scheduler);
}

void serve_launches() {
  for (;;) {
    acquire(&launch_begun);
    launched->kernel(launched->arguments);
    release(&launch_ended);
    current->done = true;
    switch_to(scheduler);
  }
}

void add_fiber() {
  Fiber& fiber = fibers.emplace_back();
  getcontext(&fiber.context);
  fiber.context.uc_stack.ss_sp =
      mmap(nullptr, kStackBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  fiber.context.uc_stack.ss_size = kStackBytes;
  makecontext(&fiber.context, serve_launches, 0);
  // AddressSanitizer would otherwise clear the shadow of this whole stack at every switch.
  fiber.context.uc_stack.ss_size = 0;
  fiber.sanitizer = __tsan_create_fiber ? __tsan_create_fiber(0) : nullptr;
}

// Runs one block as far as it can go. Returns whether any thread moved.
bool advance(std::size_t first, unsigned threads) {
  bool moved = false;
  for (bool again = true; again && !failure;) {
    again = false;
    for (unsigned thread = 0; thread < threads && !failure; ++thread) {
      Fiber& fiber = fibers[first + thread];
      if (fiber.done || (fiber.waits_on && *fiber.waits_on == fiber.seen)) continue;
      fiber.waits_on = nullptr;
      switch_to(fiber);
      moved = again = true;
    }
  }
  return moved;
}

void run_together(unsigned first_block, unsigned count) {
  const unsigned threads = launched->block.x;
  std::vector<Block> blocks(count);
  while (fibers.size() < count * threads) add_fiber();
  for (unsigned b = 0; b < count; ++b) {
    blocks[b].index = {(first_block + b) % launched->grid.x, (first_block + b) / launched->grid.x};
    // Exactly its size, for AddressSanitizer, and NaN in every format until it is written.
    blocks[b].shared = std::malloc(launched->shared_bytes);
    std::memset(blocks[b].shared, 0xff, launched->shared_bytes);
    for (unsigned thread = 0; thread < threads; ++thread) {
      Fiber& fiber = fibers[b * threads + thread];
      fiber.block = &blocks[b];
      fiber.thread = thread;
      fiber.done = false;
    }
  }
  release(&launch_begun);
  for (bool moved = true; moved;) {
    moved = false;
    for (unsigned b = 0; b < count; ++b) moved |= advance(b * threads, threads);
  }
  const auto is_done = [](const Fiber& fiber) { return fiber.done; };
  if (!failure && !std::all_of(fibers.begin(), fibers.begin() + count * threads, is_done)) {
    failure = "the kernel hangs";
  }
  acquire(&launch_ended);
  for (Block& block : blocks) std::free(block.shared);
  if (failure) fibers.clear();  // They are stuck inside the kernel.
}

}  // namespace

const char* run(const Launch& launch) {
  const unsigned blocks = launch.grid.x * launch.grid.y, resident = emulated_device.processors;
  if (blocks == 0 || launch.shared_bytes > std::size_t(emulated_device.shared_bytes)) {
    return "invalid configuration";
  }
  if (launch.cooperative && (!emulated_device.cooperative || blocks > resident)) {
    return "too many blocks in cooperative launch";
  }
  ++emulated_device.launches;
  launched = &launch;
  gridDim = launch.grid;
  failure = nullptr;
  current = &scheduler;
  scheduler.sanitizer = __tsan_get_current_fiber ? __tsan_get_current_fiber() : nullptr;
  for (unsigned first = 0; first < blocks && !failure; first += resident) {
    run_together(first, std::min(resident, blocks - first));
  }
  return failure;
}

dim3 thread_index() { return {current->thread, 0}; }
dim3 block_index() { return current->block->index; }
void* shared_memory() { return current->block->shared; }

void fail(const char* message) {
  failure = message;
  switch_to(scheduler);
}

void sync_block() {
  Meeting& meeting = current->block->meeting;
  const char* order = current->block->order + meeting.round % 2;
  release(order);
  if (++meeting.arrived < launched->block.x) {
    wait_for_change(meeting.round);
  } else {
    meeting = {0, meeting.round + 1};
  }
  acquire(order);
}

void increment_release(std::uint32_t* counter) {
  if (!launched->cooperative) fail("a grid barrier in a launch that is not cooperative");
  release(counter);
  ++*counter;
  current->has_polled = false;
}

std::uint32_t load_acquire(const std::uint32_t* counter) {
  // A second read with no arrival between is a spin: there is nothing to do until a change.
  if (current->has_polled && current->polled == *counter) wait_for_change(*counter);
  current->has_polled = true;
  current->polled = *counter;
  acquire(counter);
  return *counter;
}

void with_warp(void* operands, void (*combine)(void* const*)) {
  Warp& warp = current->block->warps[current->thread / kLanes];
  warp.operands[current->thread % kLanes] = operands;
  if (++warp.meeting.arrived < kLanes) return wait_for_change(warp.meeting.round);
  combine(warp.operands);
  warp.meeting = {0, warp.meeting.round + 1};
}

}  // namespace emulator
