// Runs a packed stack on a sequence a piece at a time, and keeps the state between calls.
#pragma once

#include "numpy_stack.h"

namespace pyrecipe::cpu {

class Stream {
 public:
  Stream(const NumpyStack& layer, Index batch) : layer_(layer), batch_(batch) {
    for (std::vector<float>& buffer : states_) buffer.resize(offset_of(layer.stack().states));
  }

  // Takes a frame, [batch, width], or a block, [steps, batch, width]. Ids have no width.
  Floats operator()(pybind11::handle given) {
    const pybind11::array input = layer_.checked_input(given);
    const int dims = layer_.leading_dims(input);
    if ((dims != 1 && dims != 2) || input.shape(dims - 1) != batch_) {
      const std::string batch = std::to_string(batch_);
      throw wrong_shape("the input",
                        layer_.spelled(batch) + " or " + layer_.spelled("steps, " + batch), input);
    }
    const Index steps = dims == 2 ? input.shape(0) : 1, width = layer_.output_width();
    Floats output = dims == 2 ? new_floats({steps, batch_, width}) : new_floats({batch_, width});
    advance(input, steps, output.mutable_data());
    return output;
  }

  void reset() {
    require_idle();
    std::fill(states_[0].begin(), states_[0].end(), 0.0f);
  }

  // Returns a copy.
  pybind11::object state() const {
    StateArrays copy{layer_.stack(), batch_};
    copy.allocate();
    require_idle();
    for (int s = 0; s < layer_.stack().states; ++s) {
      std::copy_n(states_[0].data() + offset_of(s), copy.parts[s]->size(), copy.mutable_data(s));
    }
    return copy.to_python();
  }

  void set_state(pybind11::handle given) {
    StateArrays state{layer_.stack(), batch_};
    state.borrow(given);
    require_idle();
    for (int s = 0; s < layer_.stack().states; ++s) {
      std::copy_n(state.data(s), state.parts[s]->size(), states_[0].data() + offset_of(s));
    }
  }

 private:
  void advance(const pybind11::array& input, Index steps, float* output) {
    require_idle();
    if (steps == 0) return;
    float *const now = states_[0].data(), *const next = states_[1].data();
    StackCall call{};
    call.initial = {now, now + offset_of(1)};
    call.last = {next, next + offset_of(1)};
    call.output = output, call.steps = steps, call.batch = batch_;
    // The GIL is held again before the flag is cleared.
    is_running_ = true;
    const std::unique_ptr<bool, void (*)(bool*)> clear(&is_running_, [](bool* on) { *on = false; });
    layer_.run(input, call, *layer_.stack().borrow_workspace());
    std::swap(states_[0], states_[1]);
  }

  void require_idle() const {
    if (is_running_) throw std::runtime_error("a stream serves one thread at a time");
  }

  Index offset_of(int s) const {
    const StackShape& shape = layer_.shape();
    return s ? shape.count() * batch_ * (shape.output() + (s - 1) * shape.hidden) : 0;
  }

  const NumpyStack layer_;
  const Index batch_;
  std::vector<float> states_[2];  // The current ones, and room for the next.
  bool is_running_ = false;
};

}  // namespace pyrecipe::cpu
