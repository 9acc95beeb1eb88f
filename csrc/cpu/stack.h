// Inference through a whole stack of layers and directions.
#pragma once

#include <exception>
#include <memory>
#include <stdexcept>
#include <vector>

#include "forward.h"

namespace pyrecipe::cpu {

struct StackShape {
  Index width, hidden, projected, layers, directions;
  bool has_biases, takes_ids;

  Index count() const { return layers * directions; }
  Index output() const { return projected ? projected : hidden; }
  Index state_width(int s) const { return s ? hidden : output(); }
  Sizes sizes(Index layer) const {
    return {layer ? directions * output() : width, hidden, projected};
  }
};

// One layer and direction. With ids, the first layer's `ih` is transposed.
template <class T>
struct DirectionArrays {
  T *ih, *hh, *hr, *bias_ih, *bias_hh;

  // From torch's flat list of all the weights.
  template <class List>
  static std::vector<DirectionArrays> of(const List& flat, const StackShape& shape) {
    std::vector<DirectionArrays> found(shape.count());
    Index taken = 0;
    for (DirectionArrays& own : found) {
      own.ih = flat.at(taken++), own.hh = flat.at(taken++);
      if (shape.has_biases) own.bias_ih = flat.at(taken++), own.bias_hh = flat.at(taken++);
      if (shape.projected) own.hr = flat.at(taken++);
    }
    return found;
  }
};

using DirectionWeights = DirectionArrays<const float>;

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
inline bool splits_directions(Index recurrent_bytes, Index input_bytes, const Steps& steps,
                              int threads) {
  constexpr Index kWorthThreads = 1 << 19, kWorthSharing = 1 << 18, kRowsOfReading = 3;
  const Index rows = steps.tokens() / steps.count();
  // Steps of few rows wait for their weights, of which the caches hold more one direction at a
  // time.
  constexpr Index kRowsHidingMemory = 24;
  const bool spills = recurrent_bytes > level2_cache_bytes();
  if (spills && steps.count() > 1 && rows < kRowsHidingMemory) return false;
  const Index step = (recurrent_bytes + input_bytes) * std::max(rows, kRowsOfReading);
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

// `run(index, arrays, steps, threads, history)` takes one layer and direction through all the
// steps.
template <class Cell, Index kWeightBytes = sizeof(float), class Run>
void run_stack(const StackShape& shape, const std::vector<DirectionWeights>& weights,
               const StackCall& call, Workspace& workspace, const Run& run) {
  if (call.batch == 0 || call.steps == 0) return;
  const bool is_both = shape.directions == 2;
  Arena* const arena = &workspace.arenas[0];
  const Steps steps[] = {{call.batch_sizes, call.steps, call.batch, false, arena},
                         {call.batch_sizes, is_both ? call.steps : 0, call.batch, true, arena}};
  const Index stride = shape.directions * shape.output(), size = steps[0].tokens() * stride;
  // Layers write to this and to the output in turn, so that the last writes to the output.
  const Scratch<float> spare(shape.layers > 1 ? size : 0, arena);
  const float* input = call.input;
  for (Index layer = 0; layer < shape.layers; ++layer) {
    float* const output = (shape.layers - layer) % 2 ? call.output : spare.data();
    const bool has_ids = shape.takes_ids && layer == 0;
    const auto run_direction = [&](int direction, int threads, Arena* own_arena) {
      const Index index = layer * shape.directions + direction;
      const DirectionWeights& own = weights[index];
      ForwardArrays<float> arrays{has_ids ? own.ih : input,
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
      run(index, arrays, steps[direction], threads, History{own_arena, workspace.calls});
    };
    const Index column = Cell::kGates * shape.hidden * kWeightBytes;
    const Index input_bytes = has_ids ? 0 : column * shape.sizes(layer).width;
    if (is_both &&
        splits_directions(column * shape.output(), input_bytes, steps[0], call.threads)) {
      run_directions_together(call.threads, [&](int direction) {
        run_direction(direction, 1, &workspace.arenas[direction]);
      });
    } else {
      for (int d = 0; d < shape.directions; ++d) run_direction(d, call.threads, arena);
    }
    input = output;
  }
}

// A stack that owns its weights, packed for this processor, and its scratch memory. Threads may run
// it at the same time, each in a workspace that it has borrowed.
class PackedStack {
 public:
  const StackShape shape;
  const int states;

  virtual ~PackedStack() = default;
  virtual void run(const StackCall& call, Workspace& workspace) const = 0;

  // Writes the weights as torch's flat list has them. Rounding to int8 cannot be undone.
  virtual void unpack(const std::vector<DirectionArrays<float>>& weights) const = 0;

  auto borrow_workspace() const { return workspaces_.borrow(); }

 protected:
  PackedStack(const StackShape& shape, int states) : shape(shape), states(states) {}

 private:
  mutable WorkspacePool workspaces_;
};

template <class Cell, class Format>
class PackedStackOf final : public PackedStack {
  static constexpr bool kIsFloat = std::is_same_v<Format, FloatFormat<float>>;

 public:
  // With ids too, `given` has W_ih as torch does.
  PackedStackOf(const StackShape& shape, const std::vector<DirectionWeights>& given)
      : PackedStack(shape, Cell::kStates), packed_(shape.count()) {
    const Index rows = Cell::kGates * shape.hidden;
    for (Index index = 0; index < shape.count(); ++index) {
      const auto& [ih, hh, hr, bias_ih, bias_hh] = given[index];
      const Sizes sizes = shape.sizes(index / shape.directions);
      const bool has_ids = shape.takes_ids && index < shape.directions;
      LayerWeights<Cell, Format>& own = packed_[index];
      if (!has_ids) own.ih.emplace(ih, sizes.hidden, sizes.width);
      own.hh.emplace(hh, sizes.hidden, sizes.output());
      if (sizes.projected) own.hr.emplace(hr, sizes.projected, sizes.hidden);
      own.pack({0, own.panels()}, true);
      const float* table = has_ids ? transposed(ih, rows, sizes.width) : nullptr;
      copied_.push_back(
          {table, nullptr, nullptr, transposed(bias_ih, rows, 1), transposed(bias_hh, rows, 1)});
    }
  }

  void run(const StackCall& call, Workspace& workspace) const override {
    run_stack<Cell, kIsFloat ? sizeof(float) : 1>(
        shape, copied_, call, workspace,
        [&](Index index, const auto& arrays, const Steps& steps, int threads, History history) {
          ForwardRecurrence<Cell, Format>(arrays, packed_[index], steps, history)
              .run(threads, false);
        });
  }

  void unpack([[maybe_unused]] const std::vector<DirectionArrays<float>>& weights) const override {
    if constexpr (kIsFloat) {
      const Index rows = Cell::kGates * shape.hidden;
      for (Index index = 0; index < shape.count(); ++index) {
        const auto& [ih, hh, hr, bias_ih, bias_hh] = weights[index];
        const LayerWeights<Cell, Format>& own = packed_[index];
        if (own.ih) own.ih->unpack(ih);
        if (!own.ih) transpose(copied_[index].ih, shape.width, rows, ih);
        own.hh->unpack(hh);
        if (own.hr) own.hr->unpack(hr);
        if (!shape.has_biases) continue;
        std::copy_n(copied_[index].bias_ih, rows, bias_ih);
        std::copy_n(copied_[index].bias_hh, rows, bias_hh);
      }
    } else {
      throw std::logic_error("rounded weights cannot be unpacked");
    }
  }

 private:
  static void transpose(const float* matrix, Index rows, Index columns, float* to) {
    constexpr Index kBand = 16;
    for (Index first = 0; first < rows; first += kBand) {
      for (Index j = 0; j < columns; ++j) {
        for (Index i = first; i < std::min(first + kBand, rows); ++i) {
          to[j * rows + i] = matrix[i * columns + j];
        }
      }
    }
  }

  // Returns a copy that lives as long as the stack, or null for null.
  const float* transposed(const float* matrix, Index rows, Index columns) {
    if (!matrix) return nullptr;
    float* const copy =
        arrays_.emplace_back(std::make_unique<Scratch<float>>(rows * columns))->data();
    transpose(matrix, rows, columns, copy);
    return copy;
  }

  std::vector<LayerWeights<Cell, Format>> packed_;
  std::vector<DirectionWeights> copied_;  // The biases, and the tables of ids.
  std::vector<std::unique_ptr<Scratch<float>>> arrays_;
};

}  // namespace pyrecipe::cpu
