#include "pto/Transforms/Normalize/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"
#include "pto/Dialect/Core/RecordOps.h"
#include "pto/Dialect/Core/ScalarOps.h"
#include "pto/Dialect/Physical/SimtMemoryOps.h"

namespace pto {
#define GEN_PASS_DEF_EXPANDSTRUCTS
#include "pto/Transforms/Normalize/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;

namespace {

LogicalResult expandStruct(DeclareStructOp record) {
  DenseMap<Attribute, Value> buffers;
  auto bufferOf = [&](auto access) {
    Value &buffer = buffers[access.getPathAttr()];
    if (!buffer)
      buffer = OpBuilder(record).create<AllocBufferOp>(
          record.getLoc(), PtrType::get(access.getValue().getType(), Space::Local), 1);
    return buffer;
  };
  for (Operation *user : llvm::make_early_inc_range(record->getUsers())) {
    ImplicitLocOpBuilder builder(user->getLoc(), user);
    Value zero = builder.create<arith::ConstantIndexOp>(0);
    if (auto read = dyn_cast<StructGetOp>(user))
      read.replaceAllUsesWith(builder.create<LoadOp>(read.getType(), bufferOf(read), zero).getValue());
    else if (auto write = dyn_cast<StructSetOp>(user))
      builder.create<StoreOp>(bufferOf(write), zero, write.getValue());
    else
      return user->emitOpError(
          "cannot take a struct: only struct_get, struct_set and a call that is inlined can");
    user->erase();
  }
  record.erase();
  return success();
}

struct ExpandStructs : pto::impl::ExpandStructsBase<ExpandStructs> {
  void runOnOperation() override {
    SmallVector<DeclareStructOp> records;
    getOperation().walk([&](DeclareStructOp record) { records.push_back(record); });
    if (!llvm::all_of(records, [](DeclareStructOp record) { return succeeded(expandStruct(record)); }))
      signalPassFailure();
  }
};

} // namespace
