// A loop whose iterations each wait for the one before leaves the unit idle, and unrolling it does not help.
// Its neighbour, or its own run in the next iteration of an outer loop, can fill the gaps.
#include "pto/Optimizer/Passes.h"

#include "Liveness.h"
#include "Loops.h"
#include "Memory.h"
#include "Scopes.h"
#include "pto/Dialect/Core/Caps.h"

namespace pto {
#define GEN_PASS_DEF_JAMLOOPS
#include "pto/Optimizer/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;
using namespace pto::opt;

namespace {

/// A loop with a hint stays as its author wants it.
bool isMostlyIdle(scf::ForOp loop) {
  SmallVector<Operation *> body = straightBodyOf(loop);
  if (loop.getNumResults() == 0 || !loop->getAttrs().empty() || body.empty() ||
      body.size() > largestChosenBody / 2)
    return false;
  IterationCost cost = IterationCost::of(loop, body);
  return cost.recurrence >= 2 * cost.busiest;
}

/// The registers that `loop` carries, or reads from ops that come after `since`; null means its whole block.
Pressure ownRegistersOf(scf::ForOp loop, Operation *since) {
  llvm::SmallDenseSet<Value> values(loop.getRegionIterArgs().begin(), loop.getRegionIterArgs().end());
  for (Operation &op : *loop.getBody())
    for (Value operand : op.getOperands())
      if (Operation *source = registerOf(operand).getDefiningOp();
          source && source->getBlock() == loop->getBlock() && (!since || since->isBeforeInBlock(source)))
        values.insert(registerOf(operand));
  Pressure own{};
  for (Value value : values)
    if (std::optional<RegisterFile> file = registerFileOf(value))
      ++own[*file];
  return own;
}

/// `first` and `second` are the same loop if it is to be jammed with a copy of itself.
bool fitTogether(scf::ForOp first, scf::ForOp second, const Liveness &liveness) {
  Pressure ofFirst = ownRegistersOf(first, first),
           ofSecond = ownRegistersOf(second, first == second ? nullptr : first.getOperation());
  return llvm::all_of(registerFiles, [&](RegisterFile file) {
    return std::max(liveness.peakIn(first)[file] + ofSecond[file],
                    liveness.peakIn(second)[file] + ofFirst[file]) <= capacity[file];
  });
}

/// The ops between the loops that `second` needs, in order; nothing if it cannot run beside `first`.
std::optional<SmallVector<Operation *>> inputsToMove(scf::ForOp first, scf::ForOp second) {
  MemoryAnalysis memory;
  DenseSet<Operation *> needed;
  std::vector<Footprint> moving;
  auto move = [&](Operation *op) {
    for (Value operand : op->getOperands())
      needed.insert(operand.getDefiningOp());
    if (Footprint footprint = memory.footprintOf(op); footprint.isAccess() || footprint.usesStream)
      moving.push_back(std::move(footprint));
  };
  auto canPass = [&](Operation &op) {
    Footprint footprint = memory.footprintOf(&op);
    return !caps::jammedAccesses.isExceededBy(moving.size(), second.getLoc()) &&
           llvm::none_of(moving, [&](const Footprint &other) { return conflict(footprint, other); });
  };
  second->walk(move);
  SmallVector<Operation *> inputs;
  for (Operation *op = second->getPrevNode(); op != first; op = op->getPrevNode()) {
    if (needed.contains(op)) {
      move(op);
      inputs.push_back(op);
    } else if (!canPass(*op)) {
      return std::nullopt;
    }
  }
  if (needed.contains(first) || !llvm::all_of(*first.getBody(), canPass))
    return std::nullopt;
  std::reverse(inputs.begin(), inputs.end());
  return inputs;
}

/// No op between the two has a region.
bool jam(scf::ForOp first, scf::ForOp second) {
  constexpr unsigned boundsAndStep = 3;
  if (!llvm::equal(first->getOperands().take_front(boundsAndStep),
                   second->getOperands().take_front(boundsAndStep)))
    return false;
  std::optional<SmallVector<Operation *>> inputs = inputsToMove(first, second);
  if (!inputs)
    return false;
  for (Operation *op : *inputs)
    op->moveBefore(first);

  SmallVector<Value> initial(first.getInitArgs()), yielded;
  llvm::append_range(initial, second.getInitArgs());
  auto both = OpBuilder(first).create<scf::ForOp>(first.getLoc(), first.getLowerBound(),
                                                  first.getUpperBound(), first.getStep(), initial);
  for (scf::ForOp loop : {first, second}) {
    loop->replaceAllUsesWith(both.getResults().slice(yielded.size(), loop.getNumResults()));
    loop.getInductionVar().replaceAllUsesWith(both.getInductionVar());
    for (auto [own, shared] :
         llvm::zip_first(loop.getRegionIterArgs(), both.getRegionIterArgs().drop_front(yielded.size())))
      own.replaceAllUsesWith(shared);
    llvm::append_range(yielded, loop.getYieldedValues());
    loop.getBody()->getTerminator()->erase();
    both.getBody()->getOperations().splice(both.getBody()->end(), loop.getBody()->getOperations());
    loop.erase();
  }
  OpBuilder::atBlockEnd(both.getBody()).create<scf::YieldOp>(both.getLoc(), yielded);
  return true;
}

void unrollAndJam(scf::ForOp outer) {
  unrollBy(outer, 2, [](scf::ForOp unrolled) {
    auto copies = llvm::to_vector(unrolled.getOps<scf::ForOp>());
    return jam(copies[0], copies[1]);
  });
}

void jamLoopsIn(VecScopeOp scope) {
  // All choices come first, while the analysis holds. No two of them share a loop.
  std::optional<Liveness> liveness;
  auto pays = [&](Operation *a, Operation *b) {
    auto first = dyn_cast<scf::ForOp>(a), second = dyn_cast<scf::ForOp>(b);
    return first && second && isMostlyIdle(first) && (first == second || isMostlyIdle(second)) &&
           fitTogether(first, second, liveness ? *liveness : liveness.emplace(scope));
  };
  SmallVector<std::pair<scf::ForOp, scf::ForOp>> neighbours;
  SmallVector<scf::ForOp> nests;
  scope.walk([&](Block *block) {
    SmallVector<Operation *> inner;
    for (Operation &op : *block)
      if (op.getNumRegions())
        inner.push_back(&op);
    auto outer = dyn_cast<scf::ForOp>(block->getParentOp());
    if (inner.size() == 1 && outer && outer->getAttrs().empty() &&
        block->getOperations().size() <= largestChosenBody / 2 && pays(inner[0], inner[0]))
      nests.push_back(outer);
    for (size_t at = 1; at < inner.size(); ++at)
      if (pays(inner[at - 1], inner[at])) {
        neighbours.emplace_back(inner[at - 1], inner[at]);
        ++at;
      }
  });
  for (auto [first, second] : neighbours)
    jam(first, second);
  llvm::for_each(nests, unrollAndJam);
}

struct JamLoops : pto::impl::JamLoopsBase<JamLoops> {
  void runOnOperation() override { forEachScope(getOperation(), jamLoopsIn); }
};

} // namespace
