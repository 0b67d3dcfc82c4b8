// tsort32 and tmrgsort, on the sorting instructions.
#include "Lowerings.h"

#include "pto/Dialect/Physical/CubeBase.h"
#include "pto/Dialect/Physical/DMAOps.h"
#include "pto/Dialect/Tile/IndexingOps.h"

using namespace mlir;

namespace pto::tiles {

constexpr int64_t sortedRun = 32, mostRepeats = 255, mergedLists = 4;

static int64_t elementsInRecord(const Tile &tile) {
  return TMrgSortOp::recordBytes / tile.type.getElementBytes();
}

/// Calls `body` with the first of each batch of at most 255 repeats, and their number.
static void inBatches(ScalarBuilder &builder, Value repeats, function_ref<void(Value, Value)> body) {
  builder.forEach(0, repeats, mostRepeats,
                  [&](Value first) { body(first, builder.min(builder.sub(repeats, first), mostRepeats)); });
}

/// The instruction would read and write a whole run. For a shorter one, each element counts those that come
/// before it, and goes to that place. So it needs no scratch memory.
static void sortShortRun(VectorBuilder &builder, const Chunk &run, const Grid &values, const Grid &indices,
                         const Tile &result) {
  Type word = builder.unsignedLane(32);
  Vec own = values.load(builder, run)[0], x = own.toF32(), lanes = Vec::ramp(builder, word, sortedRun);
  Value first = values.from(builder, run.row, run.col).pointer;
  Vec rank =
      own.with(builder.forEach(0, run.count, 1, Value(lanes.filled(0)), [&](Value at, ValueRange carried) {
        Grid one{.pointer = builder.advance(first, at), .lane = values.lane};
        Vec other = one.load(builder, {at, at, 1, sortedRun})[0].toF32(), counted = x.with(carried[0]);
        Vec isEarlier = Vec::splat(builder, word, sortedRun, builder.i32(at)) < lanes;
        // NaN sorts above everything, and ties keep their order.
        Vec isHigher = (other > x) | (other.isNaN() & ~x.isNaN()),
            isLower = (other < x) | (x.isNaN() & ~other.isNaN());
        return valuesOf((isHigher | (isEarlier & ~isLower)).select(counted + 1, counted));
      })[0]);
  Value records = builder.castPointer(
      Grid::of(result).from(builder, run.row, builder.mul(run.col, elementsInRecord(result))).pointer, word);
  scatter(own.asUnsigned().to(word), records, rank << 1, run.mask(builder));
  scatter(indices.load(builder, run)[0].as(word), records, (rank << 1) + 1, run.mask(builder));
}

static LogicalResult lowerSort32(TSort32Op op) {
  ScalarBuilder builder(op);
  Tile source = Tile::of(op.getSrc()), indexTile = Tile::of(op.getIdx()), result = Tile::of(op.getDst());
  if (Span::of(result).surelyMeets(Span::of(source)) || Span::of(result).surelyMeets(Span::of(indexTile)))
    return op.emitOpError(
        "would overwrite its sources while it sorts them; give its result an address of its own");
  Grid values = Grid::of(source), indices = Grid::of(indexTile);
  Domain domain = Domain::of(source).within(
      builder, {result.type.getRows(),
                std::min(result.type.getCols() / elementsInRecord(result), indexTile.type.getCols())});
  if (Domain::of(indexTile).most.rows == 1)
    indices = indices.firstRow();
  if (domain.most.rows > 1 && domain.most.cols >= sortedRun)
    for (const Grid &grid : {values, indices, Grid::of(result)})
      if (grid.rowStride * grid.elementBytes() % blockBytes != 0)
        return op.emitOpError() << "needs the rows of its tiles to be a multiple of " << blockBytes
                                << " bytes apart";

  Value runs = builder.div(domain.cols, sortedRun), rest = builder.rem(domain.cols, sortedRun);
  builder.forEach(0, domain.rows, 1, [&](Value row) {
    inBatches(builder, runs, [&](Value first, Value count) {
      Value col = builder.mul(first, sortedRun);
      builder.create<VbitsortOp>(
          Grid::of(result).from(builder, row, builder.mul(col, elementsInRecord(result))).pointer,
          values.from(builder, row, col).pointer, indices.from(builder, row, col).pointer, count);
    });
  });
  if (knownNumber(rest) != 0)
    inScope(op, [&](VectorBuilder &inner) {
      inner.forEach(0, domain.rows, 1, [&](Value row) {
        sortShortRun(inner, {row, inner.mul(runs, sortedRun), 1, sortedRun, rest}, values, indices, result);
      });
    });
  return success();
}

/// `lengths` count records.
static void mergeLists(ScalarBuilder &builder, Value result, SmallVector<Value, 4> lists,
                       ArrayRef<Value> lengths, IntOperand repeats, bool stopsEarly) {
  Value counts = builder.i64(0);
  for (auto [list, length] : llvm::enumerate(lengths))
    counts = builder.bitOr(counts, builder.shl(builder.i64(length), 16 * list));
  Value config =
      builder.bitOr(builder.i64(repeats), (llvm::maxUIntN(lists.size()) << 8) | (uint64_t{stopsEarly} << 12));
  lists.resize(mergedLists, lists.front());
  builder.create<Vmrgsort4Op>(result, lists[0], lists[1], lists[2], lists[3], counts, config);
}

static LogicalResult mergeBlocks(TMrgSortOp op) {
  ScalarBuilder builder(op);
  Tile source = Tile::of(op.getSrcs()[0]), result = Tile::of(op.getDst());
  if (Span::of(result).surelyMeets(Span::of(source)))
    return op.emitOpError(
        "would overwrite its source while it merges it; give its result an address of its own");
  Value length = builder.max(builder.index(op.getBlockLen()), 1), stride = builder.mul(length, mergedLists);
  Value records = builder.div(length, elementsInRecord(source));
  Value merges = builder.div(builder.min(source.validCols, result.type.getCols()), stride);
  inBatches(builder, builder.mul(merges, builder.min(source.validRows, 1)), [&](Value first, Value count) {
    Value start = builder.mul(first, stride);
    SmallVector<Value, 4> lists;
    for (int64_t list = 0; list < mergedLists; ++list)
      lists.push_back(builder.advance(source.pointer, builder.add(start, builder.mul(length, list))));
    mergeLists(builder, builder.advance(result.pointer, start), lists, {records, records, records, records},
               count, false);
  });
  return success();
}

static LogicalResult mergeTiles(TMrgSortOp op) {
  ScalarBuilder builder(op);
  Tile result = Tile::of(op.getDst());
  Domain wanted = Domain::of(result);
  int64_t perRecord = elementsInRecord(result), mostElements = 0;
  SmallVector<Value, 4> lists, lengths;
  SmallVector<Span, 4> sources;
  for (Value value : op.getSrcs()) {
    Tile source = Tile::of(value);
    // No list can give more than the result holds.
    Domain used = Domain::of(source).within(
        builder, {1, static_cast<int64_t>(llvm::alignTo(wanted.most.cols, perRecord))});
    if (used.most.cols / perRecord > TMrgSortOp::longestList)
      return op.emitOpError() << "merges lists of at most " << TMrgSortOp::longestList << " records, but its "
                              << describe(source.type) << " has " << used.most.cols / perRecord;
    lists.push_back(source.pointer);
    lengths.push_back(builder.mul(builder.div(used.cols, perRecord), used.rows));
    sources.push_back(Grid::of(source).span(used.most));
    mostElements += used.most.cols / perRecord * perRecord;
  }
  auto takesAll = [&](const Tile &tile, int64_t room) {
    Span span = Span::at(tile.pointer, mostElements * tile.type.getElementBytes());
    return mostElements <= room &&
           llvm::none_of(sources, [&](const Span &source) { return span.surelyMeets(source); });
  };
  if (takesAll(result, knownNumber(wanted.cols).value_or(op.getTmp() ? 0 : wanted.most.cols))) {
    mergeLists(builder, result.pointer, lists, lengths, 1, op.getExhausted());
    return success();
  }
  if (!op.getTmp() ||
      !takesAll(Tile::of(op.getTmp()), op.getTmp().getType().getBytes() / result.type.getElementBytes()))
    return op.emitOpError() << "needs room for " << mostElements
                            << " merged elements, apart from its sources, in its result or its tmp tile";
  Value scratch = builder.castPointer(Tile::of(op.getTmp()).pointer, result.type.getElementType());
  mergeLists(builder, scratch, lists, lengths, 1, op.getExhausted());
  Value merged = builder.index(0);
  for (Value length : lengths)
    merged = builder.add(merged, builder.mul(length, perRecord));
  Grid from = Grid::of(result).movedTo(scratch);
  return emitAlone({op,
                    Domain::of(wanted.rows, builder.min(wanted.cols, merged), wanted.most),
                    {from},
                    {Grid::of(result)},
                    passThrough});
}

std::optional<LogicalResult> lowerSort(Operation *op) {
  if (auto sort = dyn_cast<TSort32Op>(op))
    return lowerSort32(sort);
  if (auto merge = dyn_cast<TMrgSortOp>(op))
    return merge.getBlockLen() ? mergeBlocks(merge) : mergeTiles(merge);
  return std::nullopt;
}

} // namespace pto::tiles
