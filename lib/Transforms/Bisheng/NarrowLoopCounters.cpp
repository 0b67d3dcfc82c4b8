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

/// Neighbouring loops share the cast of a bound, as they would after compiling this output again.
using NarrowBounds = DenseMap<std::pair<Value, Block *>, Value>;

void narrowCounter(scf::ForOp loop, NarrowBounds &bounds) {
  ImplicitLocOpBuilder builder(loop.getLoc(), loop);
  Value counter = loop.getInductionVar();
  Type wide = counter.getType(), narrow = builder.getI16Type();
  for (OpOperand &bound : loop->getOpOperands().take_front(loop.getNumControlOperands())) {
    Value &cast = bounds[{bound.get(), loop->getBlock()}];
    if (!cast)
      cast = wide.isIndex() ? builder.createOrFold<arith::IndexCastOp>(narrow, bound.get())
                            : builder.createOrFold<arith::TruncIOp>(narrow, bound.get());
    bound.set(cast);
  }
  counter.setType(narrow);
  if (counter.use_empty())
    return;
  builder.setInsertionPointToStart(loop.getBody());
  Value widened = wide.isIndex() ? Value(builder.create<arith::IndexCastOp>(wide, counter))
                                 : builder.create<arith::ExtSIOp>(wide, counter);
  counter.replaceAllUsesExcept(widened, widened.getDefiningOp());
}

/// Whether the step past the last trip may wrap round, so that the loop would never end. A run-time bound of
/// 32 bits is taken to stay clear of that.
bool mayWrap(scf::ForOp loop) {
  unsigned bits = ConstantIntRanges::getStorageBitwidth(loop.getStep().getType());
  if (bits > 32 || (bits > 16 && !tripCountOf(loop)))
    return false;
  ScalarAnalysis scalars;
  return !llvm::isIntN(bits, scalars.rangeOf(loop.getUpperBound()).greatest - 1 +
                                 scalars.rangeOf(loop.getStep()).greatest);
}

void widenCounter(scf::ForOp loop) {
  ImplicitLocOpBuilder builder(loop.getLoc(), loop);
  Value counter = loop.getInductionVar();
  Type narrow = counter.getType(),
       wide = builder.getIntegerType(narrow.getIntOrFloatBitWidth() <= 16 ? 32 : 64);
  for (OpOperand &bound : loop->getOpOperands().take_front(loop.getNumControlOperands()))
    bound.set(builder.createOrFold<arith::ExtSIOp>(wide, bound.get()));
  counter.setType(wide);
  if (counter.use_empty())
    return;
  builder.setInsertionPointToStart(loop.getBody());
  Value narrowed = builder.create<arith::TruncIOp>(narrow, counter);
  counter.replaceAllUsesExcept(narrowed, narrowed.getDefiningOp());
}

struct NarrowLoopCounters : pto::impl::NarrowLoopCountersBase<NarrowLoopCounters> {
  void runOnOperation() override {
    getOperation().walk([](scf::ForOp loop) {
      if (mayWrap(loop))
        widenCounter(loop);
    });
    getOperation().walk<WalkOrder::PreOrder>([](VecScopeOp scope) {
      NarrowBounds bounds;
      scope.walk([&](scf::ForOp loop) {
        if (ConstantIntRanges::getStorageBitwidth(loop.getInductionVar().getType()) > 16 &&
            fitsSixteenBits(loop))
          narrowCounter(loop, bounds);
      });
      return WalkResult::skip();
    });
  }
};

} // namespace
