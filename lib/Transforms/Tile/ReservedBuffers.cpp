#include "PipeEnds.h"
#include "pto/Dialect/Core/ScalarBuilder.h"
#include "pto/Target/Architecture.h"

using namespace mlir;
using namespace pto;

LogicalResult ReservedBuffers::place(ArrayRef<func::FuncOp> functions, bool explicitAddresses) {
  for (func::FuncOp function : functions) {
    SmallVector<ReserveBufferOp> own;
    function.walk([&](Operation *op) {
      if (isa<ReserveBufferOp, ImportReservedBufferOp>(op))
        ops.push_back(op);
      if (auto buffer = dyn_cast<ReserveBufferOp>(op))
        own.push_back(buffer);
    });
    // Those with a base come first, so that the others go above them.
    llvm::partition(own, [](ReserveBufferOp buffer) { return !buffer.getAutoAlloc(); });
    llvm::SmallDenseMap<Space, int64_t> top;
    // A function that was inlined twice has one buffer.
    DenseMap<StringAttr, int64_t> bases;
    for (ReserveBufferOp buffer : own) {
      if (explicitAddresses && buffer.getAutoAlloc())
        return buffer.emitOpError(
            "needs auto = false and a base at --pto-level=level3, where the source places every tile");
      int64_t &used = top[buffer.getLocation()];
      int64_t base = bases.try_emplace(buffer.getNameAttr(), buffer.getBase().value_or(used)).first->second;
      const chip::MemoryInfo &memory = architectureOf(buffer).infoOf(memoryOf(buffer.getLocation()));
      if (int64_t room = memory.usableBytes(); base + buffer.getSize() > room)
        return buffer.emitOpError() << "puts " << buffer.getSize() << " bytes at " << base << ", but "
                                    << memory.name << " has room for " << room << " from 0 on";
      used = std::max<int64_t>(used, llvm::alignTo(base + buffer.getSize(), blockBytes));
      buffer.setBase(base);
      buffer.setAutoAlloc(false);
      byName[buffer.getNameAttr()].push_back(buffer);
    }
  }
  return success();
}

ReserveBufferOp ReservedBuffers::find(Value address) const {
  auto imported = address.getDefiningOp<ImportReservedBufferOp>();
  if (!imported)
    return address.getDefiningOp<ReserveBufferOp>();
  auto found = byName.find(imported.getNameAttr());
  if (found == byName.end())
    return nullptr;
  // Several kernels may have inlined the function that reserves it.
  StringRef kernel = imported->getParentOfType<func::FuncOp>().getSymName();
  for (ReserveBufferOp buffer : found->second)
    if (buffer->getParentOfType<func::FuncOp>().getSymName() == kernel)
      return buffer;
  return found->second.front();
}

LogicalResult ReservedBuffers::resolve() {
  for (Operation *op : ops) {
    ReserveBufferOp buffer = find(op->getResult(0));
    if (!buffer)
      return op->emitOpError("imports from a function that no kernel calls");
    op->getResult(0).replaceAllUsesWith(ScalarBuilder(op).i32(buffer.getBase().value_or(0)));
    if (op != buffer)
      op->erase();
  }
  return success();
}
