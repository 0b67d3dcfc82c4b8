#include "Fusion.h"

#include "Readers.h"
#include "pto/Dialect/Core/ScalarOps.h"
#include "pto/Dialect/Core/StructureOps.h"

using namespace mlir;

namespace pto::tiles {

/// A longer chain gains little from one nest over two, and this keeps the search linear.
constexpr size_t mostStepsInNest = 24, mostOpsBetweenSteps = 256;
/// The constants of all nests in a scope compete for its registers.
constexpr size_t mostNestsInScope = 8;

static bool announcesVectorWork(Operation *op) {
  Ordering ordering = orderingOf(op);
  return ordering.kind == Ordering::Kind::SetFlag && ordering.from == Pipe::V;
}

/// Whether earlier steps can wait until after `op`. The flags in `postponed` announce them, and wait too. An
/// op on another pipe that needs one of those steps comes after the wait for such a flag, so it is never
/// passed.
static bool canRunAfter(Operation *op, ArrayRef<Ordering> postponed) {
  Ordering ordering = orderingOf(op);
  switch (ordering.kind) {
  case Ordering::Kind::None:
    return !op->getNumRegions() && (isMemoryEffectFree(op) || isa<LoadOp, LoadScalarOp>(op) ||
                                    (op->hasTrait<IsTileOp>() && pipeOf(op) != Pipe::V));
  case Ordering::Kind::SetFlag:
    return true;
  case Ordering::Kind::WaitFlag:
    return llvm::none_of(postponed, [&](const Ordering &set) {
      return set.from == ordering.from && set.to == ordering.to &&
             (!set.id || !ordering.id || set.id == ordering.id);
    });
  case Ordering::Kind::Barrier:
    return ordering.from != Pipe::All;
  default:
    return false;
  }
}

/// How many of the first `steps` have one domain, and could all run where the last of them stands.
static size_t countNeighbours(ArrayRef<Step> steps) {
  SmallVector<Ordering> postponed;
  size_t count = 1;
  for (; count < std::min(steps.size(), mostStepsInNest) && steps[count].domain.isSameAs(steps[0].domain);
       ++count) {
    size_t passed = 0;
    for (Operation *op = steps[count - 1].op->getNextNode(); op != steps[count].op; op = op->getNextNode()) {
      if (!op || ++passed > mostOpsBetweenSteps || !canRunAfter(op, postponed))
        return count;
      if (announcesVectorWork(op))
        postponed.push_back(orderingOf(op));
    }
  }
  return count;
}

/// Plans one nest for `steps`, which stores only what is read after it.
static std::optional<Nest> planTogether(ArrayRef<Step> steps, const Readers &readers) {
  SmallVector<Step, 0> marked(steps);
  BlockSet live = readers.liveAfter(steps.back());
  SmallVector<const Grid *> later;
  for (Step &step : llvm::reverse(marked)) {
    auto isLive = [&](const Grid &output) {
      return live.meets(output.span(step.domain.most).reach()) &&
             llvm::none_of(later,
                           [&](const Grid *other) { return other->isSameAs(output) && !other->rowLength; });
    };
    Operation *reader = readers.lastTiedTo(step);
    bool isReadInside = !reader || llvm::any_of(steps, [&](const Step &other) { return other.op == reader; });
    step.isTemporary = &step != &marked.back() && isReadInside && llvm::none_of(step.outputs, isLive);
    for (const Grid &output : step.outputs) {
      live.removeWritten(output, step.domain);
      later.push_back(&output);
    }
  }
  return Nest::plan(marked);
}

static void emitAtLastStep(const Nest &nest) {
  Operation *last = nest.steps.back().op, *end = last;
  SmallVector<Operation *> flags;
  for (Operation *op = nest.steps.front().op; op != last; op = op->getNextNode())
    if (announcesVectorWork(op))
      flags.push_back(op);
  for (Operation *flag : flags)
    flag->moveAfter(std::exchange(end, flag));
  nest.emit(last);
}

SmallVector<const Step *> fuse(Operation *function, ArrayRef<Step> steps) {
  Readers readers(function, steps);
  SmallVector<const Step *> alone;
  while (!steps.empty()) {
    // The longest first: a later step may be what makes a troublesome store needless.
    size_t count = countNeighbours(steps);
    std::optional<Nest> nest;
    while (count > 1 && !(nest = planTogether(steps.take_front(count), readers)))
      --count;
    if (nest)
      emitAtLastStep(*nest);
    else
      alone.push_back(&steps.front());
    steps = steps.drop_front(count);
  }
  return alone;
}

void joinScopes(Operation *function, const DenseSet<Operation *> &spared) {
  function->walk([&](Block *block) {
    VecScopeOp open;
    size_t joined = 0;
    for (Operation &op : llvm::make_early_inc_range(*block)) {
      auto scope = spared.contains(&op) ? nullptr : dyn_cast<VecScopeOp>(op);
      if (!scope && !op.getNumRegions() && isMemoryEffectFree(&op))
        continue;
      joined = scope && open && joined < mostNestsInScope ? joined + 1 : 1;
      if (joined > 1) {
        Block &body = scope.getBody().front();
        body.getOperations().splice(body.begin(), open.getBody().front().getOperations());
        scope->setLoc(open.getLoc());
        open.erase();
      }
      open = scope;
    }
  });
}

} // namespace pto::tiles
