#include "pto/Optimizer/Passes.h"

#include "Liveness.h"
#include "VectorOps.h"

namespace pto {
#define GEN_PASS_DEF_WARNSPILLS
#include "pto/Optimizer/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;
using namespace pto::opt;

namespace {

int spiltBytes(const Pressure &live) {
  constexpr int vectorBytes = registerBytes, predicateBytes = registerBytes / 8;
  return std::max(live[Vectors] - capacity[Vectors], 0) * vectorBytes +
         std::max(live[Predicates] - capacity[Predicates], 0) * predicateBytes;
}

void warnOfOverflow(VecScopeOp scope) {
  Liveness liveness(scope);
  auto worst = llvm::max_element(
      liveness.pressure, [](const Pressure &a, const Pressure &b) { return spiltBytes(a) < spiltBytes(b); });
  if (spiltBytes(*worst) <= static_cast<int>(vector_unit::spillStackBytes))
    return;
  // The op that made the last of them.
  Location location = liveness.ops[worst - liveness.pressure.begin() - 1]->getLoc();
  emitWarning(location) << (*worst)[Vectors] << " vector registers and " << (*worst)[Predicates]
                        << " predicates are live here, and the unit has " << capacity[Vectors] << " and "
                        << capacity[Predicates] << "; the rest take " << spiltBytes(*worst)
                        << " bytes, which overflows Bisheng's spill stack of " << vector_unit::spillStackBytes
                        << "; work on shorter vectors in a loop, or store values to UB until they are needed";
}

struct WarnSpills : pto::impl::WarnSpillsBase<WarnSpills> {
  void runOnOperation() override {
    getOperation().walk<WalkOrder::PreOrder>([](VecScopeOp scope) {
      warnOfOverflow(scope);
      return WalkResult::skip();
    });
    markAllAnalysesPreserved();
  }
};

} // namespace
