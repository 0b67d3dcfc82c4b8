#include "pto/Optimizer/Passes.h"

#include "Memory.h"
#include "Scopes.h"
#include "pto/Dialect/Core/Caps.h"
#include "pto/Dialect/Physical/ArithmeticOps.h"
#include "pto/Dialect/Physical/ShuffleOps.h"

namespace pto {
#define GEN_PASS_DEF_FUSEACCESSES
#include "pto/Optimizer/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;
using namespace pto::opt;

namespace {

/// The one op that uses `value`, under any casts; null if there are more.
Operation *onlyUserOf(Value value) {
  while (value.hasOneUse() && isRegisterCast(*value.user_begin()))
    value = value.user_begin()->getResult(0);
  return value.hasOneUse() ? *value.user_begin() : nullptr;
}

class AccessFuser {
public:
  void visit(Operation *op) {
    if (auto spread = dyn_cast<VdupOp>(op))
      fuseBroadcast(spread);
    else if (auto unpack = dyn_cast<VzunpackOp>(op))
      fuseUnpack(unpack);
    else if (auto split = dyn_cast<VdintlvOp>(op))
      fuseDeinterleave(split);
    else if (auto merge = dyn_cast<VintlvOp>(op))
      fuseInterleave(merge);
    else if (auto pack = dyn_cast<VpackOp>(op))
      fusePack(pack);
    else if (auto gather = dyn_cast<Vgather2Op>(op))
      fuseUniformGather(gather);
  }

private:
  /// The plain load behind `vector`, if that has just one use.
  static VldsOp loadBehind(Value vector) {
    auto load = registerOf(vector).getDefiningOp<VldsOp>();
    return load && !load.getUpdatedBase() && onlyUserOf(load.getResult()) ? load : VldsOp();
  }

  /// The store that is the only use of `vector`, if it writes lanes as they are.
  static VstsOp storeOf(Value vector) {
    auto store = dyn_cast_or_null<VstsOp>(onlyUserOf(vector));
    std::optional<StoreShape> shape =
        store && !store.getUpdatedBase() ? StoreShape::of(store.getDistOrDefault()) : std::nullopt;
    return shape && !shape->isOnePoint && shape->laneBytes == shape->storedBytes ? store : VstsOp();
  }

  ByteSet surelyStored(VstsOp store) {
    return memory.knownLanes()
        .mask(store.getMask())
        .surelyActive(StoreShape::of(store.getDistOrDefault()).value_or(StoreShape{1, 1}).laneBytes);
  }

  /// Whether `second` touches the register after `first`'s, and nothing between them gets in the way.
  bool areNeighbours(Operation *first, Operation *second) {
    Footprint a = memory.footprintOf(first), b = memory.footprintOf(second);
    if (a.distanceTo(b) != int32_t{registerBytes})
      return false;
    Operation *op = first->getNextNode();
    for (unsigned count = 0;
         op && op != second && !caps::fusedDistance.isExceededBy(count + 1, first->getLoc());
         op = op->getNextNode(), ++count) {
      if (Replacements::contains(op))
        continue;
      Footprint other = memory.footprintOf(op);
      if (op->getNumRegions() || conflict(a, other) || conflict(b, other))
        return false;
    }
    return op == second;
  }

  void fuseBroadcast(VdupOp op) {
    VldsOp load = loadBehind(op.getInput());
    if (!load || load.getDist() != LoadDist::NORM || op.getPosition() == Position::Highest ||
        !memory.knownLanes().isAllTrue(op.getMask()) || laneBytesOf(op) != laneBytesOf(load.getResult()))
      return;
    load.setDist(broadcastOf(laneBytesOf(op)));
    replacements.replace(op, load.getResult());
  }

  void fuseUnpack(VzunpackOp op) {
    VldsOp load = loadBehind(op.getSrc());
    std::optional<APInt> half = constantBits(op.getPart());
    if (!load || !half || !half->isZero())
      return;
    bool fromBytes = laneBytesOf(op.getSrc()) == 1;
    if (load.getDist() == LoadDist::NORM)
      load.setDist(fromBytes ? LoadDist::UNPK_B8 : LoadDist::UNPK_B16);
    else if (load.getDist() == LoadDist::UNPK_B8 && !fromBytes)
      load.setDist(LoadDist::UNPK4);
    else
      return;
    replacements.replace(op, load.getResult());
  }

