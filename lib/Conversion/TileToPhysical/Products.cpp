// The tmatmul and tgemv families, and the pitches that their operands must have.
#include "Lowerings.h"
#include "pto/Analysis/Scalars.h"
#include "pto/Dialect/Core/DebugOps.h"
#include "pto/Dialect/Core/ScalarOps.h"
#include "pto/Dialect/Physical/CubeComputeOps.h"

using namespace mlir;
using namespace pto;

CubePitches::CubePitches(Operation *function) {
  // Index 0 is about left and acc tiles, and 1 about right tiles.
  std::array<bool, 2> isRelied{}, allCompact{true, true};
  function->walk([&](Instruction op) {
    // Unit flags are set and cleared by the fractal, so both ends must cover just the valid ones.
    std::optional<Product> product = Product::of(op);
    if (product && product->phase != Phase::Unspecified)
      isRelied.fill(true);
    if (op.getInfo().core != Core::Cube && !op->hasTrait<IsTileOp>())
      return;
    for (Type type : op->getOperandTypes()) {
      auto tile = dyn_cast<TileType>(type);
      auto pointer = dyn_cast<PtrType>(type);
      Space space = tile ? tile.getSpace() : pointer ? pointer.getSpace() : Space::GM;
      if (space != Space::L0A && space != Space::L0B && space != Space::L0C)
        continue;
      isRelied[space == Space::L0B] |= bool(pointer);
      allCompact[space == Space::L0B] &= tile && tile.getCompact() == Compact::Valid;
    }
  });
  rowsFollow = isRelied[0] || allCompact[0];
  columnsFollow = isRelied[1] || allCompact[1];
}

/// Whether the tile is a subview that leaves out some of its parent's lines.
static bool skipsLines(const TileLines &tile) {
  return tile.pitch > static_cast<int64_t>(llvm::alignTo(tile.mostLines(), fractalRows));
}

Value CubePitches::of(ScalarBuilder &builder, const TileLines &tile) const {
  if (followsValidExtent(tile.type.getSpace()) && !skipsLines(tile))
    return builder.alignUp(tile.count, fractalRows);
  return builder.index(tile.pitch);
}

/// The m or n to give a `mad` for `valid` lines, so that it finds the strips of `tiles` where they are.
/// `room` is how many such lines the result has.
static FailureOr<Value> lengthen(ScalarBuilder &builder, Operation *op, Value valid,
                                 ArrayRef<TileLines> tiles, int64_t room, const CubePitches &pitches) {
  const TileLines *fixed = nullptr;
  for (const TileLines &tile : tiles) {
    bool isVector = tile.type.getSpace() == Space::L0A && tile.mostLines() == 1;
    if (isVector || tile.longestLine() <= tile.stripWidth() ||
        (pitches.followsValidExtent(tile.type.getSpace()) && !skipsLines(tile)))
      continue;
    if ((fixed && fixed->pitch != tile.pitch) ||
        tile.pitch > static_cast<int64_t>(llvm::alignTo(room, fractalRows)))
      return op->emitOpError() << "needs its "
                               << (tile.areRows ? "left and acc tiles" : "right and acc tiles")
                               << " to have equally many " << (tile.areRows ? "rows" : "columns")
                               << ", and not to be subviews that leave some out: the cube has no strides";
    fixed = &tile;
  }
  return fixed ? builder.max(valid, fixed->pitch - fractalRows + 1) : valid;
}

/// Where only the run can tell, a kernel traps rather than lose its accumulator.
static LogicalResult requireSameTile(ScalarBuilder &builder, Operation *op, Value accumulator, Value result) {
  ScalarAnalysis scalars;
  Affine from = scalars.affineOf(accumulator), to = scalars.affineOf(result);
  if (from.distanceTo(to) == 0)
    return success();
  if (from.distanceTo(to) || !from.span().meets(to.span()))
    return op->emitOpError("adds in place, so its accumulator and its result must be the same tile");
  builder.when(
      builder.cmp(arith::CmpIPredicate::ne, builder.addressOf(accumulator), builder.addressOf(result)),
      [&] { builder.create<TrapOp>(); });
  return success();
}

LogicalResult pto::lowerProduct(Operation *op, const Product &product, const CubePitches &pitches) {
  ScalarBuilder builder(op);
  TileLines left(Tile::of(product.lhs)), right(Tile::of(product.rhs)), result(Tile::of(product.dst));
  if (product.accumulator &&
      failed(requireSameTile(builder, op, Tile::of(product.accumulator).pointer, result.pointer)))
    return failure();
  // Types that leave the valid extents open have hidden this from the verifier.
  if (std::optional<int64_t> leftK = knownNumber(left.length), rightK = knownNumber(right.length);
      leftK && rightK && leftK != rightK && left.longestLine() != right.longestLine())
    return op->emitOpError() << "cannot multiply rows of " << *leftK << " by columns of " << *rightK;
  Value rows = product.isVector ? builder.min(left.count, 1) : left.count;
  Value k = builder.min(left.length, right.length);
  constexpr int64_t longestK = 4095;
  if (int64_t most = knownNumber(k).value_or(std::min(left.longestLine(), right.longestLine()));
      most > longestK)
    return op->emitOpError() << "sums at most " << longestK << " products at a time, not " << most;

  bool isGemv = left.mostLines() == 1;
  if (isGemv && result.pitch > fractalRows && result.longestLine() > result.stripWidth() &&
      !pitches.followsValidExtent(Space::L0C))
    return op->emitOpError() << "needs an acc tile of at most 16 rows for a left tile of one row, not a "
                             << describe(result.type);
  FailureOr<Value> m = lengthen(builder, op, rows, {left, result}, result.mostLines(), pitches);
  FailureOr<Value> n = lengthen(builder, op, right.count, right, result.longestLine(), pitches);
  if (failed(m) || failed(n))
    return failure();

  builder.when(arePositive(builder, {rows, right.count, k}), [&] {
    std::string name = product.lhsScale ? "pto.mad_mx" : "pto.mad";
    OperationState mad(op->getLoc(), name + (product.accumulator ? "_acc" : product.bias ? "_bias" : ""));
    mad.addOperands({left.pointer, right.pointer, result.pointer});
    if (product.bias)
      mad.addOperands(Tile::of(product.bias).pointer);
    mad.addOperands({builder.i64(*m), builder.i64(*n), builder.i64(k)});
    if (!isGemv)
      mad.addAttribute("disable_gemv", builder.getUnitAttr());
    if (product.phase != Phase::Unspecified)
      mad.addAttribute("unit_flag", builder.getStringAttr(stringifyEnum(product.phase == Phase::Final
                                                                            ? MadUnitFlag::check_and_set
                                                                            : MadUnitFlag::check_only)));
    builder.create(mad);
  });
  return success();
}
