// The plan for one memory of one function.
#pragma once

#include "Lifetimes.h"
#include "Packing.h"

namespace pto::plan {

/// Where a storage goes.
struct Slot {
  Storage *storage;
  /// The distance between its copies.
  int64_t pitch;
  /// One for each that a loop carries, or two that take turns so that a copy can run beside the computation.
  unsigned copies = 1;
  bool takesTurns = false;
  int64_t address = 0;

  int64_t getBytes() const { return pitch * copies; }
};

/// Which hazards pto-insert-sync will order. Sharing an address must not make any other.
struct Ordered {
  bool tileOps, physicalOps;
};

/// How many bytes of `memory`, from 0 on, the tiles of `function` may use.
int64_t capacityFor(mlir::func::FuncOp function, chip::Memory memory);

class MemoryPlan {
public:
  MemoryPlan(const Lifetimes &lifetimes, chip::Memory memory, int64_t capacity);

  void add(Storage &storage);
  /// Keeps the tiles clear of `bytes`, which `user` has placed itself.
  void reserve(Interval bytes, mlir::Operation *user);

  /// Gives each slot its address, or says why that cannot be done.
  mlir::LogicalResult place(Ordered ordered);
  void print(mlir::Operation *function) const;

  std::vector<Slot> slots;
  Room room;

private:
  std::vector<Item> itemsOf(Ordered ordered) const;
  void takeTurns();
  /// For each slot, the first of those that it shares all its bytes with.
  std::vector<unsigned> findInPlace(llvm::ArrayRef<Item> items) const;
  mlir::LogicalResult explain(llvm::ArrayRef<Item> own, llvm::ArrayRef<Item> merged, Ordered ordered) const;
  int64_t roomBytes() const;

  const Lifetimes &lifetimes;
  const chip::MemoryInfo &memory;
  /// The op that takes the most room from the tiles, and those bytes.
  mlir::Operation *largestUser = nullptr;
  Interval largestReserved;
};

/// Replaces the storage's op by its address.
void materialize(const Slot &slot);

/// Whether the storage's pointers can be computed in each trip of `Storage::freshIn`.
bool canTakeTurns(const Storage &storage);

} // namespace pto::plan
