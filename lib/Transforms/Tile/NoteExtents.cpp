#include "pto/Transforms/Tile/Passes.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "pto/Dialect/Core/ScalarBuilder.h"
#include "pto/Dialect/Core/ScalarOps.h"
#include "pto/Dialect/Tile/HandleOps.h"

namespace pto {
#define GEN_PASS_DEF_NOTEEXTENTS
#include "pto/Transforms/Tile/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;

/// The first op of the function at which the view's extents are known; null if that is only further in.
static Operation *placeOfNote(MakeTensorViewOp make, Block &entry) {
  Operation *place = &entry.front();
  for (Value number : make->getOperands()) {
    if (getConstantIntValue(number))
      continue;
    if (number.getParentBlock() != &entry)
      return nullptr;
    if (Operation *source = number.getDefiningOp(); source && !source->isBeforeInBlock(place))
      place = source->getNextNode();
  }
  return place;
}

/// One view that cannot be measured, or a pointer that is handed on, may reach further than all the others.
static void noteExtents(BlockArgument argument) {
  if (!isa<PtrType>(argument.getType()))
    return;
  Block &entry = *argument.getOwner();
  SmallVector<MakeTensorViewOp> views;
  for (Operation *user : argument.getUsers()) {
    if (auto make = dyn_cast<MakeTensorViewOp>(user); make && placeOfNote(make, entry))
      views.push_back(make);
    else if (!isa<LoadOp, StoreOp, LoadScalarOp, StoreScalarOp>(user))
      return;
  }
  Value bytes;
  Operation *place = &entry.front();
  for (MakeTensorViewOp make : views)
    if (Operation *own = placeOfNote(make, entry); place->isBeforeInBlock(own))
      place = own;
  ScalarBuilder builder(place);
  for (MakeTensorViewOp make : views) {
    Value elements = builder.index(1);
    for (auto [extent, stride] : llvm::zip_equal(make.getShape(), make.getStrides()))
      elements = builder.add(
          elements, builder.mul(builder.sub(getAsOpFoldResult(extent), 1), getAsOpFoldResult(stride)));
    Value own = builder.mul(elements, pointeeBytes(argument));
    bytes = bytes ? builder.max(bytes, own) : own;
  }
  if (bytes)
    builder.create<TensorExtentOp>(argument, bytes);
}

namespace {

struct NoteExtents : pto::impl::NoteExtentsBase<NoteExtents> {
  void runOnOperation() override {
    getOperation().walk<WalkOrder::PreOrder>([](FunctionOpInterface function) {
      if (!function.isExternal())
        llvm::for_each(function.getArguments(), noteExtents);
      return WalkResult::skip();
    });
  }
};

} // namespace
