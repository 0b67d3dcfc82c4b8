// The bytes that tile ops touch.
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "pto/Dialect/Tile/TileBase.h"

using namespace mlir;
using namespace pto;

static MemoryAccess startingAt(Value pointer) {
  return {.memory = memoryOf(cast<PtrType>(pointer.getType()).getSpace()), .base = pointer, .isExact = false};
}

/// The first `along` elements in the direction of storage, of each of the first `across` lines.
static MemoryAccess partOf(const Tile &tile, const Quantity &along, OpFoldResult across) {
  Extents box = tile.type.getBox();
  int64_t linesInStrip = tile.type.runsAcross() ? box.rows : box.cols;
  int64_t bytesInStep = linesInStrip * tile.type.getElementBytes();
  MemoryAccess access = startingAt(tile.pointer);
  access.bytes = along * bytesInStep;
  std::optional<int64_t> lines = getConstantIntValue(across);
  Quantity strips = lines ? Quantity(llvm::divideCeil(*lines, linesInStrip))
                          : Quantity::ceilDiv(cast<Value>(across), linesInStrip);
  return access.repeated(strips, tile.pitch * bytesInStep);
}

MemoryAccess pto::wholeOf(Value value) {
  Tile tile = Tile::of(value);
  TileType type = tile.type;
  if (tile.pitch == type.getPitch()) {
    MemoryAccess access = startingAt(tile.pointer);
    bool isOneLine = !type.isBoxed() && (type.getRows() == 1 || type.getCols() == 1);
    access.bytes = isOneLine ? type.getRows() * type.getCols() * type.getElementBytes() : type.getBytes();
    return access;
  }
  return partOf(
      tile, type.getPitch(),
      Builder(value.getContext()).getIndexAttr(type.runsAcross() ? type.getRows() : type.getCols()));
}

MemoryAccess pto::windowOf(Value value, Value row, Value col, OpFoldResult rows, OpFoldResult cols) {
  Tile tile = Tile::of(value);
  Extents box = tile.type.getBox();
  if (!tile.type.runsAcross()) {
    std::swap(row, col);
    std::swap(rows, cols);
    std::swap(box.rows, box.cols);
  }
  // Only the vector unit can start in the middle of a strip.
  bool splitsStrip = row && box.rows > 1 && tile.type.getSpace() == Space::UB &&
                     getConstantIntValue(row).value_or(1) % box.rows;
  if (splitsStrip || tile.type.getArrangement() == Arrangement::ZZ ||
      tile.type.getArrangement() == Arrangement::NN)
    return wholeOf(value);
  std::optional<int64_t> length = getConstantIntValue(cols);
  return partOf(tile, length ? Quantity(*length) : Quantity(cast<Value>(cols)), rows)
      .at((Quantity(row) * tile.pitch + Quantity(col) * box.rows) * tile.type.getElementBytes())
      .toBlockEnd();
}

MemoryAccess pto::elementsOfView(Value value) {
  View view = View::of(value);
  MemoryAccess access = startingAt(view.pointer);
  access.bytes = pointeeBytes(view.pointer);
  bool hasRun = false;
  for (auto [extent, stride] : llvm::reverse(llvm::zip_equal(view.shape, view.strides))) {
    if (isConstantIntValue(extent, 1))
      continue;
    if (isConstantIntValue(stride, 1) && !std::exchange(hasRun, true))
      access.bytes = elementsOf(view.pointer, extent);
    else
      access.repeated(extent, elementsOf(view.pointer, stride));
  }
  return access;
}

MemoryAccesses pto::withScratch(Operation *op, MemoryAccesses accesses) {
  auto given = dyn_cast_or_null<IntegerAttr>(op->getDiscardableAttr(scratchAttrName));
  uint64_t number = given ? given.getValue().getLimitedValue() : op->getNumOperands();
  if (number < op->getNumOperands() && isa<TileType>(op->getOperand(number).getType()))
    accesses.emplace_back(wholeOf(op->getOperand(number))).writes = true;
  return accesses;
}

MemoryAccesses pto::accessesByRole(Operation *op) {
  SmallVector<MemoryEffects::EffectInstance, 4> effects;
  if (auto declared = dyn_cast<MemoryEffectOpInterface>(op))
    declared.getEffects(effects);
  MemoryAccesses accesses;
  for (const MemoryEffects::EffectInstance &effect : effects) {
    Value operand = effect.getValue();
    if (!operand || !isHandleType(operand.getType()))
      continue;
    auto tile = dyn_cast<TileType>(operand.getType());
    MemoryAccess &access = accesses.emplace_back(tile ? wholeOf(operand) : elementsOfView(operand));
    // MX scales lie beside an operand that the op need not name. A left operand's are stored row by row.
    if (tile && tile.isMxScale())
      access = MemoryAccess::anywhereIn(tile.runsAcross() ? chip::Memory::L0AScale : chip::Memory::L0BScale);
    access.reads = isa<MemoryEffects::Read>(effect.getEffect());
    access.writes = !access.reads;
  }
  return withScratch(op, std::move(accesses));
}
