// These rules hold for code as it stands after inlining, so no op's verifier can check them.
#include "pto/Transforms/Simt/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "pto/Dialect/Core/ScalarOps.h"
#include "pto/Dialect/Core/StructureOps.h"
#include "pto/Dialect/Physical/SimtMathOps.h"
#include "pto/Dialect/Physical/SimtOps.h"
#include "pto/Dialect/Physical/SyncOps.h"

namespace pto {
#define GEN_PASS_DEF_CHECKSIMT
#include "pto/Transforms/Simt/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;

namespace {

bool threadCanRun(Operation *op) {
  if (usesVectorUnit(op))
    return false;
  auto instruction = dyn_cast<Instruction>(op);
  return !instruction || instruction.getInfo().placement == Placement::Anywhere ||
         op->hasTrait<ThreadOnly>() || op->hasTrait<AlsoInThreads>() ||
         isa<GetBlockIdxOp, GetBlockNumOp, GetSubblockIdxOp, GetSubblockNumOp, DcciOp, TrapOp>(op);
}

/// The keeps, or the resumes, of one launch.
template <typename SlotOp> LogicalResult checkSlots(Block &body, int64_t threads) {
  std::array<Operation *, keepSlots> owners{};
  int64_t available = registersPerThread(threads) - firstKeptRegister;
  for (SlotOp op : body.getOps<SlotOp>()) {
    int64_t end = op.getSlot() + slotsOf(op.getValue().getType());
    for (int64_t slot = op.getSlot(); slot < end; ++slot) {
      if (Operation *earlier = std::exchange(owners[slot], op)) {
        InFlightDiagnostic error = op.emitOpError() << "uses slot " << slot << ", which is taken";
        error.attachNote(earlier->getLoc()) << "by this one";
        return error;
      }
    }
    if (std::is_same_v<SlotOp, KeepOp> && end > available)
      return op.emitError() << "this is kept in slot " << end - 1 << ", but a launch of up to " << threads
                            << " threads has registers for only " << available << " slots; use fewer threads";
  }
  return success();
}

LogicalResult checkThreadCode(Block &body, int64_t threads) {
  WalkResult result = body.walk<WalkOrder::PreOrder>([&](Operation *op) -> WalkResult {
    if (isa<SectionSimtOp, SimtLaunchOp, StoreVfSimtInfoOp>(op))
      return op->emitOpError("cannot be in SIMT code: a thread cannot launch threads");
    if (isa<func::CallOp>(op))
      return op->emitOpError("cannot be in SIMT code unless it can be inlined, so not of a declaration, a "
                             "recursion or a pto.simt_entry function");
    if (!threadCanRun(op))
      return op->emitOpError("cannot be in SIMT code; move it before or after the launch");
    if (isa<KeepOp, ResumeOp>(op) && op->getBlock() != &body)
      return op->emitOpError("cannot be in a loop or a branch");
    return WalkResult::advance();
  });
  return failure(result.wasInterrupted() || failed(checkSlots<KeepOp>(body, threads)) ||
                 failed(checkSlots<ResumeOp>(body, threads)));
}

LogicalResult checkThreadLimit(func::FuncOp function) {
  Attribute limit = function->getAttr(simtMaxThreadsAttrName);
  if (!limit)
    return success();
  if (!function->hasAttr(simtEntryAttrName))
    return function.emitError() << simtMaxThreadsAttrName << " is only for a " << simtEntryAttrName
                                << " function";
  auto number = dyn_cast<IntegerAttr>(limit);
  if (!number || number.getValue().slt(1) || number.getValue().sgt(maxSimtThreads))
    return function.emitError() << simtMaxThreadsAttrName << " must be from 1 to " << maxSimtThreads
                                << ", not " << limit;
  return success();
}

LogicalResult checkEntry(func::FuncOp function) {
  if (isKernel(function) || function.isExternal() || function.getNumResults())
    return function.emitError() << "a " << simtEntryAttrName
                                << " function needs a body, returns nothing, and is not itself a kernel";
  for (Type type : function.getArgumentTypes())
    if (auto pointer = dyn_cast<PtrType>(type); pointer && pointer.getSpace() == Space::Local)
      return function.emitError("a local buffer cannot be passed to threads; use it in a pto.section.simt");
  return checkThreadCode(function.front(), getMaxThreads(function));
}

/// These ops limit their constant operands, and inlining and folding have found more of those.
WalkResult checkConstants(Operation *op) {
  return isa<SimtLaunchOp, StoreVfSimtInfoOp, ExtractLaneOp, InsertLaneOp>(op)
             ? op->getName().verifyInvariants(op)
             : success();
}

class SimtChecker {
public:
  explicit SimtChecker(ModuleOp module) : module(module), symbols(module) {}

