// Orders one block at a time, the innermost first. A loop or a branch is one step of the block that holds it,
// so a hazard between two loops gets one barrier between them, and only a hazard between trips gets one
// inside.
#include "pto/Transforms/Sync/Passes.h"

#include "RegisterOrder.h"
#include "RunTimeReach.h"
#include "pto/Analysis/Hazards.h"
#include "pto/Dialect/Core/Caps.h"
#include "pto/Dialect/Core/ScalarOps.h"
#include "pto/Dialect/Physical/SyncOps.h"

namespace pto {
#define GEN_PASS_DEF_INSERTBARRIERS
#include "pto/Transforms/Sync/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;
using namespace pto::sync;

namespace {

/// On the copy of a scope that runs only where a test has shown its buffers to be apart, and on the barriers
/// round a deep nest. A second compilation then adds neither again.
constexpr StringLiteral orderedAttrName = "pto.ordered";

constexpr std::array sorts{VectorLoad, VectorStore, ScalarLoad, ScalarStore};
constexpr uint8_t scalarSorts = ScalarLoad | ScalarStore, storeSorts = VectorStore | ScalarStore;

template <typename T> struct BySort : std::array<T, sorts.size()> {
  T &operator[](ScopeAccess sort) { return this->data()[llvm::countr_zero<uint8_t>(sort)]; }
};

/// The narrowest barrier that orders the sorts `before` with the sorts `after`.
std::optional<MemBarKind> barrierBetween(uint8_t before, uint8_t after) {
  std::optional<MemBarKind> found;
  for (auto number = 0U; number <= getMaxEnumValForMemBarKind(); ++number) {
    auto kind = static_cast<MemBarKind>(number);
    Ordering ordering = Ordering::of(kind);
    if (ordering.before == before && ordering.after == after)
      return kind;
    if (!(before & ~ordering.before) && !(after & ~ordering.after))
      found = kind;
  }
  return found;
}

/// What is known of a scope, whichever block is being ordered.
struct ScopeFacts {
  struct Touch {
    ScopeAccess sort;
    Access access;
  };

  explicit ScopeFacts(VecScopeOp scope) {
    scope.walk([&](Operation *op) {
      bool isScalar = isa<LoadOp, LoadScalarOp, StoreOp, StoreScalarOp>(op);
      hasScalarAccesses |= isScalar;
      for (const Access &access : analysis.of(op)) {
        if (access.memory == chip::Memory::UB && access.reads)
          touches[op].push_back({isScalar ? ScalarLoad : VectorLoad, access});
        if (access.memory == chip::Memory::UB && access.writes)
          touches[op].push_back({isScalar ? ScalarStore : VectorStore, access});
      }
    });
  }

  AccessAnalysis analysis;
  DenseMap<Operation *, SmallVector<Touch, 1>> touches;
  RegisterOrder registers;
  bool hasScalarAccesses = false;
  /// Loops and branches with a barrier of every kind on each side, which outer blocks need not look into.
  DenseSet<Operation *> fencedOff;
  /// If set, loops may leave hazards between buffers to its test.
  RunTimeReach *reach = nullptr;
};

class BlockOrder {
public:
  BlockOrder(ScopeFacts &facts, bool isInLoop) : facts(facts), isInLoop(isInLoop) {}

  /// Orders each step after the steps before it or, with `carrier`, after those in earlier trips of that
  /// loop.
  void order(Block &block, Operation *carrier) {
    loop = carrier;
    added = nullptr;
    for (Operation &step : block) {
      Fences entry = fences;
      needs.clear();
      run(&step, /*checks=*/true);
      if (!needs.empty()) {
        fences = entry;
        addBarriers(&step);
        run(&step, /*checks=*/false);
      }
      if (isa<MemBarOp>(step) && own.contains(&step))
        noteAdded(&step);
    }
  }

private:
  /// For each pair of sorts, how many entries of the first one's log are over before any later access of the
  /// second.
  using Fences = BySort<BySort<size_t>>;
  struct Need {
    ScopeAccess before, after;
    size_t source;
  };

  void pass(const Ordering &barrier, BySort<size_t> counts) {
    for (ScopeAccess before : sorts)
      for (ScopeAccess after : sorts)
        if (barrier.before & before && barrier.after & after)
          fences[before][after] = std::max(fences[before][after], counts[before]);
  }

  BySort<size_t> logged() {
    BySort<size_t> counts;
    for (ScopeAccess sort : sorts)
      counts[sort] = logs[sort].size();
    return counts;
  }

