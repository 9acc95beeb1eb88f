// Lets other Python threads run during a kernel.
#pragma once

#include <pybind11/pybind11.h>
#include <unistd.h>

namespace pyrecipe::cpu {

// As pybind11's `gil_scoped_release`, which aborts the process if Python exits meanwhile.
class ReleasedGil {
 public:
  ReleasedGil() = default;
  ReleasedGil(const ReleasedGil&) = delete;
  ReleasedGil& operator=(const ReleasedGil&) = delete;

  ~ReleasedGil() {
    try {
      PyEval_RestoreThread(state_);
    } catch (...) {
      // Python ends a daemon thread by unwinding it. Since 3.14 it makes it wait, as this does.
      for (;;) pause();
    }
  }

 private:
  PyThreadState* const state_ = PyEval_SaveThread();
};

using WithoutGil = pybind11::call_guard<ReleasedGil>;

}  // namespace pyrecipe::cpu
