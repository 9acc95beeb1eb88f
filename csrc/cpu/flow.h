// Decodes a recipe's flow graph greedily: each event in turn picks the earlier ones that it
// follows.
//
// A pair's features depend on the edges chosen so far, so NumPy could not batch this.
// rebuild/flow/network.py is the plain reference, and trains the weights.
#pragma once

#include <algorithm>
#include <array>
#include <bitset>
#include <cmath>
#include <vector>

#include "simd.h"

namespace pyrecipe::cpu::flow {

inline constexpr int kWindow = 128;  // An event's parents are nearer than this.
inline constexpr int kNear = 12;     // Further off, only open events and those that share a word.
inline constexpr int kPairUnits = 64, kChoiceUnits = 32, kMatches = 4, kGates = 6;

// Where each group of binary features starts among the rows of `Weights::pair`.
enum Fact {
  kDistance = 0,
  kTakers = 8,
  kOpenRank = 11,
  kUpstreamSize = 15,
  kSameSentence = 19,
  kSameStep,
  kEndsPreviousSentence,
  kGaveTool,
  kFeedsPrevious,
  kStartsBranch,
  kFacts,
};

template <int kSize>
using Row = std::array<float, kSize>;
using Events = std::bitset<kWindow>;  // Bit d is the event d before some given one.

struct Weights {
  Row<kPairUnits> pair[kFacts + kMatches * kGates];
  Row<kChoiceUnits> own[kPairUnits], rivals[kPairUnits], choice_bias, output[2];
  float output_bias[2];
  // The least logit of an edge that gives an event its only parent, or its only taker; and the
  // latter's in a recipe of `whole_events` or more, which is seldom an excerpt.
  float least_logit, least_in_whole, whole_events;
};

// An event's vectors, in its two roles. Of each two, the first is added and the second multiplied.
struct Sides {
  Row<kPairUnits> later[2], earlier[2], passed_on[2];
};

// A word that occurs more than once in its recipe, with a gate for each way in which it can match.
struct Cues {
  const Index *events, *words;
  const Row<kMatches * kGates>* gates;
  Index count;
};

struct Parents {
  std::vector<std::vector<Index>> all, of_food;  // for each event, by position in its recipe
};

template <size_t kSize>
PYRECIPE_INLINE void add_scaled(std::array<float, kSize>& sums, float scale,
                                const std::array<float, kSize>& row) {
  for (size_t k = 0; k < kSize; k += kLanes<float>) {
    store(&sums[k], load(&sums[k]) + scale * load(&row[k]));
  }
}

template <size_t kSize>
PYRECIPE_INLINE void raise_to(std::array<float, kSize>& largest,
                              const std::array<float, kSize>& row) {
  for (size_t k = 0; k < kSize; k += kLanes<float>) {
    const auto a = load(&largest[k]), b = load(&row[k]);
    store(&largest[k], a > b ? a : b);
  }
}

inline Row<kChoiceUnits> project(const Row<kPairUnits>& input, const Row<kChoiceUnits>* matrix,
                                 Row<kChoiceUnits> sums) {
  Row<kChoiceUnits> odd{};  // Two sums halve the chain of dependent operations.
  for (int k = 0; k < kPairUnits; k += 2) {
    add_scaled(sums, input[k], matrix[k]);
    add_scaled(odd, input[k + 1], matrix[k + 1]);
  }
  add_scaled(sums, 1, odd);
  return sums;
}

template <class... Limits>
int bucket(Index value, Limits... limits) {
  return ((value > limits) + ...);
}

class Decoder {
 public:
  // The arrays have a row for each event of a batch. `sides` is overwritten.
  Decoder(const Weights& weights, Sides* sides, const Index* sentences, const Index* steps,
          Cues cues)
      : weights_(weights),
        sides_(sides),
        sentences_(sentences),
        steps_(steps),
        cues_(cues),
        words_(cues.count) {}

  // Decodes the next recipe, which has `count` events.
  void add_recipe(Index count) {
    first_ = parents.all.size();
    nodes_.assign(count, {});
    for (Index later = 0; later < count; ++later) {
      const Index first_cue = next_cue_;
      while (next_cue_ < cues_.count && cues_.events[next_cue_] == first_ + later) ++next_cue_;
      find_candidates(later, first_cue);
      for (Index cue = first_cue; cue < next_cue_; ++cue) match(later, cue);
      choose(later);
      for (Index cue = first_cue; cue < next_cue_; ++cue) {
        words_[cues_.words[cue]] = {having(cue, later).set(0), later};
      }
    }
    join_loose_ends();
  }

  Parents parents;

 private:
  struct Node {
    Events upstream = 1;  // along edges that carry food, with itself
    int size = 1, takers = 0;
    bool gave_tool = false, starts_branch = true;
    float best_logit = -INFINITY;  // of an edge to any later event
    Index best_taker = 0;
  };

  struct Word {
    Events events;  // that have it, counted from `last`
    Index last = 0;
  };

  struct Candidate {
    Index distance;
    Row<kPairUnits> hidden;
    Row<kMatches * kGates> gates = {};
    float logit = 0;
    bool carries_food = false;
  };

  // The events whose clauses have a cue's word.
  Events having(Index cue, Index later) const {
    const Word& word = words_[cues_.words[cue]];
    return word.events << (later - word.last);
  }

