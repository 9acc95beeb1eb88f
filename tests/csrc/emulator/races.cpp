#include "races.h"

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <unordered_map>
#include <vector>

namespace emulator::races {
namespace {

constexpr unsigned kSeveralThreads = ~0u;
constexpr std::size_t kSmallestValueBytes = 2;

// For each block, how many of its rounds (the stretches between its barriers) are known to be over.
using Clock = std::vector<unsigned>;

struct Access {
  unsigned block, thread, round;
};

struct History {
  std::vector<Access> writes, reads;  // The last write, and each block's last read since.
};

// A block's n-th wait takes the other blocks' n-th releases. It may also see later ones, but only
// by the luck of the schedule.
struct Counter {
  std::unordered_map<unsigned, unsigned> arrivals;  // By block.
  std::unordered_map<unsigned, Clock> released;     // By n.
};

std::vector<Clock> known, acquired;  // What is acquired becomes known at the next barrier.
std::unordered_map<const void*, Counter> counters;
std::unordered_map<std::uintptr_t, History> histories;

void merge(Clock& into, const Clock& other) {
  into.resize(std::max(into.size(), other.size()));
  for (std::size_t i = 0; i < other.size(); ++i) into[i] = std::max(into[i], other[i]);
}

const char* conflict(const std::vector<Access>& earlier, const Access& now) {
  for (const Access& before : earlier) {
    const bool same_thread = before.block == now.block && before.thread == now.thread;
    if (same_thread || before.round < known[now.block][before.block]) continue;
    static char message[100];
    std::snprintf(message, sizeof message, "data race %s: thread %u of block %u, after block %u",
                  before.block == now.block ? "within a block" : "between blocks", now.thread,
                  now.block, before.block);
    return message;
  }
  return nullptr;
}

void note_read(std::vector<Access>& reads, const Access& now) {
  for (Access& read : reads) {
    if (read.block != now.block) continue;
    const bool shared = read.round == now.round && read.thread != now.thread;
    read = {now.block, shared ? kSeveralThreads : now.thread, now.round};
    return;
  }
  reads.push_back(now);
}

}  // namespace

void begin_launch(unsigned blocks) {
  known.assign(blocks, Clock(blocks));
  acquired.assign(blocks, {});
  counters.clear();
  histories.clear();
}

void pass_barrier(unsigned block) {
  merge(known[block], acquired[block]);
  ++known[block][block];
}

void release(unsigned block, const void* address) {
  Counter& counter = counters[address];
  merge(counter.released[++counter.arrivals[block]], known[block]);
}

void acquire(unsigned block, const void* address) {
  Counter& counter = counters[address];
  merge(acquired[block], counter.released[counter.arrivals[block]]);
}

const char* access(unsigned block, unsigned thread, const void* address, std::size_t bytes,
                   bool is_write) {
  const Access now{block, thread, known[block][block]};
  for (std::size_t offset = 0; offset < bytes; offset += kSmallestValueBytes) {
    History& history = histories[reinterpret_cast<std::uintptr_t>(address) + offset];
    if (const char* race = conflict(history.writes, now)) return race;
    if (!is_write) {
      note_read(history.reads, now);
      continue;
    }
    if (const char* race = conflict(history.reads, now)) return race;
    history.writes.assign(1, now);
    history.reads.clear();
  }
  return nullptr;
}

}  // namespace emulator::races
