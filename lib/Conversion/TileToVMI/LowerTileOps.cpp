#include "pto/Conversion/TileToVMI.h"

#include "Lowerings.h"
#include "pto/Dialect/Physical/CubeLoadOps.h"
#include "pto/Transforms/PassBase.h"

using namespace mlir;

namespace pto {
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

/// Nothing for an op that this pass leaves alone.
static std::optional<LogicalResult> lowerTileOp(Operation *op) {
  if (auto computes = dyn_cast<Computes>(op)) {
    Computation computation = computes.getComputation();
    if (pipeOf(op) != Pipe::V)
      return fillMatTile(computation);
    std::optional<Step> step = stepOf(computation);
    return step ? emitAlone(*step) : failure();
  }
  if (std::optional<Step> step = positionalStepOf(op))
    return emitAlone(*step);
  for (auto *lower : {lowerScatter, lowerQuantizeMx, lowerSort, lowerElementAccess})
    if (std::optional<LogicalResult> result = lower(op))
      return result;
  return std::nullopt;
}

namespace {

struct LowerTileOps : impl::LowerTileOpsBase<LowerTileOps> {
  using LowerTileOpsBase::LowerTileOpsBase;

  void runOnOperation() override {
    WalkResult walked = getOperation().walk([](Operation *op) {
      std::optional<LogicalResult> result = op->hasTrait<IsTileOp>() ? lowerTileOp(op) : std::nullopt;
      if (result && succeeded(*result))
        op->erase();
      return WalkResult(result.value_or(success()));
    });
    if (walked.wasInterrupted())
      signalPassFailure();
  }
};

} // namespace
} // namespace pto::tiles

std::unique_ptr<Pass> pto::createLowerTileOps() { return std::make_unique<tiles::LowerTileOps>(); }
