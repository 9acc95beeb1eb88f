// The backward recurrence, for any cell. It leaves each token's gate gradients, from which
// layer_gradients.h gets the rest.
#pragma once

#include "backward_weights.h"
#include "layer.h"

namespace pyrecipe::cpu {

// Rows are contiguous.
template <class T>
struct BackwardArrays {
  Matrix<const T> d_output;  // [tokens, the width of h], or null for zeros.
  const T* saved;            // [tokens, Sizes::saved_width]
  const bool* resets;        // [tokens], or null.
  const T *weight_hh, *weight_hr;
  // [batch, the state's width] each: the last states' gradients in, the initial states' out.
  std::array<T*, kMaxStates> d_states;
  T* d_gates;          // [tokens, kGrads, H]
  T* d_projected;      // [tokens, the width of h]: with a projection, the whole gradient of each h.
  bool wants_initial;  // If not, `d_states` come out unfinished.
};

// A thread owns the same columns of the states' gradients in the cell and in the product, so the
// only meeting in a step is the one between them. A projection adds a product, and a meeting.
template <class Cell, class T, class Weights = BackwardWeights<T>>
class BackwardRecurrence {
 public:
  BackwardRecurrence(const BackwardArrays<T>& arrays, const Sizes& sizes, const Steps& steps,
                     int threads)
      : arrays_(arrays),
        sizes_(sizes),
        steps_(steps),
        schedule_(steps,
                  (Cell::kGates * sizes.output() + sizes.projected) * sizes.hidden * sizeof(T), 0,
                  threads),
        weight_hh_(arrays.weight_hh, blocks(sizes), Cell::kGates / blocks(sizes) * sizes.hidden,
                   sizes.output(), band_for(steps, steps.count() - !arrays.wants_initial),
                   schedule_.panel_shares()),
        weight_hr_(arrays.weight_hr, 1, sizes.projected, sizes.hidden,
                   band_for(steps, projects() ? steps.count() : 0), schedule_.panel_shares()),
        d_unprojected_(projects() ? steps.batch() * sizes.hidden : 0),
        prefetches_(leaves_caches<T>(steps.tokens() * sizes.saved_width<Cell>())) {}

  void run() const {
    const Index scratch_size = weight_hh_.scratch_size(steps_.batch());  // W_hr needs no more.
    const Scratch<T> scratch(schedule_.threads() * scratch_size);
    prefer_huge_pages(arrays_.d_gates, steps_.tokens() * sizes_.hidden * Cell::kGrads);
    const auto pack = [&](Range panels) {
      weight_hh_.pack(output_panels(panels));
      weight_hr_.pack(panels);
    };
    schedule_.run(steps_, weight_hr_.panels(), pack, [&](const Share& share) {
      T* const own = scratch.data() + share.thread * scratch_size;
      for (Index step = steps_.count() - 1; step >= 0; --step) take_step(step, share, own);
    });
  }

 private:
  // 0 if this many products repay packing a weight.
  static Index band_for(const Steps& steps, Index products) {
    const Index few = steps.batch() > kTileRows ? 1 : 4;
    return products > few ? 0 : band_in_place(products ? steps.batch() : 0);
  }

  // Of W_hh's rows. A small layer's gates are one block, if their gradients are adjacent.
  static int blocks(const Sizes& sizes) {
    constexpr Index kSmall = 256;
    return Cell::kGrads == Cell::kGates && sizes.hidden <= kSmall ? 1 : Cell::kGates;
  }

  bool projects() const { return Cell::kCanProject && sizes_.projected; }

  // The panels of h's columns that go with some of the units' panels. Mostly they are the same.
  Range output_panels(Range own) const {
    const Index count = weight_hh_.panels(), all = weight_hr_.panels();
    return count == all ? own : Range{own.begin * count / all, own.end * count / all};
  }

  void take_step(Index step, const Share& share, T* scratch) const {
    Range rows{share.rows.begin, std::min(share.rows.end, steps_.rows(step))};
    const Range units = weight_hr_.columns_of(share.panels), panels = output_panels(share.panels);
    if (projects()) unproject(step, rows, share, scratch);
    for (Index row = rows.begin; row < rows.end; ++row) {
      if (prefetches_ && row < steps_.rows(step - 1)) {
        prefetch_token(steps_.first_token(step - 1) + row, units);
      }
      Index unit = units.begin;
      for (; unit + kLanes<T> <= units.end; unit += kLanes<T>) {
        differentiate_cell(step, row, unit, kLanes<T>);
      }
      if (unit < units.end) differentiate_cell(step, row, unit, units.end - unit);
    }
    share.meet();
    if (!arrays_.wants_initial) rows.end = std::min(rows.end, steps_.rows(step - 1));
    const Index width = Cell::kGrads * sizes_.hidden;
    const auto d_gate = [&](int gate) {
      return Matrix<const T>{arrays_.d_gates, width}.from(
          steps_.first_token(step), Cell::recurrent_grad(gate) * sizes_.hidden);
    };
    const Matrix<T> d_h{arrays_.d_states[0], sizes_.output()};
    weight_hh_.multiply(d_gate, rows, panels, d_h, !projects(), step, scratch);
    if (arrays_.resets) cut_at_resets(step, rows, weight_hh_.columns_of(panels), units);
  }

