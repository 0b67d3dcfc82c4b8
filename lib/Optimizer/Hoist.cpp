#include "pto/Optimizer/Passes.h"

#include "Liveness.h"
#include "Loops.h"
#include "Memory.h"
#include "Scopes.h"
#include "pto/Dialect/Core/Caps.h"
#include "pto/Transforms/Speculation.h"

namespace pto {
#define GEN_PASS_DEF_HOIST
#include "pto/Optimizer/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;
using namespace pto::opt;

namespace {

/// Visits each op once, and moves it straight to its final place.
class Hoister {
public:
  explicit Hoister(VecScopeOp scope) : liveness(scope) {}

  /// No op may rise above the depth `floor`: it would leave a branch.
  void visit(Block &block, unsigned floor) {
    unsigned depth = parents.size();
    depths[&block] = depth;
    for (Operation &op : llvm::make_early_inc_range(block)) {
      if (op.getNumRegions() == 0) {
        if (depth > floor && !op.hasTrait<OpTrait::IsTerminator>())
          hoist(&op, floor);
        continue;
      }
      if (depth == 0)
        live = liveness.peakIn(&op);
      parents.push_back(&op);
      for (Region &region : op.getRegions())
        for (Block &inner : region)
          visit(inner, isa<scf::ForOp>(op) ? floor : depth + 1);
      parents.pop_back();
    }
  }

private:
  void hoist(Operation *op, unsigned floor) {
    unsigned target = floor;
    for (Value operand : op->getOperands())
      target = std::max(target, depths.lookup(operand.getParentBlock()));
    if (target < parents.size() && !canSpeculate(op))
      target = depthWithoutSpeculation(op, target);
    if (target < parents.size() && takeRegisters(op))
      op->moveBefore(parents[target]);
  }

  /// A division or a load leaves only loops that surely run it, and that cannot change what it reads.
  unsigned depthWithoutSpeculation(Operation *op, unsigned target) {
    unsigned depth = parents.size();
    if (!isa<VldsOp, Vldsx2Op, VsldbOp>(op) && !isMemoryEffectFree(op))
      return depth;
    Footprint footprint = memory.footprintOf(op);
    for (; depth > target && !caps::hoistedLoops.isExceededBy(parents.size() - depth + 1, op->getLoc());
         --depth) {
      auto loop = cast<scf::ForOp>(parents[depth - 1]);
      if (tripCountOf(loop).value_or(0) == 0 || llvm::any_of(writesIn(loop), [&](const Footprint &write) {
            return footprint.reads && mayOverlap(write, footprint, loop);
          }))
        break;
    }
    return depth;
  }

  /// A barrier counts as a write to anywhere, and so does a loop too large to search.
  ArrayRef<Footprint> writesIn(scf::ForOp loop) {
    auto [entry, isNew] = writes.try_emplace(loop);
    if (!isNew)
      return entry->second;
    std::vector<Footprint> &found = entry->second;
    size_t count = 0;
    WalkResult search = loop.walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (Footprint footprint = memory.footprintOf(op); footprint.writes)
        found.push_back(std::move(footprint));
      return caps::searchedLoopOps.isExceededBy(++count, loop.getLoc()) ||
                     caps::searchedLoopStores.isExceededBy(found.size(), loop.getLoc())
                 ? WalkResult::interrupt()
                 : WalkResult::advance();
    });
    if (search.wasInterrupted())
      found = {Footprint{.writes = true}};
    return found;
  }

  /// Hoisted values are live throughout the nest, unless they only feed another hoisted op.
  bool takeRegisters(Operation *op) {
    if (isRegisterCast(op))
      return true;
    Pressure after = live;
    for (Value result : op->getResults())
      if (std::optional<RegisterFile> file = registerFileOf(result))
        ++after[*file];
    for (Value operand : op->getOperands())
      if (std::optional<RegisterFile> file = registerFileOf(operand); file && operand.hasOneUse() &&
                                                                      !operand.getDefiningOp<VbitcastOp>() &&
                                                                      !operand.getDefiningOp<PbitcastOp>())
        --after[*file];
    for (RegisterFile file : registerFiles)
      if (after[file] > std::max(live[file], roomForReuse[file]))
        return false;
    live = after;
    return true;
  }

  Liveness liveness;
  MemoryAnalysis memory;
  /// The ops around the current block, outermost first.
  SmallVector<Operation *> parents;
  DenseMap<Block *, unsigned> depths;
  DenseMap<Operation *, std::vector<Footprint>> writes;
  /// The most that is live in the current outermost op.
  Pressure live{};
};

struct Hoist : pto::impl::HoistBase<Hoist> {
  void runOnOperation() override {
    forEachScope(getOperation(), [](VecScopeOp scope) {
      if (llvm::any_of(scope.getBody().front(), [](Operation &op) { return op.getNumRegions(); }))
        Hoister(scope).visit(scope.getBody().front(), 0);
    });
  }
};

} // namespace
