// Ops that work on each lane alone: the physical op of the same name, once for each register.
#include "Lowering.h"

using namespace mlir;

namespace pto::vmi {

bool isLanewise(Operation *op) {
  return op->hasTrait<Lanewise>() ||
         (isa<InterpretCastOp, ExpDifOp>(op) &&
          widthOf(op->getOperand(0).getType()) == widthOf(op->getResult(0).getType()));
}

/// `operands` ends with the governing predicate, except for selects, casts and the logic of masks.
static SmallVector<Value, 2> lowerRegister(Operation *op, MutableArrayRef<Value> operands, Width width,
                                           VectorBuilder &emit) {
  StringRef mnemonic = mnemonicOf(op);
  if (isa<SelectOp>(op))
    return {emit.select(operands[0], operands[1], operands[2])};
  if (isa<InterpretCastOp>(op))
    return {emit.bitcast(operands[0], storageOf(op->getResult(0)))};
  if (!elementWidthOf(op->getOperand(0)))
    return {emit.maskLogic(("p" + mnemonic.drop_front()).str(), operands, width)};

  Value mask = operands.back();
  ArrayRef<Value> inputs = operands.drop_back();
  if (isa<CompareOp, CompareScalarOp>(op)) {
    StringRef mode = isa<CompareOp>(op) ? cast<CompareOp>(op).getCmp() : cast<CompareScalarOp>(op).getCmp();
    // The hardware's comparisons are the ordered ones, but for "ne".
    if (mode == "one") {
      Value less = emit.compare(Comparison::Lt, inputs[0], inputs[1], mask);
      return {emit.maskLogic("por", {less, emit.compare(Comparison::Gt, inputs[0], inputs[1], mask)}, width)};
    }
    return {emit.compare(*symbolizeComparison(mode.take_back(2)), inputs[0], inputs[1], mask)};
  }
  if (isa<ExpDifOp>(op))
    return {emit.expDif(inputs[0], inputs[1], mask, 0)};
  if (auto round = dyn_cast<RoundOp>(op))
    return {emit.compute(mnemonic, inputs[0].getType(),
                         {inputs[0], emit.castMask(mask, widthOf(inputs[0].getType()))},
                         emit.keyword("round_mode", stringifyRounding(round.getRounding())))
                ->getResult(0)};
  if (op->getNumResults() == 1)
    return {emit.lanewise(mnemonic, inputs, mask)};

  // A carry is a mask, and a high half is a vector.
  Type vector = inputs[0].getType();
  if (isa<MulLongOp>(op) && elementOf(op->getResult(0)).isSignlessInteger()) {
    Type word = IntegerType::get(op->getContext(), 32, IntegerType::Signed);
    vector = VRegType::get(word);
    for (Value &input : operands.drop_back())
      input = emit.bitcast(input, word);
  }
  if (isa<AddCarryChainOp, SubBorrowChainOp>(op))
    operands[2] = emit.castMask(operands[2], maxWidth);
  operands.back() = emit.castMask(mask, maxWidth);
  SmallVector<Value, 2> results =
      emit.compute(mnemonic, {vector, isa<MulLongOp>(op) ? vector : emit.maskType(maxWidth)}, operands)
          ->getResults();
  for (Value &result : results)
    if (isa<VRegType>(result.getType()))
      result = emit.bitcast(result, storageOf(op->getResult(0)));
  return results;
}

void lowerLanewise(Operation *op, Layout layout, Lowering &lowering) {
  VectorBuilder &emit = lowering.emit;
  unsigned length = lengthOf(op->getResult(0));
  SmallVector<Registers, 4> inputs;
  for (Value operand : op->getOperands())
    inputs.push_back(isLogical(operand.getType()) ? lowering.get(operand, layout) : Registers{});
  Value last = op->getOperands().back();
  bool lacksMask =
      !isa<SelectOp, InterpretCastOp>(op) && (!isLogical(last.getType()) || elementWidthOf(last));

  SmallVector<Registers, 2> results(op->getNumResults(), {layout, length});
  for (unsigned reg = 0, count = layout.numRegisters(length); reg < count; ++reg) {
    SmallVector<Value, 5> operands;
    for (auto [input, operand] : llvm::zip_equal(inputs, op->getOperands()))
      operands.push_back(input.values.empty() ? operand : input.values[reg]);
    if (lacksMask)
      operands.push_back(emit.allTrue(widthOf(operands[0].getType())));
    for (auto [result, value] : llvm::zip_equal(results, lowerRegister(op, operands, layout.width(), emit)))
      result.values.push_back(value);
  }
  for (auto [result, registers] : llvm::zip_equal(op->getResults(), results))
    lowering.set(result, std::move(registers));
}

} // namespace pto::vmi
