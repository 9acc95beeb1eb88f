// A layer's forward pass in one direction, for any cell.
//
// The steps go in chunks. A chunk's W_ih x is one product, small enough to stay in the cache until
// its steps use it. Then each tile of W_hh h goes straight from its product into the cell.
#pragma once

#include <optional>

#include "float_weights.h"
#include "layer.h"
#include "schedule.h"

namespace pyrecipe::cpu {

// Rows are contiguous. Arrays marked optional may be null.
template <class T>
struct ForwardArrays {
  const T* inputs;     // [tokens, I]; or W_ih transposed, [vocabulary, gates * H], with `ids`.
  const Index* ids;    // [tokens], optional.
  const bool* resets;  // [tokens], optional: whether the states are zero before the token.
  const T* bias_ih;    // [gates * H], optional.
  const T* bias_hh;    // [gates * H], optional.
  std::array<const T*, kMaxStates> initial;  // [batch, the state's width] each; all or none.
  Matrix<T> output;                          // [tokens, the width of h]
  std::array<T*, kMaxStates> last;
  T* saved;  // [tokens, Sizes::saved_width], optional.
};

template <class Cell, class Format>
struct LayerWeights {
  using Gates = typename Format::template Weights<Cell::kGates>;
  using Projection = typename Format::template Weights<1>;

  std::optional<Gates> ih;  // Absent with ids.
  std::optional<Gates> hh;
  std::optional<Projection> hr;

  Index panels() const { return Gates::Layout::count(hh->hidden()); }

  // The part of W_hr that goes with some panels of the other two.
  Range projection_panels(Range own) const {
    const Index count = Projection::Layout::count(hr->hidden());
    return {own.begin * count / panels(), own.end * count / panels()};
  }

  void pack(Range own, bool meets_zeros) const {
    if (ih) ih->pack(own);
    // A panel at a time, so that its second reading is from the cache.
    for (Index panel = own.begin; panel < own.end; ++panel) {
      hh->pack({panel, panel + 1});
      if (meets_zeros) hh->find_zero_products({panel, panel + 1});
    }
    if (hr) hr->pack(projection_panels(own));
  }
};

// The most that a chunk holds: enough rows to repay reading W_ih, and at least one step.
inline Index chunk_tokens(const Steps& steps) {
  return std::max(steps.batch(), std::clamp<Index>(steps.tokens(), 1, 144));
}

// What a call has from the calls before it.
struct History {
  Arena* arena = nullptr;
  Index calls = 0;  // Alternate ones start from opposite ends of the weights, as steps do.
};

template <class Cell, class Format>
class ForwardRecurrence {
  using T = typename Format::Value;
  using Weights = LayerWeights<Cell, Format>;
  using Layout = typename Weights::Gates::Layout;
  static constexpr int kGates = Cell::kGates;

 public:
  ForwardRecurrence(const ForwardArrays<T>& arrays, const Weights& weights, const Steps& steps,
                    History history)
      : arena_(history.arena),
        calls_(history.calls),
        arrays_(arrays),
        weights_(weights),
        weight_ih_(weights.ih ? &*weights.ih : nullptr),
        weight_hh_(*weights.hh),
        steps_(steps),
        hidden_(weight_hh_.hidden()),
        saved_width_(Sizes{0, hidden_, weights.hr ? weight_hh_.depth() : 0}.saved_width<Cell>()),
        panels_(weights.panels()),
        chunk_tokens_(chunk_tokens(steps)),
        unprojected_(projects() && !arrays.saved ? steps.batch() * hidden_ : 0, arena_),
        prefetches_(hidden_ >= kWorthPrefetching ||
                    (arrays.saved && leaves_caches<T>(steps.tokens() * saved_width_))) {}

