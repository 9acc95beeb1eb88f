// How the persistent path divides a recurrence.
//
// blockIdx.x picks 16 hidden units, whose weights the block keeps through all the steps. blockIdx.y
// picks a group: the blocks that take some sequences of one direction, and meet in every step.
#pragma once

#include "formats.cuh"
#include "launch.cuh"
#include "recurrence.h"

namespace pyrecipe::cuda::persistent {

inline constexpr int kSlabRows = 16, kSlabs = 3;      // Of a block's weights.
inline constexpr int kTileRows = 8, kMostTiles = 4;   // Of the batch, in one product.
inline constexpr int kMostRounds = 2;                 // Products in a step.
inline constexpr int kSpanBytes = 4 * sizeof(Chunk);  // Of the product's depth.
inline constexpr int kWeightChunksPerSpan = kSlabs * 2 * kLanes;

template <Format F>
inline constexpr int kChunkValues = sizeof(Chunk) / sizeof(Bits<F>);

// What a kernel knows at compile time.
template <Format F, int kTileCount, bool kIsBackward>
struct Tiling {
  static constexpr Format kFormat = F;
  static constexpr bool kBackward = kIsBackward;

  // A group's sequences. Only the widest product is ever repeated.
  static constexpr int kTiles = kTileCount, kRoundRows = kTiles * kTileRows;
  static constexpr int kRounds = kTiles == kMostTiles ? kMostRounds : 1;
  static constexpr int kGroupRows = kRounds * kRoundRows;

  // A thread's cells are of one unit, and this many rows apart.
  static constexpr int kCellStride = kThreads / kSlabRows;
  static constexpr int kRoundCells = ceil_div(kRoundRows, kCellStride);
  static constexpr int kCells = kRounds * kRoundCells;

  // The values that a cell hands to other blocks: its state, or its gates' gradients.
  static constexpr int kExchanged = kBackward ? 3 : 1;
  // See persistent_backward.cuh.
  static constexpr bool kInTrios = kBackward && kTiles == kMostTiles;
  // Either the slabs share an operand and give a result each, or the other way round.
  static constexpr int kOperands = kBackward && !kInTrios ? kSlabs : 1;
  static constexpr int kResults = kSlabs / kOperands;

  // The warps' sums meet in shared memory. Where they are many, pairs of warps share a place.
  static constexpr int kSumParts = kResults * kTiles > kSlabs ? kWarps / 2 : kWarps;
  static constexpr int kSumChunks = kSumParts * kResults * kTiles * kLanes;
};

// What it is told at its launch.
struct Partition {
  Shape shape;
  int first_direction;
  int groups, group_rows;     // Of each direction.
  int spans, resident_spans;  // The weights of those that are not in shared memory overflow.
  Index exchange_at, partials_at, overflow_at;  // In the workspace, after the barriers' counters.
};

}  // namespace pyrecipe::cuda::persistent
