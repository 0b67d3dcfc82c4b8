// Small questions about logical values, and the registers that stand for them.
#pragma once

#include "pto/Dialect/VMI/VMIOps.h"
#include "pto/Layout/Layout.h"

namespace pto::vmi {

using layout::Cost;
using layout::Layout;
using layout::maxWidth;
using layout::Width;

inline bool isVMI(mlir::Operation *op) { return op->getName().getStringRef().starts_with(opPrefix); }
inline llvm::StringRef mnemonicOf(mlir::Operation *op) {
  return op->getName().getStringRef().drop_front(opPrefix.size());
}
/// Whether an operand or a result is a logical vector or mask.
bool holdsLogical(mlir::Operation *op);

/// The element of a logical vector, a register or a pointer. Any other type is its own element.
mlir::Type elementOf(mlir::Type type);
inline mlir::Type elementOf(mlir::Value value) { return elementOf(value.getType()); }
inline Width widthOf(mlir::Type type) { return std::countr_zero(elementBits(elementOf(type)) / 8); }
/// Absent for a mask.
std::optional<Width> elementWidthOf(mlir::Value value);
/// The element of the registers that hold a logical vector. Signless integers, which VMI takes as unsigned
/// and physical ops as signed, are unsigned integers there, as are the types that only conversions compute
/// with.
mlir::Type storageOf(mlir::Value vector);

/// The value of a constant integer, sign-extended.
std::optional<int64_t> constantOf(mlir::Value value);

/// A logical vector or mask in registers.
struct Registers {
  Layout layout;
  unsigned length = 0;
  llvm::SmallVector<mlir::Value, 4> values;
  /// For a mask: every bit that is not a lane's is clear.
  bool exact = false;

  bool isMask() const { return llvm::isa<MaskType>(values.front().getType()); }
  std::optional<Width> elementWidth() const { return elementWidthOf(values.front()); }
};

} // namespace pto::vmi