  // If `packs`, each thread first packs the weights that it will use.
  void run(int threads, bool packs) const {
    const Index input_bytes = weight_ih_ ? weight_ih_->bytes() : 0;
    const Index recurrent_bytes = weight_hh_.bytes() + (projects() ? weights_.hr->bytes() : 0);
    const Schedule schedule(steps_, recurrent_bytes, input_bytes, threads);
    const Index products_size = weight_ih_ ? panels_ * chunk_tokens_ * Layout::kWidth : 0;
    const Index state_scratch =
        std::max(weight_hh_.scratch_size(steps_.batch()),
                 projects() ? weights_.hr->scratch_size(steps_.batch()) : 0);
    const Index scratch_size =
        state_scratch + (weight_ih_ ? weight_ih_->scratch_size(chunk_tokens_) : 0);
    const bool gathers = weight_ih_ && schedule.row_shares() > 1;
    const Index gathered_size = gathers ? chunk_tokens_ * weight_ih_->depth() : 0;
    const Scratch<T> products(schedule.row_shares() * products_size, arena_);
    const Scratch<T> gathered(schedule.row_shares() * gathered_size, arena_);
    const Scratch<T> scratch(schedule.threads() * scratch_size, arena_);
    prefer_huge_pages(arrays_.output.data, steps_.tokens() * weight_hh_.depth());
    prefer_huge_pages(arrays_.saved, steps_.tokens() * saved_width_);

    const auto pack = [&](Range panels) {
      if (packs) weights_.pack(panels, !arrays_.initial[0] || arrays_.resets);
    };
    schedule.run(steps_, panels_, pack, [&](const Share& share) {
      T* const own_scratch = scratch.data() + share.thread * scratch_size;
      Work work{share, products.data() + share.row_share * products_size,
                gathered.data() + share.row_share * gathered_size, own_scratch,
                own_scratch + state_scratch};
      for (Index step = 0, chunk_end = 0; step < steps_.count(); ++step) {
        if (weight_ih_ && step == chunk_end) {
          chunk_end = prepare_chunk(step, work);
          if (step > 0)
            sweep(work.panels, calls_ + step,
                  [&](Index panel, Index next) { multiply_chunk(panel, next, work); });
        }
        if (step > 0) work.meet();
        if (work.gathered)
          work.first_token = steps_.first_token(step) + work.rows.begin - work.taken;
        take_step(step, work);
        work.taken += own_rows(step, work).size();
      }
    });
  }

 private:
  // Units. Fewer make rows that are adjacent, which is enough while they are in a cache.
  static constexpr Index kWorthPrefetching = 128;

  struct Work : Share {
    T* products;  // W_ih x, as [panel][token of the chunk][the panel's width]
    T* gathered;  // The chunk's inputs, if other threads have the rows between them.
    T *scratch, *input_scratch;
    Matrix<const T> chunk = {};  // Its inputs, prepared.
    Index chunk_tokens = 0;
    Index first_token = 0;  // The one that would have the first row of `products`.
    Index taken = 0;        // The chunk's tokens in the steps so far.
  };

  bool projects() const { return Cell::kCanProject && weights_.hr; }

  Range own_rows(Index step, const Work& work) const {
    return {work.rows.begin, std::clamp(steps_.rows(step), work.rows.begin, work.rows.end)};
  }

  T* input_products(Index panel, Index token, const Work& work) const {
    return work.products + (panel * chunk_tokens_ + token - work.first_token) * Layout::kWidth;
  }

  // Returns the step after the chunk.
  Index prepare_chunk(Index begin, Work& work) const {
    const Index width = weight_ih_->depth();
    Index end = begin, tokens = 0;
    for (; end < steps_.count(); ++end) {
      const Range own = own_rows(end, work);
      if (tokens + own.size() > chunk_tokens_) break;
      if (work.gathered && own.size() > 0) {
        std::copy_n(arrays_.inputs + (steps_.first_token(end) + own.begin) * width,
                    own.size() * width, work.gathered + tokens * width);
      }
      tokens += own.size();
    }
    work.first_token = std::min(steps_.first_token(begin), steps_.first_token(end - 1));
    work.taken = 0;
    const T* inputs = work.gathered ? work.gathered : arrays_.inputs + work.first_token * width;
    work.chunk = weight_ih_->prepare({inputs, width}, {0, tokens}, work.input_scratch);
    work.chunk_tokens = tokens;
    return end;
  }

