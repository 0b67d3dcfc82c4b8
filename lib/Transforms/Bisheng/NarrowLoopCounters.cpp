#include "pto/Transforms/Bisheng/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"
#include "pto/Analysis/Scalars.h"
#include "pto/Dialect/Core/StructureOps.h"

namespace pto {
#define GEN_PASS_DEF_NARROWLOOPCOUNTERS
#include "pto/Transforms/Bisheng/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;

namespace {

/// The counter's last value is up to a step past the upper bound, and must fit too.
bool fitsSixteenBits(scf::ForOp loop) {
  auto fits = [](const ConstantIntRanges &range) {
    return range.smin().isSignedIntN(16) && range.smax().isSignedIntN(16);
  };
  ScalarAnalysis scalars;
  ConstantIntRanges upper = scalars.boundsOf(loop.getUpperBound()), step = scalars.boundsOf(loop.getStep());
  return fits(scalars.boundsOf(loop.getLowerBound())) && fits(upper) && fits(step) &&
         llvm::isInt<16>(upper.smax().getSExtValue() - 1 + step.smax().getSExtValue());
}

void narrowCounter(scf::ForOp loop) {
  ImplicitLocOpBuilder builder(loop.getLoc(), loop);
  Value counter = loop.getInductionVar();
  Type wide = counter.getType(), narrow = builder.getI16Type();
  for (OpOperand &bound : loop->getOpOperands().take_front(loop.getNumControlOperands()))
    bound.set(wide.isIndex() ? builder.createOrFold<arith::IndexCastOp>(narrow, bound.get())
                             : builder.createOrFold<arith::TruncIOp>(narrow, bound.get()));
  counter.setType(narrow);
  if (counter.use_empty())
    return;
  builder.setInsertionPointToStart(loop.getBody());
  Value widened = wide.isIndex() ? Value(builder.create<arith::IndexCastOp>(wide, counter))
                                 : builder.create<arith::ExtSIOp>(wide, counter);
  counter.replaceAllUsesExcept(widened, widened.getDefiningOp());
}

struct NarrowLoopCounters : pto::impl::NarrowLoopCountersBase<NarrowLoopCounters> {
  void runOnOperation() override {
    getOperation().walk<WalkOrder::PreOrder>([](VecScopeOp scope) {
      scope.walk([](scf::ForOp loop) {
        if (ConstantIntRanges::getStorageBitwidth(loop.getInductionVar().getType()) > 16 &&
            fitsSixteenBits(loop))
          narrowCounter(loop);
      });
      return WalkResult::skip();
    });
  }
};

} // namespace
