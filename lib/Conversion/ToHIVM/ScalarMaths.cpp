// Maths and conversions on scalars and short vectors.
#include "Emitter.h"
#include "Trigonometry.h"
#include "mlir/IR/TypeUtilities.h"
#include "pto/Dialect/Physical/SimtMathOps.h"

using namespace mlir;
using namespace pto;

namespace {

StringRef stemOf(Operation *op) { return cast<Instruction>(op).getInfo().intrinsic; }

llvm::Value *emitStandardFunction(Emitter &emitter, Operation *op) {
  Type type = op->getResult(0).getType();
  return emitter.call("llvm." + stemOf(op) + (isa<VectorType>(type) ? ".v2" : ".") +
                          elementName(getElementTypeOrSelf(type)),
                      emitter.convertType(type), emitter.get(op->getOperands()));
}

LogicalResult emitToIntegral(Emitter &emitter, Operation *op) {
  Value x = op->getOperand(0);
  return emitter.emitIntrinsic(op,
                               stemOf(op) + (x.getType().isF32()   ? ".f"
                                             : x.getType().isF16() ? ".h"
                                                                   : ".y"),
                               {x});
}

LogicalResult emitFusedProduct(Emitter &emitter, FmaOp op) {
  return emitter.emitIntrinsic(op,
                               stemOf(op) + "." + elementName(getElementTypeOrSelf(op.getType())) +
                                   (isa<VectorType>(op.getType()) ? "x2" : "") + ".rrr",
                               {op.getX(), op.getY(), op.getZ()});
}

llvm::Value *emitHighProduct(Emitter &emitter, MulHiOp op) {
  llvm::IRBuilder<> &builder = emitter.builder;
  Values factors = emitter.get(op->getOperands());
  llvm::Type *type = factors[0]->getType();
  bool isUnsigned = readsUnsigned(op, op.getType());
  if (type->isIntegerTy(32))
    return emitter.callIntrinsic(isUnsigned ? "mulhi.ui" : "mulhi.i", type, factors);
  llvm::Value *high = emitter.callIntrinsic("mul64hi.ui", type, factors);
  // A negative factor reads as 2^64 too much, which adds the other factor to the high half.
  for (unsigned side = 0; side < 2 && !isUnsigned; ++side)
    high =
        builder.CreateSub(high, builder.CreateAnd(builder.CreateAShr(factors[side], 63), factors[1 - side]));
  return high;
}

LogicalResult emitFullProduct(Emitter &emitter, MulI32ToI64Op op) {
  return emitter.emitIntrinsic(
      op, readsUnsigned(op, op.getLhs().getType()) ? "mul.i32toi64.ui" : "mul.i32toi64.i",
      {Value(op.getLhs()), Value(op.getRhs())});
}

LogicalResult emitScalarConversion(Emitter &emitter, ConvertOp op) {
  auto nameOf = [&](Type type) { return threadTypeName(type, readsUnsigned(op, type)); };
  return emitter.emitIntrinsic(op, nameOf(op.getInput().getType()) + ".to." + nameOf(op.getType()),
                               {op.getInput(), op.getRounding(), op.getSaturation()}, /*exactTypes=*/true);
}

} // namespace

void pto::addScalarMathLowerings(LoweringTable &table) {
  table.add<AbsFOp, SqrtOp, ExpOp, LogOp, PowOp, FMinOp, FMaxOp>(emitStandardFunction);
  table.add<CeilOp, FloorOp, RintOp, RoundOp>(emitToIntegral);
  table.add<FmaOp>(emitFusedProduct);
  table.add<SinOp, CosOp>([](Emitter &emitter, Operation *op) {
    return emitSineOrCosine(emitter, emitter.get(op->getOperand(0)), isa<CosOp>(op));
  });
  table.add<NegIOp>(
      [](Emitter &emitter, NegIOp op) { return emitter.builder.CreateNeg(emitter.get(op.getX())); });
  table.add<MulHiOp>(emitHighProduct);
  table.add<MulI32ToI64Op>(emitFullProduct);
  table.add<ConvertOp>(emitScalarConversion);
  table.add<BitcastOp>([](Emitter &emitter, BitcastOp op) {
    return emitter.bitcast(emitter.get(op.getInput()), emitter.convertType(op.getType()));
  });
  table.add<ExtractLaneOp>([](Emitter &emitter, ExtractLaneOp op) {
    return emitter.builder.CreateExtractElement(emitter.get(op.getVector()), emitter.get(op.getLane()));
  });
  table.add<InsertLaneOp>([](Emitter &emitter, InsertLaneOp op) {
    return emitter.builder.CreateInsertElement(emitter.get(op.getVector()), emitter.get(op.getValue()),
                                               emitter.get(op.getLane()));
  });
}
