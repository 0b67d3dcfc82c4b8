#include "Emit.h"

#include "pto/Dialect/Physical/SyncOps.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace pto;
using namespace pto::sync;

namespace {

/// When work may run, in positions of the text. Work in a loop may run at any position in the loop.
struct Span {
  unsigned first = ~0U, last = 0;
};

/// What copies do to one argument.
struct Copies {
  unsigned firstWrite = ~0U, lastAccess = 0;
};

enum class Flush { No, IfOverlapping, Always };

/// Gives each piece of work its span.
void findSpans(Step &step, unsigned &position, SmallVectorImpl<std::pair<Step *, Span>> &spans) {
  unsigned first = ++position;
  size_t inside = spans.size();
  if (step.kind == Step::Kind::For || step.kind == Step::Kind::While) {
    forEachStep(step, [&](Step &inner) { spans.emplace_back(&inner, Span{}); });
    for (auto &entry : llvm::drop_begin(spans, inside))
      entry.second = {first, first + 1};
    ++position;
    return;
  }
  spans.emplace_back(&step, Span{first, first});
  for (Sequence &body : step.bodies)
    for (Step &inner : body.steps)
      findSpans(inner, position, spans);
}

void flushLineOf(Operation *access, ScalarBuilder &builder) {
  auto parts = cast<Instruction>(access).getAccesses().front();
  Value line = builder.advance(parts.base, builder.index(access->getOperand(1)));
  builder.create<DcciOp>(line, CacheScopeAttr::get(builder.getContext(), CacheScope::Line),
                         CacheTargetAttr());
  builder.create<DsbOp>(DsbDomain::DDR);
}

} // namespace

void pto::sync::flushSharedLines(Kernel &kernel, bool coversPhysicalOps, OverlapGuard *guard) {
  SmallVector<std::pair<Step *, Span>> spans;
  unsigned position = 0;
  findSpans(kernel.root, position, spans);

  // A null argument stands for pointers that may lead anywhere.
  llvm::MapVector<Value, Copies> copies;
  for (auto [step, span] : spans) {
    if (step->isCached || !(step->isTileOp || coversPhysicalOps))
      continue;
    for (const Access &access : step->accesses) {
      if (access.memory != chip::Memory::GM)
        continue;
      Copies &found = copies[access.buffer.argument()];
      found.lastAccess = std::max(found.lastAccess, span.last);
      if (access.writes)
        found.firstWrite = std::min(found.firstWrite, span.first);
    }
  }

  for (auto [step, span] : spans) {
    if (!step->isCached)
      continue;
    const Access &access = step->accesses.front();
    Flush before = Flush::No, after = Flush::No;
    for (auto [argument, found] : copies) {
      Value own = access.buffer.argument();
      Flush need = !own || !argument || own == argument ? Flush::Always
                   : guard                              ? Flush::IfOverlapping
                                                        : Flush::No;
      if (found.firstWrite < span.last)
        before = std::max(before, need);
      if (access.writes && found.lastAccess > span.first)
        after = std::max(after, need);
    }
    Operation *op = step->op;
    for (auto [flush, next] : {std::pair(before, op), std::pair(after, op->getNextNode())}) {
      ScalarBuilder builder(op);
      builder.moveBefore(next, op->getLoc());
      if (flush == Flush::Always)
        flushLineOf(op, builder);
      else if (flush == Flush::IfOverlapping)
        guard->guard(builder, [&] { flushLineOf(op, builder); });
    }
  }
}