  /// Goes through a step, and logs its accesses unless it has just been through it.
  void run(Operation *step, bool checks) {
    if (checks)
      beforeStep = logged();
    position = beforeStep;
    visit(step, checks);
  }

  void visit(Operation *op, bool checks) {
    if (auto barrier = dyn_cast<MemBarOp>(op))
      return pass(barrier.getOrdering(), position);
    if (facts.fencedOff.contains(op))
      return;
    if (op->getNumRegions())
      return visitRegions(op, checks);
    auto found = facts.touches.find(op);
    if (found == facts.touches.end())
      return;
    for (const ScopeFacts::Touch &touch : found->second) {
      // An access of no lanes need not wait for a barrier, and so hands on no order.
      if (touch.sort == VectorLoad && !touch.access.mayBeMaskedOff)
        storesBeforeLoad[op] = fences[VectorStore][VectorLoad];
      if (checks)
        check(touch);
      if (loop)
        continue;
      if (checks) {
        logs[touch.sort].add(touch.access, touch.access.bytes);
        firstStoreAfter.try_emplace(op, position[VectorStore]);
      }
      ++position[touch.sort];
    }
  }

  void visitRegions(Operation *op, bool checks) {
    auto counted = dyn_cast<scf::ForOp>(op);
    bool surelyRuns = counted && facts.analysis.scalars().tripsOf(counted).least > 0;
    for (Region &region : op->getRegions()) {
      Fences skipped = fences;
      BySort<size_t> start = position;
      for (Operation &inner : region.getOps())
        visit(&inner, checks);
      if (surelyRuns)
        continue;
      // If the region is skipped, what was open before it stays open.
      for (ScopeAccess before : sorts)
        for (ScopeAccess after : sorts)
          if (skipped[before][after] < start[before])
            fences[before][after] = skipped[before][after];
    }
  }

  void check(const ScopeFacts::Touch &touch) {
    // A stream writes the bytes that it holds back later still, so as the later access they are in order.
    Access later = touch.access;
    later.heldBack = 0;
    for (ScopeAccess sort : sorts) {
      if (!((sort | touch.sort) & storeSorts) || !((sort | touch.sort) & ~scalarSorts) ||
          fences[sort][touch.sort] >= beforeStep[sort])
        continue;
      const AccessLog &log = logs[sort];
      std::optional<size_t> source = log.findLast(
          {fences[sort][touch.sort], beforeStep[sort]}, later.bytes, later.op->getLoc(), [&](size_t index) {
            const Access &earlier = log[index];
            return hazardDistance(earlier, later, loop, facts.analysis.scalars()) &&
                   !(touch.sort & storeSorts && waitsInRegisters(later.op, sort, index)) &&
                   !(isInLoop && facts.reach && facts.reach->assumeApart(earlier, touch.access));
          });
      if (source)
        needs.push_back({sort, touch.sort, *source});
    }
  }

  /// Whether `store` cannot start before the entry `index` of the log of `sort` is over.
  bool waitsInRegisters(Operation *store, ScopeAccess sort, size_t index) {
    Operation *earlier = logs[sort][index].op;
    if (sort == ScalarStore)
      return false;
    if (sort == VectorStore && storesInTurn(earlier, store, loop))
      return true;
    const RegisterOrder::Loads &loads = facts.registers.loadsBefore(store);
    if (!loop && loads.contains(earlier))
      return true;
    // A load after a barrier hands that order on, as in a loop that adds to a sum in memory.
    size_t storesOver = 0;
    for (Operation *load : loads)
      if (load->getBlock() == store->getBlock())
        storesOver = std::max(storesOver, storesBeforeLoad.lookup(load));
    if (sort == VectorStore)
      return index < storesOver;
    constexpr size_t storesTried = 8;
    size_t first = firstStoreAfter.lookup(earlier);
    for (size_t next = first; next < std::min(storesOver, first + storesTried); ++next)
      if (Operation *between = logs[VectorStore][next].op;
          between->getBlock() == earlier->getBlock() && !logs[VectorStore][next].mayBeMaskedOff &&
          facts.registers.loadsBefore(between).contains(earlier))
        return true;
    return false;
  }

  void noteAdded(Operation *barrier) {
    own.insert(barrier);
    added = cast<MemBarOp>(barrier);
    beforeAdded = beforeStep;
  }

