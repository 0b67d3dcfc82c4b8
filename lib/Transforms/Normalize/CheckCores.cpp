#include "pto/Transforms/Normalize/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "pto/Dialect/Tile/Misfit.h"
#include "pto/Dialect/Tile/TileBase.h"

namespace pto {
#define GEN_PASS_DEF_CHECKCORES
#include "pto/Transforms/Normalize/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;

namespace {

struct CheckCores : pto::impl::CheckCoresBase<CheckCores> {
  void runOnOperation() override {
    for (ModuleOp module : getOperation().getOps<ModuleOp>()) {
      bool isCube = getKernelKind(module) == KernelKind::Cube;
      WalkResult result = module.walk([&](Instruction op) {
        if (coreOf(op) != (isCube ? Core::Vector : Core::Cube))
          return WalkResult::advance();
        StringRef needed = isCube ? "vector" : "cube";
        LogicalResult verdict = Misfit(op) << "needs a " << needed << " core, but this code runs on a "
                                           << (isCube ? "cube" : "vector")
                                           << " core; put it in a pto.section." << needed;
        return WalkResult(verdict);
      });
      if (result.wasInterrupted())
        signalPassFailure();
    }
  }
};

} // namespace
