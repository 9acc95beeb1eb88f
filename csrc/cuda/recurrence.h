// The part of a GRU layer that goes step by step, and the three ways to run it.
//
// Tokens lie as in a PackedSequence. The second direction, if there is one, takes the steps in
// reverse. Arrays are contiguous and in the shape's format; D is the number of directions.
#pragma once

#include <memory>

#include "../cells/gru.h"
#include "blas.h"

namespace pyrecipe::cuda {

inline constexpr int kMaxDirections = 2;

struct Shape {
  Format format;
  int hidden, batch, directions;
};

// One value for each direction. Indexing a kernel's parameter at run time would spill it.
template <class T>
struct PerDirection {
  T forwards, backwards;

  PYRECIPE_INLINE T operator[](int direction) const { return direction ? backwards : forwards; }
};

struct Step {
  int first_token, rows;
};

struct Steps {
  int count, batch;
  const int* starts;  // On the device: each step's first token, then the end. Null if all are full.

  // Steps are numbered in the order in which the direction's forward pass takes them. They may be
  // empty, and any outside the recurrence is.
  PYRECIPE_INLINE Step at(int direction, int number) const {
    if (number < 0 || number >= count) return {0, 0};
    const int time = direction ? count - 1 - number : number;
    if (!starts) return {time * batch, batch};
    return {starts[time], starts[time + 1] - starts[time]};
  }
};

struct Recurrence {
  Steps steps;
  int rows;  // Of each array that has one for each token. Those that no token uses are zeros.
  PerDirection<const void*> weight_hh;
  void* workspace;  // Of the plan's size, and holding anything.
};

struct GruForward {
  // Each token's W_ih x, or with `ids` a table of them. A table may be in another format.
  PerDirection<AnyMatrix> inputs;
  const Index* ids;  // Optional, like the biases, `initial` and `saved`.
  Index vocabulary;
  PerDirection<const void*> bias_ih, bias_hh;
  const void* initial;  // [D, batch, H]
  void* output;         // [rows, D, H]
  void* last;           // [D, batch, H]
  void* saved;          // [D, rows, Gru::kSaved, H]
};

struct GruBackward {
  const void *d_output, *d_last;  // Optional, like `d_initial`.
  const void* saved;
  void* d_gates;  // [D, rows, Gru::kGrads, H]
  void* d_initial;
};

// What only the host uses in a call.
struct Host {
  cudaStream_t stream;
  Blas blas;
  const Index* batch_sizes;  // Null if every step is full, or if only the device has them.
};

// How a shape's recurrences run on the current device.
class Plan {
 public:
  explicit Plan(const Shape& shape) : shape(shape) {}
  virtual ~Plan() = default;

  virtual Index workspace_bytes(bool backward) const = 0;
  virtual void forward(const Recurrence&, const GruForward&, const Host&) const = 0;
  virtual void backward(const Recurrence&, const GruBackward&, const Host&) const = 0;

  const Shape shape;
  // What the choice of a path goes by. Each is the worse of the two passes'.
  bool weights_on_chip = false;
  int rounds = 1;  // The products that a multiprocessor takes one after another in a step.
  int blocks = 0;  // Of the recurrence's launch.
  // Names the kernels, and the branches in them, that the shape leads to. Each variant of a path is
  // checked at its first use.
  std::string variant;
};

// The first two return null for a shape that the device cannot run in that way.

// A block takes a few sequences through all the steps, with all the weights. For small layers.
std::unique_ptr<Plan> plan_block(const Shape&);
// Blocks keep a slice of the weights each, and meet at a grid barrier in every step.
std::unique_ptr<Plan> plan_persistent(const Shape&);
// A cuBLAS product and one kernel for the cells in each step. For large batches, and any size.
std::unique_ptr<Plan> plan_general(const Shape&);

}  // namespace pyrecipe::cuda
