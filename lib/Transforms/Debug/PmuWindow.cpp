// CNT_TOTAL reads 0 if anything slow runs between closing the PMU's gate and the read.
#include "Pmu.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "pto/Dialect/Core/Caps.h"
#include "pto/Dialect/Core/ScalarOps.h"

using namespace mlir;
using namespace pto;

namespace {

/// The constant terms of an address.
uint64_t constantPartOf(Value address, unsigned depth = 0) {
  if (std::optional<int64_t> constant = getConstantIntValue(address))
    return *constant;
  Operation *op = address.getDefiningOp();
  if (!op || caps::pmuAddressDepth.isExceededBy(depth + 1, op->getLoc()))
    return 0;
  auto operand = [&](unsigned index) { return constantPartOf(op->getOperand(index), depth + 1); };
  if (auto add = dyn_cast<AddPtrOp>(op))
    return operand(0) + operand(1) * (elementBits(add.getType().getElementType()) / 8);
  if (isa<arith::AddIOp, arith::OrIOp>(op))
    return operand(0) + operand(1);
  return isa<CastPtrOp, IntToPtrOp, PtrToIntOp, arith::IndexCastOp, arith::IndexCastUIOp>(op) ? operand(0)
                                                                                              : 0;
}

uint64_t registerOffsetOf(LdDevOp load) {
  return (constantPartOf(load.getPtr()) +
          constantPartOf(load.getOffset()) * (elementBits(load.getType()) / 8)) %
         debug::pmu::registerBytes;
}

bool closesGate(SetCtrlOp op) {
  Operation *maker = op.getValue().getDefiningOp();
  if (auto clear = dyn_cast_or_null<Sbitset0Op>(maker))
    return getConstantIntValue(clear.getSecond()) == debug::pmu::gateBit;
  if (isa_and_present<arith::AndIOp>(maker))
    return llvm::any_of(maker->getOperands(), [](Value mask) {
      return !(getConstantIntValue(mask).value_or(-1) >> debug::pmu::gateBit & 1);
    });
  // Or it restores what get_ctrl gave before the gate opened.
  return isa_and_present<GetCtrlOp, arith::ConstantOp>(maker);
}

bool isSlowInWindow(Operation *op) {
  if (auto load = dyn_cast<LdDevOp>(op))
    return registerOffsetOf(load) < debug::pmu::eventRegister(0) ||
           registerOffsetOf(load) > debug::pmu::totalHighRegister;
  if (isa<LoadOp, StoreOp, LoadScalarOp, StoreScalarOp>(op))
    return cast<PtrType>(op->getOperand(0).getType()).getSpace() == Space::GM;
  if (op->getNumRegions())
    return !isa<scf::IfOp>(op);
  return !isa<GetCtrlOp, SetCtrlOp, GetSysCntOp>(op) && !isMemoryEffectFree(op);
}

/// What may have happened on the way to an op.
struct GateWindow {
  Operation *gateOff = nullptr, *slow = nullptr;
};

/// One window for each half of CNT_TOTAL. It ends at the first read, since a later one only clears the
/// counter.
struct OpenWindows {
  std::array<GateWindow, 2> halves;

  void visit(Block &block) {
    for (Operation &op : block) {
      if (auto control = dyn_cast<SetCtrlOp>(op); control && closesGate(control))
        halves.fill({&op});
      else if (control && control.getValue().getDefiningOp<Sbitset1Op>())
        halves = {};
      else if (auto load = dyn_cast<LdDevOp>(op))
        checkRead(load);
      if ((halves[0].gateOff || halves[1].gateOff) && isSlowInWindow(&op))
        for (GateWindow &half : halves)
          half.slow = half.gateOff && !half.slow ? &op : half.slow;
      visitRegions(op);
    }
  }

  /// The arms of a branch start alike, and the worst of them counts afterwards.
  void visitRegions(Operation &op) {
    if (!op.getNumRegions())
      return;
    OpenWindows before = std::exchange(*this, {});
    auto badness = [](GateWindow window) { return (window.gateOff != nullptr) + (window.slow != nullptr); };
    for (Region &region : op.getRegions()) {
      OpenWindows arm = before;
      for (Block &block : region)
        arm.visit(block);
      for (auto [worst, half] : llvm::zip_equal(halves, arm.halves))
        worst = badness(half) > badness(worst) ? half : worst;
    }
  }

  void checkRead(LdDevOp load) {
    uint64_t offset = registerOffsetOf(load);
    if (offset != debug::pmu::totalLowRegister && offset != debug::pmu::totalHighRegister)
      return;
    GateWindow window = std::exchange(halves[offset == debug::pmu::totalHighRegister], {});
    if (!window.slow || load.use_empty())
      return;
    InFlightDiagnostic warning = emitWarning(load.getLoc())
                                 << "CNT_TOTAL may read 0, because something slow runs between closing the "
                                    "gate and this read; use pto.pmu, or read it first";
    warning.attachNote(window.slow->getLoc())
        << "move this '" << window.slow->getName() << "' before the gate closes, or after the read";
    warning.attachNote(window.gateOff->getLoc()) << "the gate closes here";
    halves = {};
  }
};

} // namespace

void pto::checkPmuWindows(func::FuncOp function) {
  for (Block &block : function.getBody())
    OpenWindows().visit(block);
}
