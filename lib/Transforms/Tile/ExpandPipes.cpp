// A pipe is a ring of slots with two signals in each direction: "ready" from the producer, and "free" from
// the consumer. Each end counts its entries, and entry i lies in slot i mod slots.
#include "pto/Transforms/Tile/Passes.h"

#include "PipeEnds.h"
#include "mlir/IR/Dominance.h"
#include "pto/Dialect/Core/ScalarBuilder.h"
#include "pto/Dialect/Core/ScalarOps.h"
#include "pto/Dialect/Physical/SimtMemoryOps.h"
#include "pto/Dialect/Physical/SyncOps.h"
#include "pto/Dialect/Tile/HandleOps.h"
#include "pto/Dialect/Tile/MoveOps.h"

namespace pto {
#define GEN_PASS_DEF_EXPANDPIPES
#include "pto/Transforms/Tile/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;
using Predicate = arith::CmpIPredicate;

namespace {

/// A signal's counter has four bits, so no more entries than this may be under way.
constexpr int64_t mostUnderWay = 15;

TileType tileLike(Space space, Type element, Extents shape, Arrangement arrangement) {
  bool isBoxed = arrangement == Arrangement::NZ || arrangement == Arrangement::ZN;
  bool across = arrangement == Arrangement::ND || arrangement == Arrangement::ZN;
  return TileType::get(element.getContext(), space, element, shape.rows, shape.cols, ShapedType::kDynamic,
                       ShapedType::kDynamic, across ? Major::Row : Major::Column,
                       !isBoxed ? BoxMajor::None
                       : across ? BoxMajor::Column
                                : BoxMajor::Row,
                       512, Pad::None, Compact::None);
}

class EndExpander {
public:
  /// `hasIdleCore` says that vector core 1 runs this code too, though the pipe is not for it.
  EndExpander(PipeEnd &end, const ReservedBuffers &buffers, bool hasIdleCore)
      : end(end), buffers(buffers), hasIdleCore(hasIdleCore), builder(end.opening) {}

  LogicalResult run();

private:
  LogicalResult checkRings();
  LogicalResult expand(Operation *op);
  LogicalResult push(Operation *op, const PipeStep &step);
  LogicalResult copyToSlot(Operation *op, const PipeStep &step, Value index, Type element,
                           const Epilogue &epilogue);
  LogicalResult pop(Operation *op, const PipeStep &step);
  LogicalResult giveGlobalEntry(Operation *op, const PipeStep &step, Direction direction, Value index);
  void release();
  void close();

  FailureOr<Epilogue> epilogueOf(Operation *op);
  Type pushedElement(Type own);
  LogicalResult checkFitsSlot(Operation *op, TileType tile);
  Value globalWindow(const PipeStep &step, Direction direction, Value index, Type element);
  Value localSlot(Direction direction, Value index, TileType type, Value rows = {}, Value cols = {});
  Value globalSlot(Direction direction, Value index, Type element);
  Value awaitFreeSlot();
  template <typename SignalOp> void signal(Pipe pipe, int64_t id);
  void ifTakingPart(function_ref<void()> body);
  Value subBlockOf(const PipeStep &step);

  Value variable(Value initial);
  Value read(Value variable) {
    return builder.create<LoadOp>(pointeeOf(variable), variable, builder.index(0));
  }
  /// Adds one to a counter, and gives what it was, as an index.
  Value count(Value counter);
  Pipe producerPipe() const { return end.isOnCube ? Pipe::FIX : Pipe::MTE3; }
  Pipe consumerPipe() const { return signalPipeOf(end.global ? Space::GM : consumerMemory(end.receiving())); }
  int64_t window() const { return std::min(end.slots, mostUnderWay); }

