#include "Scopes.h"

#include "pto/Analysis/VectorOps.h"
#include "pto/Dialect/Physical/SyncOps.h"

using namespace mlir;

namespace pto::opt {

static bool declaresEffects(Operation *op) {
  return isa<MemoryEffectOpInterface, MemBarOp>(op) || op->hasTrait<OpTrait::HasRecursiveMemoryEffects>();
}

void forEachScope(ModuleOp module, function_ref<void(VecScopeOp)> visit) {
  module.walk<WalkOrder::PreOrder>([&](VecScopeOp scope) {
    if (scope->hasAttr(optimizedAttrName))
      return WalkResult::skip();
    WalkResult search = scope.walk(
        [](Operation *op) { return declaresEffects(op) ? WalkResult::advance() : WalkResult::interrupt(); });
    if (!search.wasInterrupted() && !scope.getBody().front().empty())
      visit(scope);
    return WalkResult::skip();
  });
}

void forEachOp(VecScopeOp scope, function_ref<void(Operation *)> visit) {
  scope.getBody().walk<WalkOrder::PreOrder>(visit);
}

Replacements::~Replacements() {
  for (Operation *op : replaced)
    op->erase();
}

void Replacements::replace(Operation *op, ValueRange values) {
  OpBuilder builder(op);
  for (auto [result, value] : llvm::zip_equal(op->getResults(), values))
    result.replaceAllUsesWith(castTo(builder, value, result.getType()));
  // Its operands must not count it as a user.
  op->dropAllReferences();
  replaced.push_back(op);
}

} // namespace pto::opt
