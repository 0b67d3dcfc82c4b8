// Finds addresses for buffers, given their sizes and lifetimes.
#pragma once

#include "pto/Analysis/Interval.h"
#include "llvm/ADT/ArrayRef.h"

#include <vector>

namespace pto::plan {

struct Item {
  /// A multiple of the memory's alignment.
  int64_t bytes;
  /// The positions at which it is live.
  Interval life;
  int64_t address = 0;
};

/// The parts of a memory that items may use: aligned, apart from each other and in rising order.
using Room = std::vector<Interval>;

/// Takes `bytes` out of `room`, widened to multiples of `alignment`.
void exclude(Room &room, Interval bytes, int64_t alignment);

// Each of these returns whether all items fit. They go from the fewest hazards to the least memory.

/// No two items share a byte.
bool packApart(llvm::MutableArrayRef<Item> items, const Room &room);
/// Goes round the memory as a ring, so that an address is used again as late as possible.
bool packInRing(llvm::MutableArrayRef<Item> items, const Room &room);
bool packTightly(llvm::MutableArrayRef<Item> items, const Room &room);

/// The position at which the most bytes are live, and how many.
std::pair<int64_t, int64_t> peakOf(llvm::ArrayRef<Item> items);

} // namespace pto::plan
