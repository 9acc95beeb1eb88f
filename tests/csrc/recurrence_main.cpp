// Runs both recurrences without Python, for a processor that is emulated.
// Arguments: hidden, then the batch sizes. In: gates, weight_hh, d_output. Out: output, d_gates.
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <vector>

#include "cells/gru.h"
#include "cpu/backward.h"
#include "cpu/forward.h"

using namespace pyrecipe;
using namespace pyrecipe::cpu;

static std::vector<float> read_floats(Index count) {
  std::vector<float> values(count);
  if (std::fread(values.data(), sizeof(float), count, stdin) != values.size()) std::abort();
  return values;
}

int main(int count, char** arguments) {
  const Index hidden = std::atoi(arguments[1]);
  std::vector<Index> sizes;
  for (int i = 2; i < count; ++i) sizes.push_back(std::atoi(arguments[i]));
  const Steps steps(sizes.data(), sizes.size(), sizes[0], false);
  const Index values = steps.tokens() * hidden;

  const auto gates = read_floats(3 * values), weight_hh = read_floats(3 * hidden * hidden);
  const auto d_output = read_floats(values);
  std::vector<float> output(values), saved(Gru::kSaved * values), d_gates(Gru::kGrads * values);
  std::vector<float> last(steps.batch() * hidden), d_state(last.size());
  std::vector<Index> ids(steps.tokens());
  std::iota(ids.begin(), ids.end(), 0);
  const Sizes layer{0, hidden, 0};
  const ForwardArrays<float> arrays{
      gates.data(),  ids.data(),  nullptr, nullptr, nullptr, {}, {output.data(), hidden},
      {last.data()}, saved.data()};
  forward<Gru, FloatFormat<float>>(arrays, {nullptr, weight_hh.data(), nullptr}, layer, steps, 2);
  BackwardRecurrence<Gru, float>({{d_output.data(), hidden},
                                  saved.data(),
                                  nullptr,
                                  weight_hh.data(),
                                  nullptr,
                                  {d_state.data()},
                                  d_gates.data(),
                                  nullptr,
                                  false},
                                 layer, steps, 2)
      .run();
  std::fwrite(output.data(), sizeof(float), output.size(), stdout);
  std::fwrite(d_gates.data(), sizeof(float), d_gates.size(), stdout);
}
