#include "pto/Transforms/Normalize/Passes.h"

#include "mlir/Conversion/ControlFlowToSCF/ControlFlowToSCF.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Transforms/RegionUtils.h"
#include "pto/Dialect/Core/Limits.h"
#include "pto/Dialect/Core/ScalarOps.h"
#include "pto/Dialect/Core/StructureOps.h"
#include "pto/Transforms/Regions.h"
#include "llvm/ADT/TypeSwitch.h"

namespace pto {
#define GEN_PASS_DEF_STRUCTURECONTROLFLOW
#include "pto/Transforms/Normalize/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;

namespace {

struct BranchLifting : ControlFlowToSCFTransformation {
  Value getUndefValue(Location location, OpBuilder &builder, Type type) override {
    return builder.create<UndefOp>(location, type);
  }

  /// An endless loop needs a terminator after it all the same.
  FailureOr<Operation *> createUnreachableTerminator(Location location, OpBuilder &builder,
                                                     Region &region) override {
    auto function = dyn_cast<func::FuncOp>(region.getParentOp());
    SmallVector<Value> values;
    for (Type type :
         function ? TypeRange(function.getResultTypes()) : TypeRange(region.getParentOp()->getResults()))
      values.push_back(getUndefValue(location, builder, type));
    if (function)
      return builder.create<func::ReturnOp>(location, values).getOperation();
    return builder.create<scf::YieldOp>(location, values).getOperation();
  }
};

LogicalResult liftBranches(Region &region) {
  if (region.empty() || region.hasOneBlock())
    return success();
  IRRewriter rewriter(region.getContext());
  (void)eraseUnreachableBlocks(rewriter, region);
  BranchLifting lifting;
  DominanceInfo dominance;
  if (failed(transformCFGToSCF(region, lifting, dominance)))
    return failure();
  if (!region.hasOneBlock())
    return region.getParentOp()->emitOpError("has branches that cannot be turned into loops and conditions");
  return success();
}

void switchToConditions(scf::IndexSwitchOp op) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  if (op.getCases().empty())
    return replaceWithBody(op, op.getDefaultBlock());
  Region *rest = nullptr;
  for (auto [number, body] : llvm::zip(op.getCases(), op.getCaseRegions())) {
    if (rest)
      builder.createBlock(rest);
    Value matches = builder.create<arith::CmpIOp>(arith::CmpIPredicate::eq, op.getArg(),
                                                  builder.create<arith::ConstantIndexOp>(number));
    auto branch = builder.create<scf::IfOp>(op.getResultTypes(), matches, /*addThenBlock=*/false,
                                            /*addElseBlock=*/false);
    branch.getThenRegion().takeBody(body);
    if (rest)
      builder.create<scf::YieldOp>(branch.getResults());
    else
      op.replaceAllUsesWith(branch.getResults());
    rest = &branch.getElseRegion();
  }
  rest->takeBody(op.getDefaultRegion());
  op.erase();
}

void assertToTrap(cf::AssertOp op) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  auto branch = builder.create<scf::IfOp>(op.getArg(), /*withElseRegion=*/true);
  branch.getElseBodyBuilder().create<TrapOp>(op.getLoc());
  op.erase();
}

void wrapInScope(Operation *op) {
  auto scope = OpBuilder(op).create<VecScopeOp>(op->getLoc());
  Block &body = scope.getBodyRegion().emplaceBlock();
  op->moveBefore(&body, body.end());
}

LogicalResult checkBranchCount(func::FuncOp function) {
  size_t targets = 0;
  function.walk([&](Operation *op) {
    if (isa<scf::IndexSwitchOp>(op))
      targets += op->getNumRegions();
    else if (op->getNumSuccessors() > 1)
      targets += op->getNumSuccessors();
  });
  if (targets <= limits::branchTargets)
    return success();
  return function.emitError() << "this function has more than " << limits::branchTargets
                              << " branch targets and switch cases; use scf.if and scf.for, or split it";
}

struct StructureControlFlow : pto::impl::StructureControlFlowBase<StructureControlFlow> {
  void runOnOperation() override {
    SmallVector<Operation *> holders;
    getOperation().walk([&](Operation *op) {
      if (isa<func::FuncOp, scf::ExecuteRegionOp>(op))
        holders.push_back(op);
    });
    for (Operation *op : holders)
      if (auto function = dyn_cast<func::FuncOp>(op); function && failed(checkBranchCount(function)))
        return signalPassFailure();
    for (Operation *op : holders)
      if (failed(liftBranches(op->getRegion(0))))
        return signalPassFailure();

    getOperation().walk([](Operation *op) {
      TypeSwitch<Operation *>(op)
          .Case<scf::IndexSwitchOp>(&switchToConditions)
          .Case<cf::AssertOp>(&assertToTrap)
          .Case<scf::ExecuteRegionOp, FusionRegionOp>(
              [](Operation *holder) { replaceWithBody(holder, holder->getRegion(0).front()); })
          .Case([](StrictVecScopeOp strict) {
            wrapInScope(strict);
            replaceWithBody(strict, strict.getBody().front(), strict.getCaptures());
          })
          .Case([](scf::ForOp loop) {
            // Older files write a scope as the carrier loop that it lowers to.
            if (loop->removeAttr("llvm.loop.aivector_scope") && loop->use_empty())
              wrapInScope(loop);
          });
    });
  }
};

} // namespace
