// How Python passes RMSprop's list of tensors to either back end.
#pragma once

#include <pybind11/stl.h>

#include <vector>

#include "address.h"
#include "rmsprop_update.h"

namespace pyrecipe {

template <class T>
using Addresses = std::vector<Address<T>>;

// The columns of Python's RmspropTable, which are cheaper to pass than its rows would be.
template <class T>
using RmspropColumns = std::tuple<Addresses<T>, Addresses<const T>, Addresses<T>, Addresses<T>,
                                  Addresses<T>, Addresses<void>, std::vector<Index>, bool>;

template <class T>
std::vector<RmspropTensor<T>> rmsprop_tensors(const RmspropColumns<T>& columns) {
  const auto& [weights, grads, mean_squares, means, velocities, steps, counts, is_double] = columns;
  std::vector<RmspropTensor<T>> tensors(weights.size());
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    const auto optional = [i](const auto& column) {
      return column.empty() ? nullptr : column[i].pointer;
    };
    tensors[i] = {grads[i],
                  weights[i],
                  mean_squares[i],
                  optional(means),
                  optional(velocities),
                  counts[i],
                  {optional(steps), is_double}};
  }
  return tensors;
}

}  // namespace pyrecipe
