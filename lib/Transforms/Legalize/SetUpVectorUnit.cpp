// CTRL and AR keep their values from one kernel to the next. This gives vector code the values that it needs,
// and leaves CTRL as it was for whichever kernel runs next.
#include "pto/Transforms/Legalize/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Matchers.h"
#include "pto/Analysis/Control.h"
#include "pto/Dialect/Core/ScalarOps.h"
#include "pto/Dialect/Core/StructureOps.h"
#include "pto/Dialect/Physical/LoadStoreOps.h"
#include "pto/Dialect/Physical/VectorBuilder.h"
#include "pto/Target/Control.h"

namespace pto {
#define GEN_PASS_DEF_SETUPVECTORUNIT
#include "pto/Transforms/Legalize/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;

namespace {

using chip::floatsOverflowBit, chip::globalSaturationBit;

/// Constants and block queries stay at the top, where compiling the output again would move them.
Operation *firstWorkOf(func::FuncOp function) {
  Operation *op = &function.front().front();
  while (op->getNextNode() && !op->getNumOperands() && !op->getNumRegions() && isMemoryEffectFree(op))
    op = op->getNextNode();
  return op;
}

/// True of this pass's own output, so that compiling that again changes nothing.
bool startsWithoutGlobalSaturation(func::FuncOp function) {
  for (Operation &op : function.front()) {
    if (op.getNumRegions())
      return false;
    if (isa<SetCtrlOp>(op)) {
      auto clear = op.getOperand(0).getDefiningOp<Sbitset0Op>();
      APInt bit;
      return clear && matchPattern(clear.getSecond(), m_ConstantInt(&bit)) && bit == globalSaturationBit;
    }
  }
  return false;
}

/// The vendor's compiler also sets the second bit. A function that writes CTRL itself may rely on that bit's
/// value, and keeps it.
void turnOffGlobalSaturation(func::FuncOp function, bool writesControl) {
  ImplicitLocOpBuilder builder(function.getLoc(), firstWorkOf(function));
  Type word = builder.getI64Type();
  auto number = [&](int64_t value) -> Value { return builder.create<arith::ConstantIntOp>(value, 64); };
  Value before = builder.create<GetCtrlOp>(word), wanted = before;
  int64_t changed = int64_t{1} << globalSaturationBit;
  if (!writesControl) {
    wanted = builder.create<Sbitset1Op>(word, wanted, number(floatsOverflowBit));
    changed |= int64_t{1} << floatsOverflowBit;
  }
  builder.create<SetCtrlOp>(builder.create<Sbitset0Op>(word, wanted, number(globalSaturationBit)));

  builder.setInsertionPoint(function.front().getTerminator());
  Value now = builder.create<GetCtrlOp>(word);
  Value kept = builder.create<arith::AndIOp>(now, number(~changed));
  builder.create<SetCtrlOp>(
      builder.create<arith::OrIOp>(kept, builder.create<arith::AndIOp>(before, number(changed))));
}

/// `users` are the ops that touch AR, in the order of the text.
bool clearsArFirst(ArrayRef<Operation *> users) {
  if (!isa<SprclrOp>(users.front()))
    return false;
  Operation *enclosing = users.front()->getParentOp();
  Region *region =
      isa<VecScopeOp>(enclosing) ? enclosing->getParentRegion() : users.front()->getParentRegion();
  return region->isAncestor(users.back()->getParentRegion());
}

void clearArOnEntry(func::FuncOp kernel, Location location) {
  ImplicitLocOpBuilder builder(location, firstWorkOf(kernel));
  builder.setInsertionPointToStart(&builder.create<VecScopeOp>().getBodyRegion().emplaceBlock());
  builder.create<SprclrOp>(SpecialRegister::AR);
}

void setUp(func::FuncOp function) {
  bool saturates = false, writesControl = false;
  SmallVector<Operation *> arUsers;
  function.walk([&](Operation *op) {
    saturates |= maySaturate(op);
    writesControl |= isa<SetCtrlOp>(op);
    if (isa<SprclrOp, SprstsOp, SprstiOp, VsturOp, VstarOp>(op))
      arUsers.push_back(op);
  });
  if (isKernel(function) && !arUsers.empty() && !clearsArFirst(arUsers))
    clearArOnEntry(function, arUsers.front()->getLoc());
  if (saturates && !startsWithoutGlobalSaturation(function))
    turnOffGlobalSaturation(function, writesControl);
}

struct SetUpVectorUnit : pto::impl::SetUpVectorUnitBase<SetUpVectorUnit> {
  void runOnOperation() override {
    getOperation().walk<WalkOrder::PreOrder>([](func::FuncOp function) {
      if (function.getBody().hasOneBlock())
        setUp(function);
      return WalkResult::skip();
    });
  }
};

} // namespace
