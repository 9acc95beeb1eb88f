// The backward recurrence. Its product, d_a W_hh, is 3H deep, and is divided in one of two ways.
//
// In a group of up to 16 sequences a block makes the 16 whole columns of its own units: a slab for
// each gate. That needs one barrier a step, and reads three times what a forward block reads.
//
// In a larger group those reads would limit the step, so blocks work in trios: each multiplies one
// gate's gradients into all 48 of the trio's units, and they swap partial sums at a second barrier.
#pragma once

#include "cell_math.cuh"
#include "persistent_schedule.cuh"

namespace pyrecipe::cuda::persistent {

template <class T>
class Backward {
 public:
  // Of each block, as [slab][cell][thread].
  static constexpr int kPartials = T::kInTrios ? kSlabs * T::kCells * kThreads : 0;

  PYRECIPE_DEVICE Backward(const Partition& partition, const Recurrence& recurrence,
                           const GruBackward& gru)
      : at_(partition, recurrence),
        gru_(gru),
        steps_(recurrence.steps.count),
        d_output_(at_.outputs(gru.d_output)),
        saved_(at_.token_parts(gru.saved, Gru::kSaved)),
        d_gates_(at_.token_parts(gru.d_gates, Gru::kGrads)),
        exchange_(at_.exchange()),
        product_(at_.weights()),
        partials_(at_.partials(kPartials) + threadIdx.x),
        group_(at_.group_barrier()),
        trio_(at_.trio_barrier()) {}

  PYRECIPE_DEVICE void run() {
    pack_weights();
    if (const CellArray<T> d_last = at_.states(gru_.d_last)) {
      at_.for_each_cell(at_.sequences(),
                        [&](int i) { d_states_[i] = decode(F, d_last.load_bits(0, i)); });
    }
    // A turn takes the product that the turn before left, and then a step's cells. The last turn
    // has no step, and its product serves only the initial state's gradient.
    Step step = at_.step(steps_ - 1);
    int rows_left = 0;
#pragma unroll 1
    for (int number = steps_ - 1; number >= -1; --number) {
      load_operands(step);  // They arrive during the wait and the product.
      const Step next = at_.step(number - 1);
      if (rows_left > 0 && (step.rows > 0 || gru_.d_initial)) add_product(rows_left);
      if (step.rows > 0) differentiate_cells(step);  // Or the whole group skips it.
      rows_left = step.rows;
      step = next;
    }
    if (const CellArray<T> d_initial = at_.states(gru_.d_initial)) {
      at_.for_each_cell(at_.sequences(), [&](int i) { d_initial.store(0, i, 0, d_states_[i]); });
    }
  }

 private:
  static constexpr Format F = T::kFormat;

  // The gate that this block multiplies, and the slab of its trio that has its units.
  static PYRECIPE_DEVICE int place_in_trio() { return T::kInTrios ? blockIdx.x % 3 : 0; }

  PYRECIPE_DEVICE void pack_weights() const {
    constexpr int kUnitsApart = T::kInTrios ? kSlabRows : 0;  // From one slab to the next.
    const Index gate_stride = Index{at_.hidden} * at_.hidden;
    const int first_unit = (blockIdx.x - place_in_trio()) * kSlabRows;
    const int units = at_.hidden - first_unit;
    at_.weights().pack({at_.weight_hh(),
                        place_in_trio() * gate_stride + first_unit,
                        T::kInTrios ? kUnitsApart : gate_stride,
                        1,
                        at_.hidden,
                        {units, units - kUnitsApart, units - 2 * kUnitsApart},
                        at_.hidden});
  }

  PYRECIPE_DEVICE void load_operands(Step step) {
    at_.for_each_cell(step.rows, [&](int i) {
#pragma unroll
      for (int part = 0; part < Gru::kSaved; ++part) {
        saved_bits_[i][part] = saved_.load_bits(step.first_token, i, part);
      }
      if (d_output_) d_output_bits_[i] = d_output_.load_bits(step.first_token, i);
    });
  }

  PYRECIPE_DEVICE void add_product(int rows) {
    typename BlockProduct<T>::Results sums = {};
    const Chunk* operand = exchange_.first_read(buffer_, place_in_trio());
    group_.wait();
    product_.multiply(operand, rows, sums);
    if constexpr (T::kInTrios) {
      add_across_trio(sums, rows);
    } else {
      at_.for_each_cell(rows, [&](int i) { d_states_[i] += sums[i][0]; });
    }
  }

  // A thread's sums are for the cells of the same thread in each of the trio's blocks.
  PYRECIPE_DEVICE void add_across_trio(const typename BlockProduct<T>::Results& sums, int rows) {
    constexpr int kSlabStride = T::kCells * kThreads;
#pragma unroll
    for (int i = 0; i < T::kCells * kSlabs; ++i) {
      const int cell = i / kSlabs, slab = i % kSlabs;
      if (at_.row(cell) < rows) partials_[slab * kSlabStride + cell * kThreads] = sums[cell][slab];
    }
    trio_.arrive();
    const float* own_slab = partials_ + place_in_trio() * (kSlabStride - kPartials);
    float parts[T::kCells][3] = {};
    trio_.wait();  // For the partial sums.
    at_.for_each_cell(rows, [&](int i) {
#pragma unroll
      for (int gate = 0; gate < 3; ++gate) {
        parts[i][gate] = load_fresh(own_slab + gate * kPartials + i * kThreads);
      }
    });
#pragma unroll
    for (int i = 0; i < T::kCells; ++i) d_states_[i] += parts[i][0] + parts[i][1] + parts[i][2];
  }

  PYRECIPE_DEVICE void differentiate_cells(Step step) {
    float grads[T::kCells][Gru::kGrads] = {};
    buffer_ ^= 1;
    at_.for_each_cell(step.rows, [&](int i) {
      float saved[Gru::kSaved];
#pragma unroll
      for (int part = 0; part < Gru::kSaved; ++part) {
        saved[part] = decode(F, saved_bits_[i][part]);
      }
      float d_state[] = {d_states_[i] + decode(F, d_output_bits_[i])};
      Gru::backward<ScalarMath>(saved, d_state, grads[i]);
      d_states_[i] = d_state[0];
#pragma unroll
      for (int gate = 0; gate < 3; ++gate) {
        exchange_.write(buffer_, i, gate, grads[i][Gru::recurrent_grad(gate)]);
      }
    });
    group_.arrive();

    at_.for_each_cell(step.rows, [&](int i) {
#pragma unroll
      for (int part = 0; part < Gru::kGrads; ++part) {
        d_gates_.store(step.first_token, i, part, grads[i][part]);
      }
    });
  }

  const Schedule<T> at_;
  const GruBackward& gru_;
  const int steps_;
  const CellArray<T> d_output_, saved_, d_gates_;
  const Exchange<T> exchange_;
  const BlockProduct<T> product_;
  float* const partials_;
  GridBarrier group_, trio_;
  int buffer_ = 0;  // That holds the latest gradients.
  float d_states_[T::kCells] = {};
  Word saved_bits_[T::kCells][Gru::kSaved] = {}, d_output_bits_[T::kCells] = {};
};

}  // namespace pyrecipe::cuda::persistent
