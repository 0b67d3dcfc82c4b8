#include "EndExpander.h"

#include "mlir/IR/Dominance.h"
#include "pto/Dialect/Core/ScalarOps.h"
#include "pto/Dialect/Physical/SimtMemoryOps.h"
#include "pto/Dialect/Tile/HandleOps.h"
#include "pto/Dialect/Tile/Misfit.h"

using namespace mlir;
using namespace pto;
using Predicate = arith::CmpIPredicate;

//===--- Counters ---===//

Value EndExpander::variable(StringRef name, Value initial) {
  auto atEntry = OpBuilder::atBlockBegin(&end.function.front());
  Value slot = atEntry.create<AllocBufferOp>(NameLoc::get(builder.getStringAttr(name), builder.getLoc()),
                                             PtrType::get(initial.getType(), Space::Local), 1);
  builder.create<StoreOp>(slot, builder.index(0), initial);
  return slot;
}

Value EndExpander::read(Value variable) {
  return builder.create<LoadOp>(pointeeOf(variable), variable, builder.index(0));
}

Value EndExpander::count(Value counter) {
  Value old = read(counter);
  builder.create<StoreOp>(counter, builder.index(0), builder.add(old, 1));
  return builder.castUnsigned(old, builder.getIndexType());
}

void EndExpander::ifTakingPart(function_ref<void()> body) {
  if (!hasIdleCore)
    return body();
  builder.when(builder.cmp(Predicate::eq, Value(builder.create<GetSubblockIdxOp>(builder.getI64Type())), 0),
               body);
}

Value EndExpander::subBlockOf(const PipeStep &step) {
  if (end.isOnCube || !step.split)
    return builder.index(0);
  return builder.index(step.subBlock ? step.subBlock
                                     : builder.create<GetSubblockIdxOp>(builder.getI64Type()));
}

//===--- Slots ---===//

Value EndExpander::localSlot(Direction direction, Value index, TileType type, Value rows, Value cols) {
  Value ring = end.rings[direction];
  if (isa<PtrType>(ring.getType()))
    ring = builder.addressOf(ring);
  Value offset =
      builder.mul(builder.rem(index, end.global ? end.localSlots : end.slots), localSlotBytes(type));
  Value pointer = builder.advanceBytes(
      builder.pointerAt(builder.i64(ring), type.getElementType(), type.getSpace()), offset);
  auto extent = [&](Value given, int64_t stated, int64_t whole) {
    return !ShapedType::isDynamic(stated) ? builder.index(stated) : given ? given : builder.index(whole);
  };
  return Tile{type, pointer, extent(rows, type.getValidRows(), type.getRows()),
              extent(cols, type.getValidCols(), type.getCols()), type.getPitch()}
      .bind(builder);
}

/// With two directions, the ring to the cube core follows the ring to the vector cores.
Value EndExpander::globalSlot(Direction direction, Value index, Type element) {
  Type type = PtrType::get(element, Space::GM);
  Value first = isa<PtrType>(end.global.getType()) ? builder.castPointer(end.global, element)
                                                   : builder.create<TensorViewAddrOp>(type, end.global);
  Value slot = builder.add(builder.rem(index, end.slots), end.directionMask == 3 ? direction * end.slots : 0);
  return builder.advanceBytes(first, builder.mul(slot, end.slotBytes));
}

void EndExpander::claimOldestSlot() {
  Direction direction = end.receiving();
  Value index = count(freed);
  if (!end.global)
    builder.create<TClaimOp>(localSlot(
        direction, index,
        plainTileType(consumerMemory(direction), builder.getI8Type(), {1, end.slotBytes}, Arrangement::ND)));
}

