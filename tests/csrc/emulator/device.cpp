// The emulator's scheduler.
#include "device.h"

#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <deque>
#include <vector>

#include "races.h"

namespace emulator {

Properties emulated_device;
dim3 gridDim;

namespace {

constexpr std::size_t kStackBytes = 128 << 10;
constexpr unsigned kLanes = 32;
constexpr unsigned kMostFutilePolls = 1 << 28;  // A thread that makes more would never give up.

struct Meeting {
  unsigned arrived = 0, round = 0;
};

struct Warp {
  Meeting meeting;
  void* operands[kLanes];
};

struct Block {
  unsigned number;
  void* shared;
  Meeting meeting;
  Warp warps[32];
};

struct Fiber {
  ucontext_t context;
  char* stack;
  Block* block;
  unsigned thread;
  bool done;
  const unsigned* waits_on = nullptr;  // Until it no longer holds `seen`.
  unsigned seen;
  bool has_polled;
  std::uint32_t polled;
  bool is_spinning = false;
};

std::deque<Fiber> fibers;  // Kept between launches: each is costly to start under a sanitizer.
Fiber scheduler, *current = &scheduler;
const Launch* launched;
const char* failure;
unsigned futile_polls_left;  // Above zero only once no thread of the launch can move.
std::deque<std::vector<unsigned char>> shared_memories;  // Of this launch's blocks.

void switch_to(Fiber& next) {
  Fiber& previous = *current;
  current = &next;
  swapcontext(&previous.context, &next.context);
}

void wait_for_change(const unsigned& value) {
  current->waits_on = &value;
  current->seen = value;
  switch_to(scheduler);
}

void serve_launches() {
  for (;;) {
    launched->kernel(launched->arguments);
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
  fiber.stack = static_cast<char*>(fiber.context.uc_stack.ss_sp);
  makecontext(&fiber.context, serve_launches, 0);
  // AddressSanitizer would otherwise clear the shadow of this whole stack at every switch.
  fiber.context.uc_stack.ss_size = 0;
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

// When nothing else can move, a thread at a grid barrier polls on, as it would on a GPU.
void spin_in_vain(std::size_t threads) {
  const auto end = fibers.begin() + threads;
  const auto spinner =
      std::find_if(fibers.begin(), end, [](const Fiber& fiber) { return fiber.is_spinning; });
  if (failure || spinner == end) return;
  futile_polls_left = kMostFutilePolls;
  switch_to(*spinner);
  futile_polls_left = 0;
}

void run_together(unsigned first_block, unsigned count) {
  const unsigned threads = launched->block.x;
  std::vector<Block> blocks(count);
  while (fibers.size() < count * threads) add_fiber();
  for (unsigned b = 0; b < count; ++b) {
    blocks[b].number = first_block + b;
    // Exactly its size, for AddressSanitizer, and NaN in every format until it is written.
    blocks[b].shared = shared_memories.emplace_back(launched->shared_bytes, 0xff).data();
    for (unsigned thread = 0; thread < threads; ++thread) {
      Fiber& fiber = fibers[b * threads + thread];
      fiber.block = &blocks[b];
      fiber.thread = thread;
      fiber.done = false;
    }
  }
  for (bool moved = true; moved;) {
    moved = false;
    for (unsigned b = 0; b < count; ++b) moved |= advance(b * threads, threads);
  }
  spin_in_vain(count * threads);
  const auto is_done = [](const Fiber& fiber) { return fiber.done; };
  if (!failure && !std::all_of(fibers.begin(), fibers.begin() + count * threads, is_done)) {
    failure = "the kernel hangs";
  }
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
  shared_memories.clear();
  races::begin_launch(blocks);
  for (unsigned first = 0; first < blocks && !failure; first += resident) {
    run_together(first, std::min(resident, blocks - first));
  }
  return failure;
}

dim3 thread_index() { return {current->thread, 0}; }
dim3 block_index() {
  return {current->block->number % gridDim.x, current->block->number / gridDim.x};
}
void* shared_memory() { return current->block->shared; }

void fail(const char* message) {
  failure = message;
  switch_to(scheduler);
}

void sync_block() {
  Meeting& meeting = current->block->meeting;
  if (++meeting.arrived < launched->block.x) {
    wait_for_change(meeting.round);
  } else {
    meeting = {0, meeting.round + 1};
    races::pass_barrier(current->block->number);
  }
}

void increment_release(std::uint32_t* counter) {
  if (!launched->cooperative) fail("a grid barrier in a launch that is not cooperative");
  races::release(current->block->number, counter);
  if (emulated_device.lost_arrivals > 0) {
    --emulated_device.lost_arrivals;
  } else {
    ++*counter;
  }
  current->has_polled = false;
}

std::uint32_t load_acquire(const std::uint32_t* counter) {
  if (futile_polls_left > 0) {
    if (--futile_polls_left == 0) fail("the kernel hangs");
    return *counter;
  }
  // A second read with no arrival between is a spin: there is nothing to do until a change.
  if (current->has_polled && current->polled == *counter) {
    current->is_spinning = true;
    wait_for_change(*counter);
    current->is_spinning = false;
  }
  current->has_polled = true;
  current->polled = *counter;
  races::acquire(current->block->number, counter);
  return *counter;
}

void with_warp(void* operands, void (*combine)(void* const*)) {
  Warp& warp = current->block->warps[current->thread / kLanes];
  warp.operands[current->thread % kLanes] = operands;
  if (++warp.meeting.arrived < kLanes) return wait_for_change(warp.meeting.round);
  combine(warp.operands);
  warp.meeting = {0, warp.meeting.round + 1};
}

static void note_access(const void* address, std::size_t bytes, bool is_write) {
  const auto place = reinterpret_cast<std::uintptr_t>(address);
  const bool is_local = place - reinterpret_cast<std::uintptr_t>(current->stack) < kStackBytes;
  if (current == &scheduler || is_local) return;
  const char* race =
      races::access(current->block->number, current->thread, address, bytes, is_write);
  if (race) fail(race);
}

// -fsanitize=thread makes the kernels call these at each access. ThreadSanitizer's own library
// tells 256 threads apart, which is one block, so it would miss races between blocks.
#define ACCESS_HOOKS(bytes)                                                      \
  void __tsan_read##bytes(void* address) { note_access(address, bytes, false); } \
  void __tsan_write##bytes(void* address) { note_access(address, bytes, true); }

extern "C" {
ACCESS_HOOKS(1)
ACCESS_HOOKS(2)
ACCESS_HOOKS(4)
ACCESS_HOOKS(8)
ACCESS_HOOKS(16)
void __tsan_read_range(void* address, std::size_t bytes) { note_access(address, bytes, false); }
void __tsan_write_range(void* address, std::size_t bytes) { note_access(address, bytes, true); }
void __tsan_vptr_update(void*, void*) {}
void __tsan_vptr_read(void*) {}
void __tsan_init() {}
void __tsan_func_entry(void*) {}
void __tsan_func_exit() {}
}

}  // namespace emulator
