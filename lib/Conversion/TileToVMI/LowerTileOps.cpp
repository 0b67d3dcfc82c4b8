#include "pto/Conversion/TileToVMI.h"

#include "Fusion.h"
#include "Lowerings.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "pto/Dialect/Core/StructureOps.h"
#include "pto/Dialect/Physical/CubeLoadOps.h"
#include "pto/Dialect/Tile/IndexingOps.h"
#include "pto/Dialect/Tile/MoveOps.h"
#include "pto/Transforms/PassBase.h"

using namespace mlir;

namespace pto {
#define GEN_PASS_DECL_LOWERTILEOPS
#define GEN_PASS_DEF_LOWERTILEOPS
#include "pto/Conversion/Passes.h.inc"
} // namespace pto

namespace pto::tiles {

/// A texpands of a mat tile, which the copy engine fills.
static LogicalResult fillMatTile(const Computation &computation) {
  ScalarBuilder builder(computation.op);
  Tile tile = Tile::of(computation.region());
  unsigned bits = 8 * tile.type.getElementBytes();
  Value scalar = computation.sources[0].value;
  Type element = builder.getIntegerType(bits);
  Value word = builder.castUnsigned(scalar.getType().isIntOrIndex() ? builder.castSigned(scalar, element)
                                                                    : builder.bitcastScalar(scalar, element),
                                    builder.getI32Type());
  word = builder.mul(word, UINT32_MAX / llvm::maxUIntN(bits));
  // A subview's strips lie apart.
  int64_t lines = tile.type.runsAcross() ? tile.type.getBox().rows : tile.type.getBox().cols;
  int64_t stripBytes = tile.type.getPitch() * lines * tile.type.getElementBytes();
  int64_t strips = tile.pitch == tile.type.getPitch() ? 1 : tile.type.getBytes() / stripBytes;
  int64_t gap = (tile.pitch - tile.type.getPitch()) * lines * tile.type.getElementBytes();
  builder.create<RawFillL1Op>(tile.pointer, builder.i64(0), word, builder.i64(strips),
                              builder.i64(tile.type.getBytes() / strips / blockBytes),
                              builder.i64(gap / blockBytes), 32);
  return success();
}

/// The ops that are not one step. Nothing for an op that this pass leaves alone.
static std::optional<LogicalResult> lowerOtherOp(Operation *op) {
  if (auto computes = dyn_cast<Computes>(op))
    return fillMatTile(computes.getComputation());
  for (auto *lower : {lowerScatter, lowerQuantizeMx, lowerSort, lowerElementAccess})
    if (std::optional<LogicalResult> result = lower(op))
      return result;
  return std::nullopt;
}

/// A plain copy between vec tiles, which can then be fused. pto-lower-tile-moves does all other moves.
static std::optional<Step> copyStepOf(Operation *op) {
  if (!isa<TMovOp, TExtractOp>(op))
    return std::nullopt;
  TileMove move = isa<TMovOp>(op) ? cast<TMovOp>(op).getParts() : cast<TExtractOp>(op).getParts();
  Tile from = Tile::of(move.source), to = Tile::of(move.destination);
  auto isPlain = [](TileType type) {
    return type.getSpace() == Space::UB && type.getArrangement() == Arrangement::ND;
  };
  if (!isPlain(from.type) || !isPlain(to.type) || move.packsScales() || from.type.getElementBytes() > 4 ||
      from.type.getElementType() != to.type.getElementType() || isFp4Pair(to.type.getElementType()))
    return std::nullopt;
  ScalarBuilder builder(op);
  Step step = move.fillsDestination()
                  ? Step{op, Domain::of(to), {Grid::of(from).from(builder, move.row, move.column)}}
                  : Step{op, Domain::of(from).within(builder, shapeOf(to)), {Grid::of(from)}};
  step.outputs = {Grid::of(to)};
  step.body = passThrough;
  step.orient();
  return Nest::plan(step) ? std::optional(step) : std::nullopt;
}

/// A type that leaves the valid extents open hides them from the verifier, though they may be constants.
static LogicalResult checkFits(TTransOp op) {
  Tile source = Tile::of(op.getSrc());
  TileType result = op.getDst().getType();
  if (knownNumber(source.validRows) <= result.getCols() && knownNumber(source.validCols) <= result.getRows())
    return success();
  return op.emitOpError() << "cannot fit the transpose of a " << describe(source.type) << " into a "
                          << describe(result);
}

static LogicalResult lowerFunction(func::FuncOp function, bool fuses) {
  SmallVector<Step, 0> steps;
  SmallVector<Operation *> others;
  DenseSet<Operation *> usersScopes;
  WalkResult walked = function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<VecScopeOp>(op)) {
      usersScopes.insert(op);
      return WalkResult::skip();
    }
    if (!op->hasTrait<IsTileOp>())
      return WalkResult::advance();
    if (auto transpose = dyn_cast<TTransOp>(op); transpose && failed(checkFits(transpose)))
      return WalkResult::interrupt();
    auto computes = pipeOf(op) == Pipe::V ? dyn_cast<Computes>(op) : nullptr;
    std::optional<Step> step = computes ? stepOf(computes.getComputation()) : positionalStepOf(op);
    if (!step && fuses)
      step = copyStepOf(op);
    if (step)
      steps.emplace_back(std::move(*step)).orient();
    else
      others.push_back(op);
    return WalkResult(success(step || !computes));
  });
  if (walked.wasInterrupted() || (steps.empty() && others.empty()))
    return failure(walked.wasInterrupted());

  SmallVector<const Step *> alone = llvm::to_vector(llvm::make_pointer_range(std::as_const(steps)));
  if (fuses && steps.size() > 1)
    alone = fuse(function, steps);
  if (llvm::any_of(alone, [](const Step *step) { return failed(emitAlone(*step)); }))
    return failure();
  for (const Step &step : steps)
    step.op->erase();
  // These come last, because a step may hold the result of a tgetval.
  for (Operation *op : others) {
    std::optional<LogicalResult> result = lowerOtherOp(op);
    if (result && failed(*result))
      return failure();
    if (result)
      op->erase();
  }
  if (fuses)
    joinScopes(function, usersScopes);
  return success();
}

namespace {

struct LowerTileOps : impl::LowerTileOpsBase<LowerTileOps> {
  explicit LowerTileOps(bool fuses) { fusion = fuses; }

  void runOnOperation() override {
    WalkResult walked = getOperation().walk<WalkOrder::PreOrder>([&](func::FuncOp function) {
      return failed(lowerFunction(function, fusion)) ? WalkResult::interrupt() : WalkResult::skip();
    });
    if (walked.wasInterrupted())
      signalPassFailure();
  }
};

} // namespace
} // namespace pto::tiles

std::unique_ptr<Pass> pto::createLowerTileOps(bool fuses) {
  return std::make_unique<tiles::LowerTileOps>(fuses);
}
