#include "pto/Optimizer/Passes.h"

#include "Liveness.h"
#include "Memory.h"
#include "Scopes.h"
#include "pto/Dialect/Core/Caps.h"
#include "pto/Dialect/Physical/ShuffleOps.h"
#include "pto/Dialect/Physical/SyncOps.h"

namespace pto {
#define GEN_PASS_DEF_FORWARDSTORES
#include "pto/Optimizer/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;
using namespace pto::opt;

namespace {

/// A load or store whose bytes nothing has overwritten since.
struct Available {
  Operation *op;
  Footprint footprint;
  /// For a store: something may have read what it wrote.
  bool isRead = false;
};

class StoreForwarder {
public:
  explicit StoreForwarder(VecScopeOp scope) : liveness(scope) {}

  void visit(Block &block) {
    SmallVector<Available, 0> available;
    for (Operation &op : block) {
      if (op.getNumRegions()) {
        available.clear();
        for (Region &region : op.getRegions())
          for (Block &inner : region)
            visit(inner);
      } else if (!isa<MemBarOp>(op)) {
        visitLeaf(&op, available);
      } else if (cast<MemBarOp>(op).getKind() >= MemBarKind::VS_ALL) {
        available.clear();
      }
    }
  }

private:
  void visitLeaf(Operation *op, SmallVectorImpl<Available> &available) {
    Footprint footprint = memory.footprintOf(op);
    if (!footprint.isAccess())
      return;
    bool isPlain = isa<VsldbOp, Vgather2Op>(op) || (OffsetOperands::of(op) && !isPostUpdate(op));
    auto startsAlike = [&](const Available &earlier) {
      return isPlain && footprint.distanceTo(earlier.footprint) == 0;
    };
    if (footprint.writes) {
      llvm::erase_if(available, [&](const Available &earlier) {
        if (!mayOverlap(earlier.footprint, footprint))
          return false;
        if (earlier.footprint.writes && !earlier.isRead && startsAlike(earlier) && isa<VstsOp>(op) &&
            earlier.footprint.access->length <= bytesSurelyStored(cast<VstsOp>(op)))
          replacements.replace(earlier.op, {});
        return true;
      });
    } else {
      for (const Available &earlier : llvm::reverse(available))
        if (startsAlike(earlier) && forward(earlier.op, op))
          return;
      for (Available &earlier : available)
        earlier.isRead = earlier.isRead || mayOverlap(earlier.footprint, footprint);
    }
    if (!isPlain)
      return;
    if (caps::rememberedAccesses.isExceededBy(available.size() + 1, op->getLoc()))
      available.erase(available.begin(), available.begin() + caps::rememberedAccesses.most / 4);
    available.push_back({op, std::move(footprint)});
  }

  /// How many of the register's first bytes `store` puts in memory as they are.
  unsigned bytesSurelyStored(VstsOp store) {
    std::optional<StoreShape> shape = StoreShape::of(store.getDistOrDefault());
    if (!shape || shape->laneBytes != shape->storedBytes)
      return 0;
    ByteSet active = memory.knownLanes().mask(store.getMask()).surelyActive(shape->laneBytes);
    if (shape->isOnePoint)
      return active[0] ? shape->storedBytes : 0;
    return active == firstBytes(active.count()) ? active.count() : 0;
  }

  /// Both start at the same address.
  bool forward(Operation *earlier, Operation *load) {
    if (isa<VsldbOp, Vgather2Op>(load))
      return earlier->getName() == load->getName() &&
             llvm::equal(earlier->getOperands(), load->getOperands()) &&
             earlier->getResultTypes() == load->getResultTypes() && reuse(earlier->getResults(), load);
    if (earlier->getName() == load->getName())
      return earlier->getAttr("dist") == load->getAttr("dist") && reuse(earlier->getResults(), load);
    if (isa<Vstsx2Op>(earlier) && isa<Vldsx2Op>(load))
      return forwardPair(cast<Vstsx2Op>(earlier), cast<Vldsx2Op>(load));
    return isa<VstsOp>(earlier) && isa<VldsOp>(load) &&
           forwardSingle(cast<VstsOp>(earlier), cast<VldsOp>(load));
  }

  bool forwardPair(Vstsx2Op store, Vldsx2Op load) {
    unsigned laneBytes = laneBytesOf(store.getLow());
    return laneBytes <= 4 && store.getDist() == interleaveOf(laneBytes) &&
           load.getDist() == deinterleaveOf(laneBytes) &&
           memory.knownLanes().mask(store.getMask()).surelyActive(laneBytes).all() &&
           reuse({store.getLow(), store.getHigh()}, load);
  }

  bool forwardSingle(VstsOp store, VldsOp load) {
    unsigned stored = bytesSurelyStored(store), laneBytes = laneBytesOf(load.getResult());
    if (load.getDist() == LoadDist::NORM)
      return stored == registerBytes && reuse(store.getValue(), load);
    if (laneBytes > std::min(stored, 4U) || load.getDist() != broadcastOf(laneBytes) ||
        !keepLive(store.getValue(), load))
      return false;
    VectorBuilder builder(load);
    Value lanes = builder.bitcast(store.getValue(), builder.getIntegerType(8 * laneBytes));
    Value spread = builder.create<VdupOp>(lanes.getType(), lanes, builder.allLanesOf(lanes), StringAttr());
    replacements.replace(load, spread);
    return true;
  }

  bool reuse(ValueRange values, Operation *load) {
    ValueRange vectors = values.drop_back(isPostUpdate(load));
    if (!llvm::all_of(vectors, [&](Value value) { return keepLive(value, load); }))
      return false;
    // From here on the register takes the place of the loaded one.
    for (auto [value, result] : llvm::zip_first(vectors, load->getResults())) {
      int &last = liveness.rangeOf(registerOf(value))->last;
      last = std::max(last, liveness.rangeOf(result)->last);
    }
    replacements.replace(load, values);
    return true;
  }

  /// Keeps `value` in its register up to `user`, if there is room all the way: the program may have stored
  /// it for want of registers.
  bool keepLive(Value value, Operation *user) {
    Liveness::Range *range = liveness.rangeOf(registerOf(value));
    int end = liveness.positionOf(user);
    if (!range || caps::forwardedDistance.isExceededBy(std::max(end - range->last, 0), user->getLoc()))
      return false;
    if (end <= range->last)
      return true;
    auto between = MutableArrayRef(liveness.pressure).slice(range->last + 1, end - range->last);
    if (llvm::any_of(between, [](Pressure live) { return live[Vectors] >= roomForReuse[Vectors]; }))
      return false;
    for (Pressure &live : between)
      ++live[Vectors];
    range->last = end;
    return true;
  }

  Replacements replacements;
  MemoryAnalysis memory;
  Liveness liveness;
};

struct ForwardStores : pto::impl::ForwardStoresBase<ForwardStores> {
  void runOnOperation() override {
    forEachScope(getOperation(),
                 [](VecScopeOp scope) { StoreForwarder(scope).visit(scope.getBody().front()); });
  }
};

} // namespace
