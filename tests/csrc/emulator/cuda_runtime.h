// As much of CUDA's language and runtime as csrc/cuda uses. A launch has ended when it returns.
#pragma once

#include <cmath>
#include <cstring>

#include "device.h"

#define __global__
#define __device__
#define __forceinline__ inline
#define __grid_constant__
#define __launch_bounds__(...)
#define threadIdx emulator::thread_index()
#define blockIdx emulator::block_index()
#define __syncthreads emulator::sync_block
#define CUDART_VERSION 13000

using emulator::gridDim;

inline float __uint_as_float(std::uint32_t bits) { return __builtin_bit_cast(float, bits); }
inline std::uint32_t __float_as_uint(float value) {
  return __builtin_bit_cast(std::uint32_t, value);
}

using cudaError_t = const char*;
using cudaStream_t = struct Stream*;
using cudaDeviceAttr = int emulator::Properties::*;

inline constexpr cudaError_t cudaSuccess = nullptr;
inline constexpr cudaDeviceAttr cudaDevAttrMultiProcessorCount = &emulator::Properties::processors;
inline constexpr cudaDeviceAttr cudaDevAttrCooperativeLaunch = &emulator::Properties::cooperative;
inline constexpr cudaDeviceAttr cudaDevAttrMaxSharedMemoryPerBlockOptin =
    &emulator::Properties::shared_bytes;
enum { cudaLaunchAttributeCooperative = 1, cudaFuncAttributeMaxDynamicSharedMemorySize };

struct cudaLaunchAttribute {
  int id;
  struct {
    int cooperative;
  } val;
};

struct cudaLaunchConfig_t {
  dim3 gridDim, blockDim;
  std::size_t dynamicSmemBytes;
  cudaStream_t stream;
  cudaLaunchAttribute* attrs;
  unsigned numAttrs;
};

inline const char* cudaGetErrorString(cudaError_t error) { return error; }
inline cudaError_t cudaGetLastError() { return cudaSuccess; }
inline cudaError_t cudaSetDevice(int) { return cudaSuccess; }
inline cudaError_t cudaGetDevice(int* device) { return *device = 0, cudaSuccess; }
inline cudaError_t cudaDriverGetVersion(int* version) {
  return *version = CUDART_VERSION, cudaSuccess;
}

inline cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int) {
  return *value = emulator::emulated_device.*attribute, cudaSuccess;
}

inline cudaError_t cudaMemsetAsync(void* memory, int byte, std::size_t count, cudaStream_t) {
  return std::memset(memory, byte, count), cudaSuccess;
}

struct cudaFuncAttributes {
  std::size_t sharedSizeBytes;
};

template <class Kernel>
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, Kernel) {
  return attributes->sharedSizeBytes = emulator::emulated_device.static_shared_bytes, cudaSuccess;
}

template <class Kernel>
cudaError_t cudaFuncSetAttribute(Kernel, int, int bytes) {
  const emulator::Properties& device = emulator::emulated_device;
  return bytes + device.static_shared_bytes <= device.shared_bytes ? cudaSuccess
                                                                   : "invalid argument";
}

template <class Kernel>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, Kernel, int, int bytes) {
  return *blocks = bytes <= emulator::emulated_device.shared_bytes, cudaSuccess;
}

template <class Kernel, class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, Kernel kernel,
                               const Arguments&... arguments) {
  const auto call = [&] { kernel(arguments...); };
  return emulator::run({config->gridDim, config->blockDim, config->dynamicSmemBytes,
                        config->numAttrs && config->attrs->val.cooperative,
                        [](const void* erased) { (*static_cast<decltype(&call)>(erased))(); },
                        &call});
}
