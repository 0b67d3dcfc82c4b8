// When the contents of each pto.tile_storage matter. That comes from the accesses, not from where it is
// allocated.
#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "pto/Dialect/Tile/HandleOps.h"

namespace pto::plan {

struct Touch {
  /// The op, or the vector scope that holds it.
  mlir::Operation *op;
  mlir::Value pointer;
  bool reads, writes;
};

struct Storage {
  TileStorageOp op;
  /// The pointers, integers and tiles that may lead to it.
  llvm::SmallVector<mlir::Value, 4> aliases;
  /// In the order of the text.
  llvm::SmallVector<Touch, 2> touches;
  /// Its address was stored, or passed to code that we cannot see.
  bool escapes = false;
  /// The first and the last position at which its contents matter.
  unsigned first = 0, last = 0;
  /// The innermost loop around all its touches, if no trip reads what the trip before left.
  mlir::scf::ForOp freshIn;

  chip::Memory getMemory() const { return memoryOf(TileStorageOp(op).getType().getSpace()); }
};

class Lifetimes {
public:
  explicit Lifetimes(mlir::func::FuncOp function);

  /// Positions number the ops in the order of the text. An op with regions has another after them.
  mlir::Operation *opAt(unsigned position) const { return ops[position]; }
  unsigned positionOf(mlir::Operation *op) const { return spans.lookup(op).first; }
  unsigned end() const { return ops.size() - 1; }
  /// Indexes into `storages`.
  llvm::ArrayRef<unsigned> storagesOf(mlir::Value value) const;

  std::vector<Storage> storages;

private:
  void number(mlir::Operation *op);
  void findAliases(mlir::func::FuncOp function);
  void noteTouches(mlir::Operation *op, mlir::Operation *step);
  void measure(Storage &storage);
  bool startsAfresh(const Storage &storage, mlir::Operation *loop) const;

  std::vector<mlir::Operation *> ops;
  llvm::DenseMap<mlir::Operation *, std::pair<unsigned, unsigned>> spans;
  llvm::DenseMap<mlir::Value, llvm::SmallVector<unsigned, 1>> owners;
};

/// The block arguments through which the loops around its allocation bring earlier copies of `storage` back.
llvm::SmallVector<mlir::Value> carriedCopiesOf(const Storage &storage);

} // namespace pto::plan
