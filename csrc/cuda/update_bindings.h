// Binds the token sums and the optimizer's kernels.
#pragma once

#include "bindings.h"
#include "updates.h"

namespace pyrecipe::cuda {

using TokenFields = std::tuple<MatrixFields, Indices, Indices, Index, Index, Index>;
using ScalarFields = std::tuple<Address<const double>, double>;
using RmspropFields = std::tuple<Format, Any, Any, Any, Any, ScalarFields, RmspropOptions>;

inline TokenRows token_rows(const TokenFields& fields) {
  const auto& [rows, sorted_ids, order, count, width, vocabulary] = fields;
  return {from<AnyMatrix>(rows), sorted_ids, order, count, width, vocabulary};
}

inline Rmsprop rmsprop_step(const RmspropFields& fields) {
  const auto& [format, weight, mean_square, mean, velocity, lr, options] = fields;
  return {format,
          weight,
          mean_square,
          mean,
          velocity,
          from<Scalar>(lr),
          RmspropSettings<float>::from(0, options)};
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
      [](const Queue& queue, const RmspropFields& step, Any grad, Index count) {
        rmsprop(rmsprop_step(step), grad, count, enter(queue));
      },
      WithoutGil());

  module.def(
      "rmsprop_rows",
      [](const Queue& queue, const RmspropFields& step, const TokenFields& grad,
         Address<Index> row_steps, const ScalarFields& now) {
        rmsprop_rows(rmsprop_step(step), token_rows(grad), row_steps, from<Scalar>(now),
                     enter(queue));
      },
      WithoutGil());
}

}  // namespace pyrecipe::cuda
