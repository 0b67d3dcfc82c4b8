// The steps of ops that make values from positions, or that fetch each result from another position.
#include "Formulas.h"
#include "Lowerings.h"

#include "pto/Dialect/Tile/IndexingOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace pto::tiles {

static Step fillingStep(Operation *op, Value result) {
  Tile tile = Tile::of(result);
  return {.op = op, .domain = Domain::of(tile), .outputs = {Grid::of(tile)}};
}

static Type wordLane(Operation *op) { return IntegerType::get(op->getContext(), 32, IntegerType::Signed); }

static Step sequenceStep(TCIOp op) {
  Step step = fillingStep(op, op.getDst());
  Type lane = step.outputs[0].lane;
  step.inputs = {Grid::columnNumbers(lane)};
  if (step.domain.most.rows > 1)
    step.inputs.push_back(Grid::rowNumbers(lane));
  step.body = [start = op.getStart(), descends = op.getDescending(), cols = step.domain.cols,
               lane](VectorBuilder &builder, const Chunk &chunk, ArrayRef<Vec> position) -> Vecs {
    auto all = [&](Value scalar) { return spread(builder, scalar, lane, chunk.lanes())[0]; };
    Vec count = position.size() > 1 ? (position[1] * all(cols)) + position[0] : position[0];
    return {descends ? all(start) - count : count + all(start)};
  };
  return step;
}

static Step triangleStep(TTriOp op) {
  Step step = fillingStep(op, op.getDst());
  step.inputs = {Grid::rowNumbers(wordLane(op)), Grid::columnNumbers(wordLane(op))};
  step.body = [diagonal = op.getDiagonal(), isUpper = op.getUpperOrLower() == 1, lane = step.outputs[0].lane](
                  VectorBuilder &builder, const Chunk &chunk, ArrayRef<Vec> position) -> Vecs {
    Vec offset = position[1] - position[0], edge = spread(builder, diagonal, offset.lane(), chunk.lanes())[0];
    Vec one = Vec::splat(builder, lane, chunk.lanes(), builder.scalar(lane, 1));
    return {(isUpper ? offset < edge : offset > edge).select(0, one)};
  };
  return step;
}

/// Philox 4x32, from Salmon and others, "Parallel random numbers: as easy as 1, 2, 3".
static Vecs philox(Vecs counter, Vec key0, Vec key1, unsigned rounds) {
  for (unsigned round = 0; round < rounds; ++round) {
    auto [low0, high0] = counter[0].applyPair("vmull", counter[0].filled(0xD2511F53));
    auto [low1, high1] = counter[2].applyPair("vmull", counter[2].filled(0xCD9E8D57));
    counter = {high1 ^ counter[1] ^ key0, low1, high0 ^ counter[3] ^ key1, low0};
    key0 = key0 + 0x9E3779B9;
    key1 = key1 + 0xBB67AE85;
  }
  return counter;
}

static Step randomStep(TRandomOp op) {
  constexpr int64_t words = 4, lanes = chip::vectorBytes / 4;
  VectorBuilder builder(op);
  Type lane = builder.unsignedLane(32);
  Step step = fillingStep(op, op.getDst());
  Value cols = step.domain.cols;
  step.outputs[0] = step.outputs[0].inWays(words);
  if (IntOperand(cols).known().value_or(1) % words != 0)
    step.outputs[0].rowLength = cols;
  // One counter gives four words.
  step.domain = Domain::of(step.domain.rows, builder.ceilDiv(cols, words),
                           {step.domain.most.rows, llvm::divideCeilSigned(step.domain.most.cols, words)});
  // The vendor's library moves the counter on by this much for each row, and its streams are kept.
  Value last = builder.sub(builder.max(cols, 1), 1);
  Value perRow = builder.add(builder.mul(builder.div(last, words * lanes), lanes),
                             builder.add(builder.rem(last, lanes), 1));
  step.inputs = {Grid::rowNumbers(lane), Grid::columnNumbers(lane)};
  step.temporaries = 8;
  step.body = [=](VectorBuilder &inner, const Chunk &chunk, ArrayRef<Vec> position) mutable {
    auto all = [&](Value scalar) { return spread(inner, scalar, lane, chunk.lanes())[0]; };
    Vec carry = (position[0] * all(perRow)) + position[1];
    Vecs counter;
    for (Value word : {op.getCounter0(), op.getCounter1(), op.getCounter2(), op.getCounter3()}) {
      counter.push_back(carry + all(word));
      carry = (counter.back() < carry).select(1, carry.filled(0));
    }
    return philox(counter, all(op.getKey0()), all(op.getKey1()), op.getRounds());
  };
  return step;
}

static Step transposeStep(TTransOp op) {
  ScalarBuilder builder(op);
  Tile source = Tile::of(op.getSrc()), result = Tile::of(op.getDst());
  return {op,
          Domain::of(source).transposed().within(builder, shapeOf(result)),
          {Grid::of(source).transposed()},
          {Grid::of(result)},
          passThrough};
}

