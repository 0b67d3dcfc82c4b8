#include "pto/Transforms/Tile/Passes.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "pto/Dialect/Core/ScalarBuilder.h"
#include "pto/Dialect/Tile/HandleOps.h"

namespace pto {
#define GEN_PASS_DEF_NOTEEXTENTS
#include "pto/Transforms/Tile/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;

/// The note goes as early in the function as the view's extents are known.
static void noteExtent(MakeTensorViewOp make) {
  auto argument = dyn_cast<BlockArgument>(make.getPtr());
  if (!argument || !isa<FunctionOpInterface>(argument.getOwner()->getParentOp()))
    return;
  Block *entry = argument.getOwner();
  Operation *place = &entry->front();
  for (Value number : make->getOperands()) {
    if (getConstantIntValue(number))
      continue;
    if (number.getParentBlock() != entry)
      return;
    if (Operation *source = number.getDefiningOp(); source && !source->isBeforeInBlock(place))
      place = source->getNextNode();
  }
  ScalarBuilder early(place);
  Value elements = early.index(1);
  for (auto [extent, stride] : llvm::zip_equal(make.getShape(), make.getStrides()))
    elements =
        early.add(elements, early.mul(early.sub(getAsOpFoldResult(extent), 1), getAsOpFoldResult(stride)));
  early.create<TensorExtentOp>(argument, early.mul(elements, pointeeBytes(argument)));
}

namespace {

struct NoteExtents : pto::impl::NoteExtentsBase<NoteExtents> {
  void runOnOperation() override { getOperation().walk(noteExtent); }
};

} // namespace
