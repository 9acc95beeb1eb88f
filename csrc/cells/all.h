// The cells that the CPU kernels are built for.
#pragma once

#include "gru.h"
#include "lstm.h"
#include "rnn.h"

namespace pyrecipe {

// Calls `visit(cell)` for a value of each cell's type.
template <class Visit>
void for_each_cell(const Visit& visit) {
  visit(Gru{});
  visit(Lstm{});
  visit(Rnn<false>{});
  visit(Rnn<true>{});
}

}  // namespace pyrecipe