  void fuseDeinterleave(VdintlvOp op) {
    VldsOp first = loadBehind(op.getLhs()), second = loadBehind(op.getRhs());
    if (!first || !second || first.getDist() != LoadDist::NORM || second.getDist() != LoadDist::NORM ||
        !areNeighbours(first, second))
      return;
    Type type = op.getLhs().getType();
    auto pair = VectorBuilder(first).create<Vldsx2Op>(
        type, type, Type(), first.getSource(), first.getOffset(), deinterleaveOf(laneBytesOf(op.getLhs())));
    replacements.replace(op, pair->getResults());
  }

  void fuseInterleave(VintlvOp op) {
    VstsOp first = storeOf(op.getLow()), second = storeOf(op.getHigh());
    if (!first || !second || !surelyStored(first).all() || !surelyStored(second).all() ||
        !areNeighbours(first, second))
      return;
    VectorBuilder builder(second);
    builder.create<Vstsx2Op>(op.getLhs(), op.getRhs(), first.getDestination(), first.getOffset(),
                             interleaveOf(laneBytesOf(op.getLhs())), builder.allLanesOf(op.getLhs()));
    replacements.replace(first, {});
    replacements.replace(second, {});
  }

  void fusePack(VpackOp op) {
    VstsOp store = op.getPart() == Half::Lower ? storeOf(op) : VstsOp();
    if (!store || !memory.knownLanes().mask(store.getMask()).isConstant())
      return;
    ByteSet stored = surelyStored(store);
    size_t bytes = stored.count();
    unsigned laneBytes = laneBytesOf(op.getSrc());
    if (stored != firstBytes(bytes) || 2 * bytes > registerBytes || 2 * bytes % laneBytes)
      return;
    VectorBuilder builder(store);
    Value mask = buildSimpleMask(builder, firstBytes(2 * bytes) & laneStarts(laneBytes));
    store.getValueMutable().assign(castTo(builder, op.getSrc(), store.getValue().getType()));
    store.getMaskMutable().assign(mask);
    store.setDist(laneBytes == 2 ? StoreDist::PK_B16 : StoreDist::PK_B32);
  }

  /// The scalar in every lane of `indices`, computed by scalar ops; null if the lanes may differ.
  Value uniformIndex(VectorBuilder &builder, Value indices, unsigned depth = 0) {
    if (!isa<VRegType>(indices.getType()))
      return indices.getType().isSignlessInteger() ? indices : Value();
    if (Value scalar = memory.knownLanes().splatOf(indices))
      return uniformIndex(builder, scalar);
    Value source = registerOf(indices);
    Operation *op = source.getDefiningOp();
    if (!isa_and_nonnull<VaddOp, VaddsOp, VmulOp, VmulsOp>(op) ||
        caps::indexDepth.isExceededBy(depth + 1, op->getLoc()) ||
        laneBytesOf(source) != laneBytesOf(indices) || !VectorBuilder::laneOf(source).isInteger() ||
        !memory.knownLanes().isAllTrue(maskOperandOf(op).get()))
      return {};
    Value left = uniformIndex(builder, op->getOperand(0), depth + 1),
          right = left ? uniformIndex(builder, op->getOperand(1), depth + 1) : Value();
    if (!right)
      return {};
    return isa<VaddOp, VaddsOp>(op) ? builder.createOrFold<arith::AddIOp>(left, right)
                                    : builder.createOrFold<arith::MulIOp>(left, right);
  }

  void fuseUniformGather(Vgather2Op op) {
    unsigned laneBytes = laneBytesOf(op);
    if (elementBits(op.getSource().getType().getElementType()) != 8 * laneBytes ||
        laneBytesOf(op.getOffsets()) != laneBytes ||
        !memory.knownLanes().mask(op.getMask()).surelyActive(laneBytes).all())
      return;
    VectorBuilder builder(op);
    if (Value index = uniformIndex(builder, op.getOffsets())) {
      Value offset = builder.createOrFold<arith::IndexCastUIOp>(builder.getIndexType(), index);
      replacements.replace(
          op, builder.create<VldsOp>(op.getType(), Type(), op.getSource(), offset, broadcastOf(laneBytes))
                  .getResult());
    }
  }

  Replacements replacements;
  MemoryAnalysis memory;
};

struct FuseAccesses : pto::impl::FuseAccessesBase<FuseAccesses> {
  void runOnOperation() override {
    forEachScope(getOperation(), [](VecScopeOp scope) {
      AccessFuser fuser;
      forEachOp(scope, [&](Operation *op) { fuser.visit(op); });
    });
  }
};

} // namespace
