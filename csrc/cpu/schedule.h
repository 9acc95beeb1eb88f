// Which tokens each time step holds, and which thread takes which part of it.
#pragma once

#include "tile.h"

namespace pyrecipe::cpu {

// Tokens lie as in a PackedSequence: step by step, longest sequence first. Steps are numbered in
// the order in which the recurrence takes them, so a reversed one starts at the last tokens.
class Steps {
 public:
  // With no `batch_sizes`, every step has the whole batch.
  Steps(const Index* batch_sizes, Index count, Index batch, bool reverse, Arena* arena = nullptr)
      : steps_(count, arena), count_(count), batch_(batch) {
    for (Index t = 0; t < count; ++t) {
      const Index rows = batch_sizes ? batch_sizes[t] : batch;
      steps_.data()[reverse ? count - 1 - t : t] = {tokens_, rows};
      tokens_ += rows;
    }
  }

  Index count() const { return count_; }
  Index tokens() const { return tokens_; }
  Index batch() const { return batch_; }
  Index first_token(Index step) const { return steps_.data()[step].first_token; }

  // The sequences that have a token at `step`; none outside the recurrence.
  Index rows(Index step) const { return step < 0 || step >= count_ ? 0 : steps_.data()[step].rows; }

  // Adjacent sequences that hold about an equal share of the tokens.
  Range share_of_rows(Worker worker) const {
    const Range wanted = worker.share_of(tokens_);
    return {rows_holding(wanted.begin), rows_holding(wanted.end)};
  }

 private:
  struct Step {
    Index first_token, rows;
  };

  // The fewest leading sequences that hold at least `tokens` between them.
  Index rows_holding(Index tokens) const {
    Range search{0, batch_};
    while (search.size() > 0) {
      const Index middle = (search.begin + search.end) / 2;
      Index held = 0;
      for (Index step = 0; step < count_; ++step) held += std::min(rows(step), middle);
      search = held >= tokens ? Range{search.begin, middle} : Range{middle + 1, search.end};
    }
    return search.begin;
  }

  const Scratch<Step> steps_;
  const Index count_, batch_;
  Index tokens_ = 0;
};

// One thread's part of a recurrence.
struct Share {
  Range rows, panels;
  int thread, row_share;
  Worker among;  // The threads that have the same rows.

  // Returns when their writes are visible.
  void meet() const { among.wait_for_team(); }
};

// Threads share a recurrence in one of two ways. By panels, each keeps its own slice of the weights
// in cache, and they meet once a step. By rows, each takes whole sequences and they never meet,
// which wins while all the weights fit in one core's cache.
class Schedule {
 public:
  Schedule(const Steps& steps, Index recurrent_bytes, Index input_bytes, int threads) {
    // Work counts as bytes of weights times rows. Reading the weights takes as long as a few rows.
    constexpr Index kWorthThreads = 1 << 20, kWorthMeeting = 1 << 18, kRowsOfReading = 3;
    constexpr Index kRowsOfOneStep = 64;
    const Index bytes = recurrent_bytes + input_bytes, rows = steps.tokens() / steps.count();
    const Index cost_in_rows = std::max(rows, kRowsOfReading);
    const bool worth_meeting = recurrent_bytes * cost_in_rows >= kWorthMeeting;
    // W_ih is read only once a chunk, so it may spill.
    const Index room = level2_cache_bytes() * 4 / 5;
    const bool weights_fit = recurrent_bytes <= room && bytes <= 2 * room;
    // One step has no meetings to spare, and by rows every thread would pack every weight.
    const bool has_rows = rows >= (steps.count() > 1 ? 2 : kRowsOfOneStep);
    by_rows_ = has_rows && (!worth_meeting || (weights_fit && rows >= 4 * threads));
    const bool is_worth = bytes * cost_in_rows * steps.count() >= kWorthThreads;
    threads_ = is_worth && (by_rows_ || worth_meeting) ? threads : 1;
  }

  int threads() const { return threads_; }
  int panel_shares() const { return by_rows_ ? 1 : threads_; }
  int row_shares() const { return by_rows_ ? threads_ : 1; }

  // Runs `pack(panels)` once for every panel, then `recur(Share)` on each thread.
  template <class Pack, class Recur>
  void run(const Steps& steps, Index panels, const Pack& pack, const Recur& recur) const {
    run_team(threads_, [&](Worker worker) {
      const Range own_panels = worker.share_of(panels);
      pack(own_panels);
      Share share{{0, steps.batch()}, own_panels, worker.index, 0, worker};
      if (by_rows_ && worker.count > 1) {
        worker.wait_for_team();
        share = {steps.share_of_rows(worker), {0, panels}, worker.index, worker.index, {0, 1}};
      }
      recur(share);
    });
  }

 private:
  int threads_;
  bool by_rows_;
};

// Calls `visit(panel, next panel or -1)`. Alternate steps sweep in opposite directions, so that
// weights too large for a cache start each step with the part that is still in it.
template <class Visit>
PYRECIPE_INLINE void sweep(Range panels, Index step, const Visit& visit) {
  const Index direction = step % 2 ? -1 : 1;
  Index panel = step % 2 ? panels.end - 1 : panels.begin;
  for (Index left = panels.size(); left > 0; --left, panel += direction) {
    visit(panel, left > 1 ? panel + direction : -1);
  }
}

}  // namespace pyrecipe::cpu
