#include "pto/Transforms/Simt/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"
#include "pto/Dialect/Core/ScalarOps.h"
#include "pto/Dialect/Physical/SimtOps.h"

namespace pto {
#define GEN_PASS_DEF_OUTLINESIMT
#include "pto/Transforms/Simt/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;

namespace {

/// Makes the values that `body` uses from outside its arguments, but copies constants. Returns those values.
SmallVector<Value> isolate(Region &body) {
  Block &entry = body.front();
  SmallVector<Value> captured;
  DenseMap<Value, Value> inner;
  body.walk([&](Operation *op) {
    for (OpOperand &operand : op->getOpOperands()) {
      Value outer = operand.get();
      if (body.isAncestor(outer.getParentRegion()))
        continue;
      Value &replacement = inner[outer];
      if (auto constant = outer.getDefiningOp<arith::ConstantOp>(); constant && !replacement)
        replacement = OpBuilder::atBlockBegin(&entry).clone(*constant)->getResult(0);
      if (!replacement)
        replacement = entry.addArgument(captured.emplace_back(outer).getType(), outer.getLoc());
      operand.set(replacement);
    }
  });
  return captured;
}

void outline(SectionSimtOp section, unsigned number, SymbolTable &symbols) {
  // Only the scalar unit is known to have these registers.
  section.walk([&](Operation *op) {
    if (isa<GetSubblockIdxOp, GetSubblockNumOp>(op))
      op->moveBefore(section);
  });
  SmallVector<Value> captured = isolate(section.getBodyRegion());
  ImplicitLocOpBuilder builder(section.getLoc(), section);
  auto function = func::FuncOp::create(
      section.getLoc(),
      (section->getParentOfType<func::FuncOp>().getSymName() + "_simt_" + Twine(number)).str(),
      builder.getFunctionType(ValueRange(captured).getTypes(), {}));
  auto [x, y, z] = section.getDims();
  function.setPrivate();
  function->setAttr(simtEntryAttrName, builder.getUnitAttr());
  function->setAttr(simtMaxThreadsAttrName, builder.getI32IntegerAttr(static_cast<int32_t>(x * y * z)));
  function.getBody().takeBody(section.getBodyRegion());
  OpBuilder::atBlockEnd(&function.front()).create<func::ReturnOp>(section.getLoc());
  symbols.insert(function);

  auto threads = llvm::map_to_vector(ArrayRef{z, y, x}, [&](uint32_t count) -> Value {
    return builder.create<arith::ConstantIntOp>(count, 32);
  });
  builder.create<StoreVfSimtInfoOp>(threads[0], threads[1], threads[2]);
  builder.create<func::CallOp>(function, captured);
  section.erase();
}

void expandLaunch(SimtLaunchOp launch) {
  ImplicitLocOpBuilder builder(launch.getLoc(), launch);
  builder.create<StoreVfSimtInfoOp>(launch.getDimZ(), launch.getDimY(), launch.getDimX());
  builder.create<func::CallOp>(launch.getCalleeAttr(), TypeRange(), launch.getArgs());
  launch.erase();
}

/// Any code before a resume, or after a keep, may reuse the register.
void moveSlotOpsToEnds(Block &body) {
  Operation *end = body.getTerminator();
  while (isa_and_nonnull<SyncThreadsOp, KeepOp>(end->getPrevNode()))
    end = end->getPrevNode();
  // Both keep their order, so that compiling the output again changes nothing.
  auto resumes = llvm::to_vector(body.getOps<ResumeOp>());
  auto keeps = llvm::to_vector(body.getOps<KeepOp>());
  for (ResumeOp resume : llvm::reverse(resumes))
    if (resume != &body.front())
      resume->moveBefore(&body.front());
  for (KeepOp keep : llvm::reverse(keeps)) {
    if (keep->isBeforeInBlock(end)) {
      keep->moveBefore(end);
      end = keep;
    }
  }
}

struct OutlineSimt : pto::impl::OutlineSimtBase<OutlineSimt> {
  void runOnOperation() override {
    for (ModuleOp module : getOperation().getOps<ModuleOp>()) {
      SymbolTable symbols(module);
      for (auto function : llvm::to_vector(module.getOps<func::FuncOp>())) {
        unsigned sections = 0;
        function.walk([&](Operation *op) {
          if (auto section = dyn_cast<SectionSimtOp>(op))
            outline(section, sections++, symbols);
          else if (auto launch = dyn_cast<SimtLaunchOp>(op))
            expandLaunch(launch);
        });
      }
      for (auto function : module.getOps<func::FuncOp>())
        if (function->hasAttr(simtEntryAttrName) && !function.isExternal())
          moveSlotOpsToEnds(function.front());
    }
  }
};

} // namespace