  void find_candidates(Index later, Index first_cue) {
    Events shares_word;
    for (Index cue = first_cue; cue < next_cue_; ++cue) shares_word |= having(cue, later);
    candidates_.clear();
    const Index j = first_ + later;
    int open_rank = 0;
    for (Index distance = 1; distance <= later && distance < kWindow; ++distance) {
      const Node& node = nodes_[later - distance];
      if (distance > kNear && node.takers && !shares_word[distance]) continue;
      const Index i = j - distance;
      Row<kPairUnits> hidden = sides_[j].later[0];
      for (int k = 0; k < kPairUnits; ++k) {
        hidden[k] += sides_[i].earlier[0][k] + sides_[j].later[1][k] * sides_[i].earlier[1][k];
      }
      const auto note = [&](int fact, bool holds = true) {
        if (holds) add_scaled(hidden, 1, weights_.pair[fact]);
      };
      note(kDistance + bucket(distance, 1, 2, 3, 4, 6, 9, 15));
      note(kTakers + bucket(node.takers, 0, 1));
      if (!node.takers) note(kOpenRank + bucket(open_rank++, 0, 1, 2));
      note(kUpstreamSize + bucket(node.size, 1, 3, 8));
      note(kSameSentence, sentences_[i] == sentences_[j]);
      note(kSameStep, steps_[i] == steps_[j]);
      note(kEndsPreviousSentence,
           sentences_[i] != sentences_[j] && sentences_[i + 1] == sentences_[j]);
      note(kGaveTool, node.gave_tool);
      note(kFeedsPrevious, nodes_[later - 1].upstream[distance - 1]);
      note(kStartsBranch, node.starts_branch);
      candidates_.push_back({distance, hidden});
    }
  }

  // A cue matches an event that has its word, or has it upstream, or is the last of either kind.
  // Those last ones are always candidates: one shares a word, and nothing has taken the other.
  void match(Index later, Index cue) {
    const Events events = having(cue, later);
    if (events.none()) return;
    bool is_met[2] = {};
    for (Candidate& candidate : candidates_) {
      const Index distance = candidate.distance;
      const bool holds[2] = {events[distance],
                             (nodes_[later - distance].upstream & events >> distance).any()};
      const auto add_gates = [&](int kind) {
        for (int k = kind * kGates; k < (kind + 1) * kGates; ++k) {
          candidate.gates[k] += cues_.gates[cue][k];
        }
      };
      for (int kind = 0; kind < 2; ++kind) {
        if (!holds[kind]) continue;
        add_gates(kind);
        if (!std::exchange(is_met[kind], true)) add_gates(kind + 2);
      }
    }
  }

  void choose(Index later) {
    Row<kPairUnits> rivals{};
    for (Candidate& candidate : candidates_) {
      Row<kPairUnits> hidden = candidate.hidden;
      for (int k = 0; k < kMatches * kGates; ++k) {
        if (const float gate = candidate.gates[k])
          add_scaled(hidden, gate, weights_.pair[kFacts + k]);
      }
      raise_to(hidden, {});
      raise_to(rivals, hidden);
      candidate.hidden = hidden;
    }
    const auto context = project(rivals, weights_.rivals, weights_.choice_bias);
    parents.all.emplace_back();
    parents.of_food.emplace_back();
    float best = -INFINITY;
    for (Candidate& candidate : candidates_) {
      auto choice = project(candidate.hidden, weights_.own, context);
      raise_to(choice, {});
      candidate.logit = logit(0, choice);
      candidate.carries_food = logit(1, choice) > 0;
      best = std::max(best, candidate.logit);
    }
    for (auto each = candidates_.rbegin(); each != candidates_.rend(); ++each) {
      // Doubt between two parents is no reason to have none.
      if (each->logit > 0 || (each->logit == best && best > weights_.least_logit)) {
        link(later, each->distance, each->carries_food);
      }
      if (Node& node = nodes_[later - each->distance]; each->logit > node.best_logit) {
        node.best_logit = each->logit;
        node.best_taker = later;
      }
    }
    nodes_[later].size = nodes_[later].upstream.count();
    Sides& own = sides_[first_ + later];
    for (int role = 0; role < 2; ++role) add_scaled(own.earlier[role], 1, own.passed_on[role]);
  }

  float logit(int which, const Row<kChoiceUnits>& choice) const {
    float sum = weights_.output_bias[which];
#pragma omp simd reduction(+ : sum)
    for (int k = 0; k < kChoiceUnits; ++k) sum += choice[k] * weights_.output[which][k];
    return sum;
  }

  void link(Index later, Index distance, bool carries_food) {
    const Index earlier = later - distance;
    parents.all.back().push_back(earlier);
    nodes_[later].starts_branch = false;
    nodes_[earlier].gave_tool |= !carries_food;
    if (!carries_food) return;
    parents.of_food.back().push_back(earlier);
    ++nodes_[earlier].takers;
    nodes_[later].upstream |= nodes_[earlier].upstream << distance;
    for (int role = 0; role < 2; ++role) {
      raise_to(sides_[first_ + later].passed_on[role], sides_[first_ + earlier].passed_on[role]);
    }
  }

  // A recipe seldom makes something for nothing, so a result that no event took goes to the
  // likeliest one.
  void join_loose_ends() {
    const bool is_whole = nodes_.size() >= weights_.whole_events;
    const float least = is_whole ? weights_.least_in_whole : weights_.least_logit;
    for (Index earlier = 0; earlier < Index(nodes_.size()); ++earlier) {
      const Node& node = nodes_[earlier];
      if (node.takers || node.gave_tool || node.best_logit <= least) continue;
      for (auto* lists : {&parents.all, &parents.of_food}) {
        auto& own = (*lists)[first_ + node.best_taker];
        own.insert(std::lower_bound(own.begin(), own.end(), earlier), earlier);
      }
    }
  }

  const Weights& weights_;
  Sides* const sides_;
  const Index *const sentences_, *const steps_;
  const Cues cues_;
  std::vector<Word> words_;
  std::vector<Node> nodes_;
  std::vector<Candidate> candidates_;
  Index first_ = 0, next_cue_ = 0;
};

}  // namespace pyrecipe::cpu::flow
