#include "pto/Optimizer/Passes.h"

#include "pto/Dialect/Core/StructureOps.h"

namespace pto {
#define GEN_PASS_DEF_MARKOPTIMIZED
#include "pto/Optimizer/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;

namespace {

struct MarkOptimized : pto::impl::MarkOptimizedBase<MarkOptimized> {
  void runOnOperation() override {
    getOperation().walk<WalkOrder::PreOrder>([&](VecScopeOp scope) {
      scope->setAttr(optimizedAttrName, UnitAttr::get(&getContext()));
      return WalkResult::skip();
    });
  }
};

} // namespace
