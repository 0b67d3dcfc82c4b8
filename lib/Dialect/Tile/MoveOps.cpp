#include "pto/Dialect/Tile/MoveOps.h"

#include "../OpGroups.h"
#include "pto/Dialect/Tile/HandleOps.h"
#include "pto/Dialect/Tile/Misfit.h"

using namespace mlir;
using namespace pto;

//===--- Facts about moves ---===//

std::optional<Pipe> pto::findPipe(Type from, Type to) {
  using enum Space;
  auto source = dyn_cast<TileType>(from), destination = dyn_cast<TileType>(to);
  if (destination && destination.isMxScale())
    return source && source.getSpace() == L1 ? std::optional(Pipe::MTE1) : std::nullopt;
  static constexpr struct {
    Space from, to;
    Pipe pipe;
  } paths[] = {{GM, UB, Pipe::MTE2},   {GM, L1, Pipe::MTE2},     {UB, GM, Pipe::MTE3},  {UB, UB, Pipe::V},
               {UB, L1, Pipe::MTE3},   {L1, UB, Pipe::MTE1},     {L1, L0A, Pipe::MTE1}, {L1, L0B, Pipe::MTE1},
               {L1, Bias, Pipe::MTE1}, {L1, Fixpipe, Pipe::FIX}, {L0C, GM, Pipe::FIX},  {L0C, L1, Pipe::FIX},
               {L0C, UB, Pipe::FIX},   {L1, GM, Pipe::MTE3}};
  for (const auto &path : paths)
    if (path.from == (source ? source.getSpace() : GM) &&
        path.to == (destination ? destination.getSpace() : GM))
      return path.pipe;
  return std::nullopt;
}

static TileType tileTypeOf(Value tile) { return cast<TileType>(tile.getType()); }

bool TileMove::fillsDestination() const {
  Space to = tileTypeOf(destination).getSpace();
  return kind == Kind::Extract || (kind == Kind::Whole && to != Space::UB && to != Space::L1);
}

bool TileMove::packsScales() const {
  return kind == Kind::Whole && epilogue.columnScales &&
         tileTypeOf(epilogue.columnScales).getSpace() == Space::UB;
}

std::optional<QuantMode> Epilogue::findConversion(Type from, Type to) const {
  using enum QuantMode;
  StringRef source = elementName(from), result = to.isInteger(8) ? "b8" : elementName(to);
  if (!columnScales && !scale) {
    if (source == result)
      return no_convert;
    if (source == "f32" && (result == "f16" || result == "bf16"))
      return result == "f16" ? f32_f16 : f32_bf16;
  }
  static constexpr struct {
    StringLiteral from, to;
    QuantMode eachColumn, single;
  } families[] = {{"f32", "f32", qf322f32_pre_vec, qf322f32_pre_scalar},
                  {"f32", "f16", qf322f16_pre_vec, qf322f16_pre_scalar},
                  {"f32", "bf16", qf322bf16_pre_vec, qf322bf16_pre_scalar},
                  {"f32", "b8", qf322b8_pre_vec, qf322b8_pre_scalar},
                  {"f32", "hif8", qf322hif8_pre_vec, qf322hif8_pre_scalar},
                  {"f32", "f8e4m3", qf322fp8_pre_vec, qf322fp8_pre_scalar},
                  {"s32", "b8", req8_vec, req8_scalar},
                  {"s32", "f16", deqf16_vec, deqf16_scalar},
                  {"s32", "bf16", qs322bf16_pre_vec, qs322bf16_pre_scalar}};
  for (const auto &family : families)
    if (family.from == source && family.to == result)
      return columnScales ? family.eachColumn : family.single;
  return std::nullopt;
}

bool pto::holdsScaleBoxes(TileType type) {
  bool hasOrder = type.getArrangement() == Arrangement::ZZ || type.getArrangement() == Arrangement::NN;
  return hasOrder && type.getElementBytes() == 1 && (type.getSpace() == Space::UB || type.getFractal() == 32);
}

//===--- Syntax ---===//

/// `, %tile : type` and `, %scalar : i64`, which only their types tell apart.
static ParseResult parseScales(OpAsmParser &parser, std::optional<OpAsmParser::UnresolvedOperand> &tile,
                               Type &tileType, std::optional<OpAsmParser::UnresolvedOperand> &scalar) {
  while (!scalar && succeeded(parser.parseOptionalComma())) {
    OpAsmParser::UnresolvedOperand operand;
    Type type;
    if (parser.parseOperand(operand) || parser.parseColonType(type))
      return failure();
    if (type.isSignlessInteger(64)) {
      scalar = operand;
    } else if (tile) {
      return parser.emitError(operand.location, "expected a scale of type i64");
    } else {
      tile = operand;
      tileType = type;
    }
  }
  return success();
}

