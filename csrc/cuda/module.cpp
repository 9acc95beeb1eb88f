// The CUDA kernels' Python module. It imports on a machine with no driver.
#include "layer_bindings.h"
#include "update_bindings.h"

PYBIND11_MODULE(PYRECIPE_MODULE, module) {
  using namespace pyrecipe::cuda;
  pybind11::enum_<Format>(module, "Format", pybind11::module_local())
      .value("float32", Format::kFloat32)
      .value("tf32", Format::kTf32)
      .value("float16", Format::kFloat16)
      .value("bfloat16", Format::kBFloat16);
  bind_layer(module);
  bind_updates(module);

  module.attr("architectures") = PYRECIPE_ARCHITECTURES;
  module.attr("toolkit_version") = CUDART_VERSION;
  module.def("driver_version", [] {
    int version;
    PYRECIPE_CHECK(cudaDriverGetVersion, &version);
    return version;
  });
}
