#include "pto/Optimizer/Passes.h"

#include "Memory.h"
#include "Scopes.h"
#include "pto/Dialect/Core/Caps.h"
#include "pto/Dialect/Physical/SyncOps.h"

namespace pto {
#define GEN_PASS_DEF_REMOVEBARRIERS
#include "pto/Optimizer/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;
using namespace pto::opt;

namespace {

/// Whether a barrier of `kind`, between vector accesses, makes `later` wait for `earlier`.
bool isOrderedBy(MemBarKind kind, const Footprint &earlier, const Footprint &later) {
  bool any = kind == MemBarKind::VV_ALL;
  return ((any || kind == MemBarKind::VST_VLD) && earlier.writes && later.reads) ||
         ((any || kind == MemBarKind::VLD_VST) && earlier.reads && later.writes) ||
         ((any || kind == MemBarKind::VST_VST) && earlier.writes && later.writes);
}

class BarrierRemover {
public:
  explicit BarrierRemover(VecScopeOp scope) : top(&scope.getBody().front()) {}

  void run() {
    collect(*top, nullptr);
    // Later barriers are judged with the earlier verdicts in hand, so one that goes leaves its duty to the
    // next of its kind.
    for (auto [index, barrier] : llvm::enumerate(barriers)) {
      bool isNeeded = !repeatsLast(index) && (isAtEdge(barrier) || guardsSomething(index));
      if (isNeeded && barrier.op->getBlock() == top)
        fenced[barrier.kind] = barrier.position;
      barrier.isKept = isNeeded;
    }
    for (const Barrier &barrier : barriers)
      if (!barrier.isKept)
        barrier.op->erase();
  }

private:
  struct Barrier {
    Operation *op;
    MemBarKind kind;
    /// How many accesses come before it.
    size_t position;
    /// The outermost loop around it, or null.
    Operation *loop;
    bool isKept = true;
  };

  void collect(Block &block, Operation *loop) {
    for (Operation &op : block) {
      if (auto barrier = dyn_cast<MemBarOp>(op)) {
        if (barrier.getKind() < MemBarKind::VS_ALL)
          barriers.push_back({&op, barrier.getKind(), accesses.size(), loop});
      } else if (op.getNumRegions()) {
        size_t first = accesses.size();
        for (Region &region : op.getRegions())
          for (Block &inner : region)
            collect(inner, loop || isa<scf::IfOp>(op) ? loop : &op);
        spans[&op] = {first, accesses.size()};
      } else if (Footprint footprint = memory.footprintOf(&op); footprint.isAccess()) {
        accesses.push_back(std::move(footprint));
      }
    }
  }

  /// It can only be meant for the accesses of another scope, and it makes none of this one's wait.
  bool isAtEdge(const Barrier &barrier) const {
    return !barrier.loop && (barrier.position == 0 || barrier.position == accesses.size());
  }

  bool repeatsLast(size_t index) {
    if (index == 0)
      return false;
    const Barrier &last = barriers[index - 1], &barrier = barriers[index];
    return last.isKept && last.position == barrier.position &&
           last.op->getBlock() == barrier.op->getBlock() &&
           (last.kind == barrier.kind || last.kind == MemBarKind::VV_ALL);
  }

  /// The position of the next barrier of the same kind that is sure to run.
  size_t nextFence(size_t index) {
    for (const Barrier &next : ArrayRef(barriers).drop_front(index + 1).take_front(
             caps::laterBarriers.clamp(barriers.size() - index - 1, barriers[index].op->getLoc())))
      if (next.kind == barriers[index].kind && next.op->getBlock() == top)
        return next.position;
    return accesses.size();
  }

  bool guardsSomething(size_t index) {
    const Barrier &barrier = barriers[index];
    // All of a loop runs both before and after a barrier in it.
    auto [firstAfter, endBefore] =
        barrier.loop ? spans.lookup(barrier.loop) : std::pair(barrier.position, barrier.position);
    ArrayRef<Footprint> before = ArrayRef(accesses).take_front(endBefore).drop_front(fenced[barrier.kind]),
                        after = ArrayRef(accesses).take_front(nextFence(index)).drop_front(firstAfter);
    if (caps::pairsAtBarrier.isExceededBy(before.size() * after.size(), barrier.op->getLoc()))
      return true;
    for (const Footprint &later : before.empty() ? before : after)
      for (const Footprint &earlier : before)
        if (isOrderedBy(barrier.kind, earlier, later) && mayOverlap(earlier, later, barrier.loop))
          return true;
    return false;
  }

  Block *top;
  MemoryAnalysis memory;
  std::vector<Footprint> accesses;
  SmallVector<Barrier> barriers;
  /// The accesses inside each op that has regions.
  DenseMap<Operation *, std::pair<size_t, size_t>> spans;
  /// The position of the last barrier of each kind that stays and is sure to run.
  DenseMap<MemBarKind, size_t> fenced;
};

struct RemoveBarriers : pto::impl::RemoveBarriersBase<RemoveBarriers> {
  void runOnOperation() override {
    forEachScope(getOperation(), [](VecScopeOp scope) {
      if (scope.walk([](MemBarOp) { return WalkResult::interrupt(); }).wasInterrupted())
        BarrierRemover(scope).run();
    });
  }
};

} // namespace
