// cublasGemmEx, from the cuBLAS manual: column-major, with its checks of sizes and types.
#include <algorithm>
#include <cstring>
#include <vector>

#include "device.h"

namespace {

enum { CUDA_R_32F = 0, CUDA_R_16F = 2, CUDA_R_16BF = 14 };
enum { COMPUTE_32F = 68, COMPUTE_32F_PEDANTIC = 69, COMPUTE_32F_FAST_TF32 = 77 };
enum { STATUS_SUCCESS = 0, STATUS_INVALID_VALUE = 7, STATUS_NOT_SUPPORTED = 15 };

float from_bits(std::uint32_t bits) { return __builtin_bit_cast(float, bits); }
std::uint32_t to_bits(float value) { return __builtin_bit_cast(std::uint32_t, value); }

// Through memcpy, which AddressSanitizer checks even here.
std::vector<float> read(const void* array, int type, std::size_t first, int count) {
  std::vector<float> values(count);
  if (type == CUDA_R_32F) {
    std::memcpy(values.data(), static_cast<const float*>(array) + first, 4 * count);
    return values;
  }
  std::vector<std::uint16_t> bits(count);
  std::memcpy(bits.data(), static_cast<const std::uint16_t*>(array) + first, 2 * count);
  std::transform(bits.begin(), bits.end(), values.begin(), [&](std::uint16_t each) {
    return type == CUDA_R_16F ? emulator::float16_value(each)
                              : from_bits(std::uint32_t{each} << 16);
  });
  return values;
}

void write(void* array, int type, std::size_t first, const std::vector<float>& values) {
  if (type == CUDA_R_32F) {
    std::memcpy(static_cast<float*>(array) + first, values.data(), 4 * values.size());
    return;
  }
  std::vector<std::uint16_t> bits(values.size());
  std::transform(values.begin(), values.end(), bits.begin(), [&](float value) -> std::uint16_t {
    if (type == CUDA_R_16F) return emulator::float16_bits(value);
    return value != value ? 0x7fff : (to_bits(value) + 0x7fff + (to_bits(value) >> 16 & 1)) >> 16;
  });
  std::memcpy(static_cast<std::uint16_t*>(array) + first, bits.data(), 2 * bits.size());
}

// The columns of op(A), which is rows by columns.
std::vector<std::vector<float>> operand(const void* array, int type, int leading, bool transposed,
                                        int rows, int columns, bool as_tf32) {
  std::vector<std::vector<float>> result(columns, std::vector<float>(rows));
  for (int stored = 0; stored < (transposed ? rows : columns); ++stored) {
    const auto values =
        read(array, type, std::size_t(stored) * leading, transposed ? columns : rows);
    for (int i = 0; i < int(values.size()); ++i) {
      const float value = as_tf32 ? from_bits((to_bits(values[i]) + 0x1000) & ~0x1fffu) : values[i];
      (transposed ? result[i][stored] : result[stored][i]) =
          values[i] == values[i] ? value : values[i];
    }
  }
  return result;
}

}  // namespace

extern "C" __attribute__((visibility("default"))) int cublasGemmEx(
    void*, int transa, int transb, int m, int n, int k, const void* alpha, const void* a,
    int a_type, int lda, const void* b, int b_type, int ldb, const void* beta, void* c, int c_type,
    int ldc, int compute_type, int algorithm) {
  if (std::min({m, n, k}) < 0 || lda < std::max(1, transa ? k : m) ||
      ldb < std::max(1, transb ? n : k) || ldc < std::max(1, m) || algorithm != -1) {
    return STATUS_INVALID_VALUE;
  }
  const bool as_tf32 = compute_type == COMPUTE_32F_FAST_TF32;
  const bool is_known = as_tf32
                            ? a_type == CUDA_R_32F
                            : compute_type == COMPUTE_32F || compute_type == COMPUTE_32F_PEDANTIC;
  if (!is_known || a_type != b_type || (c_type != a_type && c_type != CUDA_R_32F)) {
    return STATUS_NOT_SUPPORTED;
  }
  ++emulator::emulated_device.products;
  const auto left = operand(a, a_type, lda, transa, m, k, as_tf32);
  const auto right = operand(b, b_type, ldb, transb, k, n, as_tf32);
  const float scale = *static_cast<const float*>(alpha), kept = *static_cast<const float*>(beta);
  for (int column = 0; column < n; ++column) {
    const std::size_t first = std::size_t(column) * ldc;
    auto sums = kept ? read(c, c_type, first, m) : std::vector<float>(m);
    for (float& sum : sums) sum *= kept;
    for (int i = 0; i < k; ++i) {
      const float factor = scale * right[column][i];
      for (int row = 0; row < m; ++row) sums[row] += left[i][row] * factor;
    }
    write(c, c_type, first, sums);
  }
  return STATUS_SUCCESS;
}
