// Copies of whole blocks on the chip: between vec and mat tiles, and from mat to bias and scaling tiles.
#include "Lowerings.h"
#include "pto/Dialect/Physical/CubeLoadOps.h"
#include "pto/Dialect/Physical/DMAOps.h"

using namespace mlir;
using namespace pto;
using Kind = TileLines::Kind;

MoveEnds::MoveEnds(ScalarBuilder &builder, const TileMove &move)
    : source(Tile::of(move.source)), destination(Tile::of(move.destination)) {
  if (move.kind == TileMove::Kind::Extract) {
    source.skipTo(builder, move.row, move.column);
    source.setExtents(destination.rows(), destination.columns());
    return;
  }
  if (move.kind == TileMove::Kind::Insert)
    destination.skipTo(builder, move.row, move.column);
  else
    source.setExtents(builder.min(source.rows(), destination.type.getRows()),
                      builder.min(source.columns(), destination.type.getCols()));
  destination.setExtents(source.rows(), source.columns());
}

/// `count` runs of `blocks` blocks. The pitches are in blocks too.
static void copyBlocks(ScalarBuilder &builder, Value from, Value to, Value count, int64_t most, Value blocks,
                       int64_t fromPitch, int64_t toPitch) {
  builder.when(arePositive(builder, {count, blocks}), [&] {
    forEachBatch(builder, count, most, [&](Value first, Value part) {
      auto start = [&](Value pointer, int64_t pitch) {
        return builder.castPointer(builder.advanceBytes(pointer, builder.mul(first, pitch * blockBytes)),
                                   builder.getI8Type());
      };
      auto gap = [&](int64_t pitch) { return builder.i64(builder.max(builder.sub(pitch, blocks), 0)); };
      Value source = start(from, fromPitch), destination = start(to, toPitch);
      Value length = builder.i64(blocks), bursts = builder.i64(part);
      Value sourceGap = gap(fromPitch), destinationGap = gap(toPitch);
      if (cast<PtrType>(from.getType()).getSpace() == Space::UB)
        builder.create<MteUbL1Op>(source, destination, bursts, length, sourceGap, destinationGap);
      else
        builder.create<MteL1UbOp>(source, destination, length, bursts, sourceGap, destinationGap,
                                  ValueRange());
    });
  });
}

static LogicalResult copyBetweenVecAndMat(ScalarBuilder &builder, Operation *op, const TileLines &from,
                                          const TileLines &to) {
  int64_t perBlock = blockBytes / from.elementBytes();
  if (from.kind == Kind::Scales) {
    // Where the scales were packed as if transposed, the mat tile's type has the true shape.
    const TileLines &shape = from.type.getSpace() == Space::L1 ? from : to;
    bool agree = from.areRows == to.areRows;
    int64_t fromPitch = (agree ? from : shape).pitch, toPitch = (agree ? to : shape).pitch;
    copyBlocks(builder, from.pointer, to.pointer, builder.ceilDiv(shape.count, fractalRows),
               shape.mostLines(), builder.ceilDiv(shape.length, 2), fromPitch / 2, toPitch / 2);
    return success();
  }

  for (const TileLines *end : {&from, &to}) {
    if (end->kind == Kind::Plain && end->pitch % perBlock && end->mostLines() > 1)
      return op->emitOpError() << "moves whole 32-byte blocks, but each " << (end->areRows ? "row" : "column")
                               << " of a " << describe(end->type) << " takes "
                               << end->pitch * end->elementBytes() << " bytes";
    if (end->kind == Kind::Strips && end->stripWidth() != perBlock)
      return op->emitOpError() << "needs boxes that are 32 bytes wide; give the " << describe(end->type)
                               << " fractal=512";
  }
  Value blocks = builder.ceilDiv(from.length, perBlock);
  if (from.kind == Kind::Strips && to.kind == Kind::Strips) {
    copyBlocks(builder, from.pointer, to.pointer, blocks,
               llvm::divideCeilSigned(from.longestLine(), perBlock), from.count, from.pitch, to.pitch);
    return success();
  }
  auto linePitch = [&](const TileLines &end) { return end.kind == Kind::Plain ? end.pitch / perBlock : 1; };
  if (from.kind == to.kind) {
    copyBlocks(builder, from.pointer, to.pointer, from.count, from.mostLines(), blocks, linePitch(from),
               linePitch(to));
    return success();
  }
  builder.forEach(0, from.length, perBlock, [&](Value position) {
    copyBlocks(builder, from.at(builder, 0, position), to.at(builder, 0, position), from.count,
               from.mostLines(), builder.index(1), linePitch(from), linePitch(to));
  });
  return success();
}

