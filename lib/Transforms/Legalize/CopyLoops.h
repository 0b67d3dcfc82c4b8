// What the parts of pto-expand-copies share.
#pragma once

#include "pto/Dialect/Core/ScalarBuilder.h"

namespace pto {

struct CopyLoop {
  mlir::Value count, sourceStride, destinationStride;
};

/// Calls `emitCopy` with the advanced pointers inside a scalar loop for each of `loops`, innermost first.
void emitInScalarLoops(ScalarBuilder &builder, llvm::ArrayRef<CopyLoop> loops, mlir::Value source,
                       mlir::Value destination, llvm::function_ref<void(mlir::Value, mlir::Value)> emitCopy);

struct OperandLoad;

class CubeCopyExpander {
public:
  /// Looks at what the ops in `program` need of each other.
  explicit CubeCopyExpander(mlir::Operation *program);
  /// If `op` is one of the cube core's copies, leaves it or raw ops in the form that the hardware takes.
  void expand(mlir::Operation *op) const;

private:
  using ExtentKey = llvm::PointerUnion<mlir::Attribute, mlir::Value>;

  /// Whether a mad reads the operand at `pointer` with this very m or n.
  bool isReadWithExtent(mlir::Value pointer, mlir::Value extent) const;

  /// Whether the tile was copied to L1 without the padding that a transposing load takes it to have.
  bool lacksPadding(const OperandLoad &load) const;

  bool loopCountsAreSet = false;
  /// The most bytes that a plain copy of one row brings to each pointer into L1.
  llvm::DenseMap<mlir::Value, int64_t> copiedBytes;
  /// The pointers that mads read, and the m or n that goes with each pointer and with each type of pointer.
  llvm::DenseSet<mlir::Value> operands;
  llvm::DenseSet<std::pair<mlir::Value, ExtentKey>> extentsByOperand;
  llvm::DenseSet<std::pair<mlir::Type, ExtentKey>> extentsByType;
};

/// If `op` is a raw copy to or from GM, keeps it within the rows and lengths that one instruction takes.
void fitCopyToHardware(mlir::Operation *op);

} // namespace pto
