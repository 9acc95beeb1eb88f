// A layer's forward pass in one direction.
//
// The steps go in chunks. A chunk's W_ih x is one product, small enough to stay in the cache until
// its steps use it. Then each tile of W_hh h goes straight from its product into the cell.
#pragma once

#include "../gru_cell.h"
#include "float_weights.h"
#include "schedule.h"

namespace pyrecipe::cpu {

// Rows are contiguous. Arrays marked optional may be null.
template <class T>
struct GruForward {
  const T* inputs;   // [tokens, I]; or W_ih transposed, [vocabulary, 3H], when there are `ids`.
  const Index* ids;  // [tokens], optional.
  const T* bias_ih;  // [3H], optional.
  const T* bias_hh;  // [3H], optional.
  const T* initial;  // [batch, H], optional.
  Matrix<T> output;  // [tokens, H]
  T* last;           // [batch, H]
  T* saved;          // [tokens, kSavedCount, H], optional.
};

// The most that a chunk holds: enough rows to repay reading W_ih, and at least one step.
inline Index chunk_tokens(const Steps& steps) {
  return std::max(steps.batch(), std::clamp<Index>(steps.tokens(), 1, 144));
}

template <class Weights>
class ForwardRecurrence {
  using T = typename Weights::Value;

 public:
  // `weight_ih` is null when there are ids.
  ForwardRecurrence(const GruForward<T>& gru, const Weights* weight_ih, const Weights& weight_hh,
                    const Steps& steps)
      : gru_(gru),
        weight_ih_(weight_ih),
        weight_hh_(weight_hh),
        steps_(steps),
        hidden_(weight_hh.hidden()),
        panels_(ceil_div(hidden_, kLanes<T>)),
        chunk_tokens_(chunk_tokens(steps)) {}

  // If `packs`, each thread first packs the weights that it will use.
  void run(int threads, bool packs) const {
    const Index input_bytes = weight_ih_ ? weight_ih_->bytes() : 0;
    const Schedule schedule(steps_, weight_hh_.bytes(), input_bytes, panels_, threads);
    const Index projected_size = weight_ih_ ? panels_ * chunk_tokens_ * kPanelWidth<T> : 0;
    const Index scratch_size = std::max(weight_hh_.scratch_size(steps_.batch()),
                                        weight_ih_ ? weight_ih_->scratch_size(chunk_tokens_) : 0);
    const Scratch<T> projected(schedule.row_shares() * projected_size);
    const Scratch<T> scratch(schedule.threads() * scratch_size);
    prefer_huge_pages(gru_.output.data, steps_.tokens() * hidden_);
    prefer_huge_pages(gru_.saved, steps_.tokens() * hidden_ * kSavedCount);

    const auto pack = [&](Range panels) {
      if (packs && weight_ih_) weight_ih_->pack(panels);
      if (packs) weight_hh_.pack(panels);
    };
    schedule.run(steps_, pack, [&](const Share& share) {
      Work work{share, projected.data() + share.row_share * projected_size,
                scratch.data() + share.thread * scratch_size};
      for (Index step = 0, chunk_end = 0; step < steps_.count(); ++step) {
        if (weight_ih_ && step == chunk_end) chunk_end = project_chunk(step, work);
        if (step > 0) share.meet();
        take_step(step, work);
      }
    });
  }

 private:
  static constexpr Index kWorthPrefetching =
      128;  // Units. Fewer make rows that are adjacent anyway.

  struct Work : Share {
    T* projected;  // [panel][token of the chunk][kPanelWidth]
    T* scratch;
    Index first_token = 0;  // Of the chunk.
  };

  Range own_rows(Index step, const Work& work) const {
    return {work.rows.begin, std::min(work.rows.end, steps_.rows(step))};
  }

  T* projection(Index panel, Index token, const Work& work) const {
    return work.projected + (panel * chunk_tokens_ + token - work.first_token) * kPanelWidth<T>;
  }

  // Returns the step after the chunk.
  Index project_chunk(Index begin, Work& work) const {
    Index end = begin, tokens = 0;
    while (end < steps_.count() && tokens + steps_.rows(end) <= chunk_tokens_) {
      tokens += steps_.rows(end++);
    }
    work.first_token = std::min(steps_.first_token(begin), steps_.first_token(end - 1));
    if (work.rows.size() == steps_.batch()) {
      project({0, tokens}, begin, work);
      return end;
    }
    for (Index step = begin; step < end; ++step) {
      const Index offset = steps_.first_token(step) - work.first_token;
      project({offset + work.rows.begin, offset + own_rows(step, work).end}, 0, work);
    }
    return end;
  }

  void project(Range tokens, Index step, const Work& work) const {
    const Index width = weight_ih_->depth();
    const Matrix<const T> rows =
        weight_ih_->prepare({gru_.inputs + work.first_token * width, width}, tokens, work.scratch);
    sweep(work.panels, step, [&](Index panel, Index next) {
      weight_ih_->for_each_tile_of(
          rows, tokens, panel, next, work.scratch, [&](Range tile, const auto& multiply) {
            multiply(projection(panel, work.first_token + tile.begin, work));
          });
    });
  }

  // Some rows of a step, and their states before it. Null states are zeros, which need no product.
  struct Rows {
    Range range;
    Matrix<const T> states, operand;
  };

