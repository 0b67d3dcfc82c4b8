// Turns a place in the plan into a pointer.
#include "MemoryPlan.h"

#include "pto/Analysis/Flow.h"
#include "pto/Analysis/Scalars.h"

using namespace mlir;
using namespace pto;
using namespace pto::plan;

bool pto::plan::canTakeTurns(const Storage &storage) {
  scf::ForOp loop = storage.freshIn;
  return loopOfTripTerm(loop.getInductionVar()) && llvm::all_of(storage.aliases, [&](Value alias) {
           if (isDefinedIn(alias, loop))
             return true;
           // It moves into the loop, so it must be all that its op gives, and lead to this storage alone.
           Operation *op = alias.getDefiningOp();
           Operation *around = op ? op->getBlock()->findAncestorOpInBlock(*loop) : nullptr;
           return around && op->isBeforeInBlock(around) && !op->getNumRegions() &&
                  !isa<arith::SelectOp>(op) && isa<PtrType, TileType>(alias.getType()) &&
                  llvm::all_of(alias.getUsers(), [&](Operation *user) {
                    return loop->isProperAncestor(user) ||
                           (user->getNumResults() == 1 &&
                            llvm::is_contained(storage.aliases, user->getResult(0)));
                  });
         });
}

/// The first copy that none of `carried` points into.
static Value freeCopyOf(const Slot &slot, ArrayRef<Value> carried, ScalarBuilder &builder) {
  Value address = builder.i64(slot.address + slot.pitch * (slot.copies - 1));
  for (unsigned copy = slot.copies - 1; copy-- > 0;) {
    Value start = builder.i64(slot.address + slot.pitch * copy), isTaken = builder.boolean(false);
    for (Value pointer : carried)
      isTaken = builder.bitOr(isTaken, builder.cmp(arith::CmpIPredicate::ult,
                                                   builder.sub(builder.i64(pointer), start), slot.pitch));
    address = builder.choose(isTaken, address, start);
  }
  return address;
}

void pto::plan::materialize(const Slot &slot) {
  const Storage &storage = *slot.storage;
  TileStorageOp op = storage.op;
  if (scf::ForOp loop = storage.freshIn; slot.takesTurns) {
    // Each alias comes after those that it is computed from.
    Operation *top = &loop.getBody()->front();
    for (Value alias : storage.aliases)
      if (!isDefinedIn(alias, loop))
        alias.getDefiningOp()->moveBefore(top);
  }
  ScalarBuilder builder(op);
  Value address = builder.i64(slot.address);
  if (scf::ForOp loop = storage.freshIn; slot.takesTurns)
    address = builder.add(address,
                          builder.mul(builder.rem(builder.i64(tripNumberOf(loop, builder)), 2), slot.pitch));
  else if (slot.copies > 1)
    address = freeCopyOf(slot, carriedCopiesOf(storage), builder);
  op.replaceAllUsesWith(builder.pointerAt(address, op.getType().getElementType(), op.getType().getSpace()));
  op.erase();
}
