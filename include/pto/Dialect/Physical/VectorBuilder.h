#pragma once

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"
#include "pto/Dialect/Physical/ConversionOps.h"

namespace pto {

/// Builds physical vector code in few words. An op's result has its first operand's type unless said.
class VectorBuilder : public mlir::ImplicitLocOpBuilder {
public:
  explicit VectorBuilder(mlir::Operation *before) : ImplicitLocOpBuilder(before->getLoc(), before) {}

  static VRegType typeOf(mlir::Value vector) { return llvm::cast<VRegType>(vector.getType()); }
  static mlir::Type laneOf(mlir::Value vector) { return typeOf(vector).getElementType(); }
  mlir::Type signedLane(unsigned bits) { return getIntegerType(bits, /*isSigned=*/true); }
  mlir::Type unsignedLane(unsigned bits) { return getIntegerType(bits, /*isSigned=*/false); }

  /// `Op` on `operands`, under `mask`.
  template <typename Op> mlir::Value masked(mlir::ValueRange operands, mlir::Value mask) {
    return generic(Op::getOperationName(), operands, mask);
  }
  /// `Op` on `operands`, in every lane.
  template <typename Op> mlir::Value lanewise(mlir::ValueRange operands) {
    return masked<Op>(operands, allLanesOf(operands.front()));
  }
  mlir::Value generic(llvm::StringRef name, mlir::ValueRange operands, mlir::Value mask);

  mlir::Value pattern(MaskType type, MaskPattern pattern);
  mlir::Value allLanesOf(mlir::Value vector) {
    return pattern(typeOf(vector).getMaskType(), MaskPattern::All);
  }
  /// A constant that a vector-scalar op accepts beside lanes of type `lane`.
  mlir::Value scalar(mlir::Type lane, double value);
  mlir::Value shiftCount(int64_t bits) { return create<mlir::arith::ConstantIntOp>(bits, 16); }
  mlir::Value splat(mlir::Type lane, mlir::Value scalar);
  mlir::Value bitcast(mlir::Value vector, mlir::Type lane);
  mlir::Value compare(Comparison comparison, mlir::Value left, mlir::Value right, mlir::Value mask = {});
  mlir::Value convert(mlir::Value vector, mlir::Type lane, unsigned part = 0, mlir::Value mask = {},
                      Rounding rounding = Rounding::NearestEven, bool saturate = false);
  /// Zero in the lanes that `mask` leaves out.
  mlir::Value keepActive(mlir::Value vector, mlir::Value mask);
  /// Merges vectors that are zero in each other's lanes.
  mlir::Value merge(mlir::ValueRange vectors);
};

} // namespace pto