  void multiply_chunk(Index panel, Index next, const Work& work) const {
    weight_ih_->for_each_tile_of(
        work.chunk, {0, work.chunk_tokens}, panel, next, work.input_scratch,
        [&](Range tile, const auto& multiply) {
          multiply(work.products + (panel * chunk_tokens_ + tile.begin) * Layout::kWidth);
        });
  }

  // Some rows of a step, and where their states before it are. Null ones are zeros.
  struct Rows {
    Range range;
    Matrix<const T> h, operand;
    std::array<const T*, kMaxStates> states;  // [batch, H]. The first is not used.
  };

  void take_step(Index step, const Work& work) const {
    const auto from = [&](Range range, Matrix<const T> h, std::array<const T*, kMaxStates> states) {
      return Rows{range, h, h.data ? weight_hh_.prepare(h, range, work.scratch) : h, states};
    };
    const Range own = own_rows(step, work);
    const Index carried = std::max(own.begin, std::min(own.end, steps_.rows(step - 1)));
    const T* previous = step ? arrays_.output.at(steps_.first_token(step - 1), 0) : nullptr;
    // States other than h stay in `last` between steps.
    const Rows continuing = from({own.begin, carried}, {previous, arrays_.output.row_stride},
                                 {arrays_.last[0], arrays_.last[1]});
    const Rows starting =
        from({carried, own.end}, {arrays_.initial[0], weight_hh_.depth()}, arrays_.initial);
    sweep(work.panels, calls_ + step, [&](Index panel, Index next) {
      // In one sweep with W_hh, so that a single step starts with what the last call left in cache.
      if (step == 0 && weight_ih_) multiply_chunk(panel, next, work);
      if (continuing.range.size() > 0) advance(step, continuing, panel, next, work);
      if (starting.range.size() > 0) advance(step, starting, panel, next, work);
    });
    if constexpr (Cell::kCanProject) {
      if (!projects()) return;
      work.meet();
      for (const Rows& rows : {continuing, starting}) project(step, rows, work);
    }
  }

  // Takes one panel's units of some rows through one step.
  void advance(Index step, const Rows& rows, Index panel, Index next, const Work& work) const {
    const auto finish = [&](Range tile, Matrix<const T> sums) {
      for (Index j = 0; j < Layout::kUnits && panel * Layout::kUnits + j < hidden_;
           j += kLanes<T>) {
        // Two inlined copies, so that the usual one has no partial vectors.
        const Index units = hidden_ - panel * Layout::kUnits - j;
        if (units >= kLanes<T>) {
          apply_cell(step, tile, rows, sums, panel, j, kLanes<T>, work);
        } else {
          apply_cell(step, tile, rows, sums, panel, j, units, work);
        }
      }
    };
    if (!rows.h.data) {
      for (Index row = rows.range.begin; row < rows.range.end; row += Layout::kRows) {
        finish({row, std::min(row + Layout::kRows, rows.range.end)},
               {weight_hh_.zero_products(panel), 0});
      }
      return;
    }
    weight_hh_.for_each_tile_of(rows.operand, rows.range, panel, next, work.scratch,
                                [&](Range tile, const auto& multiply) {
                                  alignas(kCacheLineBytes) T sums[Layout::kRows * Layout::kWidth];
                                  if (prefetches_) prefetch_operands(step, tile, panel, work);
                                  multiply(sums);
                                  finish(tile, {sums, Layout::kWidth});
                                });
  }

  // A token's W_ih x for one panel, a row for each gate.
  PYRECIPE_INLINE Matrix<const T> input_gates(Index token, Index panel, const Work& work) const {
    if (!arrays_.ids) return {input_products(panel, token, work), Layout::kUnits};
    return {arrays_.inputs + arrays_.ids[token] * kGates * hidden_ + panel * Layout::kUnits,
            hidden_};
  }

  // Where a step's cells put h, by the sequence.
  Matrix<T> cell_outputs(Index step) const {
    if (!projects()) return arrays_.output.from(steps_.first_token(step), 0);
    if (!arrays_.saved) return {unprojected_.data(), hidden_};
    return Matrix<T>{arrays_.saved, saved_width_}.from(steps_.first_token(step),
                                                       Cell::kSaved * hidden_);
  }

