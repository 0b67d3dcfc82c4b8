#include "pto/Transforms/Bisheng/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "pto/Dialect/Core/ScalarOps.h"
#include "pto/Dialect/Core/StructureOps.h"
#include "pto/Dialect/Physical/LoadStoreOps.h"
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
    Type blockPointer = PtrType::get(VectorType::get(blockBytes, builder.getI8Type()), Space::UB);
    Value blocks = builder.createOrFold<arith::IndexCastUIOp>(builder.getIndexType(), load.getRepeatStride());
    Value source = builder.create<AddPtrOp>(
        blockPointer, builder.create<CastPtrOp>(blockPointer, load.getSource()), blocks);
    source = builder.create<CastPtrOp>(load.getSource().getType(), source);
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

void repairScope(VecScopeOp scope) {
  usePostUpdateBlockLoads(scope);
  liftScalarFloats(scope);
}

/// While this bit of CTRL is set, the register overrides each conversion's own SAT or NOSAT.
void clearGlobalSaturation(func::FuncOp function) {
  constexpr int64_t globalSaturationBit = 60;
  auto builder = ImplicitLocOpBuilder::atBlockBegin(function.getLoc(), &function.front());
  Value control = builder.create<GetCtrlOp>(builder.getI64Type());
  Value bit = builder.create<arith::ConstantIntOp>(globalSaturationBit, 64);
  builder.create<SetCtrlOp>(builder.create<Sbitset0Op>(builder.getI64Type(), control, bit));
}

bool isVectorPipeBarrier(Operation *op) {
  return isa<BarrierOp, PipeBarrierOp>(op) && op->getAttrOfType<PipeAttr>("pipe").getValue() == Pipe::V;
}

void warnOfChannelMerge(VstsOp store) {
  StoreDist dist = store.getDistOrDefault();
  if (llvm::is_contained({StoreDist::MRG4CHN_B8, StoreDist::MRG2CHN_B8, StoreDist::MRG2CHN_B16}, dist))
    emitWarning(store.getLoc()) << "the specification says that the A5 does not run the mode "
                                << stringifyStoreDist(dist) << "; use pto.vintlv or pto.vstsx2";
}

struct AvoidFaults : pto::impl::AvoidFaultsBase<AvoidFaults> {
  void runOnOperation() override {
    bool choosesSaturation = false;
    // In post-order, so a function comes after its ops.
    getOperation().walk([&](Operation *op) {
      if (auto convert = dyn_cast<VcvtOp>(op))
        choosesSaturation |= (convert.getConversion().flags & VectorConversion::Saturates) != 0;
      else if (auto store = dyn_cast<VstsOp>(op))
        warnOfChannelMerge(store);
      else if (auto scope = dyn_cast<VecScopeOp>(op))
        repairScope(scope);
      else if (isVectorPipeBarrier(op))
        op->erase(); // The A5's vector pipe keeps its own order, and has no such barrier.
      else if (auto function = dyn_cast<func::FuncOp>(op);
               function && std::exchange(choosesSaturation, false))
        clearGlobalSaturation(function);
    });
  }
};

} // namespace
