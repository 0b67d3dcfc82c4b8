#include "pto/Transforms/Debug/Passes.h"

#include "Pmu.h"
#include "Print.h"
#include "mlir/IR/Matchers.h"
#include "pto/Dialect/Core/ScalarOps.h"
#include "pto/Dialect/Core/StructureOps.h"
#include "pto/Dialect/Physical/SimtOps.h"
#include "llvm/ADT/MapVector.h"

namespace pto {
#define GEN_PASS_DEF_EXPANDDEBUGOPS
#include "pto/Transforms/Debug/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;

namespace {

LogicalResult checkDebugPlacement(Operation *op) {
  auto function = op->getParentOfType<func::FuncOp>();
  if (op->getParentOfType<SectionSimtOp>() || function->hasAttr(simtEntryAttrName))
    return op->emitOpError("cannot run in SIMT threads; store the values to UB, and use pto.dump afterwards");
  if (auto dump = dyn_cast<DumpOp>(op);
      dump && dump.getSource().getType().getSpace() == Space::UB && getKernelKind(op) == KernelKind::Cube)
    return op->emitOpError("cannot read UB on the cube core; dump it in a vector section");
  if (auto outer = op->getParentOfType<PmuOp>(); outer && isa<PmuOp>(op)) {
    InFlightDiagnostic error =
        op->emitOpError("cannot be inside another, since a core has one set of counters");
    error.attachNote(outer.getLoc()) << "which starts here";
    return error;
  }
  return success();
}

LogicalResult expandAllDebugOps(ModuleOp module, ArrayRef<Operation *> ops) {
  HelperFunctions helpers(module);
  RingWriter writer(helpers, llvm::any_of(ops, llvm::IsaPred<AssertOp>));
  llvm::MapVector<Operation *, SmallVector<Operation *>> staged;
  DenseMap<Operation *, Value> entryTicks;
  for (Operation *op : ops) {
    if (auto scope = op->getParentOfType<VecScopeOp>()) {
      staged[scope].push_back(op);
    } else if (auto region = dyn_cast<PmuOp>(op)) {
      expandPmuRegion(region, helpers);
    } else if (auto base = dyn_cast<PmuBaseOp>(op)) {
      expandPmuBase(base);
    } else if (auto timestamp = dyn_cast<TimestampOp>(op)) {
      auto function = op->getParentOfType<func::FuncOp>();
      Value &entry = entryTicks[function];
      if (!entry) {
        ScalarBuilder atEntry(&function.front().front());
        entry = query<GetSysCntOp>(atEntry).value;
      }
      expandTimestamp(timestamp, entry, writer);
    } else {
      expandScalarPrint(op, writer);
    }
  }
  // The staging area starts where the kernel's own part of UB ends.
  DenseMap<Operation *, uint64_t> stagingAddresses;
  for (auto &[scope, prints] : staged) {
    auto function = scope->getParentOfType<func::FuncOp>();
    uint64_t &address = stagingAddresses[function];
    if (!address)
      address = usableUBBytes(function);
    if (failed(expandStagedPrints(cast<VecScopeOp>(scope), prints, address, writer)))
      return failure();
  }
  return success();
}

struct ExpandDebugOps : pto::impl::ExpandDebugOpsBase<ExpandDebugOps> {
  void runOnOperation() override {
    for (ModuleOp module : getOperation().getOps<ModuleOp>()) {
      SmallVector<Operation *> ops;
      bool readsDevice = false;
      module.walk([&](Operation *op) {
        if (auto assertion = dyn_cast<AssertOp>(op);
            assertion && matchPattern(assertion.getCondition(), m_One()))
          return op->erase();
        if (isa<PrintOp, AssertOp, DumpOp, VdumpOp, TimestampOp, PmuOp, PmuBaseOp>(op))
          ops.push_back(op);
        readsDevice |= isa<LdDevOp>(op);
      });
      if (readsDevice)
        llvm::for_each(module.getOps<func::FuncOp>(), checkPmuWindows);
      if (llvm::any_of(ops, [](Operation *op) { return failed(checkDebugPlacement(op)); }) ||
          failed(expandAllDebugOps(module, ops)))
        return signalPassFailure();
    }
  }
};

} // namespace
