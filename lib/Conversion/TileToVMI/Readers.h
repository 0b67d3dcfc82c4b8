// Who may read what a step writes. At level 3 a tile is only a name for bytes, so this goes by addresses.
#pragma once

#include "Nest.h"
#include "pto/Analysis/Accesses.h"

#include <bitset>

namespace pto::tiles {

/// A set of 32-byte blocks of UB.
class BlockSet {
public:
  static BlockSet all();
  /// Adds the blocks that any of `bytes` lie in.
  void add(Interval bytes);
  bool meets(Interval bytes) const;
  /// Removes the blocks that a write of this part of `grid` is sure to cover.
  void removeWritten(const Grid &grid, const Domain &domain);
  BlockSet &operator|=(const BlockSet &other);

private:
  static constexpr int64_t count = chip::infoOf(chip::Memory::UB).bytes / blockBytes;
  using Bits = std::bitset<count>;
  static Bits range(int64_t begin, int64_t end);

  Bits bits;
};

/// A read of just what an earlier op in its block wrote is tied to that op, even if its extent is known only
/// at run time. Any other read keeps its blocks live, back to the writes that surely cover them.
class Readers {
public:
  /// `steps` are all of those in `function`.
  Readers(mlir::Operation *function, llvm::ArrayRef<Step> steps);

  /// The last op that has a read tied to `step`; null if there is none.
  mlir::Operation *lastTiedTo(const Step &step) const { return lastReaders.lookup(step.op); }
  /// The blocks that other reads may need after `step`.
  const BlockSet &liveAfter(const Step &step) const { return live.find(step.op)->second; }

private:
  /// A grid that an op reads or writes, and how much of it.
  struct Part {
    Grid grid;
    Domain domain;
  };
  struct Effects {
    llvm::SmallVector<Part, 1> writes;
    llvm::SmallVector<Interval, 2> looseReads;
  };

  void tieReads(mlir::Block &block);
  /// From what is live after `op` to what is live before it.
  void stepBack(mlir::Operation *op, BlockSet &blocks);
  /// What the regions of `op` may read before they have written it.
  BlockSet readsInside(mlir::Operation *op);
  void record(mlir::Region &region, const BlockSet &liveAtEnd);

  AccessAnalysis accesses;
  llvm::DenseMap<mlir::Operation *, const Step *> steps;
  llvm::DenseMap<mlir::Operation *, Effects> effects;
  llvm::DenseMap<mlir::Operation *, mlir::Operation *> lastReaders;
  llvm::DenseMap<mlir::Operation *, BlockSet> live, exposedReads;
};

} // namespace pto::tiles
