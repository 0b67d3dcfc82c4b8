#include "pto/Transforms/Normalize/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/IRMapping.h"
#include "pto/Dialect/Core/Limits.h"
#include "pto/Dialect/Core/StructureOps.h"

namespace pto {
#define GEN_PASS_DEF_INLINECALLS
#include "pto/Transforms/Normalize/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;

namespace {

bool passesVectors(FunctionType type) {
  return llvm::any_of(type.getInputs(), isVectorUnitType) ||
         llvm::any_of(type.getResults(), isVectorUnitType);
}

/// Registers can enter a function and go on into its scopes. Nothing leaves a scope, and a logical vector has
/// no layout that a caller could know.
bool canBeExported(FunctionType type) {
  return llvm::none_of(type.getInputs(), llvm::IsaPred<VMIVRegType, VMIMaskType>) &&
         llvm::none_of(type.getResults(), isVectorUnitType);
}

struct Size {
  int64_t ops = 0;
  unsigned nesting = 0;
};

using NestedCall = std::pair<func::CallOp, unsigned>;

void measure(Operation *op, unsigned nesting, Size &size, SmallVectorImpl<NestedCall> &calls) {
  size = {size.ops + 1, std::max(size.nesting, nesting)};
  if (auto call = dyn_cast<func::CallOp>(op))
    calls.emplace_back(call, nesting);
  for (Region &region : op->getRegions())
    for (Operation &inner : region.getOps())
      measure(&inner, nesting + 1, size, calls);
}

LogicalResult checkNesting(Operation *op, Size size) {
  if (size.nesting <= limits::inlinedNesting)
    return success();
  return op->emitError() << "loops, branches, switch cases and inlined calls nest more than "
                         << limits::inlinedNesting << " deep here";
}

/// Inlines callees first. Calls stay only to declarations, to SIMT entries, and within a recursion.
class ModuleInliner {
public:
  explicit ModuleInliner(ModuleOp module) : module(module), symbols(module) {}

  LogicalResult run() {
    for (auto function : module.getOps<func::FuncOp>())
      if (failed(flatten(function, 0)))
        return failure();
    for (auto function : llvm::make_early_inc_range(module.getOps<func::FuncOp>())) {
      bool isEntry = isKernel(function) || function->hasAttr(simtEntryAttrName);
      bool vectors = passesVectors(function.getFunctionType());
      if (vectors && !isEntry && function.isPublic() && !called.contains(function) &&
          canBeExported(function.getFunctionType()))
        continue;
      if (!isEntry && !stillCalled.contains(function) && (function.isPrivate() || vectors))
        function.erase();
      else if (vectors)
        return function.emitError()
               << "'" << function.getSymName() << "' passes vectors or masks, which only a "
               << "function that can be inlined may do: not a kernel, a declaration or a recursion";
    }
    return success();
  }

private:
  LogicalResult flatten(func::FuncOp function, unsigned depth) {
    if (!sizes.try_emplace(function, std::nullopt).second)
      return success();
    if (depth > limits::nesting)
      return function.emitError() << "calls are nested more than " << limits::nesting << " deep";
    Size size;
    SmallVector<NestedCall> calls;
    measure(function, 0, size, calls);
    if (failed(checkNesting(function, size)))
      return failure();
    for (auto [call, nesting] : calls) {
      auto callee = symbols.lookup<func::FuncOp>(call.getCalleeAttr().getAttr());
      called.insert(callee);
      if (failed(flatten(callee, depth + 1)))
        return failure();
      std::optional<Size> calleeSize = sizes[callee];
      if (!calleeSize || callee.isExternal() || callee->hasAttr(simtEntryAttrName)) {
        stillCalled.insert(callee);
        continue;
      }
      size = {size.ops + calleeSize->ops, std::max(size.nesting, nesting + calleeSize->nesting)};
      if (failed(checkNesting(call, size)))
        return failure();
      if (growth += calleeSize->ops; growth > limits::inlinedOps)
        return call.emitError() << "inlining this call would copy more than " << limits::inlinedOps
                                << " ops in all";
      inlineCall(call, callee.front());
    }
    sizes[function] = size;
    return success();
  }

  static void inlineCall(func::CallOp call, Block &body) {
    OpBuilder builder(call);
    IRMapping mapping;
    mapping.map(body.getArguments(), call.getOperands());
    SmallVector<VecScopeOp> scopes;
    bool isInScope = call->getParentOfType<VecScopeOp>();
    for (Operation &op : body.without_terminator())
      builder.clone(op, mapping)->walk([&](Operation *copy) {
        copy->setLoc(CallSiteLoc::get(copy->getLoc(), call.getLoc()));
        if (auto scope = dyn_cast<VecScopeOp>(copy); scope && isInScope)
          scopes.push_back(scope);
      });
    // Scopes do not nest, so the callee's become part of the caller's.
    for (VecScopeOp scope : scopes) {
      scope->getBlock()->getOperations().splice(scope->getIterator(),
                                                scope.getBody().front().getOperations());
      scope.erase();
    }
    for (auto [result, value] : llvm::zip(call.getResults(), body.back().getOperands()))
      result.replaceAllUsesWith(mapping.lookup(value));
    call.erase();
  }

  ModuleOp module;
  SymbolTable symbols;
  /// Empty while the function's own calls are being inlined.
  DenseMap<func::FuncOp, std::optional<Size>> sizes;
  DenseSet<func::FuncOp> called, stillCalled;
  int64_t growth = 0;
};

struct InlineCalls : pto::impl::InlineCallsBase<InlineCalls> {
  void runOnOperation() override {
    for (ModuleOp module : getOperation().getOps<ModuleOp>())
      if (failed(ModuleInliner(module).run()))
        return signalPassFailure();
  }
};

} // namespace
