// Pipes as calls of the vendor's tile library, which has the signals and the moves. The slots' addresses are
// still worked out here, by the library's rule, so that the planner and the flags know them.
#include "EndExpander.h"
#include "pto/Dialect/Tile/HandleOps.h"
#include "pto/Target/Architecture.h"

using namespace mlir;
using namespace pto;

namespace {

class LibraryEnd : public EndExpander {
public:
  using EndExpander::EndExpander;

private:
  LogicalResult open() override {
    if (!end.global && !chip.coresShareMemory)
      return end.opening->emitOpError() << "needs slots in GM, since the cores of the " << chip.name
                                        << " do not share memory; give it gm_slot_buffer";
    // Where a pipe could also do without GM, the library numbers the directions through GM from 5 on.
    constexpr int64_t throughGM = 4;
    Type byte = builder.getI8Type();
    Value global = !end.global ? builder.pointerAt(0, byte, Space::GM)
                   : isa<PtrType>(end.global.getType())
                       ? end.global
                       : builder.create<TensorViewAddrOp>(PtrType::get(byte, Space::GM), end.global);
    auto start = [&](Direction direction) {
      return end.rings[direction] ? builder.i32(end.rings[direction]) : builder.i32(0);
    };
    ring = builder.create<RingOpenOp>(
        PipeHandleType::get(builder.getContext()), global, start(ToVector), start(ToCube),
        end.firstSignal.value_or(0),
        end.directionMask + (end.global && chip.coresShareMemory ? throughGM : 0), end.slotBytes, end.slots,
        end.localSlots, end.isSplit.value_or(end.statedNoSplit != true));
    return success();
  }

  Value awaitSlot(const PipeStep &step, Value, Value view) override {
    auto made = view.getDefiningOp<MakeTensorViewOp>();
    Type type = made.getPtr().getType();
    Value address =
        step.produces()
            ? builder.create<RingAllocSlotOp>(type, ring, view, step.split, producerPipe()).getResult()
            : builder.create<RingPopSlotOp>(type, ring, view, step.split, consumerPipe()).getResult();
    return builder.create<MakeTensorViewOp>(view.getType(), address, made.getShape(), made.getStrides(),
                                            made.getLayoutAttr());
  }

  LogicalResult push(Operation *op, const PipeStep &step, const Epilogue &epilogue) override {
    auto tile = dyn_cast<TileType>(step.entry.getType());
    PushEpilogueAttr steps = tile && end.isOnCube ? end.epilogue : nullptr;
    if (steps && step.split)
      return op->emitOpError("cannot split an entry of a pipe with acc_push_epilogue in C++");
    ifTakingPart([&] {
      builder.create<RingPushOp>(ring, step.entry, tile ? step.subBlock : Value(),
                                 epilogue.scale ? read(scale) : Value(), epilogue.columnScales, step.split,
                                 producerPipe(), steps,
                                 steps ? TypeAttr::get(pushedElement(tile.getElementType())) : nullptr);
    });
    return success();
  }

  LogicalResult pop(const PipeStep &step, Value) override {
    ifTakingPart(
        [&] { builder.create<RingPopOp>(ring, step.entry, step.subBlock, step.split, consumerPipe()); });
    return success();
  }

  void release(const PipeStep &step) override {
    claimOldestSlot();
    Value view = step.entry && isa<ViewType>(step.entry.getType()) ? step.entry : Value();
    ifTakingPart([&] { builder.create<RingFreeOp>(ring, view, step.split, consumerPipe()); });
  }

  int64_t localSlotBytes(TileType type) const override {
    return end.global && chip.packsLoadedSlots ? type.getBytes() : end.slotBytes;
  }

  const chip::Architecture &chip = architectureOf(end.opening);
  Value ring;
};

} // namespace

LogicalResult pto::expandToLibraryCalls(PipeEnd &end, const ReservedBuffers &buffers, bool hasIdleCore) {
  return LibraryEnd(end, buffers, hasIdleCore).run();
}