  // The cell touches one cache line in each of many rows; they arrive during the product.
  PYRECIPE_INLINE void prefetch_operands(Index step, Range rows, Index panel,
                                         const Work& work) const {
    const Index unit = panel * Layout::kUnits;
    const Matrix<T> outputs = cell_outputs(step);
    for (Index row = rows.begin; row < rows.end; ++row) {
      const Index token = steps_.first_token(step) + row;
      const Matrix<const T> gates = input_gates(token, panel, work);
      for (int gate = 0; gate < kGates; ++gate) __builtin_prefetch(gates.at(gate, 0), 0, 2);
      __builtin_prefetch(outputs.at(row, unit), 1, 2);
      for (int part = 0; arrays_.saved && part < Cell::kSaved; ++part) {
        const Index column = saved_column<Cell>(part, unit, kLanes<T>, hidden_);
        __builtin_prefetch(beyond(arrays_.saved + token * saved_width_, column), 1, 2);
      }
    }
  }

  // For the vector of units at `column` of a panel.
  PYRECIPE_INLINE void apply_cell(Index step, Range tile, const Rows& rows, Matrix<const T> sums,
                                  Index panel, Index column, Index units, const Work& work) const {
    const Index hidden = hidden_, unit = panel * Layout::kUnits + column;
    const Index first_token = steps_.first_token(step), surviving = steps_.rows(step + 1);
    const bool is_output = !projects();  // Otherwise `project` sees to all that concerns h.
    const Matrix<T> outputs = cell_outputs(step);
    Vec<T> bias_ih[kGates], bias_hh[kGates];
#pragma GCC unroll 4
    for (int gate = 0; gate < kGates; ++gate) {
      bias_ih[gate] = load_or_zero(arrays_.bias_ih, gate * hidden + unit, units);
      bias_hh[gate] = load_or_zero(arrays_.bias_hh, gate * hidden + unit, units);
    }
    // Copies, since the compiler must assume that any store changes a member.
    const bool* const resets = arrays_.resets;
    const Matrix<const T> h = rows.h;
    const auto before = rows.states;
    const auto last = arrays_.last;
    T* const saved = arrays_.saved;
    const auto save = [&](Index row, const auto& parts) __attribute__((always_inline)) {
      if (!saved) return;
      T* const own = saved + (first_token + row) * saved_width_;
#pragma GCC unroll 8
      for (int part = 0; part < Cell::kSaved; ++part) {
        store(own + saved_column<Cell>(part, unit, units, hidden), parts[part], units);
      }
    };
    struct {
      Vec<T> states[Cell::kStates], saved[Cell::kSaved];
    } begun[Layout::kRows];
    for (Index row = tile.begin; row < tile.end; ++row) {
      const Index token = first_token + row;
      const bool is_reset = resets && resets[token];
      const Matrix<const T> gates = input_gates(token, panel, work);
      const T* own_sums = is_reset ? weight_hh_.zero_products(panel) : sums.at(row - tile.begin, 0);
      Vec<T> x[kGates], a[kGates];
#pragma GCC unroll 4
      for (int gate = 0; gate < kGates; ++gate) {
        x[gate] = bias_ih[gate] + load(gates.at(gate, column), units);
        a[gate] = bias_hh[gate] + load(own_sums + gate * Layout::kUnits + column);
      }
      auto& own = begun[row - tile.begin];
      const bool has_states = h.data && !is_reset;
      own.states[0] =
          has_states && is_output ? load(h.data + row * h.row_stride + unit, units) : Vec<T>{};
      for (int s = 1; s < Cell::kStates; ++s) {
        own.states[s] = has_states ? load(before[s] + row * hidden + unit, units) : Vec<T>{};
      }
      Vec<T> complete[Cell::kSaved];
      Cell::template begin<VectorMath<T>>(x, a, own.states,
                                          Cell::kFinishesSaved ? own.saved : complete);
      if (!Cell::kFinishesSaved) save(row, complete);
    }
    for (Index row = tile.begin; row < tile.end; ++row) {
      auto& own = begun[row - tile.begin];
      Cell::template finish<VectorMath<T>>(own.states, own.saved);
      store(outputs.at(row, unit), own.states[0], units);
      for (int s = 0; s < Cell::kStates; ++s) {
        if (s > 0 || (is_output && row >= surviving)) {
          store(last[s] + row * hidden + unit, own.states[s], units);
        }
      }
      if (Cell::kFinishesSaved) save(row, own.saved);
    }
  }