  // Takes the gradient of h back through W_hr, for this thread's units.
  void unproject(Index step, Range rows, const Share& share, T* scratch) const {
    const Index width = sizes_.projected, first_token = steps_.first_token(step);
    const Range columns = weight_hh_.columns_of(output_panels(share.panels));
    T* const d_h = arrays_.d_projected + first_token * width;
    for (Index row = rows.begin; row < rows.end; ++row) {
      for (Index j = columns.begin; j < columns.end; j += kLanes<T>) {
        const Index count = columns.end - j;
        const Vec<T> carried = load(arrays_.d_states[0] + row * width + j, count);
        store(d_h + row * width + j, carried + d_output(first_token + row, j, count), count);
      }
    }
    share.meet();
    weight_hr_.multiply([&](int) { return Matrix<const T>{d_h, width}; }, rows, share.panels,
                        {d_unprojected_.data(), sizes_.hidden}, false, step, scratch);
  }

  // The steps go backwards through memory and their rows forwards, which the processor misreads.
  PYRECIPE_INLINE void prefetch_token(Index token, Range units) const {
    constexpr Index kLine = kCacheLineBytes / sizeof(T), kParts = Cell::kSaved - 1;
    const T* saved = arrays_.saved + token * sizes_.saved_width<Cell>();
    for (Index j = kParts * units.begin; j < kParts * units.end; j += kLine) {
      __builtin_prefetch(saved + j, 0, 2);
    }
    for (Index j = units.begin; j < units.end; j += kLine) {
      if (arrays_.d_output.data && !projects())
        __builtin_prefetch(arrays_.d_output.at(token, j), 0, 2);
      for (int part = 0; part < Cell::kGrads; ++part) {
        __builtin_prefetch(arrays_.d_gates + (token * Cell::kGrads + part) * sizes_.hidden + j, 1,
                           2);
      }
    }
  }

  PYRECIPE_INLINE Vec<T> d_output(Index token, Index unit, Index units) const {
    return load_or_zero(arrays_.d_output.data, token * arrays_.d_output.row_stride + unit, units);
  }

  PYRECIPE_INLINE void differentiate_cell(Index step, Index row, Index unit, Index units) const {
    const Index hidden = sizes_.hidden, token = steps_.first_token(step) + row;
    const Index at = row * hidden + unit;
    const T* own_saved = arrays_.saved + token * sizes_.saved_width<Cell>();
    Vec<T> saved[Cell::kSaved], d_states[Cell::kStates], grads[Cell::kGrads];
#pragma GCC unroll 8
    for (int part = 0; part < Cell::kSaved; ++part) {
      saved[part] = load(own_saved + saved_column<Cell>(part, unit, units, hidden), units);
    }
    d_states[0] = projects() ? load(d_unprojected_.data() + at, units)
                             : load(arrays_.d_states[0] + at, units) + d_output(token, unit, units);
    for (int s = 1; s < Cell::kStates; ++s) d_states[s] = load(arrays_.d_states[s] + at, units);
    Cell::template backward<VectorMath<T>>(saved, d_states, grads);
#pragma GCC unroll 4
    for (int part = 0; part < Cell::kGrads; ++part) {
      store(arrays_.d_gates + (token * Cell::kGrads + part) * hidden + unit, grads[part], units);
    }
    for (int s = 0; s < Cell::kStates; ++s) {
      if (s > 0 || !projects()) store(arrays_.d_states[s] + at, d_states[s], units);
    }
  }

  // No gradient passes back through a reset.
  void cut_at_resets(Index step, Range rows, Range h_columns, Range units) const {
    for (Index row = rows.begin; row < rows.end; ++row) {
      if (!arrays_.resets[steps_.first_token(step) + row]) continue;
      for (int s = 0; s < Cell::kStates; ++s) {
        const Range own = s ? units : h_columns;
        T* d_state = arrays_.d_states[s] + row * (s ? sizes_.hidden : sizes_.output());
        std::fill(d_state + own.begin, d_state + own.end, T{});
      }
    }
  }

  const BackwardArrays<T> arrays_;
  const Sizes sizes_;
  const Steps& steps_;
  const Schedule schedule_;
  // W_hr has a column for each unit, so its panels share out the cells even when it has no rows.
  const Weights weight_hh_, weight_hr_;
  const Scratch<T> d_unprojected_;
  const bool prefetches_;
};

}  // namespace pyrecipe::cpu
