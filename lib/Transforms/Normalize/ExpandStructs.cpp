#include "pto/Transforms/Normalize/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"
#include "pto/Dialect/Core/RecordOps.h"
#include "pto/Dialect/Core/ScalarBuilder.h"
#include "pto/Dialect/Core/ScalarOps.h"
#include "pto/Dialect/Physical/CubeBase.h"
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

/// `declaration` makes an array of `shape`, whose elements are kept as `stored`.
LogicalResult expandArray(Operation *declaration, ArrayRef<int64_t> shape, Type stored) {
  ScalarBuilder builder(declaration);
  auto buffer =
      builder.create<AllocBufferOp>(PtrType::get(stored, Space::Local), ShapedType::getNumElements(shape));
  if (failed(buffer.verify()))
    return failure();
  for (Operation *user : llvm::make_early_inc_range(declaration->getUsers())) {
    if (!isa<LocalArrayGetOp, LocalArraySetOp, EventIdArrayGetOp, EventIdArraySetOp>(user))
      return user->emitOpError(
          "cannot take an array: only its get and set ops and a call that is inlined can");
    builder.moveBefore(user, user->getLoc());
    Value offset = builder.index(0);
    for (auto [index, extent] : llvm::zip(user->getOperands().drop_front(), shape)) {
      if (int64_t known = knownNumber(index).value_or(0); known < 0 || known >= extent)
        return user->emitOpError() << "has the index " << known << " in a dimension of " << extent;
      offset = builder.add(builder.mul(offset, extent), index);
    }
    bool holdsIds = isa<DeclareEventIdArrayOp>(declaration);
    if (user->getNumResults()) {
      Value value = builder.create<LoadOp>(stored, buffer, offset);
      user->getResult(0).replaceAllUsesWith(holdsIds ? builder.index(value) : value);
    } else {
      Value value = user->getOperands().back();
      builder.create<StoreOp>(buffer, offset, holdsIds ? builder.i64(value) : value);
    }
    user->erase();
  }
  declaration->erase();
  return success();
}

LogicalResult expandDeclaration(Operation *op) {
  if (auto array = dyn_cast<DeclareLocalArrayOp>(op))
    return expandArray(op, array.getType().getShape(), array.getType().getElementType());
  if (auto ids = dyn_cast<DeclareEventIdArrayOp>(op))
    return expandArray(op, {ids.getType().getSize()}, Builder(op).getI64Type());
  return expandStruct(cast<DeclareStructOp>(op));
}

struct ExpandStructs : pto::impl::ExpandStructsBase<ExpandStructs> {
  void runOnOperation() override {
    SmallVector<Operation *> declarations;
    getOperation().walk([&](Operation *op) {
      if (isa<DeclareStructOp, DeclareLocalArrayOp, DeclareEventIdArrayOp>(op))
        declarations.push_back(op);
    });
    if (!llvm::all_of(declarations, [](Operation *op) { return succeeded(expandDeclaration(op)); }))
      signalPassFailure();
  }
};

} // namespace
