#pragma once

#include "pto/Dialect/Core/Instruction.h"

namespace pto::vmi {

constexpr llvm::StringLiteral opPrefix = "pto.vmi.";
constexpr int64_t ubBytes = chip::infoOf(chip::Memory::UB).bytes;

inline bool isLogical(mlir::Type type) { return llvm::isa<VMIVRegType, VMIMaskType>(type); }
/// The lanes of a logical vector or mask.
unsigned lengthOf(mlir::Value value);
/// The bits in a lane of a logical vector; 0 for other types.
unsigned laneBits(mlir::Type type);

bool isOneOf(mlir::Attribute keyword, std::initializer_list<llvm::StringRef> words);
mlir::LogicalResult verifySameLength(mlir::Operation *op);
mlir::LogicalResult verifySameElements(mlir::Operation *op);
mlir::LogicalResult verifyZeroing(mlir::Operation *op);

// VMIBase.td describes these traits.
template <typename Op> struct Lanewise : mlir::OpTrait::TraitBase<Op, Lanewise> {};
template <typename Op> struct SameLength : mlir::OpTrait::TraitBase<Op, SameLength> {
  static mlir::LogicalResult verifyTrait(mlir::Operation *op) { return verifySameLength(op); }
};
template <typename Op> struct SameElements : mlir::OpTrait::TraitBase<Op, SameElements> {
  static mlir::LogicalResult verifyTrait(mlir::Operation *op) { return verifySameElements(op); }
};
template <typename Op> struct Zeroing : mlir::OpTrait::TraitBase<Op, Zeroing> {
  static mlir::LogicalResult verifyTrait(mlir::Operation *op) { return verifyZeroing(op); }
};

} // namespace pto::vmi

#define GET_OP_CLASSES
#include "pto/Dialect/VMI/VMIOps.h.inc"