/// The bias table and the fixpipe buffer take one run of bytes.
static void loadTable(ScalarBuilder &builder, const TileLines &from, const TileLines &to) {
  bool isBias = to.type.getSpace() == Space::Bias;
  // A scaling tile of several rows has no layout that the fixpipe knows, so its bytes move as they lie.
  Value bytes = isBias || to.type.getRows() == 1
                    ? builder.mul(to.columns(), from.elementBytes())
                    : builder.index(std::min(from.type.getBytes(), to.type.getBytes()));
  Value units = builder.i64(builder.ceilDiv(bytes, isBias ? blockBytes : 2 * blockBytes));
  builder.when(arePositive(builder, {to.rows(), to.columns()}), [&] {
    Value zero = builder.i64(0), one = builder.i64(1);
    if (isBias)
      builder.create<MteL1BtOp>(from.pointer, to.pointer, one, units, zero, zero);
    else
      builder.create<MteL1FbOp>(from.pointer, to.pointer, one, units, zero, zero);
  });
}

LogicalResult pto::lowerLocalCopy(Operation *op, const TileMove &move) {
  ScalarBuilder builder(op);
  auto [from, to] = MoveEnds(builder, move);
  if (failed(from.checkAligned(op)) || failed(to.checkAligned(op)))
    return failure();
  if (to.type.getSpace() == Space::L1 || to.type.getSpace() == Space::UB)
    return copyBetweenVecAndMat(builder, op, from, to);
  loadTable(builder, from, to);
  return success();
}

LogicalResult pto::lowerMatPadding(TFillPadOp op) {
  ScalarBuilder builder(op);
  TileLines valid(Tile::of(op.getSrc())), tile(Tile::of(op.getDst()));
  std::optional<int64_t> from = knownAddress(valid.pointer), to = knownAddress(tile.pointer);
  if (from && to && (from != to || valid.pitch != tile.pitch))
    return op.emitOpError("pads a mat tile in place, so its source and its result must be the same tile");
  if (failed(tile.checkAligned(op)))
    return failure();
  unsigned bits = 8 * tile.elementBytes();
  Value word = builder.constant(builder.getIntegerAttr(
      builder.getI32Type(),
      APInt::getSplat(32, APInt(bits, padBits(tile.type.getElementType(), op.getPad())))));
  int64_t width = tile.stripWidth(), height = llvm::alignTo(tile.mostLines(), fractalRows);
  auto fill = [&](IntOperand firstStrip, Value strips, IntOperand firstLine) {
    Value lines = builder.sub(height, firstLine);
    builder.when(arePositive(builder, {strips, lines}), [&] {
      Value start = tile.at(builder, firstLine, builder.mul(firstStrip, width));
      builder.create<RawFillL1Op>(builder.castPointer(start, builder.getI32Type()), builder.i64(0), word,
                                  builder.i64(strips), builder.i64(lines),
                                  builder.i64(builder.sub(tile.pitch, lines)), 32);
    });
  };
  // A load has already filled each line to the end of its last block, with zeros.
  Value used = builder.ceilDiv(valid.length, width);
  fill(0, used, valid.count);
  fill(used, builder.sub(llvm::divideCeil(tile.longestLine(), width), used), 0);
  return success();
}
