#include "OverlapGuard.h"

#include "pto/Dialect/Core/Caps.h"
#include "pto/Dialect/Core/StructureOps.h"
#include "pto/Dialect/Tile/HandleOps.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace pto;
using namespace pto::sync;

namespace {

struct Tensor {
  bool isWritten = false;
  /// What its accesses may reach, counted from the argument.
  Interval reach;
  Value begin, end;
};

} // namespace

void OverlapGuard::guard(ScalarBuilder &builder, function_ref<void()> body) {
  if (!placeholder)
    placeholder = OpBuilder::atBlockBegin(&kernel.function.front())
                      .create<UndefOp>(builder.getLoc(), builder.getI1Type());
  builder.when(placeholder->getResult(0), body);
}

/// A note on `pointer` before the builder's place tells how large its tensor is. With none,
/// it is as large as its accesses may reach, which may be without end.
static void measure(ScalarBuilder &builder, Value pointer, Tensor &tensor) {
  Value bytes;
  for (Operation *user : pointer.getUsers())
    if (auto extent = dyn_cast<TensorExtentOp>(user); extent &&
                                                      extent->getBlock() == builder.getInsertionBlock() &&
                                                      extent->isBeforeInBlock(&*builder.getInsertionPoint()))
      bytes = extent.getBytes();
  // A bound on the accesses may be far too cautious, so it counts only if it is the lesser.
  bytes = bytes ? builder.min(bytes, tensor.reach.greatest + 1) : builder.index(tensor.reach.greatest + 1);
  tensor.begin = builder.addressOf(pointer);
  tensor.end = builder.add(tensor.begin, builder.i64(bytes));
}

void OverlapGuard::finish() {
  if (!placeholder)
    return;
  llvm::MapVector<Value, Tensor> tensors;
  forEachStep(kernel.root, [&](Step &step) {
    for (const Access &access : step.accesses) {
      if (!access.buffer.argument())
        continue;
      Tensor &tensor = tensors[access.buffer.argument()];
      tensor.isWritten |= access.writes;
      tensor.reach = tensor.reach.hull(access.bytes);
    }
  });

  Block &entry = kernel.function.front();
  Operation *first = entry.getTerminator();
  for (Operation *user : placeholder->getUsers())
    if (Operation *outermost = entry.findAncestorOpInBlock(*user); outermost->isBeforeInBlock(first))
      first = outermost;
  ScalarBuilder builder(first);
  Value overlaps =
      builder.boolean(caps::comparedTensors.isExceededBy(tensors.size(), kernel.function.getLoc()));
  if (tensors.size() <= caps::comparedTensors.most) {
    for (auto &[pointer, tensor] : tensors)
      measure(builder, pointer, tensor);
    for (auto *one = tensors.begin(); one != tensors.end(); ++one)
      for (auto *other = tensors.begin(); other != one; ++other)
        if (one->second.isWritten || other->second.isWritten)
          overlaps = builder.bitOr(
              overlaps,
              builder.bitAnd(builder.cmp(arith::CmpIPredicate::slt, one->second.begin, other->second.end),
                             builder.cmp(arith::CmpIPredicate::slt, other->second.begin, one->second.end)));
  }
  placeholder->replaceAllUsesWith(ValueRange(overlaps));
  placeholder->erase();
}
