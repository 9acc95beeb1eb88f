// Tensors cross into C++ as plain addresses, so that one build serves every version of torch.
// pyrecipe/ops has checked their types, shapes and contents before they get here.
#pragma once

#include <pybind11/pybind11.h>

// Lets a bound function take `Address<T>` where Python passes `tensor.data_ptr()`, or 0 for none.
namespace pyrecipe {

template <class T>
struct Address {
  T* pointer;

  operator T*() const { return pointer; }
};

}  // namespace pyrecipe

template <class T>
struct pybind11::detail::type_caster<pyrecipe::Address<T>> {
  PYBIND11_TYPE_CASTER(pyrecipe::Address<T>, const_name("int"));

  bool load(handle source, bool) {
    if (!PyLong_Check(source.ptr())) return false;
    value.pointer = static_cast<T*>(PyLong_AsVoidPtr(source.ptr()));
    if (!value.pointer && PyErr_Occurred()) throw error_already_set();
    return true;
  }
};
