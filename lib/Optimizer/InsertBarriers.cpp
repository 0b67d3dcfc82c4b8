#include "pto/Optimizer/Passes.h"

#include "Memory.h"
#include "Scopes.h"
#include "pto/Dialect/Core/ScalarOps.h"
#include "pto/Dialect/Physical/SyncOps.h"

namespace pto {
#define GEN_PASS_DEF_INSERTBARRIERS
#include "pto/Optimizer/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;
using namespace pto::opt;

namespace {

/// Whether each trip of `loop` loads past all that the trips before it stored, as an in-place update does.
bool staysAhead(const Footprint &load, const Footprint &store, Operation *loop) {
  auto counted = dyn_cast_or_null<scf::ForOp>(loop);
  APInt step;
  if (!counted || !matchPattern(counted.getStep(), m_ConstantInt(&step)) || !step.isIntN(31) || !load.start ||
      !store.start)
    return false;
  std::optional<int32_t> distance = store.start->distanceTo(*load.start);
  int64_t advance = 0;
  for (const Address::Term &term : load.start->terms) {
    if (term.value == counted.getInductionVar())
      advance = static_cast<int32_t>(term.factor) * step.getSExtValue();
    else if (isDefinedIn(term.value, loop))
      return false;
  }
  return distance && advance > 0 && *distance + advance >= store.bytes;
}

enum class Accessor : uint8_t { None, Vector, Scalar };

Accessor accessorOf(Operation *op) {
  if (isa<LoadOp, LoadScalarOp, StoreOp, StoreScalarOp>(op))
    return cast<PtrType>(op->getOperand(0).getType()).getSpace() == Space::UB ? Accessor::Scalar
                                                                              : Accessor::None;
  bool movesVectors = llvm::any_of(op->getOperandTypes(), llvm::IsaPred<VRegType, MaskType, AlignType>) ||
                      llvm::any_of(op->getResultTypes(), llvm::IsaPred<VRegType, MaskType, AlignType>);
  return movesVectors ? Accessor::Vector : Accessor::None;
}

/// A way for a load to pass a store, and the two barriers that prevent it.
struct Hazard {
  Accessor store, load;
  MemBarKind barrier, widerBarrier;
};
constexpr Hazard hazards[] = {{Accessor::Vector, Accessor::Vector, MemBarKind::VST_VLD, MemBarKind::VV_ALL},
                              {Accessor::Vector, Accessor::Scalar, MemBarKind::VST_LD, MemBarKind::VS_ALL},
                              {Accessor::Scalar, Accessor::Vector, MemBarKind::ST_VLD, MemBarKind::SV_ALL}};

class BarrierInserter {
public:
  explicit BarrierInserter(Hazard hazard) : hazard(hazard) {}

  void run(VecScopeOp scope) {
    Pending pending;
    visit(scope.getBody().front(), pending);
  }

private:
  struct Store {
    Footprint footprint;
    /// Null for the one that stands for too many.
    Operation *op = nullptr;
    /// The loop in whose earlier trips it ran, or null.
    Operation *loop = nullptr;

    bool operator==(const Store &other) const { return op == other.op && loop == other.loop; }
  };
  /// The stores that may have run since the last barrier.
  using Pending = SmallVector<Store, 0>;

  static void add(Pending &pending, const Store &store) {
    constexpr size_t most = 64;
    if (pending.size() == most)
      pending = {Store{{.writes = true}}};
    else if (!llvm::is_contained(pending, store))
      pending.push_back(store);
  }

  /// As much of it as concerns the hazard.
  Footprint footprintOf(Operation *op) {
    Accessor accessor = accessorOf(op);
    Footprint footprint = accessor == Accessor::None ? Footprint() : memory.footprintOf(op);
    footprint.reads &= accessor == hazard.load;
    footprint.writes &= accessor == hazard.store;
    return footprint;
  }

  void visitRegions(Operation *op, Pending &pending) {
    if (!isa<scf::IfOp>(op))
      op->walk([&](Operation *inner) {
        if (Footprint footprint = footprintOf(inner); footprint.writes)
          add(pending, {footprint, inner, op});
      });
    Pending atEntry = pending;
    for (Region &region : op->getRegions())
      for (Block &block : region) {
        Pending inside = isa<scf::IfOp>(op) ? atEntry : pending;
        visit(block, inside);
        for (const Store &store : inside)
          if (!store.loop)
            add(pending, store);
      }
  }

  void visit(Block &block, Pending &pending) {
    for (Operation &op : block) {
      if (auto barrier = dyn_cast<MemBarOp>(op)) {
        if (barrier.getKind() == hazard.barrier || barrier.getKind() == hazard.widerBarrier)
          pending.clear();
      } else if (op.getNumRegions()) {
        visitRegions(&op, pending);
      } else {
        Footprint footprint = footprintOf(&op);
        if (footprint.reads && llvm::any_of(pending, [&](const Store &store) {
              return mayOverlap(store.footprint, footprint, store.loop) &&
                     !(store.loop && store.loop->isAncestor(&op) &&
                       staysAhead(footprint, store.footprint, store.loop));
            })) {
          OpBuilder(&op).create<MemBarOp>(op.getLoc(), hazard.barrier);
          pending.clear();
        }
        if (footprint.writes)
          add(pending, {footprint, &op});
      }
    }
  }

  Hazard hazard;
  MemoryAnalysis memory;
};

struct InsertBarriers : pto::impl::InsertBarriersBase<InsertBarriers> {
  void runOnOperation() override {
    getOperation().walk([](VecScopeOp scope) {
      for (Hazard hazard : hazards)
        BarrierInserter(hazard).run(scope);
    });
  }
};

} // namespace
