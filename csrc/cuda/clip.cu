// Clips a list of gradients by their joint 2-norm, with no atomics, so that it is deterministic.
//
// 1. Each block sums the squares of a piece of a dense gradient, or of one row of a sparse one.
// 2. One block adds those sums in a fixed order, and writes the norm and the scale.
// 3. Each block scales a piece of a dense gradient.
#include "../clip_scale.h"
#include "tensor_table.cuh"
#include "token_rows.cuh"

namespace pyrecipe::cuda {
namespace {

// Enough loads in flight to fill the memory's pipeline, and few sums for the one block of step 2.
constexpr int kPiecePerThread = 16, kPiece = kPiecePerThread * kThreads;
constexpr int kSumBytes = (kThreads + kLanes) * sizeof(double);

Index pieces_of(const DenseGradient& gradient) { return ceil_div(gradient.count, kPiece); }
Index rows_of(const SparseGradient& gradient) { return gradient.count; }

// The sum of every thread's `value`. Only thread 0 gets it.
template <class T>
PYRECIPE_DEVICE T block_sum(T value) {
  T* const by_thread = reinterpret_cast<T*>(shared_memory());
  T* const by_lane = by_thread + kThreads;
  by_thread[threadIdx.x] = value;
  __syncthreads();
  if (threadIdx.x < kLanes) {
    for (int warp = 1; warp < kWarps; ++warp) value += by_thread[warp * kLanes + threadIdx.x];
    by_lane[threadIdx.x] = value;
  }
  __syncthreads();
  if (threadIdx.x == 0) {
    for (int lane = 1; lane < kLanes; ++lane) value += by_lane[lane];
  }
  return value;
}

// This thread's values of its block's piece. Those past the gradient's end are zeros.
template <Format F>
struct Piece {
  PYRECIPE_DEVICE explicit Piece(const TensorTable<DenseGradient>& table) {
    const int index = table.find(blockIdx.x);
    gradient = table.tensors[index];
    first = (Index{blockIdx.x} - table.starts[index]) * kPiece + threadIdx.x;
#pragma unroll
    for (int i = 0; i < kPiecePerThread; ++i) {
      bits[i] = has(i) ? load_bits(F, gradient.values, at(i)) : 0;
    }
  }

  PYRECIPE_DEVICE Index at(int i) const { return first + i * kThreads; }
  PYRECIPE_DEVICE bool has(int i) const { return at(i) < gradient.count; }

  DenseGradient gradient;
  Index first;
  Word bits[kPiecePerThread];
};

template <Format F>
__global__ void __launch_bounds__(kThreads)
    dense_squares_kernel(const __grid_constant__ TensorTable<DenseGradient> table, float* sums) {
  const Piece<F> piece(table);
  float sum = 0;
#pragma unroll
  for (int i = 0; i < kPiecePerThread; ++i) {
    const float value = decode(F, piece.bits[i]);
    sum += value * value;
  }
  sum = block_sum(sum);
  if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}

// blockIdx.x is a place in the sorted ids of all the sparse gradients. Their sort is stable, so the
// rows that one gradient lists for one id lie together, and the block at the first sums them.
template <Format F>
__global__ void __launch_bounds__(kThreads)
    sparse_squares_kernel(const __grid_constant__ TensorTable<SparseGradient> table,
                          Index earlier_rows, const SortedIds sorted, float* sums) {
  const Index place = blockIdx.x, row = sorted.order[place] - earlier_rows;
  if (row < 0 || row >= table.blocks()) return;  // Another launch has this gradient.
  const int index = table.find(row);
  const SparseGradient gradient = table.tensors[index];
  const Index first_row = earlier_rows + table.starts[index], id = sorted.ids[place];
  const Places run = run_from(place, sorted.count, [&](Index other) {
    const Index other_row = sorted.order[other] - first_row;
    return sorted.ids[other] == id && 0 <= other_row && other_row < gradient.count;
  });
  float sum = 0;
  if (!run.is_empty()) {  // The same for the whole block.
    const AnyMatrix rows{gradient.values, F, gradient.width, 1};
    for_each_sum<F>(rows, gradient.width, sorted.order, first_row, run,
                    [&](Index, float value) { sum += value * value; });
    sum = block_sum(sum);
  }
  if (threadIdx.x == 0) sums[place] = sum;
}

// `sums` ends with a place for the scale, which step 3 reads unrounded.
__global__ void __launch_bounds__(kThreads)
    norm_kernel(float* sums, Index count, double max_norm, Format format, void* norm, void* scale) {
  double sum = 0;
#pragma unroll 8
  for (Index i = threadIdx.x; i < count; i += kThreads) sum += sums[i];
  sum = block_sum(sum);
  if (threadIdx.x != 0) return;
  const double root = sqrt(sum);
  sums[count] = clip_scale(root, max_norm);
  store(format, norm, 0, root);
  store(format, scale, 0, sums[count]);
}

template <Format F>
__global__ void __launch_bounds__(kThreads)
    scale_kernel(const __grid_constant__ TensorTable<DenseGradient> table, const float* scale) {
  const float factor = *scale;
  if (factor == 1) return;
  const Piece<F> piece(table);
#pragma unroll
  for (int i = 0; i < kPiecePerThread; ++i) {
    if (piece.has(i))
      store(F, piece.gradient.values, piece.at(i), decode(F, piece.bits[i]) * factor);
  }
}

}  // namespace

Index clip_workspace_floats(const std::vector<DenseGradient>& dense, Index sparse_rows) {
  Index count = sparse_rows + 1;
  for (const DenseGradient& gradient : dense) count += pieces_of(gradient);
  return count;
}

void clip_norm(const Clip& clip, cudaStream_t stream) {
  const Index count = clip_workspace_floats(clip.dense, clip.sorted.count) - 1;
  float* const sums = clip.workspace;
  with_format(clip.format, [&](auto constant) {
    constexpr Format F = kStoredAs<decltype(constant)::value>;
    for_each_table<Index, SortedIds, float*>(
        clip.sparse, rows_of, [&](const auto& table, Index earlier) {
          launch(sparse_squares_kernel<F>, {dim3(clip.sorted.count), kSumBytes}, stream, table,
                 earlier, clip.sorted, sums);
        });
    for_each_table<float*>(clip.dense, pieces_of, [&](const auto& table, Index earlier) {
      launch(dense_squares_kernel<F>, {dim3(table.blocks()), kSumBytes}, stream, table,
             sums + clip.sorted.count + earlier);
    });
    launch(norm_kernel, {dim3(1), kSumBytes}, stream, sums, count, clip.max_norm, clip.format,
           clip.norm, clip.scale);
    for_each_table<float*>(clip.dense, pieces_of, [&](const auto& table, Index) {
      launch(scale_kernel<F>, {dim3(table.blocks())}, stream, table, sums + count);
    });
  });
}

}  // namespace pyrecipe::cuda
