// The forward recurrence. A block's three slabs are the three gates of its 16 units, so each
// thread's sums go straight into its cells.
//
// Only the product and the cells lie between a barrier and the next arrival. A step's results are
// stored, and the next one's inputs loaded, while the other blocks catch up.
#pragma once

#include "cell_math.cuh"
#include "persistent_schedule.cuh"

namespace pyrecipe::cuda::persistent {

template <class T>
class Forward {
 public:
  PYRECIPE_DEVICE Forward(const Partition& partition, const Recurrence& recurrence,
                          const GruForward& gru)
      : at_(partition, recurrence),
        gru_(gru),
        steps_(recurrence.steps.count),
        inputs_(gru.inputs[at_.direction]),
        output_(at_.outputs(gru.output)),
        saved_(at_.token_parts(gru.saved, Gru::kSaved)),
        exchange_(at_.exchange()),
        product_(at_.weights()),
        group_(at_.group_barrier()) {}

  PYRECIPE_DEVICE void run() {
    pack_weights();
    load_biases();
    load_initial_states();
    group_.arrive();
    // A step's place leads to its ids, and they to its inputs. Each is loaded a step before the
    // next is, so that no load waits for another.
    Step step = at_.step(0), next = at_.step(1);
    load_ids(step);
#pragma unroll 1
    for (int number = 0; number < steps_; ++number) {
      load_inputs(step);
      load_ids(next);
      const Step after_next = at_.step(number + 2);
      if (step.rows > 0) advance(step);  // Or the whole group skips it.
      step = next;
      next = after_next;
    }
    const CellArray<T> last = at_.states(gru_.last);
    at_.for_each_cell(at_.sequences(), [&](int i) { last.store(0, i, 0, states_[i]); });
  }

 private:
  static constexpr Format F = T::kFormat;

  PYRECIPE_DEVICE void pack_weights() const {
    const Index hidden = at_.hidden;
    const int first_unit = blockIdx.x * kSlabRows, units = at_.hidden - first_unit;
    at_.weights().pack({at_.weight_hh(),
                        first_unit * hidden,
                        hidden * hidden,
                        hidden,
                        1,
                        {units, units, units},
                        at_.hidden});
  }

  PYRECIPE_DEVICE void load_biases() {
    if (at_.unit >= at_.hidden) return;
#pragma unroll
    for (int gate = 0; gate < 3; ++gate) {
      const int place = gate * at_.hidden + at_.unit;
      bias_ih_[gate] = load_optional(F, gru_.bias_ih[at_.direction], place);
      bias_hh_[gate] = load_optional(F, gru_.bias_hh[at_.direction], place);
    }
  }

  PYRECIPE_DEVICE void load_initial_states() {
    const CellArray<T> initial = at_.states(gru_.initial);
    if (!initial) return;
    at_.for_each_cell(at_.sequences(), [&](int i) {
      states_[i] = decode(F, initial.load_bits(0, i));
      // Into both buffers, since in reverse a short sequence starts at any step.
      exchange_.write(0, i, 0, states_[i]);
      exchange_.write(1, i, 0, states_[i]);
    });
  }

  PYRECIPE_DEVICE void load_ids(Step step) {
    if (!gru_.ids) return;
    at_.for_each_cell(step.rows, [&](int i) { ids_[i] = gru_.ids[step.first_token + at_.row(i)]; });
  }

  PYRECIPE_DEVICE void load_inputs(Step step) {
    const Index gate_stride = at_.hidden * inputs_.column_stride;
    at_.for_each_cell(step.rows, [&](int i) {
      const Index source =
          gru_.ids ? checked_id(ids_[i], gru_.vocabulary) : step.first_token + at_.row(i);
      const Index place = source * inputs_.row_stride + at_.unit * inputs_.column_stride;
#pragma unroll
      for (int gate = 0; gate < 3; ++gate) {
        input_bits_[i][gate] = load_bits(inputs_.format, inputs_.data, place + gate * gate_stride);
      }
    });
  }

  PYRECIPE_DEVICE void advance(Step step) {
    typename BlockProduct<T>::Results sums = {};
    const Chunk* operand = exchange_.first_read(buffer_);
    buffer_ ^= 1;
    group_.wait();
    // Of zero states too, which an infinite weight turns into NaN.
    product_.multiply(operand, step.rows, sums);

    float saved[T::kCells][Gru::kSaved] = {};
    at_.for_each_cell(step.rows, [&](int i) {
      float x[3], a[3];
#pragma unroll
      for (int gate = 0; gate < 3; ++gate) {
        x[gate] = bias_ih_[gate] + decode(inputs_.format, input_bits_[i][gate]);
        a[gate] = bias_hh_[gate] + sums[i][gate];
      }
      float next[] = {states_[i]};
      Gru::forward<ScalarMath>(x, a, next, saved[i]);
      states_[i] = next[0];
      exchange_.write(buffer_, i, 0, states_[i]);
    });
    group_.arrive();

    at_.for_each_cell(step.rows, [&](int i) {
      output_.store(step.first_token, i, 0, states_[i]);
      if (!saved_) return;
#pragma unroll
      for (int part = 0; part < Gru::kSaved; ++part) {
        saved_.store(step.first_token, i, part, saved[i][part]);
      }
    });
  }

  const Schedule<T> at_;
  const GruForward& gru_;
  const int steps_;
  const AnyMatrix inputs_;
  const CellArray<T> output_, saved_;
  const Exchange<T> exchange_;
  const BlockProduct<T> product_;
  GridBarrier group_;
  int buffer_ = 0;  // That holds the states.
  float bias_ih_[3] = {}, bias_hh_[3] = {};
  float states_[T::kCells] = {};
  Index ids_[T::kCells] = {};
  Word input_bits_[T::kCells][3] = {};
};

}  // namespace pyrecipe::cuda::persistent
