// The sizes of a layer in one direction, and the layout of what its forward pass saves.
#pragma once

#include "../cells/cell.h"

namespace pyrecipe::cpu {

struct Sizes {
  Index width;  // Of the input. With ids it is not used.
  Index hidden;
  Index projected;  // The width of h if W_hr narrows it, or else 0.

  Index output() const { return projected ? projected : hidden; }

  // A projected layer also saves, in one more column, each h as it was before W_hr.
  template <class Cell>
  Index saved_width() const {
    return (Cell::kSaved + (projected > 0)) * hidden;
  }
};

// Where a token's row of `saved` has one part of the vector of `units` units that starts at `unit`.
// A vector's parts are adjacent, for the caches' sake, apart from h, which enters a product whole.
template <class Cell>
PYRECIPE_INLINE Index saved_column(int part, Index unit, Index units, Index hidden) {
  constexpr int kLast = Cell::kSaved - 1;
  return part == kLast ? kLast * hidden + unit : kLast * unit + part * units;
}

}  // namespace pyrecipe::cpu
