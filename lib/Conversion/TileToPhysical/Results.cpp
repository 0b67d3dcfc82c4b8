// Moves out of acc tiles, which all go through the fixpipe.
#include "Lowerings.h"
#include "pto/Dialect/Physical/CubeStoreOps.h"

using namespace mlir;
using namespace pto;

namespace {

/// Where results go.
struct Target {
  Value pointer;
  FixpipeLayout layout;
  /// In elements: between rows, between columns, or between strips.
  IntOperand stride;
  /// The fixpipe writes lines in whole units: the columns of a strip for nz2nz, or else on the chip a block.
  int64_t unit = 1;
};

/// The stores of one tile op.
class ResultWriter {
public:
  ResultWriter(ScalarBuilder &builder, const TileLines &source, Value pitch, const Epilogue &epilogue)
      : builder(builder), source(source), pitch(pitch), epilogue(epilogue) {}

  /// Writes the `rows` x `columns` results from (row, column) on.
  void write(IntOperand row, IntOperand column, Value rows, Value columns, const Target &target);

  // To UB: one vector core, or both.
  unsigned core = 0;
  std::optional<SplitMode> split;
  // To GM.
  Phase phase = Phase::Unspecified;
  bool adds = false;

private:
  template <typename Enum> StringAttr word(Enum keyword) {
    return builder.getStringAttr(stringifyEnum(keyword));
  }
  template <typename StoreOp> void configure(StoreOp store, const Target &target, Value scale, Value one);
  Value buildScale(QuantMode mode);

  ScalarBuilder &builder;
  const TileLines &source;
  Value pitch;
  Epilogue epilogue;
};

} // namespace

Value ResultWriter::buildScale(QuantMode mode) {
  if (epilogue.columnScales)
    return Tile::of(epilogue.columnScales).pointer;
  if (epilogue.scale || mode == QuantMode::no_convert || mode == QuantMode::f32_f16 ||
      mode == QuantMode::f32_bf16)
    return epilogue.scale;
  return builder.real(1, builder.getF32Type());
}

template <typename StoreOp>
void ResultWriter::configure(StoreOp store, const Target &target, Value scale, Value one) {
  Type element = pointeeOf(target.pointer);
  store.setLayoutAttr(word(target.layout));
  if (target.layout == FixpipeLayout::nz2dn ||
      (target.layout == FixpipeLayout::nz2nz && element.isF32() && target.unit == 8))
    store.getLayoutOperandMutable().assign(one);
  if (scale) {
    store.getPreQuantMutable().assign(scale);
    store.setPreQuantModeAttr(word(*epilogue.findConversion(source.type.getElementType(), element)));
  }
  if (epilogue.relu == ReluPreMode::Normal)
    store.setPreReluModeAttr(word(ReluMode::normal_relu));
  if (phase != Phase::Unspecified)
    store.setUnitFlagAttr(
        word(phase == Phase::Final ? FixpipeUnitFlag::check_and_clear : FixpipeUnitFlag::check_only));
}

/// A fixpipe op with only its leading operands.
template <typename StoreOp> static StoreOp createStore(ScalarBuilder &builder, ValueRange operands) {
  OperationState state(builder.getLoc(), StoreOp::getOperationName());
  state.addOperands(operands);
  std::fill_n(state.getOrAddProperties<typename StoreOp::Properties>().operandSegmentSizes.begin(),
              operands.size(), 1);
  return cast<StoreOp>(builder.create(state));
}