  void take_step(Index step, const Work& work) const {
    const auto from = [&](Range range, Matrix<const T> states) {
      return Rows{range, states,
                  states.data ? weight_hh_.prepare(states, range, work.scratch) : states};
    };
    const Range own = own_rows(step, work);
    const Index carried = std::max(own.begin, std::min(own.end, steps_.rows(step - 1)));
    const T* previous = step ? gru_.output.at(steps_.first_token(step - 1), 0) : nullptr;
    const Rows continuing = from({own.begin, carried}, {previous, gru_.output.row_stride});
    const Rows starting = from({carried, own.end}, {gru_.initial, hidden_});
    sweep(work.panels, step, [&](Index panel, Index next) {
      if (continuing.range.size() > 0) advance(step, continuing, panel, next, work);
      if (starting.range.size() > 0) advance(step, starting, panel, next, work);
    });
  }

  // Takes one vector of units of some rows through one step.
  void advance(Index step, const Rows& rows, Index panel, Index next, const Work& work) const {
    const auto finish = [&](Range tile, const T* sums) {
      // Two inlined copies, so that the usual one has no partial vectors.
      const Index units = hidden_ - panel * kLanes<T>;
      if (units >= kLanes<T>)
        return apply_cell(step, tile, rows.states, sums, panel, kLanes<T>, work);
      apply_cell(step, tile, rows.states, sums, panel, units, work);
    };
    if (!rows.states.data) return finish(rows.range, nullptr);
    weight_hh_.for_each_tile_of(rows.operand, rows.range, panel, next, work.scratch,
                                [&](Range tile, const auto& multiply) {
                                  alignas(kCacheLineBytes) T sums[kTileRows * kPanelWidth<T>];
                                  if (hidden_ >= kWorthPrefetching)
                                    prefetch_operands(step, tile, panel, work);
                                  multiply(sums);
                                  finish(tile, sums);
                                });
  }

  // A token's W_ih x for one panel, a row for each gate.
  PYRECIPE_INLINE Matrix<const T> input_gates(Index token, Index panel, const Work& work) const {
    if (!gru_.ids) return {projection(panel, token, work), kLanes<T>};
    return {gru_.inputs + gru_.ids[token] * 3 * hidden_ + panel * kLanes<T>, hidden_};
  }

  // The cell touches one cache line in each of many rows; they arrive during the product.
  PYRECIPE_INLINE void prefetch_operands(Index step, Range rows, Index panel,
                                         const Work& work) const {
    const Index unit = panel * kLanes<T>;
    for (Index row = rows.begin; row < rows.end; ++row) {
      const Index token = steps_.first_token(step) + row;
      const Matrix<const T> gates = input_gates(token, panel, work);
      for (int gate = 0; gate < 3; ++gate) __builtin_prefetch(gates.at(gate, 0), 0, 2);
      __builtin_prefetch(gru_.output.at(token, unit), 1, 2);
      for (int part = 0; gru_.saved && part < kSavedCount; ++part) {
        __builtin_prefetch(gru_.saved + (token * kSavedCount + part) * hidden_ + unit, 1, 2);
      }
    }
  }

  PYRECIPE_INLINE void apply_cell(Index step, Range rows, Matrix<const T> states, const T* sums,
                                  Index panel, Index units, const Work& work) const {
    const Index hidden = hidden_, unit = panel * kLanes<T>, surviving = steps_.rows(step + 1);
    Vec<T> bias_ih[3], bias_hh[3];
    for (int gate = 0; gate < 3; ++gate) {
      bias_ih[gate] = load_or_zero(gru_.bias_ih, gate * hidden + unit, units);
      bias_hh[gate] = load_or_zero(gru_.bias_hh, gate * hidden + unit, units);
    }
    for (Index row = rows.begin; row < rows.end; ++row) {
      const Index token = steps_.first_token(step) + row;
      const Matrix<const T> gates = input_gates(token, panel, work);
      Vec<T> x[3], a[3];
      for (int gate = 0; gate < 3; ++gate) {
        const Index sum = (row - rows.begin) * kPanelWidth<T> + gate * kLanes<T>;
        x[gate] = bias_ih[gate] + load(gates.at(gate, 0), units);
        a[gate] = bias_hh[gate] + load_or_zero(sums, sum, kLanes<T>);
      }
      const Vec<T> previous = load_or_zero(states.data, row * states.row_stride + unit, units);
      const auto cell = cell_forward<VectorMath<T>>(x, a, previous);
      const Vec<T> state = cell.next_state();
      store(gru_.output.at(token, unit), state, units);
      if (row >= surviving) store(gru_.last + row * hidden + unit, state, units);
      for (int part = 0; gru_.saved && part < kSavedCount; ++part) {
        store(gru_.saved + (token * kSavedCount + part) * hidden + unit, cell.saved[part], units);
      }
    }
  }

  const GruForward<T> gru_;
  const Weights* const weight_ih_;
  const Weights& weight_hh_;
  const Steps& steps_;
  const Index hidden_, panels_, chunk_tokens_;
};

// With the weights as nn.GRU holds them, packed for this call only, and only if that pays.
template <class T>
void gru_forward(const GruForward<T>& gru, const T* weight_ih, const T* weight_hh, Index width,
                 Index hidden, const Steps& steps, int threads) {
  using Weights = FloatWeights<T>;
  const Index inputs = gru.ids ? 0 : steps.tokens();
  const Index states = steps.tokens() - (gru.initial ? 0 : steps.batch());
  const Index chunks = ceil_div(inputs, chunk_tokens(steps));
  const Index products = steps.count() - (gru.initial ? 0 : 1);
  const Weights ih(weight_ih, hidden, width,
                   Weights::cheapest_packing(hidden, width, inputs, chunks));
  const Weights hh(weight_hh, hidden, hidden,
                   Weights::cheapest_packing(hidden, hidden, states, products));
  ForwardRecurrence<Weights>(gru, gru.ids ? nullptr : &ih, hh, steps).run(threads, true);
}

}  // namespace pyrecipe::cpu
