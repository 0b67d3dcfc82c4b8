// The loop counts of copies and the CTRL register keep their values from one kernel to the next. So a kernel
// sets those that it relies on, whatever ran before, and leaves them fit for whatever runs after.
#include "Cube.h"
#include "pto/Target/Copies.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"

using namespace mlir;
using namespace pto;

namespace {

/// The intrinsics that a function calls, itself or through other functions.
class CalledIntrinsics {
public:
  explicit CalledIntrinsics(llvm::Function &function) {
    functions.insert(&function);
    for (size_t next = 0; next < functions.size(); ++next)
      for (llvm::Instruction &instruction : llvm::instructions(*functions[next]))
        if (auto *call = dyn_cast<llvm::CallInst>(&instruction); call && call->getCalledFunction())
          functions.insert(call->getCalledFunction());
  }

  bool anyStartsWith(StringRef stem) const {
    return llvm::any_of(functions, [&](const llvm::Function *function) {
      StringRef name = function->getName();
      return name.consume_front("llvm.hivm.") && name.starts_with(stem);
    });
  }

private:
  llvm::SetVector<llvm::Function *> functions;
};

struct CopyDirection {
  StringLiteral copy, loopCounts;
};
constexpr CopyDirection copyDirections[] = {{"MOV.OUT.TO.UB.ALIGN", "SET.LOOP.SIZE.OUTTOUB"},
                                            {"MOV.UB.TO.OUT.ALIGN", "SET.LOOP.SIZE.UBTOOUT"},
                                            {"MOV.OUT.TO.L1.ALIGN", "SET.LOOP.SIZE.OUTTOL1"}};

void resetLoopCounts(Emitter &emitter, const CopyDirection &direction) {
  emitter.callIntrinsic(direction.loopCounts, emitter.builder.getVoidTy(),
                        emitter.builder.getInt64(chip::singleTripLoops));
}

/// Floats overflow to infinity in the cube and in threads, unless an op says `sat`. False if neither runs.
bool turnOffSaturation(const CalledIntrinsics &called, ControlOverride &control) {
  bool launchesThreads = called.anyStartsWith("store.vfsimt.info");
  if (launchesThreads)
    control.set(ControlOverride::GlobalSaturation, 0);
  else if (!called.anyStartsWith("MAD.") && !called.anyStartsWith("MMAD.") && !called.anyStartsWith("FIX."))
    return false;
  control.set(ControlOverride::NoSaturation, 1);
  return true;
}

void turnOffAtomicCopies(const CalledIntrinsics &called, ControlOverride &control) {
  if (!called.anyStartsWith("MOV.UB.TO.OUT") && !called.anyStartsWith("FIX.L0C.TO.OUT"))
    return;
  control.set(ControlOverride::AtomicType, 0, 3);
  control.set(ControlOverride::AtomicOp, 0, 2);
}

/// Most mads want these off, and then need not write CTRL themselves.
void turnOffMadModes(const CalledIntrinsics &called, ControlOverride &control) {
  if (called.anyStartsWith("MAD.") || called.anyStartsWith("MMAD."))
    for (auto mode : {ControlOverride::HiF8, ControlOverride::Tf32, ControlOverride::Tf32RoundsAway,
                      ControlOverride::NDirection})
      control.set(mode, 0);
}

} // namespace

void pto::setUpSpecialRegisters(Emitter &emitter, llvm::Function &kernel) {
  llvm::IRBuilder<> &builder = emitter.builder;
  CalledIntrinsics called(kernel);

  builder.SetInsertPointPastAllocas(&kernel);
  llvm::DISubprogram *source = kernel.getSubprogram();
  builder.SetCurrentDebugLocation(
      source ? llvm::DILocation::get(kernel.getContext(), source->getLine(), 0, source) : nullptr);
  for (const CopyDirection &direction : copyDirections)
    if (called.anyStartsWith(direction.copy))
      resetLoopCounts(emitter, direction);
  ControlOverride control;
  turnOffAtomicCopies(called, control);
  turnOffMadModes(called, control);
  // Atomic copies may stay off, since every kernel expects that.
  bool restoresControl = turnOffSaturation(called, control) || called.anyStartsWith("SET.CTRL");
  llvm::Value *controlBefore = control.apply(emitter);
  if (restoresControl && !controlBefore)
    controlBefore = emitter.callIntrinsic("GET.CTRL", builder.getInt64Ty(), {});

  for (llvm::BasicBlock &block : kernel) {
    if (!isa<llvm::ReturnInst>(block.getTerminator()))
      continue;
    builder.SetInsertPoint(block.getTerminator());
    for (const CopyDirection &direction : copyDirections)
      if (called.anyStartsWith(direction.loopCounts))
        resetLoopCounts(emitter, direction);
    if (restoresControl)
      emitter.callIntrinsic("SET.CTRL", builder.getVoidTy(), controlBefore);
  }
}
