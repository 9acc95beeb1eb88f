// The race check. Two accesses to the same bytes in one launch, one of them a write, must be
// ordered by a block's barrier, or by barriers joined by a release and an acquire. That does not
// depend on the order in which the emulator happens to run the threads.
#pragma once

#include <cstddef>

namespace emulator::races {

void begin_launch(unsigned blocks);
void pass_barrier(unsigned block);
void release(unsigned block, const void* counter);
void acquire(unsigned block, const void* counter);

// Returns null, or a description of the race.
const char* access(unsigned block, unsigned thread, const void* address, std::size_t bytes,
                   bool is_write);

}  // namespace emulator::races
