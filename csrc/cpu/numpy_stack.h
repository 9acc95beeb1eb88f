// Runs a packed stack on NumPy arrays.
#pragma once

#include "gil.h"
#include "numpy_arguments.h"

namespace pyrecipe::cpu {

// Threads may call it at the same time.
class NumpyStack {
 public:
  NumpyStack(std::shared_ptr<const PackedStack> stack, int threads)
      : stack_(std::move(stack)), threads_(threads) {}

  const PackedStack& stack() const { return *stack_; }
  const StackShape& shape() const { return stack_->shape; }
  Index output_width() const { return shape().directions * shape().output(); }

  // Takes [steps, batch, width], and returns the output and the last state. Ids have no width.
  pybind11::tuple padded(pybind11::handle given, pybind11::handle state) const {
    const pybind11::array input = checked_input(given);
    if (leading_dims(input) != 2) throw wrong_shape("the input", spelled("steps, batch"), input);
    const Index steps = input.shape(0), batch = input.shape(1);
    return results(input, state, new_floats({steps, batch, output_width()}), nullptr, steps, batch,
                   *stack_->borrow_workspace());
  }

  // The same for [tokens, width], in a PackedSequence's order.
  pybind11::tuple packed(pybind11::handle given, pybind11::handle given_sizes,
                         pybind11::handle state) const {
    const pybind11::array input = checked_input(given);
    const pybind11::array sizes = checked_type(given_sizes, "batch_sizes", "integers");
    if (leading_dims(input) != 1) throw wrong_shape("the input", spelled("tokens"), input);
    if (sizes.ndim() != 1) throw wrong_shape("batch_sizes", "[steps]", sizes);
    const Index steps = sizes.size(), tokens = input.shape(0);
    const auto workspace = stack_->borrow_workspace();
    const Scratch<Index> copy(steps, &workspace->arenas[0]);
    copy_integers(sizes, copy.data());
    check_batch_sizes(copy.data(), steps, tokens);
    const Index batch = steps ? copy.data()[0] : 0;
    return results(input, state, new_floats({tokens, output_width()}), copy.data(), steps, batch,
                   *workspace);
  }

  pybind11::array checked_input(pybind11::handle given) const {
    return checked_type(given, "the input", shape().takes_ids ? "integer token ids" : nullptr);
  }

  // The number of dimensions before the width, or -1 if the width is wrong.
  int leading_dims(const pybind11::array& input) const {
    if (shape().takes_ids) return input.ndim();
    return input.ndim() && input.shape(input.ndim() - 1) == shape().width ? input.ndim() - 1 : -1;
  }

  // An input's shape, for a message.
  std::string spelled(const std::string& leading) const {
    return "[" + leading + (shape().takes_ids ? "" : ", " + std::to_string(shape().width)) + "]";
  }

  // Gives `call` its input and threads, and runs it. The input's type and shape have been checked.
  void run(const pybind11::array& input, StackCall call, Workspace& workspace) const {
    // Multiply-adds that take about 20 microseconds. Taking the GIL back can take much longer.
    constexpr double kWorthReleasing = 1e6;
    const Index tokens = shape().takes_ids ? input.size() : input.size() / shape().width;
    const Scratch<Index> ids(shape().takes_ids ? tokens : 0, &workspace.arenas[0]);
    std::optional<Floats> rows;
    if (shape().takes_ids) {
      copy_integers(input, ids.data());
      check_ids(ids.data(), tokens, shape().width, input.dtype().kind() == 'u');
      call.ids = {ids.data(), ids.data()};
    } else {
      call.input = rows.emplace(contiguous(input)).data();
    }
    call.threads = threads_;
    const double depth = shape().output() + (shape().takes_ids ? 0 : shape().width);
    std::optional<ReleasedGil> released;
    if (4 * depth * shape().hidden * shape().count() * tokens >= kWorthReleasing)
      released.emplace();
    stack_->run(call, workspace);
  }

 private:
  pybind11::tuple results(const pybind11::array& input, pybind11::handle state, Floats output,
                          const Index* batch_sizes, Index steps, Index batch,
                          Workspace& workspace) const {
    StateArrays initial{*stack_, batch}, last{*stack_, batch};
    if (!state.is_none()) initial.borrow(state);
    last.allocate();
    for (int s = 0; steps == 0 && s < stack_->states; ++s) {
      const Index size = last.parts[s]->size();
      if (state.is_none()) std::fill_n(last.mutable_data(s), size, 0.0f);
      if (!state.is_none()) std::copy_n(initial.data(s), size, last.mutable_data(s));
    }
    StackCall call{};
    call.initial = {initial.data(0), initial.data(1)};
    call.last = {last.mutable_data(0), last.mutable_data(1)};
    call.output = output.mutable_data();
    call.batch_sizes = batch_sizes, call.steps = steps, call.batch = batch;
    run(input, call, workspace);
    return pybind11::make_tuple(output, last.to_python());
  }

  const std::shared_ptr<const PackedStack> stack_;
  const int threads_;
};

}  // namespace pyrecipe::cpu
