// Pipes as moves and two signals in each direction: "ready" from the producer, and "free" from the consumer.
#include "EndExpander.h"
#include "pto/Dialect/Physical/SyncOps.h"
#include "pto/Dialect/Tile/HandleOps.h"

using namespace mlir;
using namespace pto;
using Predicate = arith::CmpIPredicate;

namespace {

/// A signal's counter has four bits, so no more entries than this may be under way.
constexpr int64_t mostUnderWay = 15;

class SignalledEnd : public EndExpander {
public:
  using EndExpander::EndExpander;

private:
  Value awaitSlot(const PipeStep &step, Value index, Value view) override;
  LogicalResult push(Operation *op, const PipeStep &step, const Epilogue &epilogue) override;
  LogicalResult pop(const PipeStep &step, Value index) override;
  void release(const PipeStep &step) override;
  void close() override;

  LogicalResult copyToSlot(Operation *op, const PipeStep &step, Value index, Type element,
                           const Epilogue &epilogue);
  Value globalWindow(const PipeStep &step, Direction direction, Value index, Type element);
  void awaitFreeSlot(Value index);
  void awaitEntry() { signal<WaitIntraBlockOp>(consumerPipe(), end.readySignal(end.receiving())); }
  template <typename SignalOp> void signal(Pipe pipe, int64_t id);
  int64_t window() const { return std::min(end.slots, mostUnderWay); }
};

} // namespace

template <typename SignalOp> void SignalledEnd::signal(Pipe pipe, int64_t id) {
  auto emit = [&](int64_t number) {
    builder.create<SignalOp>(PipeAttr::get(builder.getContext(), pipe),
                             builder.getI32IntegerAttr(static_cast<int32_t>(number)), Value());
  };
  ifTakingPart([&] { emit(id); });
  if (end.isOnCube && end.isSplit == true)
    emit(id + secondVectorCore);
}

/// Every slot is free the first time round.
void SignalledEnd::awaitFreeSlot(Value index) {
  builder.when(builder.cmp(Predicate::uge, index, window()),
               [&] { signal<WaitIntraBlockOp>(producerPipe(), end.freeSignal(end.sending())); });
}

Value SignalledEnd::awaitSlot(const PipeStep &step, Value index, Value view) {
  step.produces() ? awaitFreeSlot(index) : awaitEntry();
  return view;
}

/// The part of a slot in GM that a tile fills, or is loaded from.
Value SignalledEnd::globalWindow(const PipeStep &step, Direction direction, Value index, Type element) {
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

LogicalResult SignalledEnd::copyToSlot(Operation *op, const PipeStep &step, Value index, Type element,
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
  TileType slotType = plainTileType(consumerMemory(end.sending()), element, shape, arrangement);
  if (failed(checkFitsSlot(op, slotType)))
    return failure();
  auto send = builder.create<TSendOp>(step.entry, row, column, localSlot(end.sending(), index, slotType),
                                      epilogue.columnScales, epilogue.scale, epilogue.relu, cores);
  return send.verify();
}

LogicalResult SignalledEnd::push(Operation *op, const PipeStep &step, const Epilogue &epilogue) {
  LogicalResult copied = success();
  if (auto tile = dyn_cast<TileType>(step.entry.getType())) {
    Type element = pushedElement(tile.getElementType());
    Value index = count(pushed);
    awaitFreeSlot(index);
    ifTakingPart([&] {
      if (!end.global) {
        copied = copyToSlot(op, step, index, element, epilogue);
        return;
      }
      auto store = builder.create<TStoreOp>(step.entry, globalWindow(step, end.sending(), index, element),
                                            epilogue.columnScales, epilogue.scale, epilogue.relu);
      copied = store.verify();
    });
  }
  signal<SetIntraBlockOp>(producerPipe(), end.readySignal(end.sending()));
  return copied;
}

LogicalResult SignalledEnd::pop(const PipeStep &step, Value index) {
  awaitEntry();
  if (!end.global) {
    builder.create<TClaimOp>(step.entry);
    return success();
  }
  Type element = cast<TileType>(step.entry.getType()).getElementType();
  auto load = builder.create<TLoadOp>(globalWindow(step, end.receiving(), index, element), step.entry);
  release(step);
  return load.verify();
}

void SignalledEnd::release(const PipeStep &) {
  claimOldestSlot();
  signal<SetIntraBlockOp>(consumerPipe(), end.freeSignal(end.receiving()));
}

/// Signals outlive a kernel, so each must be taken: the consumer frees what it still holds, and the producer
/// waits until every slot is free.
void SignalledEnd::close() {
  Block *block = end.opening->getBlock();
  builder.moveBefore(block->getTerminator(), end.opening->getLoc());
  if (popped && !freesOnPop)
    builder.forEach(builder.index(read(freed)), builder.index(read(popped)), 1, [&](Value) { release({}); });
  if (pushed)
    builder.forEach(0, builder.min(builder.index(read(pushed)), window()), 1,
                    [&](Value) { signal<WaitIntraBlockOp>(producerPipe(), end.freeSignal(end.sending())); });
}

LogicalResult pto::expandToSignals(PipeEnd &end, const ReservedBuffers &buffers, bool hasIdleCore) {
  return SignalledEnd(end, buffers, hasIdleCore).run();
}
