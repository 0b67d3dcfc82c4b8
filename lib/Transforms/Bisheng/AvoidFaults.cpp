#include "pto/Transforms/Bisheng/Passes.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "pto/Dialect/Core/ScalarOps.h"
#include "pto/Dialect/Core/StructureOps.h"
#include "pto/Dialect/Physical/DMAOps.h"
#include "pto/Dialect/Physical/LoadStoreOps.h"
#include "pto/Dialect/Physical/ShuffleOps.h"
#include "pto/Dialect/Physical/SyncOps.h"
#include "pto/Dialect/Physical/VectorBuilder.h"
#include "pto/Transforms/Speculation.h"

namespace pto {
#define GEN_PASS_DEF_AVOIDFAULTS
#include "pto/Transforms/Bisheng/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;

namespace {

/// A plain vsldb after a dense load of the same address returns the wrong data; the post-update form does
/// not.
void usePostUpdateBlockLoads(VecScopeOp scope) {
  SmallVector<VsldbOp> plainLoads;
  bool hasDenseLoad = false;
  scope.walk([&](Operation *op) {
    hasDenseLoad |= isa<VldsOp, Vldsx2Op, VldusOp>(op);
    if (auto load = dyn_cast<VsldbOp>(op); load && !load.getUpdatedBase())
      plainLoads.push_back(load);
  });
  if (!hasDenseLoad)
    return;
  for (VsldbOp load : plainLoads) {
    VectorBuilder builder(load);
    // The post-update form adds its repeat stride after the access, so add it to the pointer instead.
    Value blocks = builder.castUnsigned(load.getRepeatStride(), builder.getIndexType());
    Value source = builder.advanceBytes(load.getSource(), builder.mul(blocks, blockBytes));
    auto post =
        builder.create<VsldbOp>(load.getResult().getType(), source.getType(), source, load.getBlockStride(),
                                builder.create<arith::ConstantIntOp>(0, 16), load.getMask());
    load.getResult().replaceAllUsesWith(post.getResult());
    load.erase();
  }
}

/// Bisheng refuses a scalar float cast in a scope, so float ops go before it, with their inputs, if they can.
void liftScalarFloats(VecScopeOp scope) {
  SetVector<Operation *> invariant;
  DenseSet<Location> warned;
  auto isReadyOutside = [&](Value value) {
    return invariant.contains(value.getDefiningOp()) ||
           !scope->isAncestor(value.getParentRegion()->getParentOp());
  };
  scope.walk([&](Operation *op) {
    using namespace arith;
    if (usesVectorUnit(op) || op->getNumRegions() || !op->getNumResults())
      return;
    bool mayRunFirst = op->getParentOp() == scope ? isMemoryEffectFree(op) : canSpeculate(op);
    if (mayRunFirst && llvm::all_of(op->getOperands(), isReadyOutside))
      invariant.insert(op);
    else if (isa<SIToFPOp, UIToFPOp, FPToSIOp, FPToUIOp, ExtFOp, TruncFOp>(op) &&
             warned.insert(op->getLoc()).second)
      emitWarning(op->getLoc(), "Bisheng may refuse this scalar float cast inside a vector scope; "
                                "compute it before the scope, or convert a vector with pto.vcvt");
  });
  // Users come first, so that an input of a lifted op shows by its use outside.
  Operation *next = scope;
  for (Operation *op : llvm::reverse(invariant)) {
    if (llvm::any_of(op->getOperandTypes(), llvm::IsaPred<FloatType>) ||
        llvm::any_of(op->getResultTypes(), llvm::IsaPred<FloatType>) ||
        llvm::any_of(op->getUsers(),
                     [&](Operation *user) { return user->getBlock() == scope->getBlock(); })) {
      op->moveBefore(next);
      next = op;
    }
  }
}

/// A vsqz hands its count to the next vstur through one register, so the two must alternate. A vstur that has
/// a branch, a loop or another such op between it and its vsqz gets a vsqz of its own.
void pairSqueezesWithStores(Block *block) {
  Operation *waiting = nullptr;
  for (Operation &op : *block) {
    if (auto store = dyn_cast<VsturOp>(op)) {
      if (auto squeeze = store.getValue().getDefiningOp<VsqzOp>(); squeeze && squeeze != waiting) {
        store.getValueMutable().assign(OpBuilder(store).clone(*squeeze)->getResult(0));
        if (squeeze->use_empty())
          squeeze->erase();
      }
    }
    if (isa<VsqzOp, VsturOp>(op) || op.getNumRegions())
      waiting = &op;
  }
}

void repairScope(VecScopeOp scope) {
  scope->walk(pairSqueezesWithStores);
  usePostUpdateBlockLoads(scope);
  liftScalarFloats(scope);
}

constexpr StringLiteral guardsSortAttrName = "pto.guards_sort";

/// The A5 may run a sort of no repeats all the same, so such a sort is skipped.
void skipIfNoRepeats(Operation *sort) {
  Value operand = sort->getOperands().back();
  // A merge has its repeats in the low byte of a control word.
  int64_t field = isa<Vmrgsort4Op>(sort) ? UINT8_MAX : -1;
  if (std::optional<int64_t> known = getConstantIntValue(operand)) {
    if ((*known & field) == 0)
      sort->erase();
    return;
  }
  if (auto branch = dyn_cast<scf::IfOp>(sort->getParentOp()); branch && branch->hasAttr(guardsSortAttrName))
    return;
  ScalarBuilder builder(sort);
  Value any = builder.cmp(arith::CmpIPredicate::ne, builder.bitAnd(operand, field), 0);
  auto branch = builder.create<scf::IfOp>(any);
  branch->setAttr(guardsSortAttrName, builder.getUnitAttr());
  sort->moveBefore(branch.thenYield());
}

bool isVectorPipeBarrier(Operation *op) {
  return isa<BarrierOp, PipeBarrierOp>(op) && op->getAttrOfType<PipeAttr>("pipe").getValue() == Pipe::V;
}

struct AvoidFaults : pto::impl::AvoidFaultsBase<AvoidFaults> {
  void runOnOperation() override {
    getOperation().walk([&](Operation *op) {
      if (auto scope = dyn_cast<VecScopeOp>(op))
        repairScope(scope);
      else if (isVectorPipeBarrier(op))
        op->erase(); // The A5's vector pipe keeps its own order, and has no such barrier.
      else if (isa<VbitsortOp, Vmrgsort4Op>(op))
        skipIfNoRepeats(op);
    });
  }
};

} // namespace
