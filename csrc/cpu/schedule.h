// Which tokens each time step holds, and which thread takes which part of it.
#pragma once

#include <vector>

#include "tile.h"

namespace pyrecipe::cpu {

// Tokens lie as in a PackedSequence: step by step, longest sequence first. Steps are numbered in
// the order in which the recurrence takes them, so a reversed one starts at the last tokens.
class Steps {
 public:
  Steps(const Index* batch_sizes, Index count, bool reverse) : steps_(count) {
    for (Index t = 0; t < count; ++t) {
      steps_[reverse ? count - 1 - t : t] = {tokens_, batch_sizes[t]};
      tokens_ += batch_sizes[t];
      batch_ = std::max(batch_, batch_sizes[t]);
    }
  }

  Index count() const { return steps_.size(); }
  Index tokens() const { return tokens_; }
  Index batch() const { return batch_; }
  Index first_token(Index step) const { return steps_[step].first_token; }

  // The sequences that have a token at `step`; none outside the recurrence.
  Index rows(Index step) const { return step < 0 || step >= count() ? 0 : steps_[step].rows; }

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
      for (const Step& step : steps_) held += std::min(step.rows, middle);
      search = held >= tokens ? Range{search.begin, middle} : Range{middle + 1, search.end};
    }
    return search.begin;
  }

  std::vector<Step> steps_;
  Index tokens_ = 0, batch_ = 0;
};

// Threads share a recurrence in one of two ways. By panels, each keeps its own slice of the weights
// in cache, and they meet once a step. By rows, each takes whole sequences and they never meet,
// which wins while all the weights fit in one core's cache.
class Schedule {
 public:
  template <class T>
  static Schedule choose(const Steps& steps, Index hidden, Index panels, int threads) {
    constexpr Index kWorthThreads = 1 << 19, kWorthMeeting = 1 << 17;  // Multiply-adds.
    const Index weights = 3 * hidden * hidden;
    const bool weights_fit = weights * Index{sizeof(T)} <= level2_cache_bytes() / 2;
    const Index mean_rows = steps.tokens() / steps.count();
    if (weights * steps.tokens() < kWorthThreads) return {1, false, panels};
    if (weights_fit && mean_rows >= 2 * threads) return {threads, true, panels};
    if (weights * mean_rows >= kWorthMeeting) return {threads, false, panels};
    return {mean_rows > 1 ? threads : 1, mean_rows > 1, panels};
  }

  int threads() const { return threads_; }

  // Runs `pack(panels)` once for every panel, then `recur(rows, panels, meet)` on each thread.
  // `meet()` returns when the other threads' writes to these rows are visible.
  template <class Pack, class Recur>
  void run(const Steps& steps, const Pack& pack, const Recur& recur) const {
    run_team(threads_, [&](Worker worker) {
      const Range own_panels = worker.share_of(panels_);
      pack(own_panels);
      if (by_rows_) worker.wait_for_team();
      const Worker meeting = by_rows_ ? Worker{0, 1} : worker;
      recur(by_rows_ ? steps.share_of_rows(worker) : Range{0, steps.batch()},
            by_rows_ ? Range{0, panels_} : own_panels, [&] { meeting.wait_for_team(); });
    });
  }

 private:
  Schedule(int threads, bool by_rows, Index panels)
      : threads_(threads), by_rows_(by_rows), panels_(panels) {}

  int threads_;
  bool by_rows_;
  Index panels_;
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
