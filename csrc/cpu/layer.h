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

}  // namespace pyrecipe::cpu
