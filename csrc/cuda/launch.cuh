// Checked kernel launches.
#pragma once

#include "api.h"

namespace pyrecipe::cuda {

inline constexpr int kLanes = 32, kWarps = 8, kThreads = kLanes * kWarps;

struct Grid {
  dim3 blocks;
  int shared_bytes = 0;
  // The driver then runs all the blocks at once or refuses, so they may wait for each other.
  bool cooperative = false;
  int threads = kThreads;
};

// Lets `kernel` take all the dynamic shared memory that a block can have, and returns how much.
template <class Kernel>
int allow_most_shared_memory(Kernel kernel) {
  cudaFuncAttributes attributes;
  PYRECIPE_CHECK(cudaFuncGetAttributes, &attributes, kernel);
  const int bytes = device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin) -
                    static_cast<int>(attributes.sharedSizeBytes);
  PYRECIPE_CHECK(cudaFuncSetAttribute, kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
  return bytes;
}

template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), const Grid& grid, cudaStream_t stream,
            const Arguments&... arguments) {
  cudaLaunchAttribute cooperative{};
  cooperative.id = cudaLaunchAttributeCooperative;
  cooperative.val.cooperative = 1;
  cudaLaunchConfig_t config{};
  config.gridDim = grid.blocks;
  config.blockDim = dim3(grid.threads);
  config.dynamicSmemBytes = grid.shared_bytes;
  config.stream = stream;
  config.attrs = &cooperative;
  config.numAttrs = grid.cooperative ? 1 : 0;
  PYRECIPE_CHECK(cudaLaunchKernelEx, &config, kernel, arguments...);
}

}  // namespace pyrecipe::cuda
