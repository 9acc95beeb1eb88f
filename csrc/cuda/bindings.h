// What the module's bindings share. Python passes each structure as a tuple of its fields.
#pragma once

#include <tuple>

#include "../address.h"
#include "api.h"

namespace pyrecipe::cuda {

using Any = Address<void>;
using Indices = Address<const Index>;
using Queue = std::tuple<int, Any>;  // A device and a stream on it.
using MatrixFields = std::tuple<Any, Format, Index, Index>;
using WithoutGil = pybind11::call_guard<pybind11::gil_scoped_release>;

template <class Structure, class Fields>
Structure from(const Fields& fields) {
  return std::apply([](const auto&... field) { return Structure{field...}; }, fields);
}

// Python has made the device torch's current one. This binds it to a thread that is new to CUDA.
inline cudaStream_t enter(const Queue& queue) {
  PYRECIPE_CHECK(cudaSetDevice, std::get<0>(queue));
  return static_cast<cudaStream_t>(std::get<1>(queue).pointer);
}

}  // namespace pyrecipe::cuda
