// Runs a packed stack on NumPy arrays, and keeps the state between calls.
//
// Unlike the other bindings, this checks its own arguments: Python would take longer than a frame.
#pragma once

#include <pybind11/numpy.h>

#include <string>

#include "stack.h"

namespace pyrecipe::cpu {

class Stream {
  using Floats = pybind11::array_t<float, pybind11::array::c_style>;
  using Ids = pybind11::array_t<Index, pybind11::array::c_style | pybind11::array::forcecast>;
  using Shape = std::vector<Index>;

 public:
  Stream(std::shared_ptr<const PackedStack> stack, Index batch, int threads)
      : stack_(std::move(stack)), shape_(stack_->shape), batch_(batch), threads_(threads) {
    constexpr Index kMostBatch = 1 << 24;
    if (batch < 0 || batch > kMostBatch) {
      throw pybind11::value_error("the batch size must be from 0 to " + std::to_string(kMostBatch));
    }
    for (std::vector<float>& buffer : states_) buffer.resize(offset_of(stack_->states));
  }

  // Takes a frame, [batch, width], or a block, [steps, batch, width]. Ids have no width.
  Floats operator()(pybind11::handle given) {
    const pybind11::array input = checked_type(given, "the input", shape_.takes_ids);
    const int frame_dims = shape_.takes_ids ? 1 : 2, first = input.ndim() - frame_dims;
    if ((first != 0 && first != 1) || input.shape(first) != batch_ ||
        (!shape_.takes_ids && input.shape(first + 1) != shape_.width)) {
      std::string frame = std::to_string(batch_);
      if (!shape_.takes_ids) frame += ", " + std::to_string(shape_.width);
      throw pybind11::value_error("the input must have shape [" + frame + "] or [steps, " + frame +
                                  "], not " + shape_of(input));
    }
    const Index steps = first ? input.shape(0) : 1, width = shape_.directions * shape_.output();
    Floats output = first ? Floats({steps, batch_, width}) : Floats({batch_, width});
    if (shape_.takes_ids) {
      const std::vector<Index> ids = checked_ids(Ids(input));
      advance(nullptr, ids.data(), steps, output.mutable_data());
    } else {
      advance(contiguous(input).data(), nullptr, steps, output.mutable_data());
    }
    return output;
  }

  void reset() {
    require_idle();
    std::fill(states_[0].begin(), states_[0].end(), 0.0f);
  }

  // A copy of h, or of h and c, each [layers * directions, batch, its width].
  pybind11::object state() const {
    require_idle();
    const auto copy = [&](int s) {
      return Floats(state_shape(s), states_[0].data() + offset_of(s));
    };
    if (stack_->states == 1) return copy(0);
    return pybind11::make_tuple(copy(0), copy(1));
  }

  void set_state(pybind11::handle given) {
    const bool is_listed =
        pybind11::isinstance<pybind11::tuple>(given) || pybind11::isinstance<pybind11::list>(given);
    if (stack_->states > 1 && !(is_listed && pybind11::len(given) == 2)) {
      throw pybind11::type_error("the state must be two arrays, h and c");
    }
    std::vector<Floats> parts;
    for (int s = 0; s < stack_->states; ++s) {
      pybind11::object part = pybind11::reinterpret_borrow<pybind11::object>(given);
      if (stack_->states > 1) part = given[pybind11::int_(s)];
      const pybind11::array array = checked_type(part, "the state", false);
      const Shape wanted = state_shape(s);
      if (!std::equal(wanted.begin(), wanted.end(), array.shape(), array.shape() + array.ndim())) {
        throw pybind11::value_error("the state must have shape " + listed(wanted) + ", not " +
                                    shape_of(array));
      }
      parts.push_back(contiguous(array));
    }
    require_idle();
    for (int s = 0; s < stack_->states; ++s) {
      std::copy_n(parts[s].data(), parts[s].size(), states_[0].data() + offset_of(s));
    }
  }

