// The CPU kernels' Python module. CMake builds it once for each instruction set.
#include "../address.h"
#include "../rmsprop_fields.h"
#include "clip.h"
#include "gru_backward.h"
#include "gru_forward.h"
#include "int8_weights.h"
#include "layer_gradients.h"
#include "rmsprop.h"
#include "token_rows.h"

namespace pyrecipe::cpu {
namespace {

// Python passes the arguments of Steps, and the fields of GruForward, as tuples.
using StepsFields = std::tuple<Address<const Index>, Index, Index, bool>;

template <class T>
using ForwardArrays =
    std::tuple<Address<const T>, Address<const Index>, Address<const T>, Address<const T>,
               Address<const T>, Address<T>, Index, Address<T>, Address<T>>;

Steps steps_from(const StepsFields& fields) { return std::make_from_tuple<Steps>(fields); }

template <class T>
GruForward<T> forward_from(const ForwardArrays<T>& arrays) {
  const auto& [inputs, ids, bias_ih, bias_hh, initial, output, output_stride, last, saved] = arrays;
  return {inputs, ids, bias_ih, bias_hh, initial, {output, output_stride}, last, saved};
}

// Weights that are packed once, and a `gru_forward` that takes them in place of addresses.
template <class Weights>
void bind_frozen(pybind11::module_ module) {
  const pybind11::call_guard<pybind11::gil_scoped_release> without_gil;
  pybind11::class_<Weights>(module, "Weights", pybind11::module_local())
      .def(pybind11::init([](Address<const float> matrix, Index hidden, Index depth) {
        auto weights = std::make_unique<Weights>(matrix, hidden, depth);
        weights->pack({0, ceil_div(hidden, kLanes<float>)});
        return weights;
      }));
  module.def(
      "gru_forward",
      [](const Weights* weight_ih, const Weights& weight_hh, Index, Index,
         const ForwardArrays<float>& arrays, const StepsFields& steps, int threads) {
        ForwardRecurrence<Weights>(forward_from(arrays), weight_ih, weight_hh, steps_from(steps))
            .run(threads, false);
      },
      without_gil);
}

template <class T>
void bind_kernels(pybind11::module_ module) {
  using In = Address<const T>;
  using Out = Address<T>;
  using Indices = Address<const Index>;
  const pybind11::call_guard<pybind11::gil_scoped_release> without_gil;

  module.def(
      "gru_forward",
      [](In weight_ih, In weight_hh, Index width, Index hidden, const ForwardArrays<T>& arrays,
         const StepsFields& steps, int threads) {
        gru_forward<T>(forward_from(arrays), weight_ih, weight_hh, width, hidden, steps_from(steps),
                       threads);
      },
      without_gil);

  module.def(
      "gru_backward",
      [](In d_output, In saved, In input, In weight_ih, In weight_hh, Out d_gates, Out d_state,
         Out d_input, Out d_weight_ih, Out d_weight_hh, Out d_bias_ih, Out d_bias_hh, Index rows,
         Index width, Index hidden, Index d_output_stride, Index stateless_tokens,
         bool wants_initial, const StepsFields& fields, int threads) {
        const Steps steps = steps_from(fields);
        BackwardRecurrence<T>(
            {d_output, d_output_stride, saved, weight_hh, d_state, d_gates, hidden, wants_initial},
            steps)
            .run(threads);
        layer_gradients<T>({d_gates, saved, input, weight_ih, d_input, d_weight_ih, d_weight_hh,
                            d_bias_ih, d_bias_hh, rows, width, hidden, stateless_tokens},
                           threads);
      },
      without_gil);

  module.def(
      "matmul",
      [](In left, Index left_row, Index left_column, In right, Index right_row, Index right_column,
         Out result, Index rows, Index columns, Index depth, int threads) {
        matmul<T>({{left, left_row, left_column},
                   {right, right_row, right_column},
                   {result, columns},
                   rows,
                   columns,
                   depth},
                  threads);
      },
      without_gil);

  module.def(
      "sum_by_group",
      [](In rows, Index row_stride, Indices groups, Index count, Index width, Out sums,
         Index group_count, int threads) {
        sum_by_group<T>({rows, row_stride}, groups, count, width, sums, group_count, threads);
      },
      without_gil);

  module.def(
      "gather_rows",
      [](In table, Index row_stride, Index column_stride, Indices ids, Index count, Index width,
         Out rows, int threads) {
        gather_rows<T>({table, row_stride, column_stride}, ids, count, width, rows, threads);
      },
      without_gil);

  module.def(
      "scatter_columns",
      [](In rows, Indices ids, Index count, Index width, Out columns, Index vocabulary,
         int threads) {
        scatter_columns<T>(rows, ids, count, width, columns, vocabulary, threads);
      },
      without_gil);

  module.def(
      "rmsprop",
      [](const RmspropColumns<T>& table, double lr, const RmspropOptions& options, int threads) {
        rmsprop<T>(rmsprop_tensors<T>(table), RmspropSettings<T>::from(lr, options), threads);
      },
      without_gil);

  module.def(
      "rmsprop_rows",
      [](In grad, Indices rows, Out weight, Out mean_square, Address<Index> row_steps, Index count,
         Index width, Index now, double lr, const RmspropOptions& options, int threads) {
        rmsprop_rows<T>(
            {grad, weight, mean_square, nullptr, nullptr, RmspropSettings<T>::from(lr, options)},
            rows, count, width, row_steps, now, threads);
      },
      without_gil);

  module.def(
      "clip_norm",
      [](const std::vector<std::tuple<Out, Index, bool>>& table, double max_norm, int threads) {
        std::vector<Gradient<T>> gradients;
        for (const auto& [values, count, is_scaled] : table) {
          gradients.push_back({values, count, is_scaled});
        }
        return clip_norm<T>(gradients, max_norm, threads);
      },
      without_gil);
}

// Asked of the baseline build, which is the only one that is safe to load before knowing.
void describe_processor(pybind11::module_ module) {
  pybind11::list runnable;
#ifdef __x86_64__
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  const bool avx512 =
      avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw");
  if (avx512 && __builtin_cpu_supports("avx512vnni")) runnable.append("avx512vnni");
  if (avx512) runnable.append("avx512");
  if (avx2) runnable.append("avx2");
#endif
  module.attr("wider_sets") = runnable;
}

}  // namespace
}  // namespace pyrecipe::cpu

PYBIND11_MODULE(PYRECIPE_MODULE, module) {
  using namespace pyrecipe::cpu;
  bind_kernels<float>(module.def_submodule("float32"));
  bind_kernels<double>(module.def_submodule("float64"));
  bind_frozen<FloatWeights<float>>(module.def_submodule("packed"));
  bind_frozen<Int8Weights>(module.def_submodule("int8"));
  module.attr("max_int8_depth") = Int8Weights::kMaxDepth;
  describe_processor(module);
  module.attr("compiler") = __VERSION__;
#ifdef _OPENMP
  module.attr("has_threads") = true;
#else
  module.attr("has_threads") = false;
#endif
}
