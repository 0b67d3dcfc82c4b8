#include "pto/Dialect/Tile/Tile.h"

#include "pto/Dialect/Tile/HandleOps.h"

using namespace mlir;
using namespace pto;

Tile Tile::of(Value tile) {
  auto bound = tile.getDefiningOp<BindTileOp>();
  assert(bound && "pto-resolve-handles has not run");
  return {bound.getType(), bound.getPointer(), bound.getValidRow(), bound.getValidCol(),
          static_cast<int64_t>(bound.getPitch())};
}

Value Tile::bind(ScalarBuilder &builder) const {
  return builder.create<BindTileOp>(type, pointer, validRows, validCols, pitch);
}

Value Tile::offsetOf(ScalarBuilder &builder, IntOperand row, IntOperand column) const {
  // `along` counts in the direction of storage, and `across` counts the lines that are a pitch apart.
  Value along = builder.index(type.runsAcross() ? column : row);
  Value across = builder.index(type.runsAcross() ? row : column);
  Extents box = type.getBox();
  int64_t boxAlong = type.runsAcross() ? box.cols : box.rows,
          boxAcross = type.runsAcross() ? box.rows : box.cols;
  Value strip = builder.mul(builder.div(across, boxAcross), pitch * boxAcross);
  Value line = builder.rem(across, boxAcross);
  if (type.getArrangement() != Arrangement::ZZ && type.getArrangement() != Arrangement::NN)
    return builder.add(builder.add(strip, line), builder.mul(along, boxAcross));
  Value inBox = builder.add(builder.mul(line, boxAlong), builder.rem(along, boxAlong));
  return builder.add(builder.add(strip, inBox),
                     builder.mul(builder.div(along, boxAlong), box.rows * box.cols));
}

View View::of(Value view) {
  auto made = view.getDefiningOp<MakeTensorViewOp>();
  assert(made && "pto-resolve-handles has not run");
  return {made.getType().getElementType(), made.getPtr(), made.getShape(), made.getStrides(),
          made.getLayout()};
}
