// The forward recurrence: each tile of W_hh h goes straight from the product into the cell.
#pragma once

#include "../gru_cell.h"
#include "schedule.h"

namespace pyrecipe::cpu {

// Arrays are contiguous. Those marked optional may be null.
template <class T>
struct GruForward {
  const T* inputs;     // [tokens, 3H] W_ih x, or [vocabulary, 3H] when `ids` picks its rows.
  const Index* ids;    // [tokens], optional.
  const T* weight_hh;  // [3H, H]
  const T* bias_ih;    // [3H], optional.
  const T* bias_hh;    // [3H], optional.
  const T* initial;    // [batch, H], optional.
  T* output;           // [tokens, H]
  T* last;             // [batch, H]
  T* saved;            // [tokens, kSavedCount, H], optional.
  Index hidden;
};

template <class T>
class ForwardRecurrence {
 public:
  ForwardRecurrence(const GruForward<T>& gru, const Steps& steps)
      : gru_(gru),
        steps_(steps),
        panels_(ceil_div(gru.hidden, kLanes<T>)),
        panel_size_(gru.hidden * kPanelWidth<T>),
        products_(steps.count() - (gru.initial ? 0 : 1)) {}

  void run(int threads) const {
    const Schedule schedule = Schedule::choose<T>(steps_, gru_.hidden, panels_, threads);
    const Scratch<T> packed(products_ > 0 ? panels_ * panel_size_ : 0);
    prefer_huge_pages(gru_.output, steps_.tokens() * gru_.hidden);
    prefer_huge_pages(gru_.saved, steps_.tokens() * gru_.hidden * kSavedCount);
    schedule.run(
        steps_, [&](Range panels) { pack(panels, packed.data()); },
        [&](Range rows, Range panels, const auto& meet) {
          for (Index step = 0; step < steps_.count(); ++step) {
            if (step > 0) meet();
            take_step(step, rows, panels, packed.data());
          }
        });
  }

 private:
  void pack(Range panels, T* packed) const {
    const Index hidden = gru_.hidden;
    const Matrix<const T> transposed{gru_.weight_hh, 1, hidden};
    for (Index panel = panels.begin; products_ > 0 && panel < panels.end; ++panel) {
      const Index unit = panel * kLanes<T>;
      for (int gate = 0; gate < 3; ++gate) {
        pack_vector(transposed.from(0, gate * hidden + unit), hidden, hidden - unit,
                    packed + panel * panel_size_ + gate * kLanes<T>);
      }
    }
  }

  void take_step(Index step, Range own_rows, Range panels, const T* packed) const {
    const Index end = std::min(own_rows.end, steps_.rows(step));
    const Range continuing{own_rows.begin, std::min(end, steps_.rows(step - 1))};
    const Range starting{std::max(continuing.begin, continuing.end), end};
    const T* previous = step ? gru_.output + steps_.first_token(step - 1) * gru_.hidden : nullptr;
    sweep(panels, step, [&](Index panel, Index next) {
      advance(step, continuing, previous, packed, panel, next);
      advance(step, starting, gru_.initial, packed, panel, -1);
    });
  }

  // Takes one vector of units of some rows through one step. Null `states` are zeros, which need
  // no product.
  void advance(Index step, Range rows, const T* states, const T* packed, Index panel,
               Index next) const {
    const Index hidden = gru_.hidden, unit = panel * kLanes<T>;
    const T* next_panel = states && next >= 0 ? packed + next * panel_size_ : nullptr;
    for_each_tile(rows, next_panel, hidden, [&](Range tile, Prefetch prefetch) {
      alignas(kCacheLineBytes) T sums[kTileRows * kPanelWidth<T>];
      if (states) {
        prefetch_operands(step, tile, unit);
        multiply_tile<T>(tile.size(), {{states + tile.begin * hidden, hidden},
                                       packed + panel * panel_size_,
                                       hidden,
                                       {sums, kPanelWidth<T>},
                                       kPanelWidth<T>,
                                       false,
                                       prefetch});
      }
      // Two inlined copies, so that the usual one has no partial vectors.
      if (hidden - unit >= kLanes<T>) {
        apply_cell(step, tile, states, states ? sums : nullptr, unit, kLanes<T>);
      } else {
        apply_cell(step, tile, states, states ? sums : nullptr, unit, hidden - unit);
      }
    });
  }

  const T* input_row(Index token) const {
    return gru_.inputs + (gru_.ids ? gru_.ids[token] : token) * 3 * gru_.hidden;
  }

  // The cell touches one cache line in each of many rows; they arrive during the product.
  PYRECIPE_INLINE void prefetch_operands(Index step, Range rows, Index unit) const {
    const Index hidden = gru_.hidden;
    for (Index row = rows.begin; row < rows.end; ++row) {
      const Index token = steps_.first_token(step) + row;
      for (int gate = 0; gate < 3; ++gate) {
        __builtin_prefetch(input_row(token) + gate * hidden + unit, 0, 2);
      }
      __builtin_prefetch(gru_.output + token * hidden + unit, 1, 2);
      for (int part = 0; gru_.saved && part < kSavedCount; ++part) {
        __builtin_prefetch(gru_.saved + (token * kSavedCount + part) * hidden + unit, 1, 2);
      }
    }
  }

  PYRECIPE_INLINE void apply_cell(Index step, Range rows, const T* states, const T* sums,
                                  Index unit, Index units) const {
    const Index hidden = gru_.hidden, surviving = steps_.rows(step + 1);
    Vec<T> bias_ih[3], bias_hh[3];
    for (int gate = 0; gate < 3; ++gate) {
      bias_ih[gate] = load_or_zero(gru_.bias_ih, gate * hidden + unit, units);
      bias_hh[gate] = load_or_zero(gru_.bias_hh, gate * hidden + unit, units);
    }
    for (Index row = rows.begin; row < rows.end; ++row) {
      const Index token = steps_.first_token(step) + row;
      Vec<T> x[3], a[3];
      for (int gate = 0; gate < 3; ++gate) {
        const Index sum = (row - rows.begin) * kPanelWidth<T> + gate * kLanes<T>;
        x[gate] = bias_ih[gate] + load(input_row(token) + gate * hidden + unit, units);
        a[gate] = bias_hh[gate] + load_or_zero(sums, sum, kLanes<T>);
      }
      const auto cell =
          cell_forward<VectorMath<T>>(x, a, load_or_zero(states, row * hidden + unit, units));
      const Vec<T> state = cell.next_state();
      store(gru_.output + token * hidden + unit, state, units);
      if (row >= surviving) store(gru_.last + row * hidden + unit, state, units);
      for (int part = 0; gru_.saved && part < kSavedCount; ++part) {
        store(gru_.saved + (token * kSavedCount + part) * hidden + unit, cell.saved[part], units);
      }
    }
  }

  const GruForward<T> gru_;
  const Steps& steps_;
  const Index panels_, panel_size_, products_;
};

}  // namespace pyrecipe::cpu
