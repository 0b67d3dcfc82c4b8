#include "pto/Conversion/TileToPhysical.h"

#include "Lowerings.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "pto/Dialect/Tile/PipeOps.h"
#include "pto/Transforms/PassBase.h"
#include "llvm/ADT/TypeSwitch.h"

namespace pto {
#define GEN_PASS_DEF_LOWERTILEMOVES
#include "pto/Conversion/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;

static LogicalResult lowerMove(Operation *op, const TileMove &move, const CubePitches &pitches) {
  Space from = Tile::of(move.source).type.getSpace(), to = Tile::of(move.destination).type.getSpace();
  if (from == Space::UB && to == Space::UB)
    return lowerVectorMove(op, move);
  if (from == Space::L0C)
    return lowerResultMove(op, move, pitches);
  if (to == Space::L0A || to == Space::L0B)
    return lowerOperandLoad(op, move, pitches);
  return lowerLocalCopy(op, move);
}

/// No value for an op that this pass leaves alone.
static std::optional<LogicalResult> lowerOp(Operation *op, const CubePitches &pitches) {
  if (std::optional<Product> product = Product::of(op))
    return lowerProduct(op, *product, pitches);
  return TypeSwitch<Operation *, std::optional<LogicalResult>>(op)
      .Case<TLoadOp, TPrefetchOp>(
          [](auto load) { return lowerGlobalCopy(load, load.getSrc(), load.getDst()); })
      .Case([&](TStoreOp store) {
        return store.getOwnPipe() == Pipe::FIX ? lowerResultStore(store, pitches)
                                               : lowerGlobalCopy(store, store.getDst(), store.getSrc());
      })
      .Case<TMovOp, TExtractOp, TInsertOp, TSendOp>(
          [&](auto move) { return lowerMove(move, move.getParts(), pitches); })
      .Case([](TFillPadOp fill) {
        return fill.getOwnPipe() == Pipe::V ? lowerVectorPadding(fill) : lowerMatPadding(fill);
      })
      .Case<TExtractScalesOp>(&lowerScaleLoad)
      .Case<TClaimOp, ReserveBufferOp>([](auto) { return success(); })
      .Default([](Operation *) { return std::nullopt; });
}

namespace {

struct LowerTileMoves : pto::impl::LowerTileMovesBase<LowerTileMoves> {
  void runOnOperation() override {
    getOperation().walk<WalkOrder::PreOrder>([&](func::FuncOp function) {
      SmallVector<Operation *> ops;
      function.walk([&](Operation *op) {
        if (op->hasTrait<IsTileOp>() || isa<ReserveBufferOp>(op))
          ops.push_back(op);
      });
      if (ops.empty())
        return WalkResult::skip();
      CubePitches pitches(function);
      for (Operation *op : ops) {
        std::optional<LogicalResult> result = lowerOp(op, pitches);
        if (result && failed(*result)) {
          signalPassFailure();
          return WalkResult::interrupt();
        }
        if (result)
          op->erase();
      }
      return WalkResult::skip();
    });
  }
};

} // namespace

std::unique_ptr<Pass> pto::createLowerTileMoves() { return std::make_unique<LowerTileMoves>(); }
