// A GPU, as far as the kernels can tell. Each of its threads is a fiber that runs until it has to
// wait. Built with -fsanitize=thread, the kernels also go through the check of races.h.
#pragma once

#include <cstddef>
#include <cstdint>

struct dim3 {
  dim3(unsigned x = 1, unsigned y = 1) : x(x), y(y) {}
  unsigned x, y;
};

namespace emulator {

// Tests set these through ctypes.
struct Properties {
  int processors = 16;
  int shared_bytes = 227 << 10;
  int cooperative = 1;
  int static_shared_bytes = 0;  // Of every kernel.
  int launches = 0;             // Counts up.
  int products = 0;             // So do the calls of cuBLAS.
  int lost_arrivals = 0;        // This many of the next at a grid barrier have no effect.
};

extern "C" __attribute__((visibility("default"))) Properties emulated_device;

struct Launch {
  dim3 grid, block;
  std::size_t shared_bytes;
  bool cooperative;
  void (*kernel)(const void*);
  const void* arguments;
};

// Returns null, or why the launch failed.
const char* run(const Launch& launch);

extern dim3 gridDim;
dim3 thread_index();
dim3 block_index();
void* shared_memory();

void sync_block();
void increment_release(std::uint32_t* counter);
std::uint32_t load_acquire(const std::uint32_t* counter);
void fail(const char* message);

// Returns once all 32 lanes have called it, and the last has called `combine` with their operands.
// Like mma.sync, it orders no memory.
void with_warp(void* operands, void (*combine)(void* const* operands));

enum class Mma { kFloat16K8, kFloat16K16, kBFloat16K16, kTf32K8 };

void mma(Mma shape, float* c, const std::uint32_t* a, const std::uint32_t* b);
float float16_value(std::uint16_t bits);
std::uint16_t float16_bits(float value);

}  // namespace emulator
