// Pointers, scalar memory, and the irregular ops outside vector scopes.
#include "Emitter.h"
#include "pto/Dialect/Core/ScalarOps.h"
#include "pto/Dialect/Core/StructureOps.h"
#include "pto/Dialect/Physical/DMAOps.h"
#include "pto/Dialect/Physical/SyncOps.h"

using namespace mlir;
using namespace pto;

namespace {

llvm::Value *emitPointerCast(Emitter &emitter, Operation *op) {
  llvm::Value *input = emitter.get(op->getOperand(0));
  llvm::Type *type = emitter.convertType(op->getResult(0).getType());
  if (!type->isPointerTy())
    return emitter.toInteger(input, type->getIntegerBitWidth());
  return input->getType() == type ? input
                                  : emitter.builder.CreateIntToPtr(emitter.toInteger(input, 64), type);
}

llvm::Value *accessedAddress(Emitter &emitter, Operation *op) {
  return emitter.elementAddress(op->getOperand(0), op->getOperand(1));
}

llvm::Align naturalAlignment(Type type) {
  return llvm::commonAlignment(llvm::Align(blockBytes), elementBits(type) / 8);
}

llvm::Value *emitScalarLoad(Emitter &emitter, Operation *op) {
  Type type = op->getResult(0).getType();
  return emitter.builder.CreateAlignedLoad(emitter.convertType(type), accessedAddress(emitter, op),
                                           naturalAlignment(type));
}

void emitScalarStore(Emitter &emitter, Operation *op) {
  Value value = op->getOperand(2);
  emitter.builder.CreateAlignedStore(emitter.get(value), accessedAddress(emitter, op),
                                     naturalAlignment(value.getType()));
}

LogicalResult checkDeviceAccess(Emitter &emitter, Operation *op) {
  if (emitter.options.cann.usesBeta1Names())
    return op->emitOpError("needs CANN 9.0.0 or later");
  return success();
}

LogicalResult emitDeviceLoad(Emitter &emitter, LdDevOp op) {
  if (failed(checkDeviceAccess(emitter, op)))
    return failure();
  unsigned bits = elementBits(op.getType());
  llvm::Value *word = emitter.callIntrinsic("LD.DEV.u" + Twine(bits) + ".GM", emitter.builder.getInt64Ty(),
                                            {accessedAddress(emitter, op), emitter.builder.getInt64(0)});
  emitter.set(op.getValue(), emitter.toInteger(word, bits));
  return success();
}

LogicalResult emitDeviceStore(Emitter &emitter, StDevOp op) {
  if (failed(checkDeviceAccess(emitter, op)))
    return failure();
  emitter.callIntrinsic("ST.DEV.u" + Twine(elementBits(op.getValue().getType())), emitter.builder.getVoidTy(),
                        {emitter.toInteger(emitter.get(op.getValue()), 64), accessedAddress(emitter, op),
                         emitter.builder.getInt64(0)});
  return success();
}

llvm::Value *emitOpaque(Emitter &emitter, OpaqueOp op) {
  llvm::Value *value = emitter.get(op.getValue());
  llvm::AllocaInst *slot = emitter.createStackSlot(value->getType());
  emitter.builder.CreateStore(value, slot);
  return emitter.builder.CreateLoad(value->getType(), slot, /*isVolatile=*/true);
}

LogicalResult emitCacheMaintenance(Emitter &emitter, DcciOp op) {
  IntrinsicArgs args{Value(op.getPtr()), i64(op.getCache())};
  if (op.getDst())
    args.push_back(i64(*op.getDst()));
  bool inUB = cast<PtrType>(op.getPtr().getType()).getSpace() == Space::UB;
  return emitter.emitIntrinsic(op, Twine("DCCI") + (op.getDst() ? ".DST" : "") + (inUB ? ".UB" : ""), args);
}

constexpr auto emitCrossCoreSignal = [](Emitter &emitter, auto op) {
  llvm::IRBuilder<> &builder = emitter.builder;
  llvm::Value *id =
      emitter.placeField(op, emitter.argument(op, idArgument(op.getEventId(), op.getDynamicId())),
                         {"signal's id", chip::crossCoreIds - 1}, 8);
  if (!id)
    return failure();
  emitter.callIntrinsic(
      "SET.CROSS.CORE", builder.getVoidTy(),
      {emitter.argument(op, i64(op.getPipe())), builder.CreateOr(id, 1 | op.getFftsMode() << 4)});
  return success();
};

/// The cube core knows the signals of vector core 1 as 16 to 31, and programs use those numbers on that core
/// too. But a vector core has only 0 to 15.
constexpr auto emitIntraBlockSignal = [](Emitter &emitter, auto op) {
  llvm::Value *id =
      emitter.placeField(op, emitter.argument(op, idArgument(op.getEventId(), op.getDynamicId())),
                         {"signal's id", chip::vectorCoresPerBlock * chip::crossCoreIds - 1});
  if (!id)
    return failure();
  if (emitter.kind == KernelKind::Vector)
    id = emitter.builder.CreateAnd(id, chip::crossCoreIds - 1);
  emitter.callIntrinsic(op.getInfo().intrinsic, emitter.builder.getVoidTy(),
                        {emitter.argument(op, i64(op.getPipe())), id});
  return success();
};

LogicalResult emitBitSort(Emitter &emitter, VbitsortOp op) {
  return emitter.emitIntrinsic(op, "VBS32.V300." + elementName(op.getSource().getType().getElementType()),
                               {op.getDestination(), op.getSource(), op.getIndices(),
                                packed({{op.getRepeatTimes(), 56, 8, "repeat count"}})});
}

LogicalResult emitMergeSort(Emitter &emitter, Vmrgsort4Op op) {
  llvm::IRBuilder<> &builder = emitter.builder;
  // Four 16-bit addresses, in units of one record.
  constexpr uint64_t recordBytes = 8;
  llvm::Value *lists = builder.getInt64(0);
  for (auto [position, source] : llvm::enumerate(op.getOperands().slice(1, 4))) {
    llvm::Value *address = emitter.placeField(op, emitter.toInteger(emitter.get(source), 64),
                                              {"address of a list", UINT16_MAX * recordBytes, recordBytes});
    if (!address)
      return failure();
    lists = builder.CreateOr(
        builder.CreateShl(builder.CreateLShr(address, llvm::Log2_64(recordBytes)), 16 * position), lists);
  }
  llvm::Value *destination = emitter.get(op.getDestination());
  emitter.callIntrinsic("VMRGSORT." + elementName(op.getDestination().getType().getElementType()) + ".V300",
                        builder.getVoidTy(),
                        {destination, builder.CreateIntToPtr(lists, destination->getType()),
                         emitter.get(op.getCount()), emitter.get(op.getConfig())});
  return success();
}

void emitMergeCounts(Emitter &emitter, GetVms4SrOp op) {
  llvm::Value *status = emitter.callIntrinsic("GET.VMS4.SR", emitter.builder.getInt64Ty(), {});
  for (OpResult count : op->getResults())
    emitter.set(count,
                emitter.toInteger(emitter.builder.CreateLShr(status, 16 * count.getResultNumber()), 16));
}

} // namespace

void pto::addScalarLowerings(LoweringTable &table) {
  table.add<CastPtrOp, PtrToIntOp, IntToPtrOp>(emitPointerCast);
  table.add<AddPtrOp>(accessedAddress);
  table.add<LoadOp, LoadScalarOp>(emitScalarLoad);
  table.add<StoreOp, StoreScalarOp>(emitScalarStore);
  table.add<LdDevOp>(emitDeviceLoad);
  table.add<StDevOp>(emitDeviceStore);
  table.add<OpaqueOp>(emitOpaque);
  table.add<UndefOp>(
      [](Emitter &emitter, UndefOp op) { return llvm::UndefValue::get(emitter.convertType(op.getType())); });
  table.add<DcciOp>(emitCacheMaintenance);
  table.add<SyncSetOp, SetCrossBlockOp>(emitCrossCoreSignal);
  table.add<SetIntraBlockOp, WaitIntraBlockOp, SetIntraCoreOp, WaitIntraCoreOp>(emitIntraBlockSignal);
  table.add<VbitsortOp>(emitBitSort);
  table.add<Vmrgsort4Op>(emitMergeSort);
  table.add<GetVms4SrOp>(emitMergeCounts);
}
