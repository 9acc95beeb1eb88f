// Binds inference through a whole stack: on torch's weights in place, packed, and as a stream.
#pragma once

#include <pybind11/stl.h>

#include "int8_weights.h"
#include "layer_bindings.h"
#include "stream.h"

namespace pyrecipe::cpu {

using ShapeFields = std::tuple<Index, Index, Index, Index, Index, bool, bool>;
using CallFields = std::tuple<In<float>, In<Index>, In<Index>, In<bool>, In<float>, In<float>,
                              Out<float>, Out<float>, Out<float>, In<Index>, Index, Index, int>;

inline StackCall stack_call(const CallFields& fields) {
  const auto& [input, ids, reverse_ids, resets, h, c, last_h, last_c, output, batch_sizes, steps,
               batch, threads] = fields;
  return {input,  {ids, reverse_ids}, resets, {h, c}, {last_h, last_c},
          output, batch_sizes,        steps,  batch,  threads};
}

// For the layers that run on torch's weights. It is never destroyed, as a thread may outlast it.
inline WorkspacePool& shared_workspaces() {
  static WorkspacePool& pool = *new WorkspacePool;
  return pool;
}

template <class Cell>
void bind_stack_of(pybind11::module_ module) {
  module.def(
      "run_in_place",
      [](const ShapeFields& fields, const std::vector<In<float>>& flat, const CallFields& call) {
        const auto shape = from<StackShape>(fields);
        const auto weights = DirectionWeights::of(flat, shape);
        const auto run = [&](Index index, const auto& arrays, const Steps& steps, int threads,
                             History history) {
          const DirectionWeights& own = weights[index];
          forward<Cell, FloatFormat<float>>(arrays, {own.ih, own.hh, own.hr},
                                            shape.sizes(index / shape.directions), steps, threads,
                                            history);
        };
        run_stack<Cell>(shape, weights, stack_call(call), *shared_workspaces().borrow(), run);
      },
      WithoutGil());

  module.def(
      "pack",
      [](const ShapeFields& fields, const std::vector<In<float>>& flat,
         bool int8) -> std::shared_ptr<PackedStack> {
        const auto shape = from<StackShape>(fields);
        const auto weights = DirectionWeights::of(flat, shape);
        if (int8) return std::make_shared<PackedStackOf<Cell, Int8Format>>(shape, weights);
        return std::make_shared<PackedStackOf<Cell, FloatFormat<float>>>(shape, weights);
      },
      WithoutGil());
}

// Stands in the type's own slot, since pybind11's dispatch takes as long as a small frame.
inline PyObject* call_stream(PyObject* self, PyObject* arguments, PyObject* keywords) {
  if (PyTuple_GET_SIZE(arguments) != 1 || (keywords && PyDict_Size(keywords))) {
    return PyErr_Format(PyExc_TypeError, "a stream takes one positional argument, the input");
  }
  try {
    return pybind11::handle(self).cast<Stream&>()(PyTuple_GET_ITEM(arguments, 0)).release().ptr();
  } catch (pybind11::error_already_set& error) {
    error.restore();
  } catch (const pybind11::builtin_exception& error) {
    error.set_error();
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
  return nullptr;
}

// Call after `bind_cells`.
inline void bind_stacks(pybind11::module_ module) {
  pybind11::class_<Stream>(module, "Stream", pybind11::module_local(),
                           pybind11::custom_type_setup(
                               [](PyHeapTypeObject* type) { type->ht_type.tp_call = call_stream; }))
      .def("reset", &Stream::reset)
      .def_property("state", &Stream::state, &Stream::set_state);
  pybind11::class_<PackedStack, std::shared_ptr<PackedStack>>(module, "PackedStack",
                                                              pybind11::module_local())
      .def(
          "run",
          [](const PackedStack& stack, const CallFields& call) {
            stack.run(stack_call(call), *stack.borrow_workspace());
          },
          WithoutGil())
      .def(
          "unpack",
          [](const PackedStack& stack, const std::vector<Out<float>>& flat) {
            stack.unpack(DirectionArrays<float>::of(flat, stack.shape));
          },
          WithoutGil())
      .def("for_numpy", [](std::shared_ptr<PackedStack> stack, int threads) {
        return NumpyStack(std::move(stack), threads);
      });
  pybind11::class_<NumpyStack>(module, "NumpyStack", pybind11::module_local())
      .def("padded", &NumpyStack::padded)
      .def("packed", &NumpyStack::packed)
      .def("stream", [](const NumpyStack& layer, Index batch) { return Stream(layer, batch); });
  for_each_cell([&](auto cell) { bind_stack_of<decltype(cell)>(module.attr(cell.kName)); });
  module.attr("max_int8_depth") = kMaxInt8Depth;
}

}  // namespace pyrecipe::cpu