static void printScales(OpAsmPrinter &printer, Operation *, Value tile, Type, Value scalar) {
  for (Value operand : {tile, scalar})
    if (operand)
      printer << ", " << operand << " : " << operand.getType();
}

//===--- Verification ---===//

/// Whether one row is all that there is, so that boxes make no difference.
static bool isPlainRow(TileType type) {
  return type.getRows() == 1 && type.getArrangement() == Arrangement::ZZ;
}

static LogicalResult verifyArrangement(Operation *op, TileType type) {
  bool isUnusual = type.getArrangement() == Arrangement::ZZ || type.getArrangement() == Arrangement::NN;
  if (isUnusual && !holdsScaleBoxes(type) && !isPlainRow(type))
    return Misfit(op) << "cannot move a " << nameOf(type.getArrangement()) << " " << describe(type)
                      << ": on the A5 that layout is only for one-byte MX scales, with fractal=32";
  return success();
}

static LogicalResult verifySameWidth(Operation *op, Type from, Type to) {
  if (elementBits(from) != elementBits(to))
    return op->emitOpError() << "does not convert, so it cannot move " << from << " to " << to
                             << "; use pto.tcvt";
  return success();
}

static LogicalResult verifyEpilogue(Operation *op, TileType source, Type to, const Epilogue &epilogue) {
  if (source.getSpace() != Space::L0C) {
    if (epilogue.columnScales || epilogue.scale || epilogue.relu != ReluPreMode::None)
      return op->emitOpError() << "can scale or apply ReLU only to an acc tile, not to a "
                               << describe(source);
    return success();
  }
  if (epilogue.columnScales && epilogue.scale)
    return op->emitOpError("takes a scaling tile or a scalar scale, not both");
  if (epilogue.relu != ReluPreMode::None && epilogue.relu != ReluPreMode::Normal)
    return op->emitOpError() << "has no operand for the slopes of " << stringifyEnum(epilogue.relu)
                             << "; use normal_relu, or a pto.mte_l0c_* op";
  if (epilogue.columnScales) {
    TileType scales = tileTypeOf(epilogue.columnScales);
    if (scales.getSpace() != Space::Fixpipe || scales.isMxScale())
      return op->emitOpError() << "reads its scales from a scaling tile that holds no MX scales, not from a "
                               << describe(scales);
  }
  if (!source.getElementType().isF32() && elementName(source.getElementType()) != "s32")
    return Misfit(op) << "reads an acc tile of f32 or i32, not a " << describe(source);
  if (!epilogue.findConversion(source.getElementType(), to))
    return Misfit(op) << "cannot turn " << source.getElementType() << " into " << to
                      << (source.getElementType() == to ? " with a scale" : "")
                      << "; f32 can become f32, f16, bf16, f8E4M3FN, hif8 or an 8-bit integer, and i32 "
                         "can become f16, bf16 or an 8-bit integer";
  return success();
}

/// A valid region that the types show to be larger than the view. Extents that are known only later are cut.
static LogicalResult verifyFitsView(Operation *op, TileType tile, ViewType view) {
  if (ShapedType::isDynamicShape(view.getShape()) ||
      ShapedType::isDynamicShape({tile.getValidRows(), tile.getValidCols()}))
    return success();
  uint64_t elements = 1;
  for (int64_t extent : view.getShape())
    elements = llvm::SaturatingMultiply<uint64_t>(elements, extent);
  // A view of another shape serves if it has just as many elements, or if both are vectors.
  uint64_t valid = tile.getValidRows() * tile.getValidCols();
  ArrayRef<int64_t> shape = view.getShape();
  bool isMatrix = shape.size() == 2 && shape[0] > 1 && shape[1] > 1 && !holdsScaleBoxes(tile);
  if (valid > elements || (valid && valid < elements && isMatrix &&
                           (tile.getValidRows() > shape[0] || tile.getValidCols() > shape[1])))
    return Misfit(op) << "moves the " << tile.getValidRows() << "x" << tile.getValidCols()
                      << " valid elements of a " << describe(tile) << ", which do not fit its view "
                      << Type(view);
  return success();
}

