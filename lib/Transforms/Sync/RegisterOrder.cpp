#include "RegisterOrder.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "pto/Analysis/Flow.h"
#include "pto/Analysis/VectorOps.h"
#include "pto/Dialect/Core/Caps.h"
#include "pto/Dialect/Core/StructureOps.h"
#include "pto/Dialect/Physical/ArithmeticOps.h"
#include "pto/Dialect/Physical/LoadStoreOps.h"
#include "pto/Dialect/Physical/ShuffleOps.h"

using namespace mlir;
using namespace pto;
using namespace pto::sync;

/// Unrolling can make a select's mask a constant, and the optimiser then drops an operand. That is harmless
/// if the operand is a load with no other use, since the load goes too.
static bool mayBeDropped(OpOperand &operand) {
  // An interleave and its inverse cancel.
  if (Operation *source = registerOf(operand.get()).getDefiningOp();
      isa<VintlvOp, VdintlvOp>(operand.getOwner()))
    return isa_and_nonnull<VintlvOp, VdintlvOp>(source) && source->getName() != operand.getOwner()->getName();
  auto select = dyn_cast<VselOp>(operand.getOwner());
  if (!select || isa<MaskType>(operand.get().getType()))
    return false;
  if (Operation *test = registerOf(select.getMask()).getDefiningOp(); isa_and_nonnull<VcmpOp, VcmpsOp>(test))
    if (!isa_and_nonnull<VciOp>(registerOf(test->getOperand(0)).getDefiningOp()))
      return false;
  return !operand.get().hasOneUse() || !operand.get().getDefiningOp<VldsOp>();
}

bool RegisterOrder::collect(ValueRange values, Loads &loads, Value carried) {
  llvm::SmallSetVector<Value, 16> sources;
  sources.insert(values.begin(), values.end());
  for (size_t next = 0; next < sources.size(); ++next) {
    Operation *op = sources[next].getDefiningOp();
    if (!op || !op->getParentOfType<VecScopeOp>())
      continue;
    if (caps::storeSources.isExceededBy(++visited, op->getLoc()))
      break;
    if (auto loop = dyn_cast<scf::ForOp>(op)) {
      // Only an accumulator holds on to the loads of every trip.
      unsigned index = cast<OpResult>(sources[next]).getResultNumber();
      Loads inside;
      if (!collect(loop.getYieldedValues()[index], inside, loop.getRegionIterArgs()[index]))
        continue;
      for (Operation *load : inside)
        if (op->isAncestor(load))
          loads.insert(load);
      sources.insert(loop.getInitArgs()[index]);
    } else if (!op->getNumRegions()) {
      if (hasEffect<MemoryEffects::Read>(op))
        loads.insert(op);
      for (OpOperand &operand : op->getOpOperands())
        if (!mayBeDropped(operand))
          sources.insert(operand.get());
    }
  }
  return carried && sources.contains(carried);
}

const RegisterOrder::Loads &RegisterOrder::loadsBefore(Operation *store) {
  std::unique_ptr<Loads> &loads = found[store];
  if (!loads) {
    loads = std::make_unique<Loads>();
    visited = 0;
    collect(store->getOperands(), *loads, nullptr);
  }
  return *loads;
}

/// The `init_align` of the stream that `store` continues; null if there is none, or several.
static Operation *startOfStream(Operation *store) {
  llvm::SmallSetVector<Value, 8> states;
  auto follow = [&](Operation *op) {
    for (Value operand : op->getOperands())
      if (isa<AlignType>(operand.getType()))
        states.insert(operand);
  };
  follow(store);
  Operation *start = nullptr;
  for (size_t next = 0; next < states.size(); ++next) {
    Operation *op = states[next].getDefiningOp();
    if (caps::storeSources.isExceededBy(next, store->getLoc()))
      return nullptr;
    if (isa_and_nonnull<InitAlignOp>(op)) {
      if (std::exchange(start, op))
        return nullptr;
    } else if (op && !op->getNumRegions()) {
      follow(op);
    } else {
      for (Value source : flowsInto(states[next]))
        states.insert(source);
    }
  }
  return start;
}

bool pto::sync::storesInTurn(Operation *first, Operation *second, Operation *loop) {
  auto isSameInBoth = [&](Value value) { return !loop || !isDefinedIn(value, loop); };
  if (isa<VstsOp, VsstbOp, VscatterOp>(first) && isa<VstsOp, VsstbOp, VscatterOp>(second)) {
    Value stored = registerOf(first->getOperand(0));
    return stored == registerOf(second->getOperand(0)) && isSameInBoth(stored);
  }
  Operation *start = startOfStream(second);
  return start && start == startOfStream(first) && isSameInBoth(start->getResult(0));
}
