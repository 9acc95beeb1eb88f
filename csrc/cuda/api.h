// What all of the CUDA kernels' interfaces share. No .h file here needs nvcc.
//
// Calls queue work on `stream`, on the current device, and neither wait for it nor allocate.
#pragma once

#include <cuda_runtime.h>

#include <stdexcept>
#include <string>

#include "../portable.h"

namespace pyrecipe::cuda {

inline void check(cudaError_t status, const char* call) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Or the next call would report this error again.
  throw std::runtime_error(std::string(call) + " failed: " + cudaGetErrorString(status) +
                           "; `pyrecipe doctor` checks the set-up");
}

#define PYRECIPE_CHECK(function, ...) ::pyrecipe::cuda::check(function(__VA_ARGS__), #function)

// kTf32 is float32 in memory, and multiplies on tensor cores.
enum class Format { kFloat32, kTf32, kFloat16, kBFloat16 };

// A matrix whose format is known only at run time.
struct AnyMatrix {
  void* data;
  Format format;
  Index row_stride, column_stride;
};

PYRECIPE_INLINE constexpr bool is_16_bit(Format format) {
  return format == Format::kFloat16 || format == Format::kBFloat16;
}

PYRECIPE_INLINE constexpr int bytes_of(Format format) { return is_16_bit(format) ? 2 : 4; }

// The address `count` values into an array. An absent array stays absent.
template <class Void>
PYRECIPE_INLINE Void* advanced(Void* array, Format format, Index count) {
  return array ? (char*)array + count * bytes_of(format) : nullptr;
}

// Gives out the parts of one allocation, by their offsets.
class WorkspaceLayout {
 public:
  Index reserve(Index bytes) {
    const Index offset = size_;
    size_ += round_up(bytes, kAlignment);
    return offset;
  }

  Index size() const { return size_; }

 private:
  static constexpr Index kAlignment = 256;  // What cuBLAS's fastest kernels ask for.
  Index size_ = 0;
};

template <class T>
PYRECIPE_INLINE T* part_at(void* workspace, Index offset) {
  return reinterpret_cast<T*>(static_cast<char*>(workspace) + offset);
}

inline int device_attribute(cudaDeviceAttr attribute) {
  int device, value;
  PYRECIPE_CHECK(cudaGetDevice, &device);
  PYRECIPE_CHECK(cudaDeviceGetAttribute, &value, attribute, device);
  return value;
}

}  // namespace pyrecipe::cuda
