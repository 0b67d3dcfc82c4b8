// The steps of elementwise ops, broadcasts and reductions.
#include "Formulas.h"
#include "Lowerings.h"

#include "pto/Dialect/Physical/CubeBase.h"
#include "pto/Dialect/Tile/ElementwiseOps.h"

using namespace mlir;

namespace pto::tiles {

//===--- Operands ---===//

/// A tile in boxes is taken as a row for each strip of boxes.
static int64_t linesInStrip(TileType type) {
  return type.runsAcross() ? type.getBox().rows : type.getBox().cols;
}

static Domain domainOf(ScalarBuilder &builder, const Computation &computation) {
  Tile tile = Tile::of(computation.region());
  Domain domain = Domain::of(tile);
  if (isFp4Pair(tile.type.getElementType()) && computation.formula == Formula::Convert)
    return {domain.rows, builder.mul(domain.cols, 2), {domain.most.rows, 2 * domain.most.cols}};
  if (!tile.type.isBoxed())
    return domain;
  domain = tile.type.runsAcross() ? domain : domain.transposed();
  int64_t lines = linesInStrip(tile.type), box = tile.type.getBox().rows * tile.type.getBox().cols / lines;
  // Where the boxes' own lines run along the strip, only whole boxes are runs of elements.
  bool inWholeBoxes = llvm::is_contained({Arrangement::ZZ, Arrangement::NN}, tile.type.getArrangement());
  int64_t unit = inWholeBoxes ? box : 1;
  return Domain::of(builder.ceilDiv(domain.rows, lines),
                    builder.mul(builder.alignUp(domain.cols, unit), lines),
                    {llvm::divideCeilSigned(domain.most.rows, lines),
                     llvm::divideCeilSigned(domain.most.cols, unit) * unit * lines});
}

static Grid gridOf(ScalarBuilder &builder, const Computation &computation,
                   const Computation::Operand &operand) {
  Tile tile = Tile::of(operand.value);
  Grid grid = Grid::of(tile);
  if (tile.type.isBoxed()) {
    grid.rowStride = tile.pitch * linesInStrip(tile.type);
    grid.colStride = 1;
  }
  Type byte = IntegerType::get(builder.getContext(), 8, IntegerType::Unsigned);
  switch (operand.indexing) {
  case Indexing::PerRow:
    return grid.firstColumn();
  case Indexing::PerColumn:
    return grid.firstRow();
  case Indexing::Bit:
    grid = grid.as(builder, byte).sharedBy(8);
    grid.kind = Grid::Kind::Bits;
    return grid;
  default:
    if (grid.lane.isInteger(64))
      return grid.as(builder, IntegerType::get(builder.getContext(), 32, IntegerType::Unsigned)).inWays(2);
    return isFp4Pair(grid.lane) && computation.formula == Formula::Convert ? grid.sharedBy(2) : grid;
  }
}

/// Keeps the domain inside the operand's memory: by an error if it is known to reach past it, or else by
/// cutting it short at run time.
static LogicalResult confine(ScalarBuilder &builder, Domain &domain, const Computation &computation,
                             const Computation::Operand &operand, const Grid &grid) {
  TileType type = operand.type();
  Extents room{type.getRows(),
               type.getCols() * type.getElementBytes() / grid.elementBytes() / grid.ways * grid.share};
  if (type.isBoxed())
    room = {type.getBytes() / type.getElementBytes() / type.getPitch() / linesInStrip(type),
            (type.runsAcross() ? type.getCols() : type.getRows()) * linesInStrip(type)};
  if (operand.indexing == Indexing::PerRow)
    room.cols = domain.most.cols;
  if (operand.indexing == Indexing::PerColumn)
    room.rows = domain.most.rows;
  if (!type.isBoxed() && (knownNumber(domain.rows) > room.rows || knownNumber(domain.cols) > room.cols))
    return computation.op->emitOpError() << "covers " << domain.most.rows << "x" << domain.most.cols
                                         << " elements, which is more than its " << describe(type) << " has";
  domain = domain.within(builder, {std::max<int64_t>(room.rows, 1), room.cols});
  return success();
}

//===--- Bodies ---===//

static ConversionMode modeOf(TCvtOp op) {
  constexpr std::pair<RoundMode, Rounding> roundings[] = {{RoundMode::Round, Rounding::NearestAway},
                                                          {RoundMode::Floor, Rounding::Floor},
                                                          {RoundMode::Ceil, Rounding::Ceil},
                                                          {RoundMode::Trunc, Rounding::TowardZero},
                                                          {RoundMode::Odd, Rounding::Odd}};
  ConversionMode mode;
  for (auto [asked, rounding] : roundings)
    if (op.getRmode() == asked)
      mode.rounding = rounding;
  if (std::optional<SaturationMode> asked = op.getSatmode() ? op.getSatmode() : op.getSatMode())
    mode.saturates = asked == SaturationMode::On;
  return mode;
}

static Vecs compute(const Computation &computation, ArrayRef<Vec> x) {
  Type result = laneTypeOf(computation.results[0].type());
  VectorBuilder &builder = *x[0].builder;
  switch (computation.formula) {
  case Formula::Copy:
    return Vecs(x);
  case Formula::Convert:
    return convert(x, result, modeOf(cast<TCvtOp>(computation.op)));
  case Formula::Compare: {
    auto mode = computation.op->getAttrOfType<CmpModeAttr>("cmpMode");
    return {x[0].compare(stringifyCmpMode(mode ? mode.getValue() : CmpMode::Eq), x[1])};
  }
  case Formula::Select:
    return {x[0].select(x[1], x[2])};
  case Formula::Axpy:
    return {x[2].plusProduct(x[0].to(result), x[1].to(result))};
  case Formula::Dequantize:
    return {(x[0].toF32() - x[2]) * x[1]};
  case Formula::Quantize: {
    bool hasOffset = x.size() == 3;
    Vec whole = (hasOffset ? (x[0] * x[1]) + x[2] : x[0] * x[1])
                    .to(builder.signedLane(32), Rounding::NearestEven, true);
    return {whole.to(builder.getIntegerType(8, !hasOffset), {}, true)};
  }
  default:
    return {evaluate(computation.formula, x, computation.asksForHighPrecision())};
  }
}

/// Hands the formula its sources in order, with each scalar in every lane.
static Step::Body mapBody(const Computation &computation, ArrayRef<Grid> inputs) {
  const auto *tile = llvm::find_if(computation.sources, [](const Computation::Operand &source) {
    return source.indexing == Indexing::Element;
  });
  Type scalarLane = laneTypeOf((tile != computation.sources.end() ? *tile : computation.results[0]).type());
  SmallVector<int64_t, 3> ways = llvm::map_to_vector<3>(inputs, [](const Grid &grid) { return grid.ways; });
  return [=](VectorBuilder &builder, const Chunk &chunk, ArrayRef<Vec> loaded) {
    Vecs sources;
    const int64_t *count = ways.begin();
    for (const Computation::Operand &source : computation.sources) {
      if (source.indexing == Indexing::Scalar) {
        llvm::append_range(sources, spread(builder, source.value, scalarLane, chunk.lanes()));
        continue;
      }
      llvm::append_range(sources, loaded.take_front(*count));
      loaded = loaded.drop_front(*count++);
    }
    return compute(computation, sources);
  };
}

/// Where neither source is valid, the result is the value that would lose or change nothing.
static Step::Body partialBody(Formula formula, ArrayRef<Grid> inputs) {
  SmallVector<bool, 4> isBounded =
      llvm::map_to_vector<4>(inputs, [](const Grid &grid) { return grid.bounds.has_value(); });
  return [=](VectorBuilder &builder, const Chunk &chunk, ArrayRef<Vec> loaded) -> Vecs {
    Vecs x, isValid;
    for (bool bounded : isBounded) {
      x.push_back(loaded[0]);
      isValid.push_back(bounded ? loaded[1] : Vec::firstLanes(builder, chunk.lanes(), chunk.lanes()));
      loaded = loaded.drop_front(bounded ? 2 : 1);
    }
    bool wantsMax = formula == Formula::Max || formula == Formula::ArgMax;
    Vec neither = x[0].filled(formula == Formula::Mul);
    if (formula != Formula::Add && formula != Formula::Mul)
      neither = x[0].asUnsigned()
                    .filled(static_cast<double>(padBits(x[0].lane(), wantsMax ? Pad::Min : Pad::Max)))
                    .as(x[0].lane());
    if (x.size() == 2)
      return {isValid[0].select(isValid[1].select(evaluate(formula, x, false), x[0]),
                                isValid[1].select(x[1], neither))};
    Vec takesSecond = isValid[1] & (~isValid[0] | (wantsMax ? x[1] > x[0] : x[1] < x[0]));
    return {takesSecond.select(x[1], isValid[0].select(x[0], neither)), takesSecond.select(x[3], x[2])};
  };
}

static void addReduction(Step &step, const Computation &computation) {
  MLIRContext *context = step.op->getContext();
  bool alongRows = computation.form == Form::RowReduction;
  Reduction reduction{computation.formula, step.inputs[0].lane, alongRows};
  if (reduction.dependsOnOrder())
    reduction.lane = Float32Type::get(context);
  if (Type position = IntegerType::get(context, 32, IntegerType::Unsigned);
      computation.formula == Formula::ArgMax || computation.formula == Formula::ArgMin)
    step.inputs.push_back(alongRows ? Grid::columnNumbers(position) : Grid::rowNumbers(position));
  step.reduction = reduction;
  step.laneBytes = elementBits(reduction.lane) / 8;
  step.body = [lane = reduction.lane](VectorBuilder &, const Chunk &, ArrayRef<Vec> loaded) {
    Vecs state(loaded);
    state[0] = state[0].to(lane);
    return state;
  };
}

FailureOr<Step> stepOf(const Computation &computation) {
  ScalarBuilder builder(computation.op);
  Step step{computation.op, domainOf(builder, computation)};
  for (const Computation::Operand &result : computation.results)
    if (failed(confine(builder, step.domain, computation, result,
                       step.outputs.emplace_back(gridOf(builder, computation, result)))))
      return failure();
  for (auto [number, source] : llvm::enumerate(computation.sources)) {
    if (source.indexing == Indexing::Scalar)
      continue;
    Grid &grid = step.inputs.emplace_back(gridOf(builder, computation, source));
    if (computation.form != Form::Partial) {
      if (failed(confine(builder, step.domain, computation, source, grid)))
        return failure();
    } else if (Domain valid = Domain::of(Tile::of(computation.sources[number % 2].value));
               !valid.covers(step.domain)) {
      // An index is valid wherever its value is.
      grid.bounds = valid.within(builder, shapeOf(Tile::of(source.value)));
    }
  }

  if (computation.reduces()) {
    addReduction(step, computation);
    return step;
  }
  step.body = computation.form == Form::Partial ? partialBody(computation.formula, step.inputs)
                                                : mapBody(computation, step.inputs);
  bool dividesIntegers = step.outputs[0].lane.isInteger() &&
                         (computation.formula == Formula::Div || computation.formula == Formula::Recip);
  if (computation.asksForHighPrecision() || dividesIntegers ||
      llvm::is_contained({Formula::Rem, Formula::Fmod, Formula::Pow}, computation.formula)) {
    step.laneBytes = 4;
    step.temporaries = 8;
  }
  return step;
}

} // namespace pto::tiles
