// Inference through a whole stack of layers and directions.
#pragma once

#include <exception>
#include <memory>

#include "forward.h"

namespace pyrecipe::cpu {

struct StackShape {
  Index width, hidden, projected, layers, directions;
  bool has_biases, takes_ids;

  Index count() const { return layers * directions; }
  Index output() const { return projected ? projected : hidden; }
  Index state_width(int s) const { return s ? hidden : output(); }
  Index weights_each() const { return 2 + 2 * has_biases + (projected > 0); }
  Sizes sizes(Index layer) const {
    return {layer ? directions * output() : width, hidden, projected};
  }
};

// One layer and direction. With ids, the first layer's `ih` is transposed.
struct DirectionWeights {
  WeightArrays<float> matrices;
  const float *bias_ih, *bias_hh;

  // From torch's flat list of all the weights.
  template <class List>
  static DirectionWeights at(const List& flat, Index index, const StackShape& shape) {
    const Index first = index * shape.weights_each(), last = first + shape.weights_each() - 1;
    const auto get = [&](Index i, bool is_there) -> const float* {
      if (!is_there) return nullptr;
      return flat.at(i);
    };
    return {{get(first, true), get(first + 1, true), get(last, shape.projected)},
            get(first + 2, shape.has_biases),
            get(first + 3, shape.has_biases)};
  }
};

// Arrays are contiguous, and tokens lie as `Steps` has them.
struct StackCall {
  const float* input;                            // [tokens, width], unless there are ids.
  std::array<const Index*, 2> ids;               // [tokens], for each direction's table.
  const bool* resets;                            // [tokens], or null.
  std::array<const float*, kMaxStates> initial;  // [count, batch, width] each; all or none.
  std::array<float*, kMaxStates> last;
  float* output;  // [tokens, directions * the width of h]
  const Index* batch_sizes;
  Index steps, batch;
  int threads;
};

// Whether a thread for each direction beats sharing each direction between all the threads.
inline bool splits_directions(Index weight_bytes, const Steps& steps, int threads) {
  constexpr Index kWorthThreads = 1 << 19, kWorthSharing = 1 << 18, kRowsOfReading = 3;
  const Index step = weight_bytes * std::max(steps.tokens() / steps.count(), kRowsOfReading);
  return threads > 1 && step >= kWorthThreads / steps.count() &&
         (threads == 2 || step < kWorthSharing);
}

// Calls `run(direction)` for both, each on a thread of its own.
template <class Run>
void run_directions_together(int threads, const Run& run) {
  std::exception_ptr errors[2];
  run_team(threads, [&](Worker worker) {
    for (int direction = worker.index; direction < 2; direction += worker.count) {
      try {
        run(direction);
      } catch (...) {
        errors[direction] = std::current_exception();
      }
    }
  });
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

// `run(index, arrays, steps, threads)` takes one layer and direction through all the steps.
template <class Cell, class Run>
void run_stack(const StackShape& shape, const std::vector<DirectionWeights>& weights,
               const StackCall& call, const Run& run) {
  if (call.batch == 0 || call.steps == 0) return;
  const bool is_both = shape.directions == 2;
  const Steps steps[] = {{call.batch_sizes, call.steps, call.batch, false},
                         {call.batch_sizes, is_both ? call.steps : 0, call.batch, true}};
  const Index stride = shape.directions * shape.output(), size = steps[0].tokens() * stride;
  // Layers write to this and to the output in turn, so that the last writes to the output.
  const Scratch<float> spare(shape.layers > 1 ? size : 0);
  const float* input = call.input;
  for (Index layer = 0; layer < shape.layers; ++layer) {
    float* const output = (shape.layers - layer) % 2 ? call.output : spare.data();
    const bool has_ids = shape.takes_ids && layer == 0;
    const auto run_direction = [&](int direction, int threads) {
      const Index index = layer * shape.directions + direction;
      const DirectionWeights& own = weights[index];
      ForwardArrays<float> arrays{has_ids ? own.matrices.ih : input,
                                  has_ids ? call.ids[direction] : nullptr,
                                  call.resets,
                                  own.bias_ih,
                                  own.bias_hh,
                                  {},
                                  {output + direction * shape.output(), stride},
                                  {},
                                  nullptr};
      for (int s = 0; s < Cell::kStates; ++s) {
        const Index offset = index * call.batch * shape.state_width(s);
        if (call.initial[s]) arrays.initial[s] = call.initial[s] + offset;
        arrays.last[s] = call.last[s] + offset;
      }
      run(index, arrays, steps[direction], threads);
    };
    const Index depth = shape.output() + (has_ids ? 0 : shape.sizes(layer).width);
    const Index bytes = Cell::kGates * shape.hidden * depth * sizeof(float);
    if (is_both && splits_directions(bytes, steps[0], call.threads)) {
      run_directions_together(call.threads, [&](int direction) { run_direction(direction, 1); });
    } else {
      for (int d = 0; d < shape.directions; ++d) run_direction(d, call.threads);
    }
    input = output;
  }
}

// A stack that owns its weights, packed for this processor. Threads may run it at the same time.
class PackedStack {
 public:
  const StackShape shape;
  const int states;

  virtual ~PackedStack() = default;
  virtual void run(const StackCall& call) const = 0;

 protected:
  PackedStack(const StackShape& shape, int states) : shape(shape), states(states) {}
};

template <class Cell, class Format>
class PackedStackOf final : public PackedStack {
 public:
  // With ids too, `given` has W_ih as torch does.
  PackedStackOf(const StackShape& shape, const std::vector<DirectionWeights>& given)
      : PackedStack(shape, Cell::kStates), packed_(shape.count()) {
    const Index rows = Cell::kGates * shape.hidden;
    for (Index index = 0; index < shape.count(); ++index) {
      const auto& [matrices, bias_ih, bias_hh] = given[index];
      const Sizes sizes = shape.sizes(index / shape.directions);
      const bool has_ids = shape.takes_ids && index < shape.directions;
      LayerWeights<Cell, Format>& own = packed_[index];
      if (!has_ids) own.ih.emplace(matrices.ih, sizes.hidden, sizes.width);
      own.hh.emplace(matrices.hh, sizes.hidden, sizes.output());
      if (sizes.projected) own.hr.emplace(matrices.hr, sizes.projected, sizes.hidden);
      own.pack({0, own.panels()}, true);
      const float* table = has_ids ? transposed(matrices.ih, rows, sizes.width) : nullptr;
      copied_.push_back(
          {{table, nullptr, nullptr}, transposed(bias_ih, rows, 1), transposed(bias_hh, rows, 1)});
    }
  }

  void run(const StackCall& call) const override {
    run_stack<Cell>(
        shape, copied_, call,
        [&](Index index, const auto& arrays, const Steps& steps, int threads) {
          ForwardRecurrence<Cell, Format>(arrays, packed_[index], steps).run(threads, false);
        });
  }

 private:
  // Returns a copy that lives as long as the stack, or null for null.
  const float* transposed(const float* matrix, Index rows, Index columns) {
    if (!matrix) return nullptr;
    constexpr Index kBand = 16;
    float* const copy =
        arrays_.emplace_back(std::make_unique<Scratch<float>>(rows * columns))->data();
    for (Index first = 0; first < rows; first += kBand) {
      for (Index j = 0; j < columns; ++j) {
        for (Index i = first; i < std::min(first + kBand, rows); ++i) {
          copy[j * rows + i] = matrix[i * columns + j];
        }
      }
    }
    return copy;
  }

  std::vector<LayerWeights<Cell, Format>> packed_;
  std::vector<DirectionWeights> copied_;  // The biases, and the tables of ids.
  std::vector<std::unique_ptr<Scratch<float>>> arrays_;
};

}  // namespace pyrecipe::cpu