 private:
  void advance(const float* input, const Index* ids, Index steps, float* output) {
    // Multiply-adds that take about 20 microseconds. Taking the GIL back can take much longer.
    constexpr double kWorthReleasing = 1e6;
    require_idle();
    if (steps == 0 || batch_ == 0) return;
    float *const now = states_[0].data(), *const next = states_[1].data();
    const StackCall call{input,
                         {ids, ids},
                         nullptr,
                         {now, now + offset_of(1)},
                         {next, next + offset_of(1)},
                         output,
                         nullptr,
                         steps,
                         batch_,
                         threads_};
    const double depth = shape_.output() + (shape_.takes_ids ? 0 : shape_.width);
    // The GIL is held again before the flag is cleared.
    is_running_ = true;
    const std::unique_ptr<bool, void (*)(bool*)> clear(&is_running_, [](bool* on) { *on = false; });
    std::optional<pybind11::gil_scoped_release> released;
    if (4 * depth * shape_.hidden * shape_.count() * batch_ * steps >= kWorthReleasing) {
      released.emplace();
    }
    stack_->run(call);
    std::swap(states_[0], states_[1]);
  }

  void require_idle() const {
    if (is_running_) throw std::runtime_error("a stream serves one thread at a time");
  }

  static pybind11::array checked_type(pybind11::handle given, const char* name, bool is_ids) {
    const auto refuse = [&](const char* wanted, pybind11::handle found) {
      return pybind11::type_error(std::string(name) + " must be " + wanted + ", not " +
                                  std::string(pybind11::str(found)));
    };
    if (!pybind11::isinstance<pybind11::array>(given)) {
      throw refuse("a NumPy array", pybind11::type::handle_of(given).attr("__name__"));
    }
    const auto array = pybind11::reinterpret_borrow<pybind11::array>(given);
    if (is_ids && array.dtype().kind() != 'i' && array.dtype().kind() != 'u') {
      throw refuse("integer token ids", array.dtype());
    }
    if (!is_ids && !pybind11::isinstance<pybind11::array_t<float>>(array)) {
      throw refuse("float32", array.dtype());
    }
    return array;
  }

  static Floats contiguous(const pybind11::array& array) {
    const bool is_aligned = reinterpret_cast<std::uintptr_t>(array.data()) % alignof(float) == 0;
    if (is_aligned && array.flags() & pybind11::array::c_style) {
      return pybind11::reinterpret_borrow<Floats>(array);
    }
    return array.attr("copy")();
  }

  // A copy, which no other thread can change once it has been checked.
  std::vector<Index> checked_ids(const Ids& given) const {
    std::vector<Index> ids(given.size());
    if (!ids.empty()) std::memcpy(ids.data(), given.data(), given.nbytes());
    for (const Index id : ids) {
      if (id >= 0 && id < shape_.width) continue;
      throw pybind11::index_error("token id " + std::to_string(id) +
                                  " is out of range for a vocabulary of " +
                                  std::to_string(shape_.width));
    }
    return ids;
  }

  Shape state_shape(int s) const {
    return {shape_.count(), batch_, s ? shape_.hidden : shape_.output()};
  }

  Index offset_of(int s) const {
    return s ? shape_.count() * batch_ * (shape_.output() + (s - 1) * shape_.hidden) : 0;
  }

  static std::string listed(const Shape& shape) {
    std::string text;
    for (const Index size : shape) text += (text.empty() ? "" : ", ") + std::to_string(size);
    return "[" + text + "]";
  }

  static std::string shape_of(const pybind11::array& array) {
    return listed(Shape(array.shape(), array.shape() + array.ndim()));
  }

  const std::shared_ptr<const PackedStack> stack_;
  const StackShape shape_;
  const Index batch_;
  const int threads_;
  std::vector<float> states_[2];  // The current ones, and room for the next.
  bool is_running_ = false;
};

}  // namespace pyrecipe::cpu
