// Loads of left and right tiles, and of their MX scales, from mat tiles.
#include "Lowerings.h"
#include "pto/Dialect/Physical/CubeLoadOps.h"
#include "pto/Dialect/Physical/SyncOps.h"

using namespace mlir;
using namespace pto;

namespace {

/// What one instruction moves: `strips` strips of `height` each. All four count fractals, or boxes of scales.
struct Rectangle {
  IntOperand height, strips, sourcePitch, destinationPitch;

  SmallVector<Value> controls(ScalarBuilder &builder) const {
    Value zero = builder.i64(0);
    return {zero,
            zero,
            builder.i64(height),
            builder.i64(strips),
            builder.i64(sourcePitch),
            builder.i64(destinationPitch)};
  }
};

} // namespace

static void loadOperand(ScalarBuilder &builder, Value from, Value to, const Rectangle &area,
                        bool transposes) {
  if (cast<PtrType>(to.getType()).getSpace() == Space::L0A)
    builder.create<MteL1L0aOp>(from, to, area.controls(builder), transposes);
  else
    builder.create<MteL1L0bOp>(from, to, area.controls(builder), transposes);
}

/// The source's lines run across k. The hardware transposes squares, which may be several fractals.
static LogicalResult loadTransposed(ScalarBuilder &builder, Operation *op, const TileLines &from,
                                    const TileLines &to, Value pitch, int64_t perBlock) {
  int64_t square = std::max<int64_t>(perBlock, fractalRows);
  if (llvm::alignTo(to.mostLines(), fractalRows) % square ||
      llvm::alignTo(to.longestLine(), perBlock) % square)
    return op->emitOpError() << "transposes " << to.type.getElementType() << " in squares of " << square
                             << ", which do not fit a " << describe(to.type)
                             << "; make both extents multiples of " << square
                             << ", or give the mat tile the layout " << (to.areRows ? "NZ" : "ZN");
  Value k = builder.alignUp(to.length, square), lines = builder.alignUp(to.count, square);
  Rectangle area{builder.div(k, fractalRows), builder.div(lines, perBlock), from.pitch / fractalRows,
                 builder.div(pitch, fractalRows)};
  builder.when(arePositive(builder, {k, lines}), [&] {
    if (square == fractalRows || knownNumber(pitch).value_or(1) % square == 0)
      return loadOperand(builder, from.pointer, to.pointer, area, true);
    // Each strip spills into the next, so they must be written in order.
    area.height = square / fractalRows;
    builder.forEach(0, builder.div(k, square), 1, [&](Value strip) {
      builder.create<BarrierOp>(PipeAttr::get(builder.getContext(), Pipe::MTE1));
      loadOperand(builder, from.at(builder, builder.mul(strip, square), 0),
                  builder.advanceBytes(to.pointer, builder.mul(builder.mul(strip, pitch), blockBytes)), area,
                  true);
    });
  });
  return success();
}

LogicalResult pto::lowerOperandLoad(Operation *op, const TileMove &move, const CubePitches &pitches) {
  ScalarBuilder builder(op);
  // The lines of a left or right tile run along k, and count single values even for fp4.
  TileLines from(Tile::of(move.source)), to(Tile::of(move.destination));
  if (move.row)
    from.skipTo(builder, move.row, move.column);
  if (failed(from.checkAligned(op)))
    return failure();
  if (knownAddress(to.pointer).value_or(0) % fractalBytes)
    return op->emitOpError() << "fills whole boxes, so its " << describe(to.type) << " must start at one";
  int64_t perBlock = blockBytes / to.elementBytes() * (isFp4Pair(to.type.getElementType()) ? 2 : 1);

  Rectangle area{1, 0, 1, 1};
  if (from.kind == TileLines::Kind::Plain) {
    // A single row stays one run of bytes.
    area.strips = builder.ceilDiv(to.length, perBlock * fractalRows);
  } else if (from.pitch % fractalRows) {
    return op->emitOpError() << "needs a mat tile whose boxes lie a multiple of 16 lines apart, not "
                             << from.pitch << "; leave out its `compact`";
  } else if (from.areRows != to.areRows) {
    return loadTransposed(builder, op, from, to, pitches.of(builder, to), perBlock);
  } else {
    area = {builder.ceilDiv(to.count, fractalRows), builder.ceilDiv(to.length, perBlock),
            from.pitch / fractalRows, builder.div(pitches.of(builder, to), fractalRows)};
  }
  builder.when(arePositive(builder, {to.count, to.length}),
               [&] { loadOperand(builder, from.pointer, to.pointer, area, false); });
  return success();
}

LogicalResult pto::lowerScaleLoad(TExtractScalesOp op) {
  ScalarBuilder builder(op);
  TileLines from(Tile::of(op.getSrc())), operand(Tile::of(op.getDst()));
  from.skipTo(builder, op.getIndexRow(), op.getIndexCol());
  if (knownAddress(from.pointer).value_or(0) % scaleBoxBytes)
    return emitError(op.getLoc()) << "MX scales move in boxes of 32 bytes, and this window of a "
                                  << describe(from.type) << " does not start at one";
  bool isVector = operand.areRows && operand.mostLines() == 1;
  if (isVector != (from.kind == TileLines::Kind::Plain))
    return emitError(op.getLoc()) << "the scales of a " << describe(operand.type) << " cannot come from a "
                                  << describe(from.type) << ": both must have one row, or neither";
  // A `mad` takes the boxes of 16 lines to be as many as its k needs.
  Value boxes = builder.ceilDiv(operand.length, scaleBlockLength);
  if (isVector)
    boxes = builder.ceilDiv(boxes, fractalRows);
  Rectangle area{builder.ceilDiv(operand.count, fractalRows), boxes,
                 isVector ? IntOperand(boxes) : IntOperand(from.pitch / 2), boxes};
  builder.when(arePositive(builder, {operand.count, boxes}), [&] {
    if (operand.areRows)
      builder.create<MteL1L0aMxOp>(from.pointer, operand.pointer, area.controls(builder));
    else
      builder.create<MteL1L0bMxOp>(from.pointer, operand.pointer, area.controls(builder));
  });
  return success();
}
