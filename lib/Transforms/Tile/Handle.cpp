#include "Handle.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "pto/Dialect/Core/SourceNames.h"
#include "pto/Dialect/Core/StructureOps.h"
#include "pto/Dialect/Tile/CommOps.h"
#include "pto/Dialect/Tile/Misfit.h"

using namespace mlir;
using namespace pto;

TileType Handle::tileTypeOf(Type type) {
  auto several = dyn_cast<MultiTileType>(type);
  return several ? several.getSlot() : dyn_cast<TileType>(type);
}

/// What the type says of each of a handle's numbers.
static SmallVector<int64_t> numbersIn(Type type) {
  if (TileType tile = Handle::tileTypeOf(type))
    return {tile.getValidRows(), tile.getValidCols()};
  SmallVector<int64_t> numbers(cast<ViewType>(type).getShape());
  numbers.append(numbers.size(), ShapedType::kDynamic);
  return numbers;
}

Handle Handle::whole(Type type) {
  TileType tile = tileTypeOf(type);
  return {.type = type, .pitch = tile ? tile.getPitch() : 0};
}

void Handle::appendPartTypes(Type type, SmallVectorImpl<Type> &types) {
  TileType tile = tileTypeOf(type);
  types.push_back(tile ? tile.getPointerType()
                       : PtrType::get(cast<ViewType>(type).getElementType(), Space::GM));
  types.append(llvm::count(numbersIn(type), ShapedType::kDynamic), IndexType::get(type.getContext()));
}

void Handle::appendParts(SmallVectorImpl<Value> &parts) const {
  parts.push_back(pointer);
  for (auto [number, stated] : llvm::zip_equal(numbers, numbersIn(type)))
    if (ShapedType::isDynamic(stated))
      parts.push_back(number);
}

Handle Handle::withParts(ScalarBuilder &builder, ValueRange &parts) const {
  auto take = [&] { return std::exchange(parts, parts.drop_front()).front(); };
  Handle result{.type = type, .pointer = take(), .pitch = pitch, .layout = layout};
  for (int64_t stated : numbersIn(type))
    result.numbers.push_back(ShapedType::isDynamic(stated) ? take() : builder.index(stated));
  return result;
}

/// A partition may overhang its tensor, as long as the tile that it is moved to or from stops short of the
/// edge.
static LogicalResult checkInsideTensor(Operation *op, const Handle &view, const Handle *tile) {
  size_t rank = view.room.size();
  for (auto [dimension, room] : llvm::enumerate(view.room)) {
    std::optional<int64_t> used = getConstantIntValue(view.shape()[dimension]);
    if (used && tile && dimension + 2 >= rank) {
      std::optional<int64_t> valid = getConstantIntValue(tile->numbers[dimension + 2 - rank]);
      used = valid ? std::optional(std::min(*used, *valid)) : std::nullopt;
    }
    if (room && used && *used > std::max<int64_t>(*room, 0))
      return Misfit(op) << "reaches " << *used - *room << " past the end of its tensor in dimension "
                        << dimension;
  }
  return success();
}

LogicalResult pto::bindOperands(Operation *op, const Handles &handles) {
  const Handle *firstTile = nullptr;
  for (Value operand : llvm::reverse(op->getOperands()))
    if (isa<TileType>(operand.getType()))
      firstTile = &handles.find(operand)->second;

  ScalarBuilder builder(op);
  for (OpOperand &operand : op->getOpOperands()) {
    if (!isHandleType(operand.get().getType()))
      continue;
    const Handle &handle = handles.find(operand.get())->second;
    if ((!op->hasTrait<IsTileOp>() && !op->hasTrait<IsCommOp>()) || isa<MultiTileType>(handle.type))
      return op->emitOpError() << "cannot take a " << handle.type;
    if (auto unset = handle.pointer.getDefiningOp<UndefOp>()) {
      Misfit misfit(op);
      misfit << "uses a tile that has no address yet; give it one with pto.tassign";
      if (failed(misfit.note(unset.getLoc(), "the tile is declared here")))
        return failure();
    }
    builder.setLoc(namedAfter(operand.get(), op->getLoc()));
    if (isa<TileType>(handle.type))
      operand.set(handle.asTile().bind(builder));
    else if (failed(checkInsideTensor(op, handle, firstTile)))
      return failure();
    else
      operand.set(builder.create<MakeTensorViewOp>(handle.type, handle.pointer, handle.shape(),
                                                   handle.strides(), handle.layout));
  }
  return success();
}