static LogicalResult verifyLoad(Operation *op, ViewType view, TileType tile) {
  if (!findPipe(view, tile))
    return op->emitOpError() << "loads a vec or a mat tile, not a " << describe(tile)
                             << "; load a mat tile, and move that with pto.tmov";
  if (tile.getSpace() == Space::L1 && tile.isBoxed() && !holdsScaleBoxes(tile) && !isPlainRow(tile) &&
      (tile.getElementBytes() > 4 || tile.getBox().rows * tile.getBox().cols * tile.getElementBytes() != 512))
    return Misfit(op) << "fills the boxes of a mat tile only with elements of at most 32 bits, and "
                         "with fractal=512";
  return failure(failed(verifySameWidth(op, view.getElementType(), tile.getElementType())) ||
                 failed(verifyArrangement(op, tile)) || failed(verifyFitsView(op, tile, view)));
}

LogicalResult TLoadOp::verify() {
  TileType tile = tileTypeOf(getDst());
  bool hasPadding = getPadValue() || getLeftPaddingNum() || getRightPaddingNum();
  if (hasPadding && (tile.getSpace() != Space::UB || tile.isBoxed()))
    return emitOpError() << "pads only an ND or DN vec tile, not a " << nameOf(tile.getArrangement()) << " "
                         << describe(tile);
  if (getPadValue() && elementBits(getPadValue().getType()) != elementBits(tile.getElementType()))
    return emitOpError() << "cannot pad a " << describe(tile) << " with a value of type "
                         << getPadValue().getType();
  if (tile.getElementBytes() > 4 && (hasPadding || tile.getPad() > Pad::Zero))
    return emitOpError("pads 64-bit elements only with the zeros of pad=1");
  return verifyLoad(*this, cast<ViewType>(getSrc().getType()), tile);
}

LogicalResult TPrefetchOp::verify() {
  return verifyLoad(*this, cast<ViewType>(getSrc().getType()), tileTypeOf(getDst()));
}

LogicalResult TStoreOp::verify() {
  TileType tile = tileTypeOf(getSrc());
  auto view = cast<ViewType>(getDst().getType());
  Type element = view.getElementType();
  if (!findPipe(tile, view))
    return emitOpError() << "stores a vec, mat or acc tile, not a " << describe(tile);
  if (getAtomicType() == AtomicType::Add && !symbolizeFixpipeAtomicType(elementName(element)))
    return Misfit(*this)
           << "adds atomically only to f32, f16, bf16, and signed integers of up to 32 bits; not to "
           << element;
  if (tile.getSpace() != Space::L0C && failed(verifySameWidth(*this, tile.getElementType(), element)))
    return failure();
  return failure(failed(verifyEpilogue(*this, tile, element, getEpilogue())) ||
                 failed(verifyArrangement(*this, tile)) || failed(verifyFitsView(*this, tile, view)));
}

/// A tile's shape in single values. A left or right tile counts them already; the others count pairs of fp4.
static Extents valuesIn(TileType type) {
  Extents shape{type.getRows(), type.getCols()};
  if (isFp4Pair(type.getElementType()) && type.getSpace() != Space::L0A && type.getSpace() != Space::L0B)
    (linesAreRows(type.getArrangement()) ? shape.cols : shape.rows) *= 2;
  return shape;
}

/// The valid region that moves must lie within the other tile, as far as the types and constants tell.
static LogicalResult verifyWindow(Operation *op, const TileMove &move) {
  TileType source = tileTypeOf(move.source), destination = tileTypeOf(move.destination);
  Space to = destination.getSpace();
  bool fillsDestination = move.fillsDestination();
  // Between vec tiles, tmov moves what is valid in both.
  if (move.kind == TileMove::Kind::Whole && source.getSpace() == Space::UB && to == Space::UB)
    return success();
  TileType window = fillsDestination ? destination : source, whole = fillsDestination ? source : destination;
  Extents moved{window.getValidRows(), window.getValidCols()};
  if (auto bound = (fillsDestination ? move.destination : move.source).getDefiningOp<BindTileOp>();
      bound && move.row)
    moved = {knownNumber(bound.getValidRow()).value_or(moved.rows),
             knownNumber(bound.getValidCol()).value_or(moved.cols)};
  Extents room =
      to == Space::L0A || to == Space::L0B ? valuesIn(whole) : Extents{whole.getRows(), whole.getCols()};
  for (auto [valid, start, most, isSplit, what] :
       {std::tuple(moved.rows, move.row, room.rows, move.splitsRows(), "row"),
        {moved.cols, move.column, room.cols, move.splitsColumns(), "column"}}) {
    int64_t first = knownNumber(start).value_or(0), count = ShapedType::isDynamic(valid) ? 0 : valid;
    if (isSplit)
      count = fillsDestination ? 2 * count : (count + 1) / 2;
    if (first < 0 || first > most - count)
      return Misfit(op) << "moves " << count << " " << what << "s from " << what << " " << first
                        << " on, which a " << describe(whole) << " does not have";
  }
  return success();
}

