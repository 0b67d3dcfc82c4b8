// The cube-vector pipes of a program: each end, the ops that use it, and its other end.
#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "pto/Dialect/Tile/PipeOps.h"

#include <list>

namespace pto {

/// These index what a pipe has for each direction. Direction `d` is bit `d` of `dir_mask`.
enum Direction : uint8_t { ToVector, ToCube };

/// What one core knows of a pipe.
struct PipeEnd {
  mlir::Operation *opening;
  mlir::func::FuncOp function;
  bool isOnCube;
  /// No value for a pipe with a handle.
  std::optional<int64_t> id;
  int64_t directionMask, slotBytes, slots, localSlots;
  std::optional<bool> statedNoSplit;
  PushEpilogueAttr epilogue;
  /// A pointer to the slots in GM, or a view of the first. Null if they lie in the consumer's memory.
  mlir::Value global;
  /// Addresses in the consumer's memory; null if not given.
  std::array<mlir::Value, 2> rings;
  /// The first of its signals. Each direction has "ready" and then "free".
  std::optional<int64_t> firstSignal;

  /// Its steps and the ops that set its scales, in program order.
  llvm::SmallVector<mlir::Operation *> users;
  /// Whether both vector cores take part. No value if neither end has a step.
  std::optional<bool> isSplit;
  /// Null if the other end is in another file.
  PipeEnd *peer = nullptr;

  bool goes(Direction direction) const { return directionMask >> direction & 1; }
  Direction sending() const { return isOnCube ? ToVector : ToCube; }
  Direction receiving() const { return isOnCube ? ToCube : ToVector; }
  int64_t signalCount() const { return directionMask == 3 ? 4 : 2; }
  int64_t readySignal(Direction direction) const {
    return firstSignal.value_or(0) + (directionMask == 3 ? 2 * direction : 0);
  }
  int64_t freeSignal(Direction direction) const { return readySignal(direction) + 1; }
};

inline Space consumerMemory(Direction direction) { return direction == ToVector ? Space::UB : Space::L1; }

/// Finds the ends in `functions`, pairs them, checks that they agree, and numbers their signals.
mlir::FailureOr<std::list<PipeEnd>> findPipeEnds(llvm::ArrayRef<mlir::func::FuncOp> functions);

/// The reserved buffers of a program, by the names that pto-pair-kernels gave them.
class ReservedBuffers {
public:
  /// Gives a base to each that has none.
  mlir::LogicalResult place(llvm::ArrayRef<mlir::func::FuncOp> functions, bool explicitAddresses);
  /// The buffer that `address` is the start of; null if it comes from elsewhere.
  ReserveBufferOp find(mlir::Value address) const;
  /// Replaces the addresses by constants. The reservations stay, for the planner.
  mlir::LogicalResult resolve();

private:
  llvm::DenseMap<mlir::StringAttr, llvm::SmallVector<ReserveBufferOp, 1>> byName;
  llvm::SmallVector<mlir::Operation *> ops;
};

} // namespace pto
