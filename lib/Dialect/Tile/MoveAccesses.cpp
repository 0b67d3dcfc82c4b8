// The bytes that tile moves touch.
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "pto/Dialect/Tile/MoveOps.h"

using namespace mlir;
using namespace pto;

static MemoryAccess asRead(MemoryAccess access) {
  access.reads = true;
  return access;
}

static MemoryAccess asWrite(MemoryAccess access) {
  access.writes = true;
  return access;
}

/// The cube's own memories are filled and read in whole boxes, at a pitch that may follow the valid shape.
static MemoryAccess movedPartOf(Value tile) {
  Tile bound = Tile::of(tile);
  if (bound.type.getSpace() != Space::UB && bound.type.getSpace() != Space::L1)
    return wholeOf(tile);
  return windowOf(tile, {}, {}, bound.validRows, bound.validCols);
}

MemoryAccesses TLoadOp::getAccesses() {
  bool shifts = getLeftPaddingNum() || getRightPaddingNum();
  return {asRead(elementsOfView(getSrc())), asWrite(shifts ? wholeOf(getDst()) : movedPartOf(getDst()))};
}

MemoryAccesses TPrefetchOp::getAccesses() {
  return {asRead(elementsOfView(getSrc())), asWrite(movedPartOf(getDst()))};
}

MemoryAccesses TStoreOp::getAccesses() {
  MemoryAccesses accesses{asRead(movedPartOf(getSrc())), asWrite(elementsOfView(getDst()))};
  accesses.back().reads = getAtomicType() == AtomicType::Add;
  if (getFp())
    accesses.push_back(asRead(wholeOf(getFp())));
  return accesses;
}

/// What a move into a left or right tile reads of its mat tile: whole fractals, as many as could fill it.
static MemoryAccess operandSource(const TileMove &move) {
  TileType source = Tile::of(move.source).type, operand = Tile::of(move.destination).type;
  if (operand.getSpace() == Space::L0A && operand.getRows() == 1) {
    // One row is read a fractal's bytes at a time, even past its tile's end.
    MemoryAccess row = wholeOf(move.source);
    row.levels.clear();
    row.bytes = llvm::alignTo(operand.getCols() * operand.getElementBytes(), fractalRows * blockBytes);
    return row.at(Quantity(move.column) * source.getElementBytes());
  }
  if (isFp4Pair(source.getElementType()))
    return wholeOf(move.source);
  Builder builder(source.getContext());
  return windowOf(move.source, move.row, move.column,
                  builder.getIndexAttr(llvm::alignTo(operand.getRows(), source.getBox().rows)),
                  builder.getIndexAttr(llvm::alignTo(operand.getCols(), source.getBox().cols)));
}

MemoryAccesses TileMove::getAccesses() const {
  Tile from = Tile::of(source), to = Tile::of(destination);
  Space fromSpace = from.type.getSpace(), toSpace = to.type.getSpace();
  if (packsScales())
    return {asRead(wholeOf(source)), asWrite(wholeOf(destination))};

  MemoryAccess read = movedPartOf(source), written = movedPartOf(destination);
  if (toSpace == Space::L0A || toSpace == Space::L0B) {
    read = operandSource(*this);
  } else if (toSpace != Space::UB && toSpace != Space::L1) {
    read = wholeOf(source);
  } else if (kind == Kind::Extract) {
    if (fromSpace != Space::L0C)
      read = windowOf(source, row, column, to.validRows, to.validCols);
  } else if (kind == Kind::Insert || fromSpace != Space::UB || toSpace != Space::UB) {
    // The source's valid extents are cut to the destination, which only constants can show.
    auto fits = [](Value valid, int64_t most, int64_t room) {
      return getConstantIntValue(valid).value_or(most) <= room;
    };
    bool isWindow = !splitsRows() && !splitsColumns() &&
                    fits(from.validRows, from.type.getRows(), to.type.getRows()) &&
                    fits(from.validCols, from.type.getCols(), to.type.getCols());
    written =
        isWindow ? windowOf(destination, row, column, from.validRows, from.validCols) : wholeOf(destination);
  }
  MemoryAccesses accesses{asRead(read), asWrite(written)};
  if (epilogue.columnScales)
    accesses.push_back(asRead(wholeOf(epilogue.columnScales)));
  return accesses;
}

MemoryAccesses TMovOp::getAccesses() { return withScratch(*this, getParts().getAccesses()); }
MemoryAccesses TExtractOp::getAccesses() { return getParts().getAccesses(); }
MemoryAccesses TInsertOp::getAccesses() { return getParts().getAccesses(); }

MemoryAccesses TSendOp::getAccesses() {
  MemoryAccesses accesses = getParts().getAccesses();
  llvm::erase_if(accesses, [](const MemoryAccess &access) { return access.writes; });
  return accesses;
}
