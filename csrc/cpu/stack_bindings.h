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

inline std::vector<DirectionWeights> by_direction(const std::vector<In<float>>& flat,
                                                  const StackShape& shape) {
  std::vector<DirectionWeights> weights(shape.count());
  for (Index i = 0; i < shape.count(); ++i) weights[i] = DirectionWeights::at(flat, i, shape);
  return weights;
}

template <class Cell>
void bind_stack_of(pybind11::module_ module) {
  module.def(
      "run_in_place",
      [](const ShapeFields& fields, const std::vector<In<float>>& flat, const CallFields& call) {
        const auto shape = from<StackShape>(fields);
        const auto weights = by_direction(flat, shape);
        run_stack<Cell>(shape, weights, stack_call(call),
                        [&](Index index, const auto& arrays, const Steps& steps, int threads) {
                          forward<Cell, FloatFormat<float>>(arrays, weights[index].matrices,
                                                            shape.sizes(index / shape.directions),
                                                            steps, threads);
                        });
      },
      WithoutGil());

  module.def(
      "pack",
      [](const ShapeFields& fields, const std::vector<In<float>>& flat,
         bool int8) -> std::shared_ptr<PackedStack> {
        const auto shape = from<StackShape>(fields);
        const auto weights = by_direction(flat, shape);
        if (int8) return std::make_shared<PackedStackOf<Cell, Int8Format>>(shape, weights);
        return std::make_shared<PackedStackOf<Cell, FloatFormat<float>>>(shape, weights);
      },
      WithoutGil());
}

// Call after `bind_cells`.
inline void bind_stacks(pybind11::module_ module) {
  pybind11::class_<Stream>(module, "Stream", pybind11::module_local())
      .def("__call__", &Stream::operator())
      .def("reset", &Stream::reset)
      .def_property("state", &Stream::state, &Stream::set_state);
  pybind11::class_<PackedStack, std::shared_ptr<PackedStack>>(module, "PackedStack",
                                                              pybind11::module_local())
      .def(
          "run",
          [](const PackedStack& stack, const CallFields& call) { stack.run(stack_call(call)); },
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