  // h = W_hr times what the cells gave.
  void project(Index step, const Rows& rows, const Work& work) const {
    using Narrow = typename Weights::Projection::Layout;
    if (rows.range.size() <= 0) return;
    const auto& weight = *weights_.hr;
    const Matrix<T> wide = cell_outputs(step);
    const auto operand = weight.prepare({wide.data, wide.row_stride}, rows.range, work.scratch);
    const Index width = weight.hidden(), surviving = steps_.rows(step + 1);
    sweep(weights_.projection_panels(work.panels), step, [&](Index panel, Index next) {
      const Index unit = panel * Narrow::kUnits;
      const Index units = std::min<Index>(Narrow::kUnits, width - unit);
      const auto visit = [&](Range tile, const auto& multiply) {
        alignas(kCacheLineBytes) T sums[Narrow::kRows][Narrow::kWidth];
        multiply(sums[0]);
        for (Index row = tile.begin; row < tile.end; ++row) {
          const Index token = steps_.first_token(step) + row;
          const T* h = sums[row - tile.begin];
          std::copy_n(h, units, arrays_.output.at(token, unit));
          if (row >= surviving) std::copy_n(h, units, arrays_.last[0] + row * width + unit);
          // The cells have saved zeros in the place of the h before the step.
          if (!arrays_.saved || !rows.h.data || (arrays_.resets && arrays_.resets[token])) continue;
          T* saved = arrays_.saved + token * saved_width_ + (Cell::kSaved - 1) * hidden_;
          std::copy_n(rows.h.at(row, unit), units, saved + unit);
        }
      };
      weight.for_each_tile_of(operand, rows.range, panel, next, work.scratch, visit);
    });
  }

  Arena* const arena_;
  const Index calls_;
  const ForwardArrays<T> arrays_;
  const Weights& weights_;
  const typename Weights::Gates* const weight_ih_;
  const typename Weights::Gates& weight_hh_;
  const Steps& steps_;
  const Index hidden_, saved_width_, panels_, chunk_tokens_;
  const Scratch<T> unprojected_;
  const bool prefetches_;
};

// The weights as torch holds them. W_ih is not read with ids, nor W_hr without a projection.
template <class T>
struct WeightArrays {
  const T *ih, *hh, *hr;
};

// Runs a layer on weights that are packed for this call only, and only if that pays.
template <class Cell, class Format, class T>
void forward(const ForwardArrays<T>& arrays, const WeightArrays<T>& matrices, const Sizes& sizes,
             const Steps& steps, int threads, History history = {}) {
  const Index tokens = steps.tokens(), skipped = arrays.initial[0] ? 0 : 1;
  const Index batch =
      tokens == steps.count() * steps.batch() ? steps.batch() : 0;  // If it is even.
  LayerWeights<Cell, Format> weights;
  if (!arrays.ids) {
    const Index chunk = chunk_tokens(steps);
    const Usage usage{tokens, ceil_div(tokens, chunk), batch ? chunk / batch * batch : 0};
    weights.ih.emplace(matrices.ih, sizes.hidden, sizes.width, usage);
  }
  const Usage recurrent{tokens - skipped * steps.batch(), steps.count() - skipped, batch};
  weights.hh.emplace(matrices.hh, sizes.hidden, sizes.output(), recurrent);
  if (sizes.projected) {
    weights.hr.emplace(matrices.hr, sizes.projected, sizes.hidden,
                       Usage{tokens, steps.count(), batch});
  }
  ForwardRecurrence<Cell, Format>(arrays, weights, steps, history).run(threads, true);
}

}  // namespace pyrecipe::cpu
