// Lays the blocks of a launch on the chip. Each is timed by itself from cycle 0, and then takes, in order,
// the first place that falls free.
#pragma once

#include "pto/Target/Chip.h"

#include <map>
#include <vector>

namespace pto::sim {

/// In the order of `chip::pipes`.
using PipeCycles = std::array<uint64_t, chip::pipes.size()>;

struct BlockTime {
  uint64_t cycles = 0, vectorCycles = 0;
  /// For each of its cores.
  std::array<PipeCycles, 1 + chip::vectorCoresPerBlock> busy{};
};

class BlockQueue {
public:
  BlockQueue(unsigned blocks, unsigned residentBlocks, bool keepsStarts)
      : blocks(blocks), keepsStarts(keepsStarts), places(std::min(blocks, residentBlocks)) {}

  /// How many blocks run while this one does, itself included, if they all take equally long.
  unsigned blocksBeside(unsigned block) const;
  /// Blocks may come in any order.
  void add(unsigned block, const BlockTime &time);

  uint64_t cycles() const;
  /// The sum over all vector scopes.
  uint64_t vectorCycles() const { return vectorSum; }
  /// For each pipe, the most that it works on any one core.
  PipeCycles busiestPipes() const;
  /// Only if it keeps the starts.
  uint64_t startOf(unsigned block) const { return block < starts.size() ? starts[block] : 0; }

private:
  const unsigned blocks;
  const bool keepsStarts;
  /// The sums of the blocks that have run in each place.
  std::vector<BlockTime> places;
  /// The blocks that finished before an earlier one.
  std::map<unsigned, BlockTime> waiting;
  unsigned placed = 0;
  uint64_t vectorSum = 0;
  std::vector<uint64_t> starts;
};

} // namespace pto::sim
