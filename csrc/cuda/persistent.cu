// The persistent path: plans and launches the kernels of persistent_forward.cuh and
// persistent_backward.cuh. A launch is cooperative, with at most a block on each multiprocessor.
#include <algorithm>
#include <optional>

#include "persistent_backward.cuh"
#include "persistent_forward.cuh"

namespace pyrecipe::cuda {
namespace persistent {
namespace {

template <class T, class Arrays>
__global__ void __launch_bounds__(kThreads, 1)
    persistent_kernel(const Partition partition, const Recurrence recurrence, const Arrays gru) {
  std::conditional_t<T::kBackward, Backward<T>, Forward<T>>(partition, recurrence, gru).run();
}

// How the forward or the backward pass runs.
template <class Arrays>
struct PassPlan {
  void (*kernel)(Partition, Recurrence, Arrays);
  Grid grid;
  Partition partition;
  int tiles, directions_at_once, rounds;
  Index workspace_bytes;

  bool weights_on_chip() const { return partition.resident_spans == partition.spans; }
  int blocks() const { return grid.blocks.x * grid.blocks.y; }

  std::string variant() const {
    return std::to_string(tiles) + " tiles, " + std::to_string(rounds) + " rounds, " +
           std::to_string(directions_at_once) + " at once" +
           (partition.groups > 1 ? ", groups" : "") + (weights_on_chip() ? "" : ", overflow");
  }

  void run(const Recurrence& recurrence, const Arrays& gru, cudaStream_t stream) const {
    for (Partition own = partition; own.first_direction < own.shape.directions;
         own.first_direction += directions_at_once) {
      // The counters and the exchange start as zeros.
      PYRECIPE_CHECK(cudaMemsetAsync, recurrence.workspace, 0, own.partials_at, stream);
      launch(kernel, grid, stream, own, recurrence, gru);
    }
  }
};

template <class T, class Arrays>
void lay_out_workspace(PassPlan<Arrays>& plan) {
  Partition& partition = plan.partition;
  const Index groups = plan.grid.blocks.y, blocks = plan.blocks();
  const Index overflow_spans = partition.spans - partition.resident_spans;
  WorkspaceLayout layout;
  layout.reserve(groups * counters_per_group(plan.grid.blocks.x) * GridBarrier::kCounterBytes);
  partition.exchange_at =
      layout.reserve(groups * partition.spans * Exchange<T>::kSpanChunks * sizeof(Chunk));
  partition.partials_at = layout.reserve(blocks * Backward<T>::kPartials * sizeof(float));
  partition.overflow_at =
      layout.reserve(blocks * overflow_spans * kWeightChunksPerSpan * sizeof(Chunk));
  plan.workspace_bytes = layout.size();
}

// Spreads the batch over as many groups as the device holds, in whole tiles. Returns nothing if
// they are then too large for this tiling.
template <class T, class Arrays>
std::optional<PassPlan<Arrays>> plan_with_tiling(const Shape& shape, int directions_at_once) {
  constexpr int kSumBytes = T::kSumChunks * sizeof(Chunk);
  constexpr int kWeightBytesPerSpan = kWeightChunksPerSpan * sizeof(Chunk);
  const int blocks = round_up(ceil_div(shape.hidden, kSlabRows), T::kInTrios ? 3 : 1);
  const int most_groups =
      device_attribute(cudaDevAttrMultiProcessorCount) / (blocks * directions_at_once);
  if (shape.batch > most_groups * T::kGroupRows) return {};

  PassPlan<Arrays> plan{persistent_kernel<T, Arrays>};
  const int room = allow_most_shared_memory(plan.kernel) - kSumBytes;
  if (room < 0) return {};
  Partition& partition = plan.partition;
  partition.shape = shape;
  partition.group_rows = round_up(ceil_div(shape.batch, most_groups), kTileRows);
  partition.groups = ceil_div(shape.batch, partition.group_rows);
  partition.spans = ceil_div(Index{shape.hidden} * bytes_of(shape.format), kSpanBytes);
  partition.resident_spans = std::min(partition.spans, room / kWeightBytesPerSpan);
  plan.grid = {dim3(blocks, partition.groups * directions_at_once),
               kSumBytes + partition.resident_spans * kWeightBytesPerSpan, true};
  plan.tiles = T::kTiles;
  plan.directions_at_once = directions_at_once;
  plan.rounds =
      ceil_div(partition.group_rows, T::kRoundRows) * shape.directions / directions_at_once;
  lay_out_workspace<T>(plan);

  int blocks_per_processor;
  PYRECIPE_CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor, &blocks_per_processor, plan.kernel,
                 kThreads, plan.grid.shared_bytes);
  if (blocks_per_processor == 0) return {};
  return plan;
}

// Takes the directions together if it can, and with the narrowest product that will do.
template <Format F, class Arrays>
std::optional<PassPlan<Arrays>> plan_pass(const Shape& shape) {
  constexpr bool kBackward = std::is_same_v<Arrays, GruBackward>;
  for (int directions = shape.directions; directions > 0; --directions) {
    for (const auto plan_with : {plan_with_tiling<Tiling<F, 1, kBackward>, Arrays>,
                                 plan_with_tiling<Tiling<F, 2, kBackward>, Arrays>,
                                 plan_with_tiling<Tiling<F, kMostTiles, kBackward>, Arrays>}) {
      if (const auto plan = plan_with(shape, directions)) return plan;
    }
  }
  return {};
}

class PersistentPlan : public Plan {
 public:
  PersistentPlan(const Shape& shape, const PassPlan<GruForward>& forward,
                 const PassPlan<GruBackward>& backward)
      : Plan(shape), forward_(forward), backward_(backward) {
    weights_on_chip = forward.weights_on_chip() && backward.weights_on_chip();
    rounds = std::max(forward.rounds, backward.rounds);
    blocks = std::min(forward.blocks(), backward.blocks());
    variant = forward.variant() + "; " + backward.variant();
  }

  Index workspace_bytes(bool backward) const override {
    return backward ? backward_.workspace_bytes : forward_.workspace_bytes;
  }

  void forward(const Recurrence& recurrence, const GruForward& gru,
               const Host& host) const override {
    forward_.run(recurrence, gru, host.stream);
  }

  void backward(const Recurrence& recurrence, const GruBackward& gru,
                const Host& host) const override {
    backward_.run(recurrence, gru, host.stream);
  }

 private:
  const PassPlan<GruForward> forward_;
  const PassPlan<GruBackward> backward_;
};

}  // namespace
}  // namespace persistent

std::unique_ptr<Plan> plan_persistent(const Shape& shape) {
  if (shape.hidden < 1 || shape.batch < 1) return nullptr;
  if (!device_attribute(cudaDevAttrCooperativeLaunch)) return nullptr;
  return with_format(shape.format, [&](auto format) -> std::unique_ptr<Plan> {
    const auto forward = persistent::plan_pass<decltype(format)::value, GruForward>(shape);
    const auto backward = persistent::plan_pass<decltype(format)::value, GruBackward>(shape);
    if (!forward || !backward) return nullptr;
    return std::make_unique<persistent::PersistentPlan>(shape, *forward, *backward);
  });
}

}  // namespace pyrecipe::cuda
