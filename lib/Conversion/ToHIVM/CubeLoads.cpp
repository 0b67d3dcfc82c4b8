// Fills of L1, and loads from it to L0A and L0B.
#include "Cube.h"
#include "pto/Dialect/Physical/CubeLoadOps.h"

using namespace mlir;
using namespace pto;

static LogicalResult emitFill(Emitter &emitter, RawFillL1Op op) {
  llvm::Value *runs = emitter.argument(op, packed({{op.getRepeatTimes(), 0, 15, "repeat count"},
                                                   {op.getBlockNum_32b(), 16, 15, "block count"},
                                                   {op.getDstGap_32b(), 32, 15, "gap"}}));
  if (!runs)
    return failure();
  llvm::IRBuilder<> &builder = emitter.builder;
  bool isHalf = op.getFillWordBits() == 16;
  llvm::Value *word = emitter.toInteger(emitter.get(op.getRawValue()), isHalf ? 16 : 64);
  emitter.callIntrinsic(isHalf ? "CREATE.CBUF.MATRIX.v3.u16.h" : "CREATE.CBUF.MATRIX.v3.u32",
                        builder.getVoidTy(),
                        {emitter.offsetPointer(emitter.get(op.getDst()), emitter.get(op.getByteOffset())),
                         runs, isHalf ? builder.CreateBitCast(word, builder.getHalfTy()) : word});
  return success();
}

/// A load only moves bits, so one overload serves each width.
static StringRef operandOverload(Type element) {
  if (isFp4Pair(element))
    return "s4";
  unsigned bits = elementBits(element);
  return bits == 8 ? "s8" : bits == 32 ? "f32" : element.isBF16() ? "bf16" : "f16";
}

static LogicalResult emitOperandLoad(Emitter &emitter, Operation *op, const OperandLoad &load) {
  if (load.hasShape())
    return op->emitOpError("reached the lowering before pto-expand-copies");
  ValueRange controls = load.controls;
  llvm::Value *area = emitter.argument(op, packed({{controls[0], 0, 16, "first row"},
                                                   {controls[1], 16, 16, "first column"},
                                                   {controls[2], 32, 8, "row count"},
                                                   {controls[3], 40, 8, "column count"}}));
  llvm::Value *strides = emitter.argument(
      op, packed({{controls[4], 0, 16, "source stride"}, {controls[5], 16, 16, "destination stride"}}));
  if (!area || !strides)
    return failure();
  llvm::IRBuilder<> &builder = emitter.builder;
  StringRef stem = load.isLeft() ? "LOAD.L1.TO.L0A" : "LOAD.L1.TO.L0B";
  llvm::Value *source = emitter.get(load.source), *destination = emitter.get(load.destination);
  if (load.kind == OperandLoad::Kind::Data) {
    emitter.callIntrinsic(stem + ".2Dv2." + operandOverload(pointeeOf(load.source)), builder.getVoidTy(),
                          {destination, source, area, strides, builder.getInt64(load.transpose)});
    return success();
  }
  // An operand's scales lie at a sixteenth of its own address.
  destination = emitter.toInteger(destination, 64);
  if (load.kind == OperandLoad::Kind::Scales)
    destination = builder.CreateLShr(destination, 4);
  emitter.callIntrinsic(stem + ".MX.2Dv2.v", builder.getVoidTy(), {destination, source, area, strides});
  return success();
}

void pto::addCubeLoadLowerings(LoweringTable &table) {
  table.add<RawFillL1Op>(emitFill);
  table.add<MteL1L0aOp, MteL1L0bOp, MteL1L0aMxOp, MteL1L0bMxOp, LoadCbufToCaOp, LoadCbufToCbOp,
            LoadCbufToCaMxOp, LoadCbufToCbMxOp>(
      [](Emitter &emitter, auto op) { return emitOperandLoad(emitter, op, op.getParts()); });
}
