// Ops whose sources decide where results go. They take several nests, or loops of their own.
#include "Formulas.h"
#include "Lowerings.h"

#include "pto/Dialect/Tile/AxisOps.h"
#include "pto/Dialect/Tile/IndexingOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace pto::tiles {

static LogicalResult lowerConcat(TConcatOp op) {
  ScalarBuilder builder(op);
  Tile result = Tile::of(op.getDst());
  SmallVector<Step, 2> copies;
  Value start = builder.index(0);
  for (Tile source : {Tile::of(op.getSrc0()), Tile::of(op.getSrc1())}) {
    Value cols = builder.min(source.validCols, builder.sub(result.type.getCols(), start));
    Domain domain = Domain::of(result.validRows, cols, shapeOf(result)).within(builder, shapeOf(source));
    copies.push_back(
        {op, domain, {Grid::of(source)}, {Grid::of(result).from(builder, 0, start)}, passThrough});
    start = cols;
  }
  auto overwritesSourceOf = [](const Step &writer, const Step &reader) {
    return overwrites(writer.outputs[0], writer.domain.most, reader.inputs[0], reader.domain.most);
  };
  if (overwritesSourceOf(copies[0], copies[1]))
    std::swap(copies[0], copies[1]);
  if (overwritesSourceOf(copies[0], copies[1]))
    return op.emitOpError(
        "would overwrite one source while it copies the other; give its result an address of its own");
  return failure(failed(emitAlone(copies[0])) || failed(emitAlone(copies[1])));
}

static Vec zerosOf(VectorBuilder &builder, Type lane, int64_t length) {
  return Vec::splat(builder, builder.unsignedLane(elementBits(lane)), length,
                    builder.integer(0, elementBits(lane)))
      .as(lane);
}

static LogicalResult scatterByPattern(TScatterOp op, PatternStep pattern) {
  ScalarBuilder builder(op);
  Tile source = Tile::of(op.getSrc()), result = Tile::of(op.getDst());
  Grid grid = Grid::of(result);
  Step step{op, Domain::of(source), {Grid::of(source)}};
  Extents room = shapeOf(result);
  if (op.getAxis() == "col") {
    room.rows /= pattern.period;
    for (int64_t row = 0; row < pattern.period; ++row)
      step.outputs.emplace_back(grid.from(builder, row, 0)).rowStride *= pattern.period;
  } else {
    room.cols /= pattern.period;
    step.outputs = {grid.inWays(pattern.period)};
  }
  step.domain = step.domain.within(builder, room);
  step.body = [pattern](VectorBuilder &inner, const Chunk &chunk, ArrayRef<Vec> x) {
    Vecs parts(pattern.period, zerosOf(inner, x[0].lane(), chunk.lanes()));
    parts[pattern.phase] = x[0];
    return parts;
  };
  return emitAlone(step);
}

/// The lanes of `chunk` whose index no later lane has. Of equal offsets, the instruction may keep any.
static Vec lastOfEqualIndices(Vec indices, const Chunk &chunk) {
  VectorBuilder &builder = *indices.builder;
  Vec lanes = Vec::ramp(builder, indices.lane(), indices.length());
  IntOperand count = chunk.count ? IntOperand(chunk.count) : chunk.lanes();
  auto dropEarlier = [&](Value, ValueRange carried) {
    Vec kept = indices.with(carried[0]), later = indices.with(carried[1]);
    return valuesOf(
        {kept & ((lanes >= later) | indices.compare("ne", indices.apply("vselr", {later}))), later + 1});
  };
  return indices.with(
      builder.forEach(1, count, 1, valuesOf({chunk.mask(builder), lanes.filled(1)}), dropEarlier)[0]);
}

static LogicalResult lowerTScatter(TScatterOp op) {
  if (std::optional<ElementPattern> pattern = op.getMaskPattern())
    return scatterByPattern(op, pto::stepOf(*pattern));
  ScalarBuilder builder(op);
  Tile source = Tile::of(op.getSrc()), indices = Tile::of(op.getIndexes()), result = Tile::of(op.getDst());
  if (Span::of(result).surelyMeets(Span::of(source)) || Span::of(result).surelyMeets(Span::of(indices)))
    return op.emitOpError("zeroes its result first, so that cannot lie on a source");
  Extents whole = shapeOf(result);
  Type lane = laneTypeOf(result.type);
  Step clear{op, {builder.index(whole.rows), builder.index(whole.cols), whole}, {}, {Grid::of(result)}};
  clear.body = [&](VectorBuilder &inner, const Chunk &chunk, ArrayRef<Vec>) {
    return Vecs{zerosOf(inner, lane, chunk.lanes())};
  };
  Step place{op, Domain::of(indices).within(builder, shapeOf(source)), {Grid::of(source), Grid::of(indices)}};
  place.body = [&](VectorBuilder &inner, const Chunk &chunk, ArrayRef<Vec> x) {
    scatter(x[0], result.pointer, x[1], lastOfEqualIndices(x[1].asUnsigned(), chunk));
    return Vecs();
  };
  return failure(failed(emitAlone(clear)) || failed(emitAlone(place)));
}

