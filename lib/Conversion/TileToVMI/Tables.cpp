#include "Tables.h"

#include "pto/Dialect/Core/ScalarOps.h"
#include "pto/Dialect/Physical/CubeBase.h"

using namespace mlir;

namespace pto::tiles {

Value countEntries(ScalarBuilder &builder, const View &view, size_t spared) {
  Value count = builder.index(1);
  for (Value extent : ArrayRef(view.shape).drop_back(spared))
    count = builder.mul(count, extent);
  return count;
}

Value Matrix::rows(ScalarBuilder &builder) const {
  return isa<TileType>(handle.getType()) ? Tile::of(handle).validRows
                                         : countEntries(builder, View::of(handle), 1);
}

Value Matrix::cols() const {
  return isa<TileType>(handle.getType()) ? Tile::of(handle).validCols : View::of(handle).shape.back();
}

std::pair<Value, Value> Matrix::locate(ScalarBuilder &builder, IntOperand row, IntOperand col) const {
  auto asIntegers = [&](Value pointer) {
    return builder.castPointer(pointer, builder.getIntegerType(elementBits(pointeeOf(pointer))));
  };
  if (isa<TileType>(handle.getType()))
    return {asIntegers(Tile::of(handle).pointer), Tile::of(handle).offsetOf(builder, row, col)};
  // The leading dimensions fold into rows.
  View view = View::of(handle);
  Value offset = builder.mul(col, view.strides.back()), left = builder.index(row);
  for (size_t dimension = view.shape.size() - 1; dimension-- > 0;) {
    Value extent = builder.max(view.shape[dimension], 1);
    offset = builder.add(offset,
                         builder.mul(dimension ? builder.rem(left, extent) : left, view.strides[dimension]));
    left = builder.div(left, extent);
  }
  return {asIntegers(view.pointer), offset};
}

// GM is reached past the data cache, as copies reach it.

Value Matrix::read(ScalarBuilder &builder, IntOperand row, IntOperand col) const {
  auto [pointer, offset] = locate(builder, row, col);
  if (isa<TileType>(handle.getType()))
    return builder.create<LoadOp>(pointeeOf(pointer), pointer, offset);
  return builder.create<LdDevOp>(pointeeOf(pointer), pointer, offset);
}

void Matrix::write(ScalarBuilder &builder, IntOperand row, IntOperand col, Value bits) const {
  auto [pointer, offset] = locate(builder, row, col);
  if (isa<TileType>(handle.getType()))
    builder.create<StoreOp>(pointer, offset, bits);
  else
    builder.create<StDevOp>(pointer, offset, bits);
}

Value Matrix::readInList(ScalarBuilder &builder, Value number) const {
  if (auto tile = dyn_cast<TileType>(handle.getType()))
    return mostValid(tile).rows == 1 ? read(builder, 0, number) : read(builder, number, 0);
  Value length = builder.max(cols(), 1);
  return read(builder, builder.div(number, length), builder.rem(number, length));
}

TableIndex TableIndex::of(ScalarBuilder &builder, Value index, Value size, ScatterBounds bounds) {
  Value position = builder.castUnsigned(index, builder.getIndexType()), always = builder.boolean(true);
  switch (bounds) {
  case ScatterBounds::Skip:
    return {position, builder.cmp(arith::CmpIPredicate::slt, position, size)};
  case ScatterBounds::Clamp:
    return {builder.min(position, builder.sub(size, 1)), always};
  case ScatterBounds::Wrap:
    return {builder.rem(position, builder.max(size, 1)), always};
  default:
    return {position, always};
  }
}

ScatterBounds boundsOf(MGatherOp op) {
  return op.getGatherOob() == GatherBounds::Zero
             ? ScatterBounds::Skip
             : symbolizeScatterBounds(stringifyGatherBounds(op.getGatherOob()))
                   .value_or(ScatterBounds::Undefined);
}

} // namespace pto::tiles
