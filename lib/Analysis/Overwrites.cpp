#include "pto/Analysis/Overwrites.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "pto/Dialect/Tile/Computation.h"
#include "pto/Dialect/Tile/MatrixOps.h"
#include "pto/Dialect/Tile/MoveOps.h"

using namespace mlir;
using namespace pto;

/// Whether `extent` is at least `valid`, which is at most `most`. A valid extent is often a number that has
/// been clamped to its tile.
static bool reachesExtent(OpFoldResult extent, Value valid, int64_t most) {
  if (getConstantIntValue(extent) >= getConstantIntValue(valid).value_or(most) ||
      extent == OpFoldResult(valid))
    return true;
  Operation *clamp = valid.getDefiningOp();
  bool isClamp = isa_and_nonnull<arith::MinSIOp>(clamp) ||
                 (isa_and_nonnull<arith::MaxSIOp>(clamp) && isConstantIntValue(clamp->getOperand(1), 0));
  return isClamp && reachesExtent(extent, clamp->getOperand(0), most);
}

bool pto::fillsValidRegion(Operation *op, Value value) {
  Tile tile = Tile::of(value);
  auto covers = [&](OpFoldResult rows, OpFoldResult cols) {
    return reachesExtent(rows, tile.validRows, tile.type.getRows()) &&
           reachesExtent(cols, tile.validCols, tile.type.getCols());
  };
  Attribute one = Builder(op).getIndexAttr(1);
  if (auto computes = dyn_cast<Computes>(op)) {
    Computation computation = computes.getComputation();
    Tile region = Tile::of(computation.region());
    return computation.formula != Formula::Compare &&
           covers(computation.form == Form::ColumnReduction ? one : OpFoldResult(region.validRows),
                  computation.form == Form::RowReduction ? one : OpFoldResult(region.validCols));
  }
  // A product with no depth does nothing.
  if (std::optional<Product> product = Product::of(op))
    return getConstantIntValue(Tile::of(product->lhs).validCols) > 0 &&
           getConstantIntValue(Tile::of(product->rhs).validRows) > 0 &&
           covers(product->isVector ? one : OpFoldResult(Tile::of(product->lhs).validRows),
                  Tile::of(product->rhs).validCols);
  if (auto load = dyn_cast<TLoadOp>(op)) {
    View view = View::of(load.getSrc());
    ArrayRef<Value> shape = view.shape;
    return !load.getLeftPaddingNum() && shape.size() >= 2 &&
           llvm::all_of(shape.drop_back(2), [](Value extent) { return isConstantIntValue(extent, 1); }) &&
           covers(shape[shape.size() - 2], shape.back());
  }
  if (auto copy = dyn_cast<TMovOp>(op)) {
    TileMove move = copy.getParts();
    Tile source = Tile::of(move.source);
    return move.fillsDestination() ||
           (!move.packsScales() && !move.cores && covers(source.validRows, source.validCols));
  }
  return isa<TExtractOp, TFillPadOp>(op);
}
