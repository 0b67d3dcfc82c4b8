// The vector ops that their record alone cannot describe.
#include "Emitter.h"
#include "IntrinsicName.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "pto/Dialect/Physical/ArithmeticOps.h"
#include "pto/Dialect/Physical/ConversionOps.h"
#include "pto/Dialect/Physical/LoadStoreOps.h"
#include "pto/Dialect/Physical/ReductionOps.h"
#include "pto/Dialect/Physical/ShuffleOps.h"
#include "pto/Dialect/Physical/SyncOps.h"
#include "pto/Toolchain/HIVMText.h"

using namespace mlir;
using namespace pto;

namespace {

LogicalResult emitConversion(Emitter &emitter, VcvtOp op) {
  const VectorConversion &conversion = op.getConversion();
  IntrinsicArgs args{op.getInput(), op.getMask()};
  if (conversion.flags & VectorConversion::Rounds)
    args.emplace_back(op.getRounding());
  if (conversion.flags & VectorConversion::Saturates)
    args.emplace_back(op.saturates());
  if (conversion.flags & VectorConversion::SaturationFirst)
    std::swap(args[2], args[3]);
  if (conversion.parts > 1)
    args.emplace_back(op.getPartIndex());
  return emitter.emitIntrinsic(op, conversion.family + "." + conversion.from + "2" + conversion.to + ".x",
                               args, /*exactTypes=*/true);
}

/// Before CANN 9.0.0, these instructions take the scalar for 8-bit lanes in 16 bits.
LogicalResult emitWithScalar(Emitter &emitter, Instruction op) {
  Type lane = getDataType(op).getElementType();
  if (!emitter.options.cann.usesBeta1Names() || elementBits(lane) != 8)
    return emitter.emitFromRecord(op, /*exactTypes=*/isa<VcmpsOp>(op));
  IntrinsicArgs args;
  op.getIntrinsicArgs(args);
  Values arguments;
  for (const IntrinsicArg &arg : args) {
    llvm::Value *&value = arguments.emplace_back(emitter.argument(op, arg));
    if (value->getType()->isIntegerTy(8))
      value = emitter.builder.CreateIntCast(value, emitter.builder.getInt16Ty(), elementName(lane) == "s8");
  }
  emitter.setResults(op, emitter.callIntrinsic(expandIntrinsicName(op.getInfo().intrinsicBeta1, op, false),
                                               emitter.convertType(op->getResult(0).getType()), arguments));
  return success();
}

/// A load or store whose record passes `pointer, bytesOf(offset)`. The instruction's offset field is used
/// for the constant part of the offset only, and the rest goes into the pointer.
LogicalResult emitOffsetAccess(Emitter &emitter, Instruction op) {
  if (isPostUpdate(op))
    return emitter.emitFromRecord(op);
  IntrinsicArgs args;
  op.getIntrinsicArgs(args);
  Values arguments;
  for (const IntrinsicArg &arg : args) {
    if (arg.kind != IntrinsicArg::Kind::Bytes) {
      arguments.push_back(emitter.argument(op, arg));
      continue;
    }
    Value variable = arg.value;
    APInt fixed(64, 0);
    if (auto sum = variable.getDefiningOp<arith::AddIOp>();
        sum && matchPattern(sum.getRhs(), m_ConstantInt(&fixed)))
      variable = sum.getLhs();
    else if (matchPattern(variable, m_ConstantInt(&fixed)))
      variable = nullptr;
    if (fixed.isNegative() || !fixed.isIntN(24)) {
      variable = arg.value;
      fixed = 0;
    }
    if (variable)
      arguments.back() = emitter.elementAddress((&arg - 1)->value, variable);
    arguments.push_back(emitter.builder.getInt32(fixed.getZExtValue() * arg.constant));
  }
  auto results =
      llvm::map_to_vector<2>(op->getResultTypes(), [&](Type type) { return emitter.convertType(type); });
  emitter.setResults(op, emitter.callIntrinsic(expandIntrinsicName(op.getInfo().intrinsic, op, false),
                                               emitter.packTypes(results), arguments));
  return success();
}

/// The instruction always returns a pointer, which means something only in the post-update form.
void emitUnalignedLoad(Emitter &emitter, VldusOp op) {
  Values arguments{emitter.get(op.getSource()), emitter.get(op.getAlign())};
  if (op.getIncrement())
    arguments.push_back(emitter.argument(op, bytesOf(op.getIncrement(), op.getSource())));
  llvm::Type *results = emitter.packTypes(
      {emitter.convertType(op.getResult().getType()), arguments[1]->getType(), arguments[0]->getType()});
  emitter.setResults(
      op, emitter.callIntrinsic(expandIntrinsicName("vldus{post}.{vec}", op, false), results, arguments));
}

/// The intrinsic is declared to return its operand's type, even where the register then holds wider sums.
void emitBlockSums(Emitter &emitter, VcgaddOp op) {
  const OpInfo &info = op.getInfo();
  StringRef pattern = emitter.options.cann.usesBeta1Names() ? info.intrinsicBeta1 : info.intrinsic;
  llvm::Value *input = emitter.get(op.getInput());
  emitter.setResults(op, emitter.callIntrinsic(expandIntrinsicName(pattern, op, false), input->getType(),
                                               {input, emitter.get(op.getMask())}));
}

/// Without the attributes, Bisheng deletes a later load.
LogicalResult emitScatter(Emitter &emitter, VscatterOp op) {
  if (failed(emitter.emitFromRecord(op)))
    return failure();
  markWritesOnlyArguments(
      *cast<llvm::CallInst>(emitter.builder.GetInsertBlock()->back()).getCalledFunction());
  return success();
}

/// Checked here, since folding and inlining may make a constant of what the source computes.
constexpr auto emitWithImmediateOffset = [](Emitter &emitter, auto op) -> LogicalResult {
  auto *offset = dyn_cast<llvm::ConstantInt>(emitter.get(op.getOffset()));
  if (!offset || !offset->getValue().isSignedIntN(8))
    return op.emitOpError() << "needs a constant offset from -128 to 127; '"
                            << op->getName().getStringRef().drop_back() << "s' takes any offset, in bytes";
  return emitter.emitFromRecord(op);
};

LogicalResult emitMemoryBarrier(Emitter &emitter, MemBarOp op) {
  auto [before, after] = stringifyMemBarKind(op.getKind()).split('_');
  return emitter.emitIntrinsic(op, "mem.bar." + before.lower() + "." + after.lower(), {});
}

} // namespace

void pto::addVectorLowerings(LoweringTable &table) {
  table.add<VbitcastOp, PbitcastOp>([](Emitter &emitter, Operation *op) {
    return emitter.reinterpret(emitter.get(op->getOperand(0)),
                               emitter.convertType(op->getResult(0).getType()));
  });
  table.add<VbrOp, VdupOp, VcmpsOp>(emitWithScalar);
  table.add<VcmpOp>(
      [](Emitter &emitter, Instruction op) { return emitter.emitFromRecord(op, /*exactTypes=*/true); });
  table.add<VcvtOp>(emitConversion);
  table.add<VldsOp, Vldsx2Op, VstsOp, Vstsx2Op>(emitOffsetAccess);
  table.add<VldusOp>(emitUnalignedLoad);
  table.add<VcgaddOp>(emitBlockSums);
  table.add<VscatterOp>(emitScatter);
  table.add<PldiOp, PstiOp, SprstiOp>(emitWithImmediateOffset);
  table.add<MemBarOp>(emitMemoryBarrier);
}
