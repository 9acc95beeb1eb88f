// Python's side of the flow graph's decoder.
#pragma once

#include <pybind11/stl.h>

#include <numeric>

#include "flow.h"
#include "numpy_arguments.h"

namespace pyrecipe::cpu {

using Integers = pybind11::array_t<Index, pybind11::array::c_style>;

// Returns `floors`, with each row raised to the `rows` of its group. A negative group is none.
inline Floats max_by_group(Floats floors, Floats rows, Integers groups) {
  if (floors.ndim() != 2 || rows.ndim() != 2 || floors.shape(1) != rows.shape(1) ||
      groups.size() != rows.shape(0)) {
    throw pybind11::value_error("max_by_group's arrays do not agree in size");
  }
  Floats largest = floors.attr("copy")();
  const Index width = rows.shape(1);
  for (Index row = 0; row < groups.size(); ++row) {
    if (groups.data()[row] < 0) continue;
    float* const to = largest.mutable_data(groups.data()[row]);  // Checks the group.
    const float* const from = rows.data() + row * width;
#pragma omp simd
    for (Index k = 0; k < width; ++k) to[k] = to[k] > from[k] ? to[k] : from[k];
  }
  return largest;
}

inline void bind_flow(pybind11::module_ module) {
  module.def("max_by_group", max_by_group);
  module.def("decode_flow", [](Floats weights, Floats sides, Integers event_counts,
                               Integers sentences, Integers steps, Integers cue_events,
                               Integers cue_words, Floats gates) {
    const Index *counts = event_counts.data(), *end = counts + event_counts.size();
    const Index events = std::accumulate(counts, end, Index{0}), cues = cue_events.size();
    const auto holds = [](const pybind11::array& array, Index count, Index bytes) {
      return array.nbytes() == count * bytes;
    };
    if (std::any_of(counts, end, [](Index count) { return count < 0; }) ||
        !holds(weights, 1, sizeof(flow::Weights)) || !holds(sides, events, sizeof(flow::Sides)) ||
        !holds(gates, cues, sizeof(*flow::Cues::gates)) || sentences.size() != events ||
        steps.size() != events || cue_words.size() != cues) {
      throw pybind11::value_error("the flow decoder's arrays do not agree in size");
    }
    check_ids(cue_words.data(), cues, cues, false);
    flow::Decoder decoder(*reinterpret_cast<const flow::Weights*>(weights.data()),
                          reinterpret_cast<flow::Sides*>(sides.mutable_data()), sentences.data(),
                          steps.data(),
                          {cue_events.data(), cue_words.data(),
                           reinterpret_cast<decltype(flow::Cues::gates)>(gates.data()), cues});
    std::for_each(counts, end, [&](Index count) { decoder.add_recipe(count); });
    return std::pair(std::move(decoder.parents.all), std::move(decoder.parents.of_food));
  });
}

}  // namespace pyrecipe::cpu
