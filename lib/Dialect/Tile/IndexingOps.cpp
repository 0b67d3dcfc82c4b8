#include "pto/Dialect/Tile/IndexingOps.h"

#include "../OpGroups.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "pto/Dialect/Tile/HandleOps.h"
#include "pto/Dialect/Tile/Misfit.h"

using namespace mlir;
using namespace pto;

PatternStep pto::stepOf(ElementPattern pattern) {
  // A pattern is read from the right.
  StringRef bits = stringifyElementPattern(pattern).drop_front();
  return {static_cast<int64_t>(bits.size() / bits.count('1')),
          static_cast<int64_t>(bits.size() - 1 - bits.rfind('1'))};
}

static Extents statedValid(Value tile) {
  auto type = cast<TileType>(tile.getType());
  return {type.getValidRows(), type.getValidCols()};
}

static LogicalResult verifyNoBoxes(Operation *op, ValueRange tiles) {
  return success(
      llvm::all_of(tiles, [&](Value tile) { return !tile || succeeded(verifyUnboxed(op, tile, "tiles")); }));
}

static LogicalResult verifyAllRowMajor(Operation *op, ValueRange tiles) {
  return success(
      llvm::all_of(tiles, [&](Value tile) { return succeeded(verifyRowMajor(op, tile, "tiles")); }));
}

//===--- Values from positions ---===//

LogicalResult TCIOp::verify() { return verifyUnboxed(*this, getDst(), "result"); }

LogicalResult TTriOp::verify() { return verifyUnboxed(*this, getDst(), "result"); }

LogicalResult TRandomOp::verify() {
  if (getRounds() != 7 && getRounds() != 10)
    return emitOpError() << "runs 7 or 10 rounds, not " << static_cast<int>(getRounds());
  return verifyRowMajor(*this, getDst(), "result");
}

//===--- Rearranging ---===//

LogicalResult TTransOp::verify() {
  Extents source = statedValid(getSrc());
  TileType result = getDst().getType();
  if (source.rows > result.getCols() || source.cols > result.getRows())
    return Misfit(*this) << "cannot fit the transpose of a " << describe(getSrc().getType()) << " into a "
                         << describe(result);
  return failure(failed(verifySameElement(*this, getSrc(), getDst())) ||
                 failed(verifyNoBoxes(*this, {getSrc(), getDst()})));
}

static LogicalResult verifyConcatenation(Operation *op, Value first, Value second, Value result) {
  Extents rows{statedValid(result).rows, ShapedType::kDynamic};
  return success(llvm::all_of(ValueRange{first, second}, [&](Value source) {
    return succeeded(verifySameElement(op, source, result)) &&
           succeeded(verifyCovers(op, source, "source", rows)) &&
           succeeded(verifyNoBoxes(op, {source, result}));
  }));
}

LogicalResult TConcatOp::verify() {
  int64_t columns =
      std::max<int64_t>(statedValid(getSrc0()).cols, 0) + std::max<int64_t>(statedValid(getSrc1()).cols, 0);
  if (columns > getDst().getType().getCols())
    return Misfit(*this) << "cannot fit " << columns << " columns into a " << describe(getDst().getType());
  return verifyConcatenation(*this, getSrc0(), getSrc1(), getDst());
}

LogicalResult TConcatIdxOp::verify() {
  Extents counts{statedValid(getDst()).rows, 1};
  return failure(failed(verifyConcatenation(*this, getSrc0(), getSrc1(), getDst())) ||
                 failed(verifyAllRowMajor(*this, {getSrc0(), getSrc1(), getDst()})) ||
                 failed(verifyNoBoxes(*this, {getSrc0Idx(), getSrc1Idx()})) ||
                 failed(verifyCovers(*this, getSrc0Idx(), "src0Idx", counts)) ||
                 failed(verifyCovers(*this, getSrc1Idx(), "src1Idx", counts)));
}

/// `spread` has `period` elements for each one of `packed`.
static LogicalResult verifyPattern(Operation *op, ElementPattern pattern, std::optional<StringRef> axis,
                                   Value packed, Value spread) {
  if (axis && axis != "row" && axis != "col")
    return op->emitOpError() << "has the axis \"row\" or \"col\", not \"" << *axis << "\"";
  auto packedType = cast<TileType>(packed.getType()), spreadType = cast<TileType>(spread.getType());
  if (packedType.getElementBytes() != spreadType.getElementBytes())
    return op->emitOpError() << "needs elements of one size in its " << describe(packedType) << " and its "
                             << describe(spreadType);
  Extents needed = statedValid(packed);
  PatternStep step = stepOf(pattern);
  if (int64_t &extent = axis == "col" ? needed.rows : needed.cols; extent > 0)
    extent = ((extent - 1) * step.period) + step.phase + 1;
  // A gather stops where its source ends.
  return failure(failed(verifyAllRowMajor(op, {packed, spread})) ||
                 (isa<TScatterOp>(op) && failed(verifyCovers(op, spread, "result", needed))));
}

