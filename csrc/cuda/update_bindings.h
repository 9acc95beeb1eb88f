// Binds the token sums, the optimizer's kernels and clipping.
#pragma once

#include <utility>

#include "../rmsprop_fields.h"
#include "bindings.h"
#include "updates.h"

namespace pyrecipe::cuda {

using TokenFields = std::tuple<MatrixFields, Indices, Indices, Index, Index, Index>;
using ScalarFields = std::tuple<Any, bool, double>;
using RmspropFields = std::tuple<Format, ScalarFields, RmspropOptions>;
using DenseTable = std::vector<std::tuple<Any, Index>>;
using SparseTable = std::vector<std::tuple<Any, Index, Index>>;

inline TokenRows token_rows(const TokenFields& fields) {
  const auto& [rows, sorted_ids, order, count, width, vocabulary] = fields;
  return {from<AnyMatrix>(rows), sorted_ids, order, count, width, vocabulary};
}

inline Scalar scalar(const ScalarFields& fields) {
  const auto& [on_device, is_double, value] = fields;
  return {{on_device, is_double}, value};
}

inline Rmsprop rmsprop_step(const RmspropFields& fields) {
  const auto& [format, lr, options] = fields;
  return {format, scalar(lr), RmspropSettings<float>::from(0, options)};
}

template <class Structure, class Fields>
std::vector<Structure> each_from(const std::vector<Fields>& table) {
  std::vector<Structure> structures;
  for (const Fields& fields : table) structures.push_back(from<Structure>(fields));
  return structures;
}

inline void bind_updates(pybind11::module_ module) {
  module.def(
      "sum_by_token",
      [](const Queue& queue, const TokenFields& tokens, const MatrixFields& sums, bool by_id) {
        sum_by_token(token_rows(tokens), from<AnyMatrix>(sums), by_id, enter(queue));
      },
      WithoutGil());

  module.def(
      "rmsprop",
      [](const Queue& queue, const RmspropFields& step, const RmspropColumns<void>& table,
         bool steps_on_device) {
        std::vector<Parameter> parameters = rmsprop_tensors<void>(table);
        if (!steps_on_device) {
          for (Parameter& parameter : parameters) std::exchange(parameter.step, {}).increment();
        }
        rmsprop(rmsprop_step(step), parameters, enter(queue));
      },
      WithoutGil());

  module.def(
      "rmsprop_rows",
      [](const Queue& queue, const RmspropFields& step, Any weight, Any mean_square,
         const TokenFields& grad, Address<Index> row_steps, const ScalarFields& now) {
        rmsprop_rows(rmsprop_step(step), weight, mean_square, token_rows(grad), row_steps,
                     scalar(now), enter(queue));
      },
      WithoutGil());

  module.def("clip_workspace_floats", [](const DenseTable& dense, Index sparse_rows) {
    return clip_workspace_floats(each_from<DenseGradient>(dense), sparse_rows);
  });

  module.def(
      "clip_norm",
      [](const Queue& queue, Format format, const DenseTable& dense, const SparseTable& sparse,
         const std::tuple<Indices, Indices, Index>& sorted, double max_norm,
         Address<float> workspace, Any norm, Any scale) {
        clip_norm({format, each_from<DenseGradient>(dense), each_from<SparseGradient>(sparse),
                   from<SortedIds>(sorted), max_norm, workspace, norm, scale},
                  enter(queue));
      },
      WithoutGil());
}

}  // namespace pyrecipe::cuda
