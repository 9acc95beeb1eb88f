// Matrix products on the cuBLAS that torch has loaded.
//
// torch.mm takes its precision from a setting of the whole process, and costs the host more than a
// small product costs the GPU. So Python passes the address of cublasGemmEx, with torch's handle
// for the current stream. The constants are those of cublas_api.h and library_types.h.
#pragma once

#include "api.h"

namespace pyrecipe::cuda {

// A row-major matrix, or with `transposed` the transpose of one.
struct Operand {
  const void* data;
  Index row_stride;
  bool transposed = false;
};

struct Product {
  Operand left, right;
  void* result;  // Contiguous.
  Index rows, columns, depth;
  bool accumulates = false;  // If so the product is added to `result`.
  bool in_float32 = false;   // If so `result` is float32, whatever the operands are.
};

struct Blas {
  using GemmEx = int(void* handle, int transa, int transb, int m, int n, int k, const void* alpha,
                     const void* a, int a_type, int lda, const void* b, int b_type, int ldb,
                     const void* beta, void* c, int c_type, int ldc, int compute_type, int algo);

  void* gemm_ex;
  void* handle;

  // Sums are float32 in every format.
  void multiply(Format format, const Product& p, cudaStream_t stream) const {
    const Format result_format = p.in_float32 ? Format::kFloat32 : format;
    if (p.rows == 0 || p.columns == 0 || (p.depth == 0 && p.accumulates)) return;
    if (p.depth == 0) {
      const Index bytes = p.rows * p.columns * bytes_of(result_format);
      return PYRECIPE_CHECK(cudaMemsetAsync, p.result, 0, bytes, stream);
    }
    // cuBLAS is column-major, so it is asked for the transpose: right' times left'.
    const float alpha = 1, beta = p.accumulates;
    const int status = reinterpret_cast<GemmEx*>(gemm_ex)(
        handle, p.right.transposed, p.left.transposed, p.columns, p.rows, p.depth, &alpha,
        p.right.data, data_type(format), p.right.row_stride, p.left.data, data_type(format),
        p.left.row_stride, &beta, p.result, data_type(result_format), p.columns,
        compute_type(format), kDefaultAlgorithm);
    if (status != 0) {
      throw std::runtime_error("cublasGemmEx failed with status " + std::to_string(status));
    }
  }

 private:
  enum { kReal32F = 0, kReal16F = 2, kReal16BF = 14 };
  enum { kCompute32F = 68, kCompute32FPedantic = 69, kCompute32FFastTf32 = 77 };
  enum { kDefaultAlgorithm = -1 };

  static int data_type(Format format) {
    return format == Format::kFloat16 ? kReal16F : is_16_bit(format) ? kReal16BF : kReal32F;
  }

  // Only the pedantic type overrides a handle on which torch has allowed TF32.
  static int compute_type(Format format) {
    if (is_16_bit(format)) return kCompute32F;
    return format == Format::kTf32 ? kCompute32FFastTf32 : kCompute32FPedantic;
  }
};

}  // namespace pyrecipe::cuda
