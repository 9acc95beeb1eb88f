// The CPU kernels' Python module. CMake builds it once for each instruction set.
#include "../rmsprop_fields.h"
#include "clip.h"
#include "flow_bindings.h"
#include "rmsprop.h"
#include "stack_bindings.h"
#include "token_rows.h"

namespace pyrecipe::cpu {
namespace {

template <class T>
void bind_kernels(pybind11::module_ module) {
  using In = Address<const T>;
  using Out = Address<T>;
  using Indices = Address<const Index>;
  const WithoutGil without_gil;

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
  // Intel's, since Sapphire Rapids, multiply bfloat16 vectors more slowly than float32 ones.
  module.attr("prefers_bfloat16") = bool(__builtin_cpu_is("amd"));
#endif
  module.attr("wider_sets") = runnable;
}

}  // namespace
}  // namespace pyrecipe::cpu

PYBIND11_MODULE(PYRECIPE_MODULE, module) {
  using namespace pyrecipe::cpu;
  bind_kernels<float>(module.def_submodule("float32"));
  bind_kernels<double>(module.def_submodule("float64"));
  bind_cells(module);
  bind_stacks(module);
  bind_flow(module);
  describe_processor(module);
  prepare_for_forks();
  module.attr("compiler") = __VERSION__;
#ifdef _OPENMP
  module.attr("has_threads") = true;
#else
  module.attr("has_threads") = false;
#endif
}
