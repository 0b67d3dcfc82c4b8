#include "pto/Dialect/Tile/CommOps.h"

#include "../OpGroups.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace pto;

static ViewType viewTypeOf(Value view) { return cast<ViewType>(view.getType()); }

static LogicalResult verifySameViews(Operation *op, Value one, Value other) {
  if (viewTypeOf(one).getElementType() != viewTypeOf(other).getElementType() ||
      failed(verifyCompatibleShape(viewTypeOf(one).getShape(), viewTypeOf(other).getShape())))
    return op->emitOpError() << "needs views of one shape and element type, not " << one.getType() << " and "
                             << other.getType();
  return success();
}

static LogicalResult verifyStaging(Operation *op, Value view, ValueRange staging) {
  if (staging.empty() || staging.size() > 2 || staging.front().getType() != staging.back().getType())
    return op->emitOpError("needs one staging tile, or two of one type");
  auto tile = cast<TileType>(staging.front().getType());
  if (tile.getSpace() != Space::UB || tile.isBoxed() ||
      tile.getElementType() != viewTypeOf(view).getElementType())
    return op->emitOpError() << "carries its data in an ND or DN vec tile of "
                             << viewTypeOf(view).getElementType() << ", not in a "
                             << nameOf(tile.getArrangement()) << " " << describe(tile);
  if (!tile.getValidRows() || !tile.getValidCols())
    return op->emitOpError("cannot carry data in a tile with no valid elements");
  return success();
}

static LogicalResult verifyTransfer(Operation *op, Value destination, Value source, ValueRange staging) {
  return failure(failed(verifySameViews(op, destination, source)) ||
                 failed(verifyStaging(op, source, staging)));
}

/// `stacks` says that the local view has the rows of all the ranks' views.
template <typename CollectiveOp> static LogicalResult verifyCollective(CollectiveOp op, bool stacks) {
  ValueRange group = op.getGroup();
  if (op.getRoot() >= group.size())
    return op.emitOpError() << "has the root " << op.getRootAttr().getInt() << ", but a group of "
                            << group.size();
  for (Value member : group)
    if (failed(verifySameViews(op, member, stacks ? group.front() : op.getLocal())))
      return failure();
  ViewType local = viewTypeOf(op.getLocal()), member = viewTypeOf(group.front());
  if (local.getElementType() != member.getElementType() || local.getRank() != member.getRank())
    return op.emitOpError() << "needs views of one rank and element type, not " << Type(local) << " and "
                            << Type(member);
  if constexpr (std::is_same_v<CollectiveOp, CommReduceOp>)
    if (failed(verifyStaging(op, op.getLocal(), op.getAcc())))
      return failure();
  return verifyStaging(op, op.getLocal(), op.getStaging());
}

static LogicalResult verifySignal(Operation *op, Value signal) {
  if (!viewTypeOf(signal).getElementType().isInteger(32))
    return op->emitOpError() << "needs counters of i32, not " << viewTypeOf(signal).getElementType();
  return success();
}

LogicalResult CacheInvalidOp::verify() {
  if (getSpace().value_or(Space::GM) != Space::GM || (!getSpace() && !getAddr()))
    return emitOpError("needs an address, or `all #pto.address_space<gm>`: only GM is cached");
  return success();
}

LogicalResult SyncAllOp::verify() {
  if ((getMode() == SyncAllMode::Soft) != bool(getGmWorkspace()) || (getUsedCores() && !getGmWorkspace()))
    return emitOpError("takes a workspace in the soft mode, and no operand in the hard one");
  return success();
}

LogicalResult BuildAsyncSessionOp::verify() {
  if (getScratch().getType().getSpace() != Space::UB)
    return emitOpError() << "needs a vec tile for its scratch, not a " << describe(getScratch().getType());
  return success();
}

#define GET_OP_CLASSES
#include "pto/Dialect/Tile/CommOps.cpp.inc"

void pto::registerCommOps(PTODialect &dialect) {
  dialect.add<
#define GET_OP_LIST
#include "pto/Dialect/Tile/CommOps.cpp.inc"
      >();
}