  /// One barrier of a wider kind costs less than two, so the last one grows if it lies after the source.
  void addBarriers(Operation *step) {
    for (Need need : needs) {
      if (need.source < fences[need.before][need.after])
        continue;
      std::optional<MemBarKind> wider;
      if (added && need.source < beforeAdded[need.before])
        wider =
            barrierBetween(added.getOrdering().before | need.before, added.getOrdering().after | need.after);
      if (wider)
        added.setKind(*wider);
      else if (std::optional<MemBarKind> kind = barrierBetween(need.before, need.after))
        noteAdded(OpBuilder(step).create<MemBarOp>(step->getLoc(), *kind));
      pass(added.getOrdering(), beforeAdded);
    }
  }

  ScopeFacts &facts;
  bool isInLoop;
  Operation *loop = nullptr;
  BySort<AccessLog> logs;
  Fences fences{};
  /// How many accesses of each sort come before the current step, and before the current op in it.
  BySort<size_t> beforeStep{}, position{}, beforeAdded{};
  /// For a load, how many vector stores are over when it runs, and how many come before it.
  DenseMap<Operation *, size_t> storesBeforeLoad, firstStoreAfter;
  SmallVector<Need> needs;
  DenseSet<Operation *> own;
  /// The last of `own` so far.
  MemBarOp added;
};

void fenceOff(Operation *op, ScopeFacts &facts) {
  using enum MemBarKind;
  facts.fencedOff.insert(op);
  if (auto earlier = dyn_cast_or_null<MemBarOp>(op->getPrevNode());
      earlier && earlier->hasAttr(orderedAttrName) && isa_and_nonnull<MemBarOp>(op->getNextNode()))
    return;
  constexpr std::array kinds{VV_ALL, VS_ALL, SV_ALL};
  for (Operation *next : {op, op->getNextNode()}) {
    OpBuilder builder(op->getBlock(), next ? next->getIterator() : op->getBlock()->end());
    for (MemBarKind kind : ArrayRef(kinds).take_front(facts.hasScalarAccesses ? kinds.size() : 1))
      builder.create<MemBarOp>(op->getLoc(), kind)->setAttr(orderedAttrName, builder.getUnitAttr());
  }
}

/// Each level goes through all that lies inside it. Gives how many levels that is.
unsigned orderInside(Operation *owner, ScopeFacts &facts, bool isInLoop) {
  unsigned levels = 0;
  bool isLoop = isa<LoopLikeOpInterface>(owner);
  isInLoop |= isLoop;
  std::optional<BlockOrder> order;
  for (Region &region : owner->getRegions())
    for (Block &block : region) {
      for (Operation &op : block) {
        unsigned inside = op.getNumRegions() ? orderInside(&op, facts, isInLoop) : 0;
        if (caps::orderedLevels.isExceededBy(inside, op.getLoc()))
          fenceOff(&op, facts);
        else
          levels = std::max(levels, inside);
      }
      // The regions of a loop follow each other, and those of a branch do not.
      if (!order || !isLoop)
        order.emplace(facts, isInLoop);
      order->order(block, nullptr);
    }
  if (isLoop && order)
    for (Region &region : owner->getRegions())
      order->order(region.front(), owner);
  return levels + 1;
}

void insertBarriers(VecScopeOp scope) {
  ScopeFacts facts(scope);
  RunTimeReach reach(scope, facts.analysis.scalars());
  facts.reach = &reach;
  orderInside(scope, facts, false);
  Value areApart = scope->hasAttr(orderedAttrName) ? Value() : reach.buildTest();
  if (!areApart)
    return;
  OpBuilder builder(scope);
  auto branch = builder.create<scf::IfOp>(scope.getLoc(), areApart, /*withElseRegion=*/true);
  auto careful = cast<VecScopeOp>(branch.getElseBodyBuilder().clone(*scope));
  scope->moveBefore(branch.thenYield());
  ScopeFacts carefulFacts(careful);
  orderInside(careful, carefulFacts, false);
  scope->setAttr(orderedAttrName, builder.getUnitAttr());
}

struct InsertBarriers : pto::impl::InsertBarriersBase<InsertBarriers> {
  void runOnOperation() override {
    SmallVector<VecScopeOp> scopes;
    getOperation().walk<WalkOrder::PreOrder>([&](VecScopeOp scope) {
      scopes.push_back(scope);
      return WalkResult::skip();
    });
    llvm::for_each(scopes, insertBarriers);
  }
};

} // namespace