static LogicalResult verifyScaleSource(Operation *op, TileType source, bool forLeft) {
  bool isRow = forLeft && source.getRows() == 1 && source.getElementBytes() == 1 &&
               (source.getArrangement() == Arrangement::ND || isPlainRow(source));
  if (source.getSpace() != Space::L1 ||
      (!isRow && (!holdsScaleBoxes(source) || linesAreRows(source.getArrangement()) != forLeft)))
    return op->emitOpError() << "needs the scales of a " << (forLeft ? "left" : "right") << " tile in a "
                             << (forLeft ? "ZZ" : "NN")
                             << " mat tile of one-byte elements with fractal=32, not in a "
                             << nameOf(source.getArrangement()) << " " << describe(source);
  return success();
}

static LogicalResult verifyFromMat(Operation *op, const TileMove &move) {
  TileType source = tileTypeOf(move.source), destination = tileTypeOf(move.destination);
  Type from = source.getElementType(), to = destination.getElementType();
  if (move.kind == TileMove::Kind::Insert)
    return op->emitOpError() << "cannot fill part of a " << describe(destination) << "; use pto.textract";
  if (destination.isMxScale())
    return verifyScaleSource(op, source, linesAreRows(destination.getArrangement()));
  if (destination.getSpace() == Space::Fixpipe)
    return verifySameWidth(op, from, to);

  bool isRow = source.getRows() == 1 && (source.getArrangement() == Arrangement::ND || isPlainRow(source));
  if (destination.getSpace() == Space::Bias) {
    if (source.getArrangement() != Arrangement::ND && !isRow)
      return Misfit(op) << "needs biases in an ND mat tile, not in a " << nameOf(source.getArrangement())
                        << " one";
    if (to.isF32() ? !isa<Float32Type, Float16Type, BFloat16Type>(from)
                   : elementName(to) != "s32" || elementName(from) != "s32")
      return Misfit(op) << "moves f32, f16 or bf16 biases to an f32 bias tile, or i32 to i32; not " << from
                        << " to " << to;
    return success();
  }

  if (elementName(from) != elementName(to) || elementBits(from) > 32)
    return op->emitOpError()
           << "moves elements of at most 32 bits and does not convert them, so it cannot move " << from
           << " to " << to;
  if (destination.getSpace() == Space::L0A && destination.getRows() == 1) {
    if (source.getArrangement() != Arrangement::ND && !isRow)
      return Misfit(op) << "needs an ND mat tile for a left tile of one row, not a "
                        << nameOf(source.getArrangement()) << " one";
    return success();
  }
  if (source.getArrangement() != Arrangement::NZ && source.getArrangement() != Arrangement::ZN)
    return Misfit(op) << "needs an NZ or ZN mat tile for a " << describe(destination) << ", not a "
                      << nameOf(source.getArrangement())
                      << " one; give it blayout=col_major, slayout=row_major";
  if (source.getBox().rows * source.getBox().cols * source.getElementBytes() != 512)
    return Misfit(op) << "needs a mat tile with fractal=512";
  return success();
}

/// These copies move whole blocks, so they can cut lines into boxes, but cannot transpose.
static LogicalResult verifyBetweenVecAndMat(Operation *op, TileType source, TileType destination) {
  auto holdsScales = [](TileType type) { return holdsScaleBoxes(type) && !isPlainRow(type); };
  bool isVector = !source.isBoxed() && !destination.isBoxed() && source.getRows() * source.getCols() == 1;
  // A right operand's scales are packed in UB as if transposed, so ZZ boxes may become NN ones.
  bool agree = holdsScales(source) || holdsScales(destination)
                   ? holdsScales(source) && holdsScales(destination)
                   : linesAreRows(source.getArrangement()) == linesAreRows(destination.getArrangement());
  if (!agree && !isVector)
    return Misfit(op) << "cannot turn " << nameOf(source.getArrangement()) << " into "
                      << nameOf(destination.getArrangement())
                      << " between vec and mat; rearrange it between vec tiles";
  return failure(failed(verifySameWidth(op, source.getElementType(), destination.getElementType())) ||
                 failed(verifyArrangement(op, source)) || failed(verifyArrangement(op, destination)));
}

