// Moving rows between tokens and the vocabulary, without the one-hot matrix.
#pragma once

#include "tile.h"

namespace pyrecipe::cpu {

inline constexpr Index kValuesWorthThreads = 1 << 16;

// sums[groups[i]] += rows[i], onto zeros. Threads take columns, so the order of each sum is fixed.
template <class T>
void sum_by_group(Matrix<const T> rows, const Index* groups, Index count, Index width, T* sums,
                  Index group_count, int threads) {
  prefer_huge_pages(sums, group_count * width);
  run_team(count * width < kValuesWorthThreads ? 1 : threads, [&](Worker worker) {
    const Range own = worker.share_of(width);
    for (Index group = 0; group < group_count; ++group) {
      std::fill(sums + group * width + own.begin, sums + group * width + own.end, T{});
    }
    for (Index i = 0; i < count; ++i) {
      T* sum = sums + groups[i] * width;
      const T* row = rows.at(i, 0);
#pragma omp simd
      for (Index j = own.begin; j < own.end; ++j) sum[j] += row[j];
    }
  });
}

// In nn.GRU's layout a token's weights are a column of [width, vocabulary]. Both copies below take
// a cache line's worth of that matrix's rows at a time, and visit `ids` in ascending order.
template <class T, class Copy>
void for_each_band(Index width, Index values, int threads, const Copy& copy) {
  constexpr Index kBand = kCacheLineBytes / sizeof(T);
  run_team(values < kValuesWorthThreads ? 1 : threads, [&](Worker worker) {
    const Range bands = worker.share_of(ceil_div(width, kBand));
    for (Index band = bands.begin; band < bands.end; ++band) {
      copy(Range{band * kBand, std::min((band + 1) * kBand, width)});
    }
  });
}

// rows[i] = table[ids[i]], for a table with any strides.
template <class T>
void gather_rows(Matrix<const T> table, const Index* ids, Index count, Index width, T* rows,
                 int threads) {
  prefer_huge_pages(rows, count * width);
  for_each_band<T>(width, count * width, threads, [&](Range band) {
    for (Index i = 0; i < count; ++i) {
      for (Index j = band.begin; j < band.end; ++j) rows[i * width + j] = *table.at(ids[i], j);
    }
  });
}

// columns[:, ids[i]] = rows[i], and zeros elsewhere.
template <class T>
void scatter_columns(const T* rows, const Index* ids, Index count, Index width, T* columns,
                     Index vocabulary, int threads) {
  prefer_huge_pages(columns, width * vocabulary);
  for_each_band<T>(width, vocabulary * width, threads, [&](Range band) {
    std::fill(columns + band.begin * vocabulary, columns + band.end * vocabulary, T{});
    for (Index i = 0; i < count; ++i) {
      for (Index j = band.begin; j < band.end; ++j) {
        columns[j * vocabulary + ids[i]] = rows[i * width + j];
      }
    }
  });
}

}  // namespace pyrecipe::cpu