LogicalResult TGatherOp::verify() {
  std::optional<ElementPattern> pattern = getMaskPattern();
  if (pattern.has_value() + bool(getIndices()) + bool(getKValue()) != 1 ||
      bool(getKValue()) != bool(getCdst()))
    return emitOpError(
        "takes one of: a tile of indices; a maskPattern; or a scalar, with a second result for the counts");
  if (pattern)
    return verifyPattern(*this, *pattern, getAxis(), getDst(), getSrc());
  if (getIndices())
    return failure(failed(verifySameElement(*this, getSrc(), getDst())) ||
                   failed(verifyNoBoxes(*this, {getIndices(), getDst()})) ||
                   failed(verifyCovers(*this, getIndices(), "indices", statedValid(getDst()))));
  if (Type element = getSrc().getType().getElementType(); isByteFloat(element) || !element.isIntOrFloat())
    return emitOpError() << "cannot compare elements of type " << element;
  if (!getDst().getType().getElementType().isInteger(32))
    return emitOpError() << "lists positions as 32-bit integers, not in a " << describe(getDst().getType());
  int64_t rows = mostValid(getSrc().getType()).rows;
  TileType counts = getCdst().getType();
  if (std::max(counts.getRows(), counts.getRows() == 1 ? counts.getCols() : 0) < rows)
    return emitOpError() << "cannot fit the counts of " << rows << " rows into a " << describe(counts);
  return failure(
      failed(verifyAllRowMajor(*this, {getSrc(), getDst()})) || failed(verifyNoBoxes(*this, getCdst())) ||
      failed(verifyCovers(*this, getDst(), "result", {statedValid(getSrc()).rows, ShapedType::kDynamic})));
}

LogicalResult TScatterOp::verify() {
  std::optional<ElementPattern> pattern = getMaskPattern();
  if (pattern.has_value() == bool(getIndexes()) || (getIndexes() && getAxis()))
    return emitOpError("takes either a tile of indices, or a maskPattern and an axis");
  if (pattern)
    return verifyPattern(*this, *pattern, getAxis(), getSrc(), getDst());
  return failure(failed(verifySameElement(*this, getSrc(), getDst())) ||
                 failed(verifyAllRowMajor(*this, {getSrc(), getIndexes(), getDst()})) ||
                 failed(verifyCovers(*this, getSrc(), "source", statedValid(getIndexes()))));
}

LogicalResult TGatherBOp::verify() {
  Extents blocks = statedValid(getDst());
  if (blocks.cols > 0)
    blocks.cols = llvm::divideCeilSigned(blocks.cols * getDst().getType().getElementBytes(), blockBytes);
  return failure(failed(verifyAllRowMajor(*this, {getOffsets(), getDst()})) ||
                 failed(verifyCovers(*this, getOffsets(), "offsets", blocks)));
}

//===--- Sorting ---===//

LogicalResult TSort32Op::verify() {
  TileType result = getDst().getType();
  Extents source = statedValid(getSrc()), indices = source;
  if (mostValid(getIdx().getType()).rows == 1)
    indices.rows = ShapedType::kDynamic;
  int64_t perRecord = TMrgSortOp::recordBytes / result.getElementBytes();
  if (source.rows > result.getRows() || source.cols > result.getCols() / perRecord)
    return Misfit(*this) << "writes " << perRecord << " elements for each one of its "
                         << describe(getSrc().getType()) << ", which do not fit into a " << describe(result);
  return failure(failed(verifySameElement(*this, getSrc(), getDst())) ||
                 failed(verifyAllRowMajor(*this, {getSrc(), getIdx(), getDst()})) ||
                 failed(verifyCovers(*this, getIdx(), "indices", indices)));
}

LogicalResult TMrgSortOp::verify() {
  size_t lists = getSrcs().size();
  if (getBlockLen() ? lists != 1 || getTmp() : lists < 2 || lists > 4)
    return emitOpError(
        "takes one tile and a block length, or two to four tiles and then a tmp tile or no_tmp");
  SmallVector<Value, 6> tiles(getSrcs());
  tiles.push_back(getDst());
  for (Value tile : tiles) {
    if (auto type = cast<TileType>(tile.getType()); mostValid(type).rows > 1)
      return emitOpError() << "works on tiles of one row, not on a " << describe(type);
    if (failed(verifySameElement(*this, tile, getDst())))
      return failure();
  }
  int64_t perRecord = recordBytes / getDst().getType().getElementBytes();
  std::optional<int64_t> length = getBlockLen() ? getConstantIntValue(getBlockLen()) : std::nullopt;
  if (length && (*length <= 0 || *length % perRecord != 0 || *length / perRecord > longestList))
    return emitOpError() << "merges blocks of 1 to " << longestList << " records of " << perRecord
                         << " elements, so their length cannot be " << *length;
  return verifyAllRowMajor(*this, tiles);
}

//===--- On the scalar unit ---===//