static LogicalResult verifyFromAcc(Operation *op, TileType destination) {
  Arrangement arrangement = destination.getArrangement();
  if (destination.isBoxed() && arrangement != Arrangement::NZ)
    return op->emitOpError() << "writes a result as ND, DN or NZ, not as " << nameOf(arrangement);
  if (arrangement == Arrangement::NZ && destination.getElementBytes() == 4 &&
      destination.getBox().cols != 16 && !destination.getElementType().isF32())
    return Misfit(op) << "writes i32 results as NZ only with fractal=1024";
  if (arrangement == Arrangement::NZ && destination.getElementBytes() == 1 && destination.getBox().cols != 32)
    return Misfit(op) << "writes 8-bit results as NZ only with fractal=512";
  return success();
}

static LogicalResult verifyMove(Operation *op, const TileMove &move) {
  TileType source = tileTypeOf(move.source), destination = tileTypeOf(move.destination);
  Space from = source.getSpace(), to = destination.getSpace();
  if (!findPipe(source, destination))
    return op->emitOpError()
           << "has no path from a " << describe(source) << " to a " << describe(destination)
           << "; tiles go from mat to vec, left, right, bias and scaling, and from vec and acc "
              "to vec and mat";
  if (move.cores && (from != Space::L0C || to != Space::UB))
    return op->emitOpError("takes accToVecMode only from an acc tile to a vec tile");
  if (failed(verifyEpilogue(op, source, destination.getElementType(), move.epilogue)) ||
      failed(verifyWindow(op, move)))
    return failure();
  if (from == Space::L0C)
    return verifyFromAcc(op, destination);
  if (from == Space::UB && to == Space::UB)
    return verifySameWidth(op, source.getElementType(), destination.getElementType());
  if (from == Space::UB || to == Space::UB)
    return verifyBetweenVecAndMat(op, source, destination);
  return verifyFromMat(op, move);
}

LogicalResult TMovOp::verify() {
  if (!getParts().packsScales())
    return getGrpAxis() ? emitOpError("takes grpAxis only with a third vec tile, when it packs MX scales")
                        : verifyMove(*this, getParts());
  TileType source = tileTypeOf(getSrc()), destination = tileTypeOf(getDst());
  if (source.getSpace() != Space::UB || source.getArrangement() != Arrangement::ND ||
      source.getElementBytes() != 1 || destination.getSpace() != Space::UB ||
      destination.getArrangement() != Arrangement::ZZ || destination.getElementBytes() != 1)
    return emitOpError(
        "packs one-byte MX scales from an ND vec tile into a ZZ vec tile, given a third vec tile");
  if (getPreQuantScalar() || getAccToVecMode() || getReluPreMode() != ReluPreMode::None)
    return emitOpError("cannot scale, split or apply ReLU when it packs MX scales");
  return success();
}

LogicalResult TExtractOp::verify() { return verifyMove(*this, getParts()); }
LogicalResult TInsertOp::verify() { return verifyMove(*this, getParts()); }
LogicalResult TSendOp::verify() { return verifyMove(*this, getParts()); }

LogicalResult TFillPadOp::verify() {
  TileType source = getSrc().getType(), destination = getDst().getType();
  bool isMat = destination.getSpace() == Space::L1;
  if (source.getSpace() != destination.getSpace() || (!isMat && destination.getSpace() != Space::UB))
    return emitOpError() << "needs two vec tiles or two mat tiles, not a " << describe(source) << " and a "
                         << describe(destination);
  if (source.getRows() > destination.getRows() || source.getCols() > destination.getCols())
    return emitOpError() << "cannot fit a " << describe(source) << " into a " << describe(destination);
  if (destination.getPad() != Pad::None && getPad() != destination.getPad())
    return emitOpError("has a padValue that differs from the `pad` of its result's type");
  if (!isMat && getPad() == Pad::None)
    return emitOpError(
        "needs a result whose type says what to pad with: pad=1 (zero), 2 (largest) or 3 (smallest)");
  if (isMat &&
      (destination.getBox().rows * destination.getBox().cols * destination.getElementBytes() != 512 ||
       destination.getElementBytes() > 4))
    return Misfit(*this)
           << "pads a mat tile only if it is NZ or ZN, with fractal=512 and elements of at most 32 bits";
  return verifySameWidth(*this, source.getElementType(), destination.getElementType());
}

LogicalResult TExtractScalesOp::verify() {
  Space space = tileTypeOf(getDst()).getSpace();
  if (space != Space::L0A && space != Space::L0B)
    return emitOpError("loads the scales of a left or a right tile");
  return verifyScaleSource(*this, tileTypeOf(getSrc()), space == Space::L0A);
}

#define GET_OP_CLASSES
#include "pto/Dialect/Tile/MoveOps.cpp.inc"

void pto::registerMoveOps(PTODialect &dialect) {
  dialect.add<
#define GET_OP_LIST
#include "pto/Dialect/Tile/MoveOps.cpp.inc"
      >();
}