  LogicalResult run() {
    if (module.walk(checkConstants).wasInterrupted())
      return failure();
    auto functions = llvm::to_vector(module.getOps<func::FuncOp>());
    for (func::FuncOp function : functions) {
      if (failed(checkThreadLimit(function)))
        return failure();
      if (function->hasAttr(simtMaxThreadsAttrName))
        hasOwnLimit.insert(function);
    }
    // Launches come first, as they may raise a limit.
    auto firstEntry =
        llvm::partition(functions, [](func::FuncOp each) { return !each->hasAttr(simtEntryAttrName); });
    for (func::FuncOp function : llvm::make_range(functions.begin(), firstEntry))
      if (failed(checkScalarCode(function)))
        return failure();
    return success(std::all_of(firstEntry, functions.end(),
                               [](func::FuncOp each) { return succeeded(checkEntry(each)); }));
  }

private:
  LogicalResult checkScalarCode(func::FuncOp function) {
    Operation *threadOp = nullptr;
    StoreVfSimtInfoOp dimensions;
    WalkResult result = function.walk<WalkOrder::PreOrder>([&](Operation *op) -> WalkResult {
      // The other two kinds of launch overwrite the dimensions.
      if (isa<StoreVfSimtInfoOp, SectionSimtOp, SimtLaunchOp>(op))
        dimensions = dyn_cast<StoreVfSimtInfoOp>(op);
      if (auto section = dyn_cast<SectionSimtOp>(op)) {
        auto [x, y, z] = section.getDims();
        return succeeded(checkThreadCode(section.getBodyRegion().front(), x * y * z))
                   ? WalkResult::skip()
                   : WalkResult::interrupt();
      }
      threadOp = !threadOp && op->hasTrait<ThreadOnly>() ? op : threadOp;

      if (auto launch = dyn_cast<SimtLaunchOp>(op))
        return checkThreadCount(op, launch.getCallee(), getThreadCount(op->getOperands().take_front(3)));
      auto call = dyn_cast<func::CallOp>(op);
      return call ? checkCall(call, dimensions) : success();
    });
    if (result.wasInterrupted() || !threadOp)
      return failure(result.wasInterrupted());
    if (isKernel(function) || !SymbolTable::symbolKnownUseEmpty(function, module))
      return threadOp->emitOpError() << "runs only in a SIMT thread; put it in a pto.section.simt or a "
                                     << simtEntryAttrName << " function";
    // A public helper for threads is inlined wherever it is called, and nothing else could call it.
    symbols.erase(function);
    return success();
  }

  LogicalResult checkCall(func::CallOp call, StoreVfSimtInfoOp dimensions) {
    if (!symbols.lookup(call.getCallee())->hasAttr(simtEntryAttrName))
      return success();
    if (!dimensions && isKernel(call->getParentOfType<func::FuncOp>()))
      return call.emitOpError("starts SIMT threads, so it needs a pto.store_vfsimt_info to say how many, "
                              "after any pto.simt_launch or pto.section.simt");
    bool alwaysApplies = dimensions && dimensions->getParentRegion()->isAncestor(call->getParentRegion());
    return checkThreadCount(call, call.getCallee(),
                            alwaysApplies ? getThreadCount(dimensions->getOperands()) : std::nullopt);
  }

  LogicalResult checkThreadCount(Operation *launch, StringRef name, std::optional<int64_t> threads) {
    Operation *callee = symbols.lookup(name);
    if (threads <= getMaxThreads(callee))
      return success();
    if (hasOwnLimit.contains(callee))
      return launch->emitOpError() << "starts " << *threads << " threads, but the " << simtMaxThreadsAttrName
                                   << " of '" << name << "' is " << getMaxThreads(callee);
    callee->setAttr(simtMaxThreadsAttrName,
                    Builder(module).getI32IntegerAttr(static_cast<int32_t>(*threads)));
    return success();
  }

  ModuleOp module;
  SymbolTable symbols;
  DenseSet<Operation *> hasOwnLimit;
};

struct CheckSimt : pto::impl::CheckSimtBase<CheckSimt> {
  void runOnOperation() override {
    for (ModuleOp module : getOperation().getOps<ModuleOp>())
      if (failed(SimtChecker(module).run()))
        return signalPassFailure();
  }
};

} // namespace