  PipeEnd &end;
  const ReservedBuffers &buffers;
  bool hasIdleCore;
  ScalarBuilder builder;
  /// Variables on the stack, since pipes are used across loops and branches. Null in a direction that is not
  /// used.
  Value pushed, popped, freed, scale;
  /// The last set_quant_scalar or set_quant_vector so far.
  Operation *lastScale = nullptr;
  Value columnScales;
  /// Tiles that come through GM give their slot back as soon as they are loaded.
  bool freesOnPop = false;
};

} // namespace

//===--- Counters and signals ---===//

Value EndExpander::variable(Value initial) {
  auto atEntry = OpBuilder::atBlockBegin(&end.function.front());
  Value slot =
      atEntry.create<AllocBufferOp>(builder.getLoc(), PtrType::get(initial.getType(), Space::Local), 1);
  builder.create<StoreOp>(slot, builder.index(0), initial);
  return slot;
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

template <typename SignalOp> void EndExpander::signal(Pipe pipe, int64_t id) {
  auto emit = [&](int64_t number) {
    builder.create<SignalOp>(PipeAttr::get(builder.getContext(), pipe),
                             builder.getI32IntegerAttr(static_cast<int32_t>(number)), Value());
  };
  ifTakingPart([&] { emit(id); });
  if (end.isOnCube && end.isSplit == true)
    emit(id + secondVectorCore);
}

Value EndExpander::subBlockOf(const PipeStep &step) {
  if (end.isOnCube || !step.split)
    return builder.index(0);
  return builder.index(step.subBlock ? step.subBlock
                                     : builder.create<GetSubblockIdxOp>(builder.getI64Type()));
}

/// Gives the number of the entry. Every slot is free the first time round.
Value EndExpander::awaitFreeSlot() {
  Value index = count(pushed);
  builder.when(builder.cmp(Predicate::uge, index, window()),
               [&] { signal<WaitIntraBlockOp>(producerPipe(), end.freeSignal(end.sending())); });
  return index;
}

//===--- Slots ---===//

Value EndExpander::localSlot(Direction direction, Value index, TileType type, Value rows, Value cols) {
  Value ring = end.rings[direction];
  if (isa<PtrType>(ring.getType()))
    ring = builder.addressOf(ring);
  Value offset = builder.mul(builder.rem(index, end.global ? end.localSlots : end.slots), end.slotBytes);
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

/// The part of a slot in GM that a tile fills, or is loaded from.
Value EndExpander::globalWindow(const PipeStep &step, Direction direction, Value index, Type element) {
  auto type = cast<TileType>(step.entry.getType());
  Type indexType = builder.getIndexType();
  auto valid = builder.create<GetValidShapeOp>(indexType, indexType, step.entry);
  Value rows = valid.getValidRow(), cols = valid.getValidCol();
  Value pitch = builder.index(type.getCols() * (!end.isOnCube && step.splitsColumns() ? 2 : 1));
  if (auto slot = dyn_cast<ViewType>(end.global.getType()); slot && slot.getRank() > 1)
    pitch = builder.create<GetTensorViewStrideOp>(indexType, end.global, builder.index(slot.getRank() - 2));
  // Splits 3 and 4 cut an odd extent, and give core 0 one more than core 1.
  Value skipped = builder.add(step.splitsRows() ? rows : cols, step.split > 2 ? 1 : 0);
  skipped = builder.mul(builder.mul(skipped, subBlockOf(step)), step.splitsRows() ? pitch : builder.index(1));
  auto viewType =
      TensorViewType::get(builder.getContext(), {ShapedType::kDynamic, ShapedType::kDynamic}, element);
  return builder.create<MakeTensorViewOp>(
      viewType, builder.advance(globalSlot(direction, index, element), skipped), ValueRange{rows, cols},
      ValueRange{pitch, builder.index(1)}, ViewLayoutAttr());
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
  Value entry = step.entry;
  entry.replaceUsesWithIf(view, [&](OpOperand &use) {
    Operation *user = op->getBlock()->findAncestorOpInBlock(*use.getOwner());
    return !step.handle || (user && op->isBeforeInBlock(user));
  });
  return success();
}

LogicalResult EndExpander::checkFitsSlot(Operation *op, TileType tile) {
  if (tile.getBytes() > end.slotBytes)
    return op->emitOpError() << "passes a " << describe(tile) << " of " << tile.getBytes()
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
      return end.opening->emitOpError() << "needs " << needed << " slots of " << end.slotBytes
                                        << " bytes, but only " << buffer.getSize() << " bytes are reserved";
    end.localSlots = std::min(end.localSlots, room);
  }
  return success();
}

//===--- The producer ---===//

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

LogicalResult EndExpander::copyToSlot(Operation *op, const PipeStep &step, Value index, Type element,
                                      const Epilogue &epilogue) {
  auto tile = cast<TileType>(step.entry.getType());
  Extents shape{tile.getRows(), tile.getCols()};
  int64_t &cut = step.splitsRows() ? shape.rows : shape.cols;
  Value row = builder.index(0), column = row;
  AccToVecModeAttr cores;
  Arrangement arrangement = linesAreRows(tile.getArrangement()) ? Arrangement::NZ : Arrangement::ZN;
  if (end.isOnCube) {
    StringRef layout = end.epilogue ? end.epilogue.getLayout() : "nz2nd";
    arrangement = layout == "nz2nd" ? Arrangement::ND : layout == "nz2dn" ? Arrangement::DN : Arrangement::NZ;
    if (step.split) {
      cut = (cut + 1) / 2;
      cores = AccToVecModeAttr::get(builder.getContext(),
                                    step.splitsRows() ? AccToVecMode::SplitRows : AccToVecMode::SplitColumns);
    }
  } else if (step.split) {
    cut *= 2;
    auto valid = builder.create<GetValidShapeOp>(row.getType(), row.getType(), step.entry);
    Value own = builder.add(valid.getResult(step.splitsRows() ? 0 : 1), step.split > 2 ? 1 : 0);
    (step.splitsRows() ? row : column) = builder.mul(own, subBlockOf(step));
  }
  TileType slotType = tileLike(consumerMemory(end.sending()), element, shape, arrangement);
  if (failed(checkFitsSlot(op, slotType)))
    return failure();
  auto send = builder.create<TSendOp>(step.entry, row, column, localSlot(end.sending(), index, slotType),
                                      epilogue.columnScales, epilogue.scale, epilogue.relu, cores);
  return send.verify();
}

LogicalResult EndExpander::push(Operation *op, const PipeStep &step) {
  if (auto tile = dyn_cast<TileType>(step.entry.getType())) {
    if (tile.getSpace() != (end.isOnCube ? Space::L0C : Space::UB))
      return op->emitOpError() << "pushes " << (end.isOnCube ? "an acc" : "a vec") << " tile, not a "
                               << describe(tile);
    FailureOr<Epilogue> epilogue = epilogueOf(op);
    if (failed(epilogue))
      return failure();
    Type element = pushedElement(tile.getElementType());
    Value index = awaitFreeSlot();
    LogicalResult copied = success();
    ifTakingPart([&] {
      if (!end.global) {
        copied = copyToSlot(op, step, index, element, *epilogue);
        return;
      }
      auto store = builder.create<TStoreOp>(step.entry, globalWindow(step, end.sending(), index, element),
                                            epilogue->columnScales, epilogue->scale, epilogue->relu);
      copied = store.verify();
    });
    if (failed(copied))
      return failure();
  }
  signal<SetIntraBlockOp>(producerPipe(), end.readySignal(end.sending()));
  return success();
}

//===--- The consumer ---===//

LogicalResult EndExpander::pop(Operation *op, const PipeStep &step) {
  Direction direction = end.receiving();
  Value index = count(popped);
  signal<WaitIntraBlockOp>(consumerPipe(), end.readySignal(direction));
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
  if (!end.global) {
    builder.create<TClaimOp>(bound.entry);
    return success();
  }
  auto load =
      builder.create<TLoadOp>(globalWindow(bound, direction, index, type.getElementType()), bound.entry);
  release();
  return load.verify();
}

void EndExpander::release() {
  Direction direction = end.receiving();
  Value index = count(freed);
  if (!end.global)
    builder.create<TClaimOp>(localSlot(
        direction, index,
        tileLike(consumerMemory(direction), builder.getI8Type(), {1, end.slotBytes}, Arrangement::ND)));
  signal<SetIntraBlockOp>(consumerPipe(), end.freeSignal(direction));
}

//===--- Opening and closing ---===//

/// Signals outlive a kernel, so each must be taken: the consumer frees what it still holds, and the producer
/// waits until every slot is free.
void EndExpander::close() {
  Block *block = end.opening->getBlock();
  builder.moveBefore(block->getTerminator(), end.opening->getLoc());
  if (popped && !freesOnPop)
    builder.forEach(builder.index(read(freed)), builder.index(read(popped)), 1, [&](Value) { release(); });
  if (pushed)
    builder.forEach(0, builder.min(builder.index(read(pushed)), window()), 1,
                    [&](Value) { signal<WaitIntraBlockOp>(producerPipe(), end.freeSignal(end.sending())); });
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
    return giveGlobalEntry(op, *step, end.sending(), awaitFreeSlot());
  if (step->kind != PipeStep::Kind::Free)
    return step->produces() ? push(op, *step) : pop(op, *step);
  if (!freesOnPop)
    release();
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
      scale = variable(builder.real(1, builder.getF32Type()));
    if (step && step->produces() && !pushed)
      pushed = variable(builder.i32(0));
    if (step && !step->produces() && !popped) {
      popped = variable(builder.i32(0));
      freed = variable(builder.i32(0));
    }
    freesOnPop |=
        step && step->kind == PipeStep::Kind::Pop && end.global && isa<TileType>(step->entry.getType());
  }
  for (Operation *op : end.users) {
    builder.moveBefore(op, op->getLoc());
    if (failed(expand(op)))
      return failure();
  }
  close();
  return success();
}

/// Whether vector core 1 may have work of its own in `function`, if none of its pipes is split.
static bool tellsCoresApart(func::FuncOp function) {
  auto visit = [](Instruction op) {
    Ordering::Kind kind = op.getOrdering().kind;
    bool tells =
        isa<GetSubblockIdxOp>(op) || kind == Ordering::Kind::SignalCore || kind == Ordering::Kind::AwaitCore;
    return tells ? WalkResult::interrupt() : WalkResult::advance();
  };
  return function.getNumResults() || function.walk(visit).wasInterrupted();
}

static void runOnCoreZeroOnly(func::FuncOp function) {
  Block &body = function.front();
  // The notes of the tensors' sizes stay at the top, where pto-insert-sync looks for them.
  ScalarBuilder builder(&*llvm::find_if(body, [](Operation &op) {
    return op.hasTrait<OpTrait::IsTerminator>() ||
           !(isa<TensorExtentOp>(op) || isa<arith::ArithDialect>(op.getDialect()));
  }));
  Value core = builder.create<GetSubblockIdxOp>(builder.getI64Type());
  auto guard = builder.create<scf::IfOp>(builder.cmp(Predicate::eq, core, 0), /*withElseRegion=*/false);
  guard.thenBlock()->getOperations().splice(guard.thenBlock()->begin(), body.getOperations(),
                                            std::next(guard->getIterator()),
                                            body.getTerminator()->getIterator());
}

namespace {

struct ExpandPipes : pto::impl::ExpandPipesBase<ExpandPipes> {
  using Base::Base;

