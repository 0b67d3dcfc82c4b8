// The globals through which the host hands over the print and PMU buffers.
#include "Emitter.h"
#include "pto/Dialect/Core/DebugOps.h"

using namespace mlir;
using namespace pto;

namespace {

llvm::Value *loadBufferAddress(Emitter &emitter, StringRef symbol) {
  auto gm = static_cast<unsigned>(Space::GM);
  llvm::PointerType *pointer = emitter.builder.getPtrTy(gm);
  // Weak, because both halves of a mixed kernel define it, and so may AscendC code that is linked in.
  llvm::Constant *global = emitter.module.getOrInsertGlobal(symbol, pointer, [&] {
    return new llvm::GlobalVariable(emitter.module, pointer, /*isConstant=*/false,
                                    llvm::GlobalValue::WeakAnyLinkage, llvm::Constant::getNullValue(pointer),
                                    symbol, nullptr, llvm::GlobalValue::NotThreadLocal, gm);
  });
  return emitter.toInteger(emitter.builder.CreateAlignedLoad(pointer, global, llvm::Align(8)), 64);
}

void askLoaderForPrintBuffer(Emitter &emitter, bool asserts) {
  using namespace debug::print;
  llvm::IRBuilder<> &builder = emitter.builder;
  auto record = [&](unsigned feature) {
    return llvm::ConstantStruct::getAnon(
        {builder.getInt16(meta::debugTag), builder.getInt16(meta::feature.bytes), builder.getInt32(feature)});
  };
  SmallVector<llvm::Constant *, 2> records{record(meta::enablesPrint)};
  if (asserts)
    records.push_back(record(meta::enablesAssert));

  auto addArray = [&](ArrayRef<llvm::Constant *> items, llvm::GlobalValue::LinkageTypes linkage,
                      StringRef name, StringRef section) {
    auto *type = llvm::ArrayType::get(items.front()->getType(), items.size());
    auto *global =
        new llvm::GlobalVariable(emitter.module, type, linkage == llvm::GlobalValue::InternalLinkage, linkage,
                                 llvm::ConstantArray::get(type, items), name);
    global->setSection(section);
    return global;
  };
  llvm::Constant *request =
      addArray(records, llvm::GlobalValue::InternalLinkage, "__pto_debug_meta", meta::section);
  addArray(request, llvm::GlobalValue::AppendingLinkage, "llvm.used", "llvm.metadata");
}

LogicalResult emitBufferAddress(Emitter &emitter, Operation *op) {
  auto print = dyn_cast<PrintSpaceOp>(op);
  StringRef symbol = print ? debug::print::symbol : debug::pmu::symbol;
  if (emitter.module.getFunction(symbol))
    return op->emitError() << "this needs the symbol '" << symbol << "', which a function has taken";
  if (!print && emitter.options.cann.usesBeta1Names())
    return op->emitError("reading the PMU needs CANN 9.0.0 or later");
  if (print && !emitter.module.getNamedGlobal(symbol))
    askLoaderForPrintBuffer(emitter, print.getAsserts());
  emitter.set(op->getResult(0), loadBufferAddress(emitter, symbol));
  return success();
}

/// An instruction even for a constant address, since only that can carry the mark.
llvm::Value *emitDebugPointer(Emitter &emitter, DebugPtrOp op) {
  auto *pointer = new llvm::IntToPtrInst(emitter.get(op.getAddress()), emitter.convertType(op.getType()));
  emitter.builder.Insert(pointer);
  pointer->setMetadata(debug::pointerMetadata, llvm::MDNode::get(pointer->getContext(), {}));
  return pointer;
}

} // namespace

void pto::addDebugLowerings(LoweringTable &table) {
  table.add<PrintSpaceOp, PmuSpaceOp>(emitBufferAddress);
  table.add<DebugPtrOp>(emitDebugPointer);
}
