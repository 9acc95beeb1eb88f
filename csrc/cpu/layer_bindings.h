// Binds each cell's passes. Python passes each structure as a tuple of its fields.
#pragma once

#include "../address.h"
#include "../cells/all.h"
#include "backward.h"
#include "forward.h"
#include "gil.h"
#include "layer_gradients.h"

// Every processor with AVX512-BF16 has VNNI, so only that build holds the bfloat16 kernels.
#ifdef __AVX512VNNI__
#include "bfloat16_gradients.h"
#include "bfloat16_weights.h"
#endif

namespace pyrecipe::cpu {

template <class T>
using In = Address<const T>;
template <class T>
using Out = Address<T>;

using StepsFields = std::tuple<In<Index>, Index, Index, bool>;
using SizesFields = std::tuple<Index, Index, Index>;
template <class T>
using WeightFields = std::tuple<In<T>, In<T>, In<T>>;
template <class T>
using ForwardFields = std::tuple<In<T>, In<Index>, In<bool>, In<T>, In<T>, In<T>, In<T>, Out<T>,
                                 Index, Out<T>, Out<T>, Out<T>>;

template <class Structure, class Fields>
Structure from(const Fields& fields) {
  return std::apply([](const auto&... field) { return Structure{field...}; }, fields);
}

template <class T>
ForwardArrays<T> forward_arrays(const ForwardFields<T>& fields) {
  const auto& [inputs, ids, resets, bias_ih, bias_hh, h, c, output, stride, last_h, last_c, saved] =
      fields;
  return {inputs, ids, resets, bias_ih, bias_hh, {h, c}, {output, stride}, {last_h, last_c}, saved};
}

// `forward` and `backward`, on the weights where torch holds them.
template <class Cell, class T, class Format = FloatFormat<T>, class Backward = BackwardWeights<T>,
          auto kGradients = layer_gradients<Cell, T>>
void bind_training(pybind11::module_ module) {
  module.def(
      "forward",
      [](const WeightFields<T>& weights, const SizesFields& sizes, const ForwardFields<T>& arrays,
         const StepsFields& steps, int threads) {
        forward<Cell, Format>(forward_arrays(arrays), from<WeightArrays<T>>(weights),
                              from<Sizes>(sizes), from<Steps>(steps), threads);
      },
      WithoutGil());

  module.def(
      "backward",
      [](const WeightFields<T>& weight_fields, const SizesFields& sizes_fields, In<T> input,
         In<bool> resets, In<T> saved, In<T> d_output, Index d_output_stride, Out<T> d_h,
         Out<T> d_c, Out<T> d_gates, Out<T> d_input, Out<T> d_weight_ih, Out<T> d_weight_hh,
         Out<T> d_bias_ih, Out<T> d_bias_hh, Out<T> d_weight_hr, Index rows, Index stateless_tokens,
         bool wants_initial, const StepsFields& steps_fields, int threads) {
        const auto weights = from<WeightArrays<T>>(weight_fields);
        const auto sizes = from<Sizes>(sizes_fields);
        const auto steps = from<Steps>(steps_fields);
        const Scratch<T> d_projected(rows * sizes.projected);
        // Rows that no token uses still enter the large products.
        std::fill(d_projected.data() + steps.tokens() * sizes.projected,
                  d_projected.data() + rows * sizes.projected, T{});
        BackwardRecurrence<Cell, T, Backward>({{d_output, d_output_stride},
                                               saved,
                                               resets,
                                               weights.hh,
                                               weights.hr,
                                               {d_h, d_c},
                                               d_gates,
                                               d_projected.data(),
                                               wants_initial},
                                              sizes, steps, threads)
            .run();
        const Matrix<const T> states{rows ? saved + (Cell::kSaved - 1) * sizes.hidden : nullptr,
                                     sizes.saved_width<Cell>()};
        kGradients({d_gates, d_projected.data(), input, weights.ih, states, d_input, d_weight_ih,
                    d_weight_hh, d_bias_ih, d_bias_hh, d_weight_hr, rows, stateless_tokens},
                   sizes, threads);
      },
      WithoutGil());
}

// `backward` in two parts, for a cell in a loop: one step, and the weights' gradients for many.
template <class Cell, class T>
void bind_stepping(pybind11::module_ module) {
  module.def(
      "step_backward",
      [](const WeightFields<T>& weight_fields, const SizesFields& sizes_fields, In<T> saved,
         In<T> d_output, Out<T> d_h, Out<T> d_c, Out<T> d_gates, Out<T> d_input, Index batch,
         bool wants_states, int threads) {
        const auto weights = from<WeightArrays<T>>(weight_fields);
        const auto sizes = from<Sizes>(sizes_fields);
        const Steps steps(nullptr, 1, batch, false);
        const Matrix<const T> d_rows{d_output, sizes.hidden};
        BackwardRecurrence<Cell, T>({d_rows,
                                     saved,
                                     nullptr,
                                     weights.hh,
                                     nullptr,
                                     {d_h, d_c},
                                     d_gates,
                                     nullptr,
                                     wants_states},
                                    sizes, steps, threads)
            .run();
        LayerGradients<T> layer{};
        layer.d_gates = d_gates, layer.weight_ih = weights.ih;
        layer.d_input = d_input, layer.tokens = batch;
        layer_gradients<Cell, T>(layer, sizes, threads);
      },
      WithoutGil());

  module.def(
      "weight_gradients",
      [](const SizesFields& sizes_fields, In<T> d_gates, In<T> input, In<T> h, Out<T> d_weight_ih,
         Out<T> d_weight_hh, Out<T> d_bias_ih, Out<T> d_bias_hh, Index rows, int threads) {
        const auto sizes = from<Sizes>(sizes_fields);
        const Matrix<const T> states{h, sizes.hidden};
        layer_gradients<Cell, T>({d_gates, nullptr, input, nullptr, states, nullptr, d_weight_ih,
                                  d_weight_hh, d_bias_ih, d_bias_hh, nullptr, rows, 0},
                                 sizes, threads);
      },
      WithoutGil());
}

// `cells` maps each cell's name to a module with its counts, and a submodule for each format.
inline void bind_cells(pybind11::module_ module) {
  pybind11::dict cells;
  for_each_cell([&](auto cell) {
    using Cell = decltype(cell);
    pybind11::module_ own = module.def_submodule(Cell::kName);
    cells[Cell::kName] = own;
    own.attr("gates") = int{Cell::kGates};
    own.attr("states") = int{Cell::kStates};
    own.attr("saved") = int{Cell::kSaved};
    own.attr("grads") = int{Cell::kGrads};
    own.attr("can_project") = Cell::kCanProject;
    bind_training<Cell, float>(own.def_submodule("float32"));
    bind_training<Cell, double>(own.def_submodule("float64"));
    bind_stepping<Cell, float>(own.attr("float32"));
    bind_stepping<Cell, double>(own.attr("float64"));
#ifdef __AVX512VNNI__
    if (!has_bfloat16()) return;
    bind_training<Cell, float, Bfloat16Format, Bfloat16BackwardWeights,
                  bfloat16_layer_gradients<Cell>>(own.def_submodule("bfloat16"));
#endif
  });
  module.attr("cells") = cells;
}

}  // namespace pyrecipe::cpu