  LogicalResult expand(ArrayRef<func::FuncOp> functions) {
    ReservedBuffers buffers;
    FailureOr<std::list<PipeEnd>> ends = findPipeEnds(functions);
    if (failed(ends) || failed(buffers.place(functions, explicitAddresses)))
      return failure();
    // For each vector function that uses pipes, whether core 1 runs it.
    llvm::MapVector<func::FuncOp, bool> runsOnBoth;
    for (PipeEnd &end : *ends)
      if (!end.isOnCube && end.isSplit) {
        auto [entry, isNew] = runsOnBoth.insert({end.function, false});
        entry->second |= *end.isSplit || (isNew && tellsCoresApart(end.function));
      }
    for (auto [function, both] : runsOnBoth)
      if (!both)
        runOnCoreZeroOnly(function);

    for (PipeEnd &end : *ends)
      if (failed(EndExpander(end, buffers, end.isSplit == false && runsOnBoth.lookup(end.function)).run()))
        return failure();
    for (PipeEnd &end : *ends) {
      for (Operation *user : llvm::reverse(end.users))
        user->erase();
      if (!end.opening->use_empty())
        return end.opening->emitOpError("gives a pipe that only talloc, tpush, tpop and tfree may take");
      end.opening->erase();
    }
    return buffers.resolve();
  }

  void runOnOperation() override {
    SetVector<func::FuncOp> functions;
    SmallVector<DeclareGlobalOp> declared;
    getOperation().walk([&](Operation *op) {
      if (auto view = dyn_cast<DeclareGlobalOp>(op))
        declared.push_back(view);
      if (op->hasTrait<IsPipeOp>())
        functions.insert(op->getParentOfType<func::FuncOp>());
    });
    if (failed(expand(functions.getArrayRef())))
      return signalPassFailure();
    for (DeclareGlobalOp view : declared) {
      if (!view->use_empty()) {
        (*view->user_begin())
            ->emitOpError("uses a declared view that no talloc or tpop before it has given an address");
        return signalPassFailure();
      }
      view.erase();
    }
  }
};

} // namespace
