// Binds the GRU layer and its plans.
#pragma once

#include <pybind11/stl.h>

#include "bindings.h"
#include "layer.h"

namespace pyrecipe::cuda {

using BlasFields = std::tuple<Any, Any>;
using WeightFields = std::tuple<MatrixFields, Any, Any, Any>;
using LayerFields =
    std::tuple<Any, bool, int, int, Index, Indices, bool, std::vector<WeightFields>, Any>;
using BackwardFields = std::tuple<Any, Any, Any, Any, Any>;
using GradientFields = std::tuple<Any, Any, Any, Any>;

template <class T, class Fields, class Convert>
PerDirection<T> per_direction(const std::vector<Fields>& list, const Convert& convert) {
  return {convert(list.at(0)), list.size() > 1 ? convert(list[1]) : T{}};
}

inline Layer layer_from(const LayerFields& fields) {
  const auto& [input, takes_ids, rows, steps, width, sizes, on_device, listed, workspace] = fields;
  const auto weights = per_direction<Weights>(listed, [](const WeightFields& own) {
    const auto& [table, weight_hh, bias_ih, bias_hh] = own;
    return Weights{from<AnyMatrix>(table), weight_hh, bias_ih, bias_hh};
  });
  return {input, takes_ids, rows, steps, width, sizes, on_device, weights, workspace};
}

inline void bind_layer(pybind11::module_ module) {
  pybind11::class_<Plan>(module, "Plan", pybind11::module_local())
      .def_readonly("weights_on_chip", &Plan::weights_on_chip)
      .def_readonly("rounds", &Plan::rounds)
      .def_readonly("blocks", &Plan::blocks)
      .def_readonly("variant", &Plan::variant)
      .def("workspace_bytes", &layer_workspace_bytes);

  for (const auto& [name, plan] : {std::pair{"plan_block", &plan_block},
                                   {"plan_persistent", &plan_persistent},
                                   {"plan_general", &plan_general}}) {
    module.def(
        name,
        [plan = plan](const Queue& queue, Format format, int hidden, int batch, int directions) {
          enter(queue);
          return plan({format, hidden, batch, directions});
        },
        WithoutGil());
  }

  module.def(
      "gru_forward",
      [](const Queue& queue, const BlasFields& blas, const Plan& plan, const LayerFields& layer,
         Any initial, Any output, Any last, Any saved) {
        layer_forward(plan, layer_from(layer), initial, output, last, saved, from<Blas>(blas),
                      enter(queue));
      },
      WithoutGil());

  module.def(
      "gru_backward",
      [](const Queue& queue, const BlasFields& blas, const Plan& plan, const LayerFields& layer,
         const BackwardFields& gru, Any d_input, const std::vector<GradientFields>& d_weights,
         bool had_initial) {
        const auto weights =
            per_direction<WeightGradients>(d_weights, from<WeightGradients, GradientFields>);
        layer_backward(plan, layer_from(layer), from<GruBackward>(gru),
                       {d_input, weights, had_initial}, from<Blas>(blas), enter(queue));
      },
      WithoutGil());
}

}  // namespace pyrecipe::cuda