LogicalResult EndExpander::giveGlobalEntry(Operation *op, const PipeStep &step, Direction direction,
                                           Value index) {
  auto type = cast<ViewType>(step.entry.getType());
  auto slot = dyn_cast<ViewType>(end.global.getType());
  if (slot ? slot.getRank() != type.getRank() : ShapedType::isDynamicShape(type.getShape()))
    return op->emitOpError() << "needs an entry with "
                             << (slot ? "the rank of its pipe's slots" : "a fixed shape") << ", not "
                             << Type(type);
  size_t rank = type.getRank();
  SmallVector<Value> shape(rank), whole(rank), strides(rank);
  Value dense = builder.index(1);
  for (size_t axis = rank; axis-- > 0;) {
    Value number = builder.index(axis);
    int64_t stated = type.getShape()[axis];
    whole[axis] = slot ? builder.create<GetTensorViewDimOp>(number.getType(), end.global, number)
                       : builder.index(stated);
    shape[axis] = ShapedType::isDynamic(stated) ? whole[axis] : builder.index(stated);
    strides[axis] =
        slot ? builder.create<GetTensorViewStrideOp>(number.getType(), end.global, number) : dense;
    dense = builder.mul(dense, whole[axis]);
  }
  // A vector core's view starts at its half of the slot.
  size_t axis = step.splitsRows() && rank > 1 ? rank - 2 : rank - 1;
  Value half = builder.mul(builder.ceilDiv(whole[axis], 2), strides[axis]);
  Value start = builder.advance(globalSlot(direction, index, type.getElementType()),
                                builder.mul(half, subBlockOf(step)));
  auto made = end.global.getDefiningOp<MakeTensorViewOp>();
  Value view =
      builder.create<MakeTensorViewOp>(type, start, shape, strides, made ? made.getLayoutAttr() : nullptr);
  view = awaitSlot(step, index, view);
  Value entry = step.entry;
  entry.replaceUsesWithIf(view, [&](OpOperand &use) {
    Operation *user = op->getBlock()->findAncestorOpInBlock(*use.getOwner());
    return !step.handle || (user && op->isBeforeInBlock(user));
  });
  return success();
}

LogicalResult EndExpander::checkFitsSlot(Operation *op, TileType tile) {
  if (tile.getBytes() > end.slotBytes)
    return Misfit(op) << "passes a " << describe(tile) << " of " << tile.getBytes()
                      << " bytes, but its pipe has slot_size = " << end.slotBytes;
  return success();
}

LogicalResult EndExpander::checkRings() {
  for (Direction direction : {ToVector, ToCube}) {
    ReserveBufferOp buffer =
        end.goes(direction) && end.rings[direction] ? buffers.find(end.rings[direction]) : nullptr;
    if (!buffer)
      continue;
    if (buffer.getLocation() != consumerMemory(direction))
      return end.opening->emitOpError()
             << "needs the slots for the " << (direction == ToVector ? "vector" : "cube") << " core in "
             << tileMemoryName(consumerMemory(direction)) << ", but they are reserved in "
             << tileMemoryName(buffer.getLocation());
    int64_t room = buffer.getSize() / end.slotBytes, needed = end.global ? 1 : end.slots;
    if (room < needed)
      return Misfit(end.opening) << "needs " << needed << " slots of " << end.slotBytes << " bytes, but only "
                                 << buffer.getSize() << " bytes are reserved";
    end.localSlots = std::min(end.localSlots, room);
  }
  return success();
}

//===--- Steps ---===//

/// The type that the pipe's epilogue makes of results of type `own`.
Type EndExpander::pushedElement(Type own) {
  StringRef mode = end.epilogue && end.isOnCube ? end.epilogue.getQuant() : "no_convert";
  if (mode.contains("bf16"))
    return builder.getBF16Type();
  if (mode.contains("hif8"))
    return HiF8Type::get(builder.getContext());
  if (mode.contains("fp8"))
    return builder.getFloat8E4M3FNType();
  if (!mode.contains("8"))
    return mode.contains("f16") ? builder.getF16Type() : own;
  // Only the consumer says whether the bytes are signed.
  for (Operation *user : end.peer ? ArrayRef(end.peer->users) : ArrayRef<Operation *>())
    if (std::optional<PipeStep> step = PipeStep::of(user); step && step->kind == PipeStep::Kind::Pop)
      if (auto tile = dyn_cast<TileType>(step->entry.getType()); tile && tile.getElementType().isInteger(8))
        return tile.getElementType();
  return builder.getI8Type();
}

