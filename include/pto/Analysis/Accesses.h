// Which bytes an op may touch, worked out from what its record declares (Dialect/Core/MemoryAccess.h).
#pragma once

#include "pto/Analysis/KnownLanes.h"
#include "pto/Analysis/Scalars.h"

namespace pto {

/// What an address is counted from.
struct Buffer {
  /// A GM argument of the function, or storage that the planner has yet to place. Null for the start of a
  /// memory on the chip.
  mlir::Value root;
  /// If not, the address may lie in any buffer of its memory.
  bool isKnown = false;

  mlir::Value argument() const { return llvm::dyn_cast_or_null<mlir::BlockArgument>(root); }
};

/// Runs of at most `length` bytes, at `start` plus one step from each level.
struct Access {
  struct Level {
    Interval steps;
    int64_t stride;
  };

  mlir::Operation *op = nullptr;
  chip::Memory memory = chip::Memory::UB;
  bool reads = false, writes = false;
  /// Whether it surely touches all of each run, and the levels have just their steps.
  bool isExact = false;
  /// Whether a mask may keep it from touching even its first byte.
  bool mayBeMaskedOff = false;
  Buffer buffer;
  /// The pointer that the op takes, if any.
  mlir::Value base;
  /// The buffer's root is a term of it, with the range 0.
  Affine start;
  int64_t length = Interval::endless;
  llvm::SmallVector<Level, 1> levels;
  /// Where a run ends at the latest, if its length changes with its start, as a tail's does.
  std::optional<Affine> end;
  /// The bytes before a run that a store stream may still be holding back.
  int64_t heldBack = 0;
  /// All that it can touch in any trip, counted from the start of the buffer.
  Interval bytes = Interval::all();
};

class AccessAnalysis {
public:
  /// A load fills a whole register, though the program may use only its first lanes. What the others hold
  /// does not matter to a barrier or a flag. It does to a pass that gives the register to new users.
  enum class Loads { UsedLanes, Whole };

  explicit AccessAnalysis(Loads loads = Loads::UsedLanes) : loads(loads) {}

  /// Those of `op` alone. A call may touch anything.
  llvm::SmallVector<Access, 1> of(mlir::Operation *op);
  /// Those of `op` and of all ops inside it.
  std::vector<Access> within(mlir::Operation *op);

  ScalarAnalysis &scalars() { return lanes.scalars; }
  KnownLanes &knownLanes() { return lanes; }

private:
  struct Origin {
    Buffer buffer;
    Interval offsets;
  };

  std::optional<Access> resolve(mlir::Operation *op, const MemoryAccess &declared);
  void place(Access &access, const MemoryAccess &declared);
  void measure(Access &access, const MemoryAccess &declared);
  /// Where a pointer that loops and branches hand on may have come from.
  Origin originOf(mlir::Value pointer);
  bool repeatsCopies(mlir::Operation *op);

  Loads loads;
  KnownLanes lanes;
  llvm::DenseMap<mlir::Value, Origin> origins;
  llvm::DenseMap<mlir::Operation *, bool> functionsWithCopyLoops;
};

} // namespace pto
