// The CUDA kernels' Python module. It imports on a machine with no driver.
#include <tuple>

#include "../address.h"
#include "api.h"

namespace pyrecipe::cuda {
namespace {

// Python passes each of api.h's structures as a tuple of its fields.
using Any = Address<void>;
using Indices = Address<const Index>;
using Queue = std::tuple<int, Any>;  // A device and a stream on it.
using MatrixFields = std::tuple<Any, Format, Index, Index>;
using RecurrenceFields = std::tuple<Any, Indices, bool, int, bool, Any>;
using TokenFields = std::tuple<MatrixFields, Indices, Indices, Index, Index, Index>;
using ScalarFields = std::tuple<Address<const double>, double>;
using RmspropFields = std::tuple<Format, Any, Any, Any, Any, ScalarFields, RmspropOptions>;

template <class Structure, class Fields>
Structure from(const Fields& fields) {
  return std::apply([](const auto&... field) { return Structure{field...}; }, fields);
}

TokenRows token_rows(const TokenFields& fields) {
  const auto& [rows, sorted_ids, order, count, width, vocabulary] = fields;
  return {from<AnyMatrix>(rows), sorted_ids, order, count, width, vocabulary};
}

Rmsprop rmsprop_step(const RmspropFields& fields) {
  const auto& [format, weight, mean_square, mean, velocity, lr, options] = fields;
  return {format,
          weight,
          mean_square,
          mean,
          velocity,
          from<Scalar>(lr),
          RmspropSettings<float>::from(0, options)};
}

// Python has made the device torch's current one. This binds it to a thread that is new to CUDA.
cudaStream_t enter(const Queue& queue) {
  PYRECIPE_CHECK(cudaSetDevice, std::get<0>(queue));
  return static_cast<cudaStream_t>(std::get<1>(queue).pointer);
}

void bind_kernels(pybind11::module_ module) {
  const pybind11::call_guard<pybind11::gil_scoped_release> without_gil;

  module.def(
      "plan",
      [](int device, Format format, bool backward, int hidden, int batch, int steps,
         bool allow_persistent) {
        PYRECIPE_CHECK(cudaSetDevice, device);
        return plan_recurrence(format, backward, hidden, batch, steps, allow_persistent);
      },
      without_gil);

  module.def(
      "gru_forward",
      [](const Queue& queue, const Plan& plan, const RecurrenceFields& recurrence,
         const MatrixFields& inputs, Index vocabulary, Indices ids, Any bias_ih, Any bias_hh,
         Any initial, Any output, Any last, Any saved) {
        gru_forward(plan, from<Recurrence>(recurrence),
                    {from<AnyMatrix>(inputs), ids, vocabulary, bias_ih, bias_hh, initial, output,
                     last, saved},
                    enter(queue));
      },
      without_gil);

  module.def(
      "gru_backward",
      [](const Queue& queue, const Plan& plan, const RecurrenceFields& recurrence, Any d_output,
         Any d_last, Any saved, Any d_gates, Any d_initial) {
        gru_backward(plan, from<Recurrence>(recurrence),
                     {d_output, d_last, saved, d_gates, d_initial}, enter(queue));
      },
      without_gil);

  module.def(
      "sum_by_token",
      [](const Queue& queue, const TokenFields& tokens, const MatrixFields& sums, bool by_id) {
        sum_by_token(token_rows(tokens), from<AnyMatrix>(sums), by_id, enter(queue));
      },
      without_gil);

  module.def(
      "rmsprop",
      [](const Queue& queue, const RmspropFields& step, Any grad, Index count) {
        rmsprop(rmsprop_step(step), grad, count, enter(queue));
      },
      without_gil);

  module.def(
      "rmsprop_rows",
      [](const Queue& queue, const RmspropFields& step, const TokenFields& grad,
         Address<Index> row_steps, const ScalarFields& now) {
        rmsprop_rows(rmsprop_step(step), token_rows(grad), row_steps, from<Scalar>(now),
                     enter(queue));
      },
      without_gil);
}

}  // namespace
}  // namespace pyrecipe::cuda

PYBIND11_MODULE(PYRECIPE_MODULE, module) {
  using namespace pyrecipe::cuda;
  pybind11::enum_<Format>(module, "Format", pybind11::module_local())
      .value("float32", Format::kFloat32)
      .value("tf32", Format::kTf32)
      .value("float16", Format::kFloat16)
      .value("bfloat16", Format::kBFloat16);
  pybind11::class_<Plan>(module, "Plan", pybind11::module_local())
      .def_readonly("persistent", &Plan::persistent)
      .def_readonly("blocks", &Plan::blocks)
      .def_readonly("groups", &Plan::groups)
      .def_readonly("spans", &Plan::spans)
      .def_readonly("resident_spans", &Plan::resident_spans)
      .def_readonly("workspace_bytes", &Plan::workspace_bytes);
  bind_kernels(module);

  module.attr("architectures") = PYRECIPE_ARCHITECTURES;
  module.attr("toolkit_version") = CUDART_VERSION;
  module.def("driver_version", [] {
    int version;
    PYRECIPE_CHECK(cudaDriverGetVersion, &version);
    return version;
  });
}