static LogicalResult listPositions(TGatherOp op) {
  Tile source = Tile::of(op.getSrc()), result = Tile::of(op.getDst()), counts = Tile::of(op.getCdst());
  StringRef mode = stringifyCmpMode(op.getCmpMode().value_or(CmpMode::Eq));
  inScope(op, [&](VectorBuilder &builder) {
    Type word = builder.signedLane(32);
    Domain domain = Domain::of(source).within(builder, {result.type.getRows(), source.type.getCols()});
    Columns columns(builder, domain, chip::vectorBytes / 4);
    Grid totals = counts.type.getRows() == 1 ? Grid::of(counts).transposed() : Grid::of(counts);
    builder.forEach(0, domain.rows, 1, [&](Value row) {
      Vec none = Vec::splat(builder, word, 1, builder.i32(0));
      Vecs total = columns.forEach(row, 1, none, [&](const Chunk &chunk, ArrayRef<Vec> found) -> Vecs {
        auto all = [&](Value scalar, Type lane) { return spread(builder, scalar, lane, chunk.width)[0]; };
        Vec x = Grid::of(source).load(builder, chunk)[0];
        Vec passes = x.compare(mode, all(op.getKValue(), x.lane())) & chunk.mask(builder);
        Vec ones = passes.select(1, all(builder.i32(0), word));
        Vec slot = ones.runningSums() + found[0].repeated(chunk.width) - 1;
        Value first =
            builder.add(builder.mul(row, domain.cols), static_cast<int32_t>(op.getOffset().value_or(0)));
        Vec position = Grid::columnNumbers(word).load(builder, chunk)[0] + all(first, word);
        scatter(position.as(laneTypeOf(result.type)), result.pointer,
                slot + all(builder.mul(row, result.pitch), word),
                passes & (slot < all(result.validCols, word)));
        return {found[0] + ones.reduced("vcadd", passes)};
      });
      totals.store({row, builder.index(0)}, total);
    });
  });
  return success();
}

static LogicalResult lowerHistogram(THistogramOp op) {
  constexpr int64_t bins = 256;
  Tile source = Tile::of(op.getSrc()), filter = Tile::of(op.getIdx()), result = Tile::of(op.getDst());
  int64_t bytes = source.type.getElementBytes(), counted = op.getCountedByte();
  inScope(op, [&](VectorBuilder &builder) {
    Type byte = builder.unsignedLane(8), word = builder.unsignedLane(32);
    Domain domain = Domain::of(source).within(builder, {result.type.getRows(), source.type.getCols()});
    Columns columns(builder, domain, chip::vectorBytes, blockBytes);
    Grid parts = Grid::of(source).as(builder, byte).inWays(bytes), wanted = Grid::of(filter).firstColumn();
    Value zero = builder.index(0);
    builder.forEach(0, domain.rows, 1, [&](Value row) {
      Vec none = Vec::splat(builder, word, bins, builder.i32(0));
      Vecs totals = columns.forEach(row, 1, none, [&](const Chunk &chunk, ArrayRef<Vec> sums) -> Vecs {
        Vecs x = parts.load(builder, chunk);
        Vec counts = chunk.mask(builder);
        for (int64_t higher = bytes - 1; higher > counted; --higher) {
          Chunk at{bytes == 2 ? row : builder.index(bytes - 1 - higher), zero, 1, chunk.width};
          counts = counts & x[higher].compare("eq", wanted.load(builder, at)[0].as(byte));
        }
        Vec empty = Vec::splat(builder, builder.unsignedLane(16), bins, builder.integer(0, 16));
        return {sums[0] + empty.apply("vchist", {x[counted], counts}).to(word)};
      });
      Grid::of(result).store({row, zero, 1, bins}, totals);
    });
  });
  return success();
}

std::optional<LogicalResult> lowerScatter(Operation *op) {
  return TypeSwitch<Operation *, std::optional<LogicalResult>>(op)
      .Case(lowerConcat)
      .Case(lowerTScatter)
      .Case(listPositions)
      .Case(lowerHistogram)
      .Default([](Operation *) { return std::nullopt; });
}

} // namespace pto::tiles
