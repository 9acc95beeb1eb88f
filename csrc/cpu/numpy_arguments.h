// Checks the NumPy arrays that a stack is called with.
//
// The other bindings leave that to Python, which here would take longer than a frame.
#pragma once

#include <pybind11/numpy.h>

#include <string>

#include "stack.h"

namespace pyrecipe::cpu {

using Floats = pybind11::array_t<float, pybind11::array::c_style>;
using Shape = std::vector<Index>;

// pybind11's constructor would also allocate the shape and the strides.
template <int kDims>
Floats new_floats(const Index (&sizes)[kDims]) {
  Py_intptr_t shape[kDims];
  std::copy_n(sizes, kDims, shape);
  const auto& api = pybind11::detail::npy_api::get();
  PyObject* const array =
      api.PyArray_NewFromDescr_(api.PyArray_Type_, pybind11::dtype::of<float>().release().ptr(),
                                kDims, shape, nullptr, nullptr, 0, nullptr);
  if (!array) throw pybind11::error_already_set();
  return pybind11::reinterpret_steal<Floats>(array);
}

inline std::string listed(const Index* sizes, Index count) {
  std::string text;
  for (Index i = 0; i < count; ++i) text += (i ? ", " : "") + std::to_string(sizes[i]);
  return text;
}

inline pybind11::value_error wrong_shape(const char* name, const std::string& wanted,
                                         const pybind11::array& array) {
  const Shape found(array.shape(), array.shape() + array.ndim());
  return pybind11::value_error(std::string(name) + " must have shape " + wanted + ", not [" +
                               listed(found.data(), found.size()) + "]");
}

// Requires integers if `integers` says what they are, and otherwise float32.
inline pybind11::array checked_type(pybind11::handle given, const char* name,
                                    const char* integers = nullptr) {
  const auto refuse = [&](const char* wanted, pybind11::handle found) {
    return pybind11::type_error(std::string(name) + " must be " + wanted + ", not " +
                                std::string(pybind11::str(found)));
  };
  const bool is_plain = Py_TYPE(given.ptr()) == pybind11::detail::npy_api::get().PyArray_Type_;
  // A masked array's hidden values would be read.
  if (!is_plain &&
      (!pybind11::isinstance<pybind11::array>(given) || pybind11::hasattr(given, "mask"))) {
    throw refuse("a plain NumPy array", pybind11::type::handle_of(given).attr("__name__"));
  }
  const auto array = pybind11::reinterpret_borrow<pybind11::array>(given);
  if (integers && array.dtype().kind() != 'i' && array.dtype().kind() != 'u') {
    throw refuse(integers, array.dtype());
  }
  if (!integers && !pybind11::isinstance<pybind11::array_t<float>>(array)) {
    throw refuse("float32", array.dtype());
  }
  return array;
}

inline Floats contiguous(const pybind11::array& array) {
  const bool is_aligned = reinterpret_cast<std::uintptr_t>(array.data()) % alignof(float) == 0;
  if (is_aligned && array.flags() & pybind11::array::c_style) {
    return pybind11::reinterpret_borrow<Floats>(array);
  }
  return array.attr("copy")();
}

// A copy, which no other thread can change once it has been checked.
inline void copy_integers(const pybind11::array& array, Index* copy) {
  const pybind11::array_t<Index, pybind11::array::c_style | pybind11::array::forcecast> cast(array);
  if (cast.size())
    std::memcpy(copy, static_cast<const pybind11::array&>(cast).data(), cast.nbytes());
}

inline void check_ids(const Index* ids, Index count, Index vocabulary, bool were_unsigned) {
  for (const Index* id = ids; id != ids + count; ++id) {
    if (*id >= 0 && *id < vocabulary) continue;
    const auto given = were_unsigned ? std::to_string(std::uint64_t(*id)) : std::to_string(*id);
    throw pybind11::index_error("token id " + given + " is out of range for a vocabulary of " +
                                std::to_string(vocabulary));
  }
}

inline void check_batch_sizes(const Index* sizes, Index steps, Index tokens) {
  Index left = tokens;
  for (Index t = 0; t < steps; ++t) {
    if (sizes[t] < 1 || (t && sizes[t] > sizes[t - 1])) {
      throw pybind11::value_error("batch_sizes must be positive and never rise");
    }
    if (left >= 0) left -= sizes[t];
  }
  if (left == 0) return;
  throw pybind11::value_error("batch_sizes must add up to the number of tokens, " +
                              std::to_string(tokens));
}

// A stack's states for one batch size: h, or h and c, each [layers * directions, batch, its width].
struct StateArrays {
  const PackedStack& stack;
  const Index batch;
  std::array<std::optional<Floats>, kMaxStates> parts = {};

  std::array<Index, 3> shape_of(int s) const {
    return {stack.shape.count(), batch, stack.shape.state_width(s)};
  }

  void allocate() {
    for (int s = 0; s < stack.states; ++s) {
      const auto [count, rows, width] = shape_of(s);
      parts[s] = new_floats({count, rows, width});
    }
  }

  void borrow(pybind11::handle given) {
    const bool is_listed =
        pybind11::isinstance<pybind11::tuple>(given) || pybind11::isinstance<pybind11::list>(given);
    if (stack.states > 1 && !(is_listed && pybind11::len(given) == 2)) {
      throw pybind11::type_error("the state must be two arrays, h and c");
    }
    for (int s = 0; s < stack.states; ++s) {
      pybind11::object part = pybind11::reinterpret_borrow<pybind11::object>(given);
      if (stack.states > 1) part = given[pybind11::int_(s)];
      const pybind11::array array = checked_type(part, "the state");
      const auto wanted = shape_of(s);
      if (!std::equal(wanted.begin(), wanted.end(), array.shape(), array.shape() + array.ndim())) {
        throw wrong_shape("the state", "[" + listed(wanted.data(), wanted.size()) + "]", array);
      }
      parts[s] = contiguous(array);
    }
  }

  const float* data(int s) const { return parts[s] ? parts[s]->data() : nullptr; }
  float* mutable_data(int s) { return parts[s] ? parts[s]->mutable_data() : nullptr; }

  pybind11::object to_python() const {
    if (stack.states == 1) return *parts[0];
    return pybind11::make_tuple(*parts[0], *parts[1]);
  }
};

}  // namespace pyrecipe::cpu