void ResultWriter::write(IntOperand row, IntOperand column, Value rows, Value columns, const Target &target) {
  builder.when(arePositive(builder, {rows, columns}), [&] {
    Type element = pointeeOf(target.pointer);
    Value line = builder.add(builder.mul(builder.div(column, fractalRows), pitch), row);
    Value from = builder.advance(
        source.pointer, builder.add(builder.mul(line, fractalRows), builder.rem(column, fractalRows)));
    bool byColumns = target.layout == FixpipeLayout::nz2dn;
    SmallVector<Value> operands{from,
                                target.pointer,
                                builder.i64(builder.alignUp(rows, byColumns ? target.unit : 1)),
                                builder.i64(builder.alignUp(columns, byColumns ? 1 : target.unit)),
                                builder.i64(pitch),
                                builder.i64(target.stride)};
    Value scale = buildScale(*epilogue.findConversion(source.type.getElementType(), element));
    Value zero = builder.i64(0), one = builder.i64(1);
    Space space = cast<PtrType>(target.pointer.getType()).getSpace();
    if (space == Space::L1)
      return configure(createStore<MteL0cL1Op>(builder, operands), target, scale, one);
    if (space == Space::UB) {
      if (!split)
        operands.push_back(core ? one : zero);
      auto store = createStore<MteL0cUbOp>(builder, operands);
      if (split)
        store.setSplitAttr(word(*split));
      return configure(store, target, scale, one);
    }
    operands.append({zero, zero});
    auto store = createStore<MteL0cGmOp>(builder, operands);
    if (adds) {
      store.setAtomicTypeAttr(builder.getStringAttr(elementName(element)));
      store.setAtomicOpAttr(word(FixpipeAtomicOp::add));
    }
    configure(store, target, scale, one);
  });
}

static void warnOfShortScales(Operation *op, const Epilogue &epilogue, Value columns) {
  if (!epilogue.columnScales)
    return;
  TileType scales = Tile::of(epilogue.columnScales).type;
  constexpr int64_t bytesForColumn = 8;
  if (int64_t count = knownNumber(columns).value_or(0); scales.getBytes() < count * bytesForColumn)
    emitWarning(op->getLoc()) << "the fixpipe reads 64 bits for each of " << count
                              << " columns, which is more than a " << describe(scales) << " holds";
}

static LogicalResult storeStrips(ScalarBuilder &builder, TStoreOp op, ResultWriter &writer,
                                 const TileLines &source, const ViewStrips &view) {
  Type element = pointeeOf(view.lines.pointer);
  int64_t width = knownNumber(view.lines.along.count).value_or(0);
  int64_t natural = elementBits(element) == 8 ? 2 * fractalRows : fractalRows;
  const Axis &lines = view.lines.across.front(), &strips = view.strips.across.front();
  if ((width != natural && (width != 8 || !element.isF32())) || view.strips.across.size() > 1 ||
      view.lines.across.size() > 1 || knownNumber(view.lines.along.stride) != 1 ||
      (knownNumber(lines.stride) != width && knownNumber(lines.count) != 1))
    return op.emitOpError() << "needs an NZ view of evenly spaced, dense strips that are "
                            << (element.isF32() ? "8 or " : "") << natural << " elements wide";
  writer.write(0, 0, builder.min(source.count, lines.count),
               builder.min(source.length, builder.mul(strips.count, width)),
               {view.lines.pointer, FixpipeLayout::nz2nz, builder.max(strips.stride, 1), width});
  return success();
}

LogicalResult pto::lowerResultStore(TStoreOp op, const CubePitches &pitches) {
  ScalarBuilder builder(op);
  TileLines source(Tile::of(op.getSrc()));
  View view = View::of(op.getDst());
  if (failed(source.checkAligned(op)))
    return failure();
  warnOfShortScales(op, op.getEpilogue(), source.length);
  ResultWriter writer(builder, source, pitches.of(builder, source), op.getEpilogue());
  writer.phase = op.getStPhase();
  writer.adds = op.getAtomicType() == AtomicType::Add;
  if (std::optional<ViewStrips> strips = ViewStrips::of(builder, view, source))
    return storeStrips(builder, op, writer, source, *strips);

  FailureOr<ViewLines> lines = ViewLines::of(builder, op, view, source);
  if (failed(lines))
    return failure();
  Value columns = builder.min(lines->along.count, source.length);
  lines->forEachRun(builder, source.count, [&](Value start, Value firstRow, Axis run) {
    auto storeColumns = [&](Value to, Value row, Value rows) {
      writer.write(row, 0, rows, columns, {to, FixpipeLayout::nz2dn, lines->along.stride});
    };
    auto storeRowByRow = [&] {
      builder.forEach(0, run.count, 1, [&](Value row) {
        storeColumns(builder.advance(start, builder.mul(row, run.stride)), builder.add(firstRow, row),
                     builder.index(1));
      });
    };
    Value rowStride = knownNumber(run.count) == 1 ? columns : run.stride;
    either(
        builder, isDense(builder, lines->along),
        [&] { writer.write(firstRow, 0, run.count, columns, {start, FixpipeLayout::nz2nd, rowStride}); },
        [&] {
          either(
              builder, isDense(builder, run), [&] { storeColumns(start, firstRow, run.count); },
              storeRowByRow);
        });
  });
  return success();
}

