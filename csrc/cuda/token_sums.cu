// The input weights' gradient, grouped by token.
#include "token_rows.cuh"

namespace pyrecipe::cuda {
namespace {

template <Format F>
__global__ void __launch_bounds__(kThreads)
    sum_by_token_kernel(const TokenRows tokens, const AnyMatrix sums, bool by_id) {
  const Run run(tokens, blockIdx.x);
  if (by_id && run.is_empty()) return;
  const Index row = (by_id ? run.id : run.begin) * sums.row_stride;
  for_each_sum<F>(tokens, run, [&](Index column, float sum) {
    store(sums.format, sums.data, row + column * sums.column_stride, sum);
  });
}

}  // namespace

void sum_by_token(const TokenRows& tokens, const AnyMatrix& sums, bool by_id, cudaStream_t stream) {
  if (tokens.count == 0 || tokens.width == 0) return;
  with_format(tokens.rows.format, [&](auto constant) {
    launch(sum_by_token_kernel<kStoredAs<decltype(constant)::value>>, grid_over(tokens), stream,
           tokens, sums, by_id);
  });
}

}  // namespace pyrecipe::cuda
