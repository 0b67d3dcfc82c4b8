// Rewrites VMI ops that no rule lowers in terms of those that one does. It runs before layouts are chosen, so
// that the solver sees every step.
#pragma once

#include "Types.h"

#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace pto::vmi {

void expandOps(mlir::Operation *scope);

/// Builds VMI ops that need no further expansion.
class Expander : public mlir::ImplicitLocOpBuilder {
public:
  explicit Expander(mlir::Operation *op) : ImplicitLocOpBuilder(op->getLoc(), op) {}

  /// `source` converted to `element`, in as many steps as that takes.
  mlir::Value convert(mlir::Value source, mlir::Type element, bool saturates = false,
                      std::optional<Rounding> rounding = std::nullopt);
  /// Whether one instruction converts between these elements.
  static bool convertsDirectly(mlir::Type from, mlir::Type to, bool saturates);

  /// A logical vector as long as `like`.
  mlir::Type vectorOf(mlir::Type element, mlir::Value like) {
    return VMIVRegType::get(getContext(), lengthOf(like), element);
  }
  mlir::Value reinterpret(mlir::Value vector, mlir::Type element);
  mlir::Value number(int64_t value, mlir::Type element);
  mlir::Value splat(int64_t value, mlir::Value like);
  mlir::Value allLanes(mlir::Value like);

  /// An op with no attributes, whose result has the type of its last vector operand.
  template <typename Op> mlir::Value apply(llvm::ArrayRef<mlir::Value> operands) {
    return make(Op::getOperationName(), llvm::find_if(llvm::reverse(operands), isVector)->getType(),
                operands);
  }
  template <typename Op> mlir::Value apply(mlir::Value vector, int64_t scalar) {
    bool shifts = llvm::is_one_of<Op, ShlScalarOp, ShrScalarOp>::value;
    return apply<Op>({vector, number(scalar, shifts ? getI16Type() : elementOf(vector))});
  }
  mlir::Value make(llvm::StringRef name, mlir::Type result, llvm::ArrayRef<mlir::Value> operands,
                   llvm::ArrayRef<mlir::NamedAttribute> attributes = {});

private:
  static bool isVector(mlir::Value value) { return llvm::isa<VMIVRegType>(value.getType()); }
  mlir::Value convertOnce(mlir::Value source, mlir::Type element, bool saturates,
                          std::optional<Rounding> rounding);
  mlir::Value convertInteger(mlir::Value source, mlir::IntegerType to, bool saturates);
  mlir::Value byteToHalf(mlir::Value source);
  mlir::Value unsignedToFloat(mlir::Value source, std::optional<Rounding> rounding);
  mlir::Value floatToUnsigned(mlir::Value source, std::optional<Rounding> rounding);
  mlir::Value isBelow(mlir::Value vector, int64_t limit);
};

} // namespace pto::vmi
