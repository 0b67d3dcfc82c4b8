#include "pto/Conversion/VMIToPhysical.h"

#include "Expand.h"
#include "Lowering.h"

#include "pto/Dialect/Core/Limits.h"
#include "pto/Dialect/Core/StructureOps.h"
#include "pto/Transforms/PassBase.h"

using namespace mlir;

namespace pto {
#define GEN_PASS_DEF_LOWERVMI
#include "pto/Conversion/Passes.h.inc"

namespace {

LogicalResult checkSize(Operation *program) {
  uint64_t lanes = 0;
  WalkResult result = program->walk([&](Operation *op) -> WalkResult {
    uint64_t longest = 0;
    for (ValueRange values : {ValueRange(op->getOperands()), ValueRange(op->getResults())})
      for (Value value : values)
        if (vmi::isLogical(value.getType()))
          longest = std::max<uint64_t>(longest, vmi::lengthOf(value));
    if (lanes += longest; lanes > limits::logicalLanes)
      return op->emitError() << "up to here, the ops on logical vectors have more than "
                             << limits::logicalLanes << " lanes in all; use loops in place of copies";
    return WalkResult::advance();
  });
  return failure(result.wasInterrupted());
}

class LowerVMI : public impl::LowerVMIBase<LowerVMI> {
public:
  explicit LowerVMI(const LowerVMIOptions &options) : options(options) {}

  void runOnOperation() final {
    if (failed(checkSize(getOperation())))
      return signalPassFailure();
    WalkResult result = getOperation()->walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (!isa<VecScopeOp, StrictVecScopeOp>(op))
        return WalkResult::advance();
      return failed(lowerScope(op)) ? WalkResult::interrupt() : WalkResult::skip();
    });
    if (result.wasInterrupted())
      signalPassFailure();
  }

private:
  LogicalResult lowerScope(Operation *scope) {
    auto untilLogical = [](Operation *op) {
      return vmi::holdsLogical(op) ? WalkResult::interrupt() : WalkResult::advance();
    };
    if (!scope->walk(untilLogical).wasInterrupted())
      return success();
    vmi::expandOps(scope);
    vmi::ScopeFacts facts(scope);
    std::optional<vmi::Assignment> assignment = vmi::assignLayouts(scope, facts, options);
    if (!assignment)
      return failure();
    vmi::Lowering(scope, *assignment, facts, options).run();
    return success();
  }

  LowerVMIOptions options;
};

} // namespace

std::unique_ptr<Pass> createLowerVMI(const LowerVMIOptions &options) {
  return std::make_unique<LowerVMI>(options);
}

} // namespace pto