static Target targetOf(const TileLines &tile) {
  if (tile.kind == TileLines::Kind::Strips)
    return {tile.pointer, FixpipeLayout::nz2nz, tile.pitch * tile.stripWidth(), tile.stripWidth()};
  return {tile.pointer, tile.areRows ? FixpipeLayout::nz2nd : FixpipeLayout::nz2dn, tile.pitch,
          blockBytes / tile.elementBytes()};
}

/// Whether one instruction can give each vector core its half.
static bool canSplit(const TileMove &move, const TileLines &from, const TileLines &to, Value extent) {
  const Epilogue &epilogue = move.epilogue;
  return knownNumber(extent).value_or(1) % (move.splitsRows() ? 2 : 2 * fractalRows) == 0 && to.areRows &&
         epilogue.relu == ReluPreMode::None &&
         epilogue.findConversion(from.type.getElementType(), to.type.getElementType()) ==
             QuantMode::no_convert;
}

LogicalResult pto::lowerResultMove(Operation *op, const TileMove &move, const CubePitches &pitches) {
  ScalarBuilder builder(op);
  TileLines from(Tile::of(move.source)), to(Tile::of(move.destination));
  ResultWriter writer(builder, from, pitches.of(builder, from), move.epilogue);

  // The window of `from` that moves. With a split it is twice what each vector core gets.
  int64_t rowParts = move.splitsRows() ? 2 : 1, columnParts = move.splitsColumns() ? 2 : 1;
  Value row = builder.index(0), column = row, rows = from.rows(), columns = from.columns();
  if (move.kind == TileMove::Kind::Extract) {
    row = move.row;
    column = move.column;
    rows = builder.mul(to.rows(), rowParts);
    columns = builder.mul(to.columns(), columnParts);
  } else {
    rows = builder.min(rows, to.type.getRows() * rowParts);
    columns = builder.min(columns, to.type.getCols() * columnParts);
  }
  if (move.kind == TileMove::Kind::Insert)
    to.skipTo(builder, move.row, move.column);
  if (failed(from.checkAligned(op)) || failed(to.checkAligned(op)))
    return failure();
  if (to.kind == TileLines::Kind::Plain && to.mostLines() > 1 && to.pitch * to.elementBytes() % blockBytes)
    return op->emitOpError() << "needs each " << (to.areRows ? "row" : "column") << " of its "
                             << describe(to.type) << " to take a multiple of 32 bytes";
  warnOfShortScales(op, move.epilogue, columns);

  Value firstRows = builder.ceilDiv(rows, rowParts), firstColumns = builder.ceilDiv(columns, columnParts);
  if (knownNumber(column).value_or(0) % fractalRows ||
      (move.splitsColumns() && knownNumber(firstColumns).value_or(0) % fractalRows))
    return op->emitOpError() << "can start only at every 16th column of a " << describe(from.type)
                             << (move.splitsColumns() ? ", so it splits only multiples of 32 columns" : "");
  if (move.splitsColumns() && move.epilogue.columnScales)
    return op->emitOpError("cannot split the columns when each has its own scale");

  bool isSplit = rowParts * columnParts > 1;
  if (isSplit && canSplit(move, from, to, move.splitsRows() ? rows : columns))
    writer.split = move.splitsRows() ? SplitMode::split_m : SplitMode::split_n;
  if (!isSplit || writer.split) {
    writer.core = move.cores == AccToVecMode::Core1;
    writer.write(row, column, rows, columns, targetOf(to));
    return success();
  }
  writer.write(row, column, firstRows, firstColumns, targetOf(to));
  writer.core = 1;
  if (move.splitsRows())
    writer.write(builder.add(row, firstRows), column, builder.sub(rows, firstRows), columns, targetOf(to));
  else
    writer.write(row, builder.add(column, firstColumns), rows, builder.sub(columns, firstColumns),
                 targetOf(to));
  return success();
}
