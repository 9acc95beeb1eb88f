// The one-block path: a block takes a few sequences of one direction through all their steps.
//
// It has all of W_hh on chip, so blocks never wait for each other, and need no workspace.
#include <algorithm>

#include "block_backward.cuh"
#include "block_forward.cuh"

namespace pyrecipe::cuda {
namespace one_block {
namespace {

template <Format F, int kMostWarps>
class BlockPlan : public Plan {
 public:
  static std::unique_ptr<Plan> make(const Shape& shape) {
    if (shape.hidden > kMostWarps * kWarpUnits) return nullptr;
    const int resident =
        std::min({resident_blocks(forward_kernel(Format::kFloat16), grid<false>(shape)),
                  resident_blocks(forward_kernel(Format::kFloat32), grid<false>(shape)),
                  resident_blocks(block_backward_kernel<F, kMostWarps>, grid<true>(shape))});
    return resident ? std::make_unique<BlockPlan>(shape, resident) : nullptr;
  }

  BlockPlan(const Shape& shape, int resident) : Plan(shape) {
    weights_on_chip = true;
    blocks = grid<false>(shape).blocks.x * shape.directions;
    rounds = ceil_div(blocks, resident);
    variant = std::to_string(kMostWarps) + " warps";
  }

  Index workspace_bytes(bool) const override { return 0; }

  void forward(const Recurrence& recurrence, const GruForward& gru,
               const Host& host) const override {
    launch(forward_kernel(gru.inputs[0].format), grid<false>(shape), host.stream, shape, recurrence,
           gru);
  }

  void backward(const Recurrence& recurrence, const GruBackward& gru,
                const Host& host) const override {
    launch(block_backward_kernel<F, kMostWarps>, grid<true>(shape), host.stream, shape, recurrence,
           gru);
  }

 private:
  static auto forward_kernel(Format inputs) {
    return is_16_bit(inputs) ? block_forward_kernel<F, kMostWarps, std::uint16_t>
                             : block_forward_kernel<F, kMostWarps, Word>;
  }

  template <bool kBackward>
  static Grid grid(const Shape& shape) {
    return {dim3(ceil_div(shape.batch, kSequences), shape.directions),
            WarpProduct<F, kMostWarps, kBackward>::shared_bytes(shape.hidden), false,
            warps_for(shape.hidden) * kLanes};
  }

  // How many blocks the device runs at once: none if one does not fit.
  template <class Kernel>
  static int resident_blocks(Kernel kernel, const Grid& grid) {
    if (grid.shared_bytes > allow_most_shared_memory(kernel)) return 0;
    int on_each;
    PYRECIPE_CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor, &on_each, kernel, grid.threads,
                   grid.shared_bytes);
    return on_each * device_attribute(cudaDevAttrMultiProcessorCount);
  }
};

template <Format F>
std::unique_ptr<Plan> make_plan(const Shape& shape) {
  if constexpr (is_16_bit(F)) {
    if (shape.hidden > kFewWarps * kWarpUnits) return BlockPlan<F, kManyWarps>::make(shape);
  }
  return BlockPlan<F, kFewWarps>::make(shape);
}

}  // namespace
}  // namespace one_block

std::unique_ptr<Plan> plan_block(const Shape& shape) {
  return with_format(shape.format, [&](auto format) {
    return one_block::make_plan<decltype(format)::value>(shape);
  });
}

}  // namespace pyrecipe::cuda