static LogicalResult verifyOneElement(Operation *op, Value tile, Value offset, Type scalar) {
  auto type = cast<TileType>(tile.getType());
  Type element = type.getElementType();
  if (scalar != element && !(element.isInteger() && scalar.isInteger(elementBits(element))))
    return op->emitOpError() << "needs a scalar of its tile's type " << element << ", not " << scalar;
  // A subview's pitch is known only once handles are resolved.
  if (!tile.getDefiningOp<BindTileOp>())
    return success();
  int64_t lines = type.runsAcross() ? type.getRows() : type.getCols();
  int64_t size = type.isBoxed() ? type.getBytes() / type.getElementBytes()
                                : ((lines - 1) * Tile::of(tile).pitch) + type.getPitch();
  if (std::optional<int64_t> known = getConstantIntValue(offset); known && (*known < 0 || *known >= size))
    return op->emitOpError() << "has the offset " << *known << ", which is outside its " << describe(type);
  return success();
}

LogicalResult TGetValOp::verify() { return verifyOneElement(*this, getSrc(), getOffset(), getType()); }

LogicalResult TSetValOp::verify() {
  return verifyOneElement(*this, getDst(), getOffset(), getVal().getType());
}

static Type elementOfHandle(Value handle) {
  auto tile = dyn_cast<TileType>(handle.getType());
  return tile ? tile.getElementType() : cast<ViewType>(handle.getType()).getElementType();
}

LogicalResult TPrintOp::verify() {
  if (Type element = elementOfHandle(getSrc());
      !isa<IntegerType, Float16Type, BFloat16Type, Float32Type>(element))
    return emitOpError() << "prints integers, f16, bf16 and f32, not " << element;
  auto tile = dyn_cast<TileType>(getSrc().getType());
  if (tile && tile.getSpace() != Space::UB && !(tile.getSpace() == Space::L0C && getTmp()))
    return emitOpError()
           << "cannot read a " << describe(tile)
           << "; it prints vec tiles, views, and acc tiles that come with a view to store them in";
  return success();
}

//===--- Tables in GM ---===//

static LogicalResult verifyTableAccess(Operation *op, Value table, Value data, Value indices, bool byRows) {
  Type element = elementOfHandle(data);
  if (!isSameElement(elementOfHandle(table), element) || elementBits(element) > 32)
    return op->emitOpError()
           << "needs one element type of at most 32 bits in its table and its tile, but has "
           << elementOfHandle(table) << " and " << element;
  if (!elementOfHandle(indices).isInteger(32))
    return op->emitOpError() << "needs 32-bit indices, not " << elementOfHandle(indices);
  auto list = dyn_cast<TileType>(indices.getType());
  if (!list || !isa<TileType>(data.getType()))
    return success();
  Extents needed = statedValid(data);
  if (byRows)
    needed = mostValid(list).rows == 1 ? Extents{1, needed.rows} : Extents{needed.rows, 1};
  return failure(failed(verifyRowMajor(op, data, "tile")) || failed(verifyUnboxed(op, indices, "indices")) ||
                 failed(verifyCovers(op, indices, "indices", needed)));
}

LogicalResult MGatherOp::verify() {
  auto tile = dyn_cast<TileType>(getDst().getType());
  bool byRows = getCoalesce() == Coalesce::Row, isVec = tile && tile.getSpace() == Space::UB;
  if (tile && !isVec && tile.getSpace() != Space::L1)
    return emitOpError() << "fills a vec or mat tile, not a " << describe(tile);
  if (isVec != isa<TileType>(getIdx().getType()))
    return emitOpError("takes its indices in a vec tile to fill a vec tile, and in GM to fill a mat tile");
  if (bool(getScratch()) != (tile && !isVec && !byRows))
    return emitOpError("takes a scratch view exactly when it gathers elements into a mat tile");
  if (getScratch() && !isSameElement(elementOfHandle(getScratch()), elementOfHandle(getDst())))
    return emitOpError() << "needs a scratch view of " << elementOfHandle(getDst());
  return verifyTableAccess(*this, getMem(), getDst(), getIdx(), byRows);
}

bool MScatterOp::goesByRows() {
  return getCoalesce() ? getCoalesce() == Coalesce::Row
                       : mostValid(getIdx().getType()) != mostValid(getSrc().getType());
}

LogicalResult MScatterOp::verify() {
  Type element = getSrc().getType().getElementType();
  bool isWord = element.isF32() || element.isInteger(32), adds = getScatterAtomicOp() == ScatterAtomic::Add;
  if (getScatterAtomicOp() != ScatterAtomic::None && !isWord &&
      !(adds && (element.isF16() || element.isBF16())))
    return emitOpError() << "has no atomic " << stringifyScatterAtomic(getScatterAtomicOp()) << " for "
                         << element;
  return verifyTableAccess(*this, getMem(), getSrc(), getIdx(), goesByRows());
}

#define GET_OP_CLASSES
#include "pto/Dialect/Tile/IndexingOps.cpp.inc"

void pto::registerIndexingOps(PTODialect &dialect) {
  dialect.add<
#define GET_OP_LIST
#include "pto/Dialect/Tile/IndexingOps.cpp.inc"
      >();
}