FailureOr<Epilogue> EndExpander::epilogueOf(Operation *op) {
  Epilogue epilogue;
  if (!end.epilogue || !end.isOnCube)
    return epilogue;
  if (end.epilogue.getRelu() == "normal_relu")
    epilogue.relu = ReluPreMode::Normal;
  StringRef mode = end.epilogue.getQuant();
  if (mode.ends_with("_scalar")) {
    if (!isa_and_nonnull<SetQuantScalarOp>(lastScale))
      return op->emitOpError() << "needs a pto.set_quant_scalar before it, for " << mode;
    epilogue.scale =
        builder.castUnsigned(builder.bitcastScalar(read(scale), builder.getI32Type()), builder.getI64Type());
  } else if (mode.ends_with("_vec")) {
    if (!isa_and_nonnull<SetQuantVectorOp>(lastScale) || !DominanceInfo().properlyDominates(lastScale, op))
      return op->emitOpError() << "needs the last pto.set_quant_vector before it to run on every path, for "
                               << mode;
    epilogue.columnScales = columnScales;
  }
  return epilogue;
}

LogicalResult EndExpander::expandPush(Operation *op, const PipeStep &step) {
  auto tile = dyn_cast<TileType>(step.entry.getType());
  if (tile && tile.getSpace() != (end.isOnCube ? Space::L0C : Space::UB))
    return Misfit(op) << "pushes " << (end.isOnCube ? "an acc" : "a vec") << " tile, not a "
                      << describe(tile);
  FailureOr<Epilogue> epilogue = tile ? epilogueOf(op) : Epilogue();
  return failed(epilogue) ? failure() : push(op, step, *epilogue);
}

LogicalResult EndExpander::expandPop(Operation *op, const PipeStep &step) {
  Direction direction = end.receiving();
  Value index = count(popped);
  auto type = dyn_cast<TileType>(step.entry.getType());
  if (!type)
    return giveGlobalEntry(op, step, direction, index);
  if (type.getSpace() != consumerMemory(direction))
    return op->emitOpError() << "gives a " << tileMemoryName(consumerMemory(direction)) << " tile, not a "
                             << describe(type);
  if (failed(checkFitsSlot(op, type)))
    return failure();

  PipeStep bound = step;
  Value slot = localSlot(direction, index, type, step.validRows, step.validCols);
  if (step.handle) {
    builder.create<TAssignOp>(type, step.entry, Tile::of(slot).pointer);
  } else {
    bound.entry.replaceAllUsesWith(slot);
    bound.entry = slot;
  }
  return pop(bound, index);
}

LogicalResult EndExpander::expand(Operation *op) {
  std::optional<PipeStep> step = PipeStep::of(op);
  if (!step) {
    lastScale = op;
    if (isa<SetQuantScalarOp>(op))
      builder.create<StoreOp>(scale, builder.index(0), op->getOperand(0));
    else
      columnScales = op->getOperand(0);
    return success();
  }
  if (step->kind == PipeStep::Kind::Allocate)
    return giveGlobalEntry(op, *step, end.sending(), count(pushed));
  if (step->kind != PipeStep::Kind::Free)
    return step->produces() ? expandPush(op, *step) : expandPop(op, *step);
  if (!freesOnPop)
    release(*step);
  return success();
}

LogicalResult EndExpander::run() {
  if (failed(checkRings()))
    return failure();
  if (!end.opening->getBlock()->mightHaveTerminator())
    return end.opening->emitOpError("cannot stand in a vector scope or a SIMT section");
  for (Operation *op : end.users) {
    std::optional<PipeStep> step = PipeStep::of(op);
    if (!step && !scale)
      scale = variable("scale", builder.real(1, builder.getF32Type()));
    if (step && step->produces() && !pushed)
      pushed = variable("pushed", builder.i32(0));
    if (step && !step->produces() && !popped) {
      popped = variable("popped", builder.i32(0));
      freed = variable("freed", builder.i32(0));
    }
    freesOnPop |=
        step && step->kind == PipeStep::Kind::Pop && end.global && isa<TileType>(step->entry.getType());
  }
  if (failed(open()))
    return failure();
  for (Operation *op : end.users) {
    builder.moveBefore(op, op->getLoc());
    if (failed(expand(op)))
      return failure();
  }
  close();
  return success();
}
