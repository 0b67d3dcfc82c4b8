#include "pto/Analysis/Control.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "pto/Dialect/Core/ScalarOps.h"
#include "pto/Dialect/Physical/ArithmeticOps.h"
#include "pto/Dialect/Physical/ConversionOps.h"
#include "pto/Dialect/Physical/SimtMathOps.h"
#include "pto/Dialect/VMI/VMIOps.h"
#include "pto/Target/Control.h"

using namespace mlir;
using namespace pto;

bool pto::maySaturate(Operation *op) {
  if (auto convert = dyn_cast<VcvtOp>(op);
      convert && (convert.getConversion().flags & VectorConversion::Saturates))
    return true;
  if (auto convert = dyn_cast<ConvertOp>(op))
    return !op->getParentOfType<func::FuncOp>()->hasAttr(simtEntryAttrName) && !convert.getType().isInteger();
  auto result = op->getNumResults() == 1 ? dyn_cast<VRegType>(op->getResult(0).getType()) : nullptr;
  if (!result)
    return false;
  if (result.getElementType().isBF16())
    return isa<VcvtOp, VtrcOp>(op);
  return result.getElementType().isF16() && llvm::any_of(op->getOperandTypes(), llvm::IsaPred<MaskType>);
}

static bool isIntegerSum(Operation *op) {
  return isa<VaddOp, VsubOp, VaddsOp>(op) &&
         cast<VRegType>(op->getResult(0).getType()).getElementType().isInteger();
}

bool pto::dependsOnControl(Operation *op) {
  return maySaturate(op) || isIntegerSum(op) || isa<vmi::ConvertOp>(op);
}

/// Whether `word` is what CTRL held at some time, with only other bits than `bit` changed.
static bool keepsControlBit(Value word, unsigned bit) {
  Operation *maker = word.getDefiningOp();
  while (isa_and_nonnull<Sbitset0Op, Sbitset1Op>(maker) &&
         getConstantIntValue(maker->getOperand(1)).value_or(bit) != bit)
    maker = maker->getOperand(0).getDefiningOp();
  return isa_and_nonnull<GetCtrlOp>(maker);
}

bool pto::changesControlOf(Operation *writer, Operation *op) {
  auto changes = [&](SetCtrlOp set) {
    return isIntegerSum(op) && keepsControlBit(set->getOperand(0), chip::sumsSaturateBit)
               ? WalkResult::advance()
               : WalkResult::interrupt();
  };
  return dependsOnControl(op) && writer->walk(changes).wasInterrupted();
}
