#include "pto/Analysis/Flow.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"

using namespace mlir;

namespace pto {

void forEachFlow(Operation *op, function_ref<void(OpOperand &, Value)> visit) {
  auto forward = [&](OperandRange operands, ValueRange targets) {
    for (auto [index, target] : llvm::enumerate(targets))
      visit(op->getOpOperand(operands.getBeginOperandIndex() + index), target);
  };
  SmallVector<RegionSuccessor> successors;
  if (auto select = dyn_cast<arith::SelectOp>(op)) {
    visit(select.getTrueValueMutable(), select);
    visit(select.getFalseValueMutable(), select);
  } else if (auto holder = dyn_cast<RegionBranchOpInterface>(op)) {
    holder.getSuccessorRegions(RegionBranchPoint::parent(), successors);
    for (RegionSuccessor successor : successors) {
      OperandRange operands = holder.getEntrySuccessorOperands(successor);
      forward(operands, successor.getSuccessorInputs().take_front(operands.size()));
    }
  } else if (auto exit = dyn_cast<RegionBranchTerminatorOpInterface>(op)) {
    if (auto parent = dyn_cast<RegionBranchOpInterface>(op->getParentOp()))
      parent.getSuccessorRegions(op->getParentRegion(), successors);
    for (RegionSuccessor successor : successors) {
      // `scf.execute_region` leaves its results out of the successor.
      ValueRange targets =
          successor.isParent() ? op->getParentOp()->getResults() : successor.getSuccessorInputs();
      forward(exit.getSuccessorOperands(successor), targets);
    }
  }
}

SmallVector<Value> flowsInto(Value value) {
  SmallVector<Value> sources;
  auto collect = [&](Operation *op) {
    forEachFlow(op, [&](OpOperand &from, Value to) {
      if (to == value)
        sources.push_back(from.get());
    });
  };
  Operation *holder = value.getDefiningOp() ? value.getDefiningOp() : value.getParentBlock()->getParentOp();
  collect(holder);
  for (Region &region : holder->getRegions())
    for (Block &block : region)
      if (block.mightHaveTerminator())
        collect(block.getTerminator());
  return sources;
}

} // namespace pto
