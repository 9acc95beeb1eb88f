// The backward recurrence. It leaves each token's gate gradients, from which
// layer_gradients.h gets the rest.
#pragma once

#include "../gru_cell.h"
#include "matmul.h"
#include "schedule.h"

namespace pyrecipe::cpu {

// Arrays are contiguous.
template <class T>
struct GruBackward {
  const T* d_output;  // [tokens, H], or null for zeros.
  Index d_output_stride;
  const T* saved;      // [tokens, kSavedCount, H]
  const T* weight_hh;  // [3H, H]
  T* d_state;          // [batch, H]: the last state's gradient in, the initial state's out.
  T* d_gates;          // [tokens, kGradCount, H]
  Index hidden;
  bool wants_initial;  // If not, d_state comes out unfinished.
};

// A thread owns the same columns of d_state in the cell and in the product, so the only meeting in
// a step is the one between them.
template <class T>
class BackwardRecurrence {
 public:
  BackwardRecurrence(const GruBackward<T>& gru, const Steps& steps)
      : gru_(gru),
        steps_(steps),
        panels_(ceil_div(gru.hidden, kPanelWidth<T>)),
        gate_size_(gru.hidden * kPanelWidth<T>),
        packs_(repays_packing(steps, gru.wants_initial)) {}

  void run(int threads) const {
    const Schedule schedule(steps_, 3 * gru_.hidden * gru_.hidden * sizeof(T), 0, panels_, threads);
    const Scratch<T> packed(packs_ ? panels_ * 3 * gate_size_ : 0);
    prefer_huge_pages(gru_.d_gates, steps_.tokens() * gru_.hidden * kGradCount);
    schedule.run(
        steps_, [&](Range panels) { pack(panels, packed.data()); },
        [&](const Share& share) {
          for (Index step = steps_.count() - 1; step >= 0; --step) {
            take_step(step, share, packed.data());
          }
        });
  }

 private:
  static bool repays_packing(const Steps& steps, bool wants_initial) {
    constexpr Index kFewProducts = 4;
    const Index products = steps.count() - (wants_initial ? 0 : 1);
    return products > kFewProducts || (products > 0 && steps.batch() > kTileRows);
  }

  Range units_of(Range panels) const {
    return {panels.begin * kPanelWidth<T>, std::min(panels.end * kPanelWidth<T>, gru_.hidden)};
  }

  void pack(Range panels, T* packed) const {
    const Range units = units_of(panels);
    if (!packs_ || units.size() <= 0) return;
    pack_panels<T>({gru_.weight_hh + units.begin, gru_.hidden}, 3 * gru_.hidden, units.size(),
                   packed + panels.begin * 3 * gate_size_, 3 * gate_size_);
  }

  void take_step(Index step, const Share& share, const T* packed) const {
    Range rows{share.rows.begin, std::min(share.rows.end, steps_.rows(step))};
    const Range units = units_of(share.panels);
    for (Index row = rows.begin; row < rows.end; ++row) {
      Index unit = units.begin;
      for (; unit + kLanes<T> <= units.end; unit += kLanes<T>) {
        differentiate_cell(step, row, unit, kLanes<T>);
      }
      if (unit < units.end) differentiate_cell(step, row, unit, units.end - unit);
    }
    share.meet();
    if (!gru_.wants_initial) rows.end = std::min(rows.end, steps_.rows(step - 1));
    if (rows.size() <= 0) return;
    for (int gate = 0; !packs_ && gate < 3; ++gate) {
      const Index hidden = gru_.hidden;
      multiply_in_place<T>({gate_gradients(step, gate).from(rows.begin, 0),
                            {gru_.weight_hh + gate * hidden * hidden, hidden},
                            {gru_.d_state + rows.begin * hidden, hidden},
                            rows.size(),
                            hidden,
                            hidden},
                           units, true);
    }
    if (packs_) {
      sweep(share.panels, step,
            [&](Index panel, Index next) { add_product(step, rows, packed, panel, next); });
    }
  }

  PYRECIPE_INLINE void differentiate_cell(Index step, Index row, Index unit, Index units) const {
    const Index hidden = gru_.hidden, token = steps_.first_token(step) + row;
    T* d_state = gru_.d_state + row * hidden + unit;
    Cell<Vec<T>> cell;
    for (int part = 0; part < kSavedCount; ++part) {
      cell.saved[part] = load(gru_.saved + (token * kSavedCount + part) * hidden + unit, units);
    }
    const auto grad = cell_backward(
        cell, load(d_state, units) +
                  load_or_zero(gru_.d_output, token * gru_.d_output_stride + unit, units));
    for (int part = 0; part < kGradCount; ++part) {
      store(gru_.d_gates + (token * kGradCount + part) * hidden + unit, grad.gates[part], units);
    }
    store(d_state, grad.state, units);
  }

  Matrix<const T> gate_gradients(Index step, int gate) const {
    const Index column = steps_.first_token(step) * kGradCount + recurrent_grad_column(gate);
    return {gru_.d_gates + column * gru_.hidden, kGradCount * gru_.hidden};
  }

  // d_state += d_a W_hh for one panel of units, a gate at a time so that the weights stay in L2.
  void add_product(Index step, Range rows, const T* packed, Index panel, Index next) const {
    const Index hidden = gru_.hidden;
    const Range units = units_of({panel, panel + 1});
    const Matrix<T> d_state{gru_.d_state + units.begin, hidden};
    const T* next_panel = next >= 0 ? packed + next * 3 * gate_size_ : nullptr;
    for (int gate = 0; gate < 3; ++gate) {
      const T* weights = packed + (panel * 3 + gate) * gate_size_;
      const T* upcoming = gate < 2 ? weights + gate_size_ : next_panel;
      for_each_tile(rows, upcoming, hidden, [&](Range tile, Prefetch prefetch) {
        multiply_tile<T>(tile.size(),
                         {gate_gradients(step, gate).from(tile.begin, 0), weights, hidden,
                          d_state.from(tile.begin, 0), units.size(), true, prefetch});
      });
    }
  }

  const GruBackward<T> gru_;
  const Steps& steps_;
  const Index panels_, gate_size_;
  const bool packs_;
};

}  // namespace pyrecipe::cpu
