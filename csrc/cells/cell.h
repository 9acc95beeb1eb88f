// What a recurrent cell declares. The kernels are written against this, for any cell.
//
// The kernels do the products x = W_ih input + b_ih and a = W_hh h + b_hh. A cell has the rest:
//
//   kName           what Python calls it
//   kGates          the H-wide blocks of rows in each weight
//   kStates         h, and any state that never enters a product
//   kSaved          the H-wide columns of a token's row of `saved`. The kernels put the h before
//                   the step in the last one
//   kGrads          the same for `d_gates`, whose first kGates columns are the gradient of x
//   kCanProject     whether the old h matters only through a, so that it may be narrower
//   recurrent_grad  the column of `d_gates` that is the gradient of a gate's a
//   begin           (x, a, states, saved): takes `states` through a step, and fills `saved`
//   finish          (states, saved): optional. The rest of the step, if it waits long on `begin`'s
//                   results. Kernels run it for several sequences at once, so the waits overlap
//   kFinishesSaved  optional: whether `finish` reads or writes `saved`
//   backward        (saved, d_states, grads): takes `d_states` back through it, apart from what
//                   passes through W_hh, and fills `grads`
//
// V is a scalar or a vector of hidden units, and Math supplies the activations for it.
#pragma once

#include "../portable.h"

namespace pyrecipe {

inline constexpr int kMaxStates = 2;

struct CellDefaults {
  static constexpr bool kFinishesSaved = false;

  template <class Math, class States, class Saved>
  static PYRECIPE_INLINE void finish(States&, Saved&) {}
};

// The defaults of a cell whose gates see x and a only as their sum.
template <int kGateCount>
struct SummingCell : CellDefaults {
  static constexpr int kGates = kGateCount, kGrads = kGateCount;

  static PYRECIPE_INLINE constexpr int recurrent_grad(int gate) { return gate; }
};

}  // namespace pyrecipe
