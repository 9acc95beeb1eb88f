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
};

template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), const Grid& grid, cudaStream_t stream,
            const Arguments&... arguments) {
  cudaLaunchAttribute cooperative{};
  cooperative.id = cudaLaunchAttributeCooperative;
  cooperative.val.cooperative = 1;
  cudaLaunchConfig_t config{};
  config.gridDim = grid.blocks;
  config.blockDim = dim3(kThreads);
  config.dynamicSmemBytes = grid.shared_bytes;
  config.stream = stream;
  config.attrs = &cooperative;
  config.numAttrs = grid.cooperative ? 1 : 0;
  PYRECIPE_CHECK(cudaLaunchKernelEx, &config, kernel, arguments...);
}

}  // namespace pyrecipe::cuda
