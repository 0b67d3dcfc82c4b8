#include "Memory.h"

#include "pto/Dialect/Physical/SyncOps.h"

using namespace mlir;

namespace pto::opt {

Footprint Footprint::of(Operation *op, AccessAnalysis &analysis) {
  if (op->getNumRegions() || isMemoryEffectFree(op))
    return {};
  bool usesStream = llvm::any_of(op->getOperandTypes(), llvm::IsaPred<AlignType>) ||
                    llvm::any_of(op->getResultTypes(), llvm::IsaPred<AlignType>);
  SmallVector<MemoryEffects::EffectInstance> onRegisters;
  if (auto effects = dyn_cast<MemoryEffectOpInterface>(op))
    effects.getEffectsOnResource(StreamRegisters::get(), onRegisters);
  auto instruction = dyn_cast<Instruction>(op);
  SmallVector<Access, 1> accesses = analysis.of(op);
  if (onRegisters.empty() && accesses.size() == 1)
    return {accesses.front().reads, accesses.front().writes, std::move(accesses.front()), usesStream};
  if (isa<InitAlignOp>(op))
    return {.usesStream = true};
  // A store with no active lane touches nothing.
  if (onRegisters.empty() && accesses.empty() && instruction && !instruction.getAccesses().empty())
    return {.usesStream = usesStream};
  return {.reads = true, .writes = true, .usesStream = !isa<MemBarOp>(op)};
}

std::optional<int32_t> Footprint::distanceTo(const Footprint &other) const {
  if (!access || !other.access || !access->base || !other.access->base)
    return std::nullopt;
  return access->start.distanceTo(other.access->start);
}

bool mayOverlap(const Footprint &a, const Footprint &b, Operation *loop) {
  return !a.access || !b.access || mayOverlap(*a.access, *b.access, loop);
}

std::optional<OffsetOperands> OffsetOperands::of(Operation *op) {
  if (!isa<VldsOp, Vldsx2Op, VstsOp, Vstsx2Op>(op))
    return std::nullopt;
  unsigned at = isa<Vstsx2Op>(op) ? 2 : isa<VstsOp>(op) ? 1 : 0;
  return OffsetOperands{op->getOpOperand(at), op->getOpOperand(at + 1)};
}

unsigned OffsetOperands::elementBytes() const { return pointeeBytes(pointer.get()); }

} // namespace pto::opt
