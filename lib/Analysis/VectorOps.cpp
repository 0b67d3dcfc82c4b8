#include "pto/Analysis/VectorOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/BuiltinOps.h"
#include "pto/Dialect/Physical/ArithmeticOps.h"
#include "pto/Dialect/Physical/ShuffleOps.h"

using namespace mlir;

namespace pto {

unsigned laneBytesOf(Value value) {
  if (auto mask = dyn_cast<MaskType>(value.getType()))
    return static_cast<unsigned>(mask.getGranularity()) / 8;
  return registerBytes / cast<VRegType>(value.getType()).getLanes();
}

Value registerOf(Value value) {
  for (Operation *op = value.getDefiningOp(); op && isRegisterCast(op); op = value.getDefiningOp())
    value = op->getOperand(0);
  return value;
}

Value castTo(OpBuilder &builder, Value value, Type type) {
  if (value.getType() != type)
    value = registerOf(value);
  if (value.getType() == type)
    return value;
  if (isa<MaskType>(type))
    return builder.create<PbitcastOp>(value.getLoc(), type, value);
  return builder.create<VbitcastOp>(value.getLoc(), type, value);
}

bool isLanewise(Operation *op) {
  if (auto fused = dyn_cast<VexpdifOp>(op))
    return fused.getInput().getType() == fused.getType();
  if (auto fill = dyn_cast<VdupOp>(op))
    return !isa<VRegType>(fill.getInput().getType());
  return op->hasTrait<MaskedLanewise>();
}

bool isVectorInstruction(Operation *op) {
  auto instruction = dyn_cast<Instruction>(op);
  return instruction && instruction.getInfo().placement == Placement::InScope && !isRegisterCast(op);
}

std::optional<APInt> constantBits(Value scalar) {
  while (auto cast = scalar.getDefiningOp<UnrealizedConversionCastOp>())
    scalar = cast.getOperand(0);
  auto constant = scalar.getDefiningOp<arith::ConstantOp>();
  if (!constant)
    return std::nullopt;
  if (auto real = dyn_cast<FloatAttr>(constant.getValue()))
    return real.getValue().bitcastToAPInt();
  if (auto integer = dyn_cast<IntegerAttr>(constant.getValue()))
    return integer.getValue();
  return std::nullopt;
}

} // namespace pto