static Step indexedGatherStep(TGatherOp op) {
  ScalarBuilder builder(op);
  Tile table = Tile::of(op.getSrc()), indices = Tile::of(op.getIndices());
  Step step = fillingStep(op, op.getDst());
  step.domain = step.domain.within(builder, shapeOf(indices));
  step.inputs = {Grid::of(indices)};
  step.tables = {Span::of(table)};
  step.body = [=](VectorBuilder &inner, const Chunk &chunk, ArrayRef<Vec> index) -> Vecs {
    return {gather(table, laneTypeOf(table.type), index[0], chunk.mask(inner))};
  };
  return step;
}

static Step patternGatherStep(TGatherOp op, PatternStep pattern) {
  ScalarBuilder builder(op);
  Tile source = Tile::of(op.getSrc());
  Step step = fillingStep(op, op.getDst());
  Grid grid = Grid::of(source);
  Extents room = shapeOf(source);
  bool picksRows = op.getAxis() == "col";
  int64_t &extent = picksRows ? room.rows : room.cols;
  extent = std::max<int64_t>(extent - pattern.phase + pattern.period - 1, 0) / pattern.period;
  step.domain = step.domain.within(builder, room);
  if (picksRows) {
    grid = grid.from(builder, pattern.phase, 0);
    grid.rowStride *= pattern.period;
  }
  step.inputs = {picksRows ? grid : grid.inWays(pattern.period)};
  step.body = [way = picksRows ? 0 : pattern.phase](VectorBuilder &, const Chunk &, ArrayRef<Vec> ways) {
    return Vecs{ways[way]};
  };
  return step;
}

static Step blockGatherStep(TGatherBOp op) {
  ScalarBuilder builder(op);
  Tile table = Tile::of(op.getSrc()), offsets = Tile::of(op.getOffsets());
  Step step = fillingStep(op, op.getDst());
  Type lane = step.outputs[0].lane;
  int64_t perBlock = blockBytes / step.outputs[0].elementBytes();
  step.domain = step.domain.within(builder, {offsets.type.getRows(), offsets.type.getCols() * perBlock});
  step.inputs = {Grid::of(offsets).sharedBy(perBlock)};
  step.tables = {Span::of(table)};
  step.body = [=](VectorBuilder &inner, const Chunk &chunk, ArrayRef<Vec> bytes) -> Vecs {
    Vec first = (bytes[0].asUnsigned() >> std::countr_zero(elementBits(lane) / 8)).repeated(perBlock);
    Vec withinBlock = Vec::ramp(inner, first.lane(), chunk.lanes(), bytes[0].length());
    return {gather(table, lane, first + withinBlock, chunk.mask(inner))};
  };
  return step;
}

static Step indexedConcatStep(TConcatIdxOp op) {
  ScalarBuilder builder(op);
  Step step = fillingStep(op, op.getDst());
  std::array<Tile, 2> sources{Tile::of(op.getSrc0()), Tile::of(op.getSrc1())};
  step.inputs = {step.outputs[0], Grid::rowNumbers(wordLane(op)), Grid::columnNumbers(wordLane(op))};
  std::array<Value, 2> lengths{op.getSrc0Idx(), op.getSrc1Idx()};
  for (auto [source, counts] : llvm::zip_equal(sources, lengths)) {
    step.inputs.push_back(Grid::of(Tile::of(counts)).firstColumn());
    step.tables.push_back(Span::of(source));
    step.domain = step.domain.within(
        builder, {std::min(source.type.getRows(), Tile::of(counts).type.getRows()), step.domain.most.cols});
  }
  step.body = [sources](VectorBuilder &inner, const Chunk &chunk, ArrayRef<Vec> x) -> Vecs {
    Vec result = x[0], row = x[1], col = x[2];
    for (auto [source, asked] : llvm::zip_equal(sources, x.take_back(2))) {
      Vec count = asked.to(col.lane(), {}, true)
                      .max(0)
                      .apply("vmin", {spread(inner, source.validCols, col.lane(), chunk.lanes())[0]});
      Vec takes = (col >= 0) & (col < count) & chunk.mask(inner);
      result = takes.select(
          gather(source, result.lane(), (row * static_cast<double>(source.pitch)) + col, takes), result);
      col = col - count;
    }
    return {result};
  };
  return step;
}

std::optional<Step> positionalStepOf(Operation *op) {
  return TypeSwitch<Operation *, std::optional<Step>>(op)
      .Case(sequenceStep)
      .Case(triangleStep)
      .Case(randomStep)
      .Case(transposeStep)
      .Case(blockGatherStep)
      .Case(indexedConcatStep)
      .Case([](TGatherOp gather) -> std::optional<Step> {
        if (std::optional<ElementPattern> pattern = gather.getMaskPattern())
          return patternGatherStep(gather, pto::stepOf(*pattern));
        return gather.getIndices() ? std::optional(indexedGatherStep(gather)) : std::nullopt;
      })
      .Default(movingStepOf);
}

} // namespace pto::tiles
