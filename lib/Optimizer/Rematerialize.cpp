#include "pto/Optimizer/Passes.h"

#include "Liveness.h"
#include "Scopes.h"
#include "pto/Analysis/VectorOps.h"
#include "pto/Dialect/Physical/PredicateOps.h"
#include "pto/Dialect/Physical/ShuffleOps.h"

namespace pto {
#define GEN_PASS_DEF_REMATERIALIZE
#include "pto/Optimizer/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;
using namespace pto::opt;

namespace {

/// Uses no further apart than this share a copy.
constexpr int copyReach = 6;

/// A vci counts only with `ramps`, as each costs a protected base.
bool isCheapToRebuild(Value value, bool ramps) {
  Operation *op = value.getDefiningOp();
  return op && (op->hasTrait<CheapToRebuild>() || (ramps && isa<VciOp>(op)));
}

/// The instructions' uses of `value` and of its casts, and then those casts, innermost last.
void collectUses(Value value, SmallVectorImpl<OpOperand *> &uses, SmallVectorImpl<Operation *> &casts) {
  SmallVector<Value> pending{value};
  while (!pending.empty())
    for (OpOperand &use : pending.pop_back_val().getUses()) {
      if (!isRegisterCast(use.getOwner())) {
        uses.push_back(&use);
        continue;
      }
      casts.push_back(use.getOwner());
      pending.push_back(use.getOwner()->getResult(0));
    }
}

struct Rebuildable {
  const Liveness::Range *range;
  SmallVector<OpOperand *> uses;
  SmallVector<Operation *> casts;
};

/// Sweeps the scope. Wherever `file` overflows, it gives up the live values with the fewest uses.
std::vector<Rebuildable> chooseVictims(const Liveness &liveness, RegisterFile file, bool ramps) {
  std::vector<Rebuildable> live, victims;
  auto isDearer = [](const Rebuildable &a, const Rebuildable &b) {
    return std::pair(a.uses.size(), a.range) > std::pair(b.uses.size(), b.range);
  };
  std::vector<int> victimsEnding(liveness.ops.size());
  int relief = 0;
  auto next = liveness.ranges.begin();
  for (int at = 0; at < std::ssize(liveness.ops); relief -= victimsEnding[at++]) {
    for (; next != liveness.ranges.end() && next->first <= at; ++next) {
      if (next->file != file || !isCheapToRebuild(next->value, ramps))
        continue;
      Rebuildable candidate{&*next, {}, {}};
      collectUses(next->value, candidate.uses, candidate.casts);
      // A value in constant use would be live all the same.
      if (std::ssize(candidate.uses) * copyReach / 2 > next->last - next->first)
        continue;
      live.push_back(std::move(candidate));
      std::push_heap(live.begin(), live.end(), isDearer);
    }
    // Once anything is rebuilt, the copies need a register.
    while (!live.empty() && liveness.pressure[at][file] - relief + (relief > 0) > capacity[file]) {
      std::pop_heap(live.begin(), live.end(), isDearer);
      if (int last = live.back().range->last; last >= at) {
        ++relief;
        ++victimsEnding[last];
        victims.push_back(std::move(live.back()));
      }
      live.pop_back();
    }
  }
  return victims;
}

void rebuildAtUses(Rebuildable &victim, const Liveness &liveness) {
  auto positionOf = [&](OpOperand *use) { return liveness.positionOf(use->getOwner()); };
  llvm::sort(victim.uses, [&](OpOperand *a, OpOperand *b) { return positionOf(a) < positionOf(b); });
  Operation *original = victim.range->value.getDefiningOp(), *copy = nullptr;
  int madeAt = 0;
  for (OpOperand *use : victim.uses) {
    OpBuilder builder(use->getOwner());
    if (!copy || copy->getBlock() != builder.getBlock() || positionOf(use) - madeAt > copyReach) {
      copy = builder.clone(*original);
      madeAt = positionOf(use);
    }
    use->set(castTo(builder, copy->getResult(0), use->get().getType()));
  }
}

struct Rematerialize : pto::impl::RematerializeBase<Rematerialize> {
  using RematerializeBase::RematerializeBase;

  void runOnOperation() override {
    forEachScope(getOperation(), [&](VecScopeOp scope) {
      Liveness liveness(scope);
      Pressure peak = peakOf(liveness.pressure);
      for (RegisterFile file : registerFiles) {
        if (peak[file] <= capacity[file])
          continue;
        for (Rebuildable &victim : chooseVictims(liveness, file, ramps)) {
          rebuildAtUses(victim, liveness);
          // pto-simplify would merge the copies again, so nothing cleans up after this pass.
          for (Operation *cast : llvm::reverse(victim.casts))
            cast->erase();
          if (Operation *original = victim.range->value.getDefiningOp(); original->use_empty())
            original->erase();
        }
      }
    });
  }
};

} // namespace
