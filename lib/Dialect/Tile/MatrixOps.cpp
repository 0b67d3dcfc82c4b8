#include "pto/Dialect/Tile/MatrixOps.h"

#include "../OpGroups.h"
#include "pto/Dialect/Physical/CubeComputeOps.h"
#include "pto/Dialect/Tile/Misfit.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace pto;

std::optional<Product> Product::of(Operation *op) {
  return TypeSwitch<Operation *, std::optional<Product>>(op)
      .Case<TMatmulOp, TMatmulAccOp, TMatmulBiasOp, TMatmulMxOp, TMatmulMxAccOp, TMatmulMxBiasOp, TGemvOp,
            TGemvAccOp, TGemvBiasOp, TGemvMxOp, TGemvMxAccOp, TGemvMxBiasOp>(
          [](auto product) { return product.getParts(); })
      .Default([](Operation *) { return std::nullopt; });
}

static LogicalResult verifyMemories(Operation *op, const Product &product) {
  for (auto [tile, space, role] : {std::tuple(product.lhs, Space::L0A, "left operand"),
                                   {product.rhs, Space::L0B, "right operand"},
                                   {product.dst, Space::L0C, "result"},
                                   {product.accumulator, Space::L0C, "accumulator"},
                                   {product.bias, Space::Bias, "bias"},
                                   {product.lhsScale, Space::Fixpipe, "left scales"},
                                   {product.rhsScale, Space::Fixpipe, "right scales"}})
    if (tile && cast<TileType>(tile.getType()).getSpace() != space)
      return op->emitOpError() << "needs a tile in " << tileMemoryName(space) << " for its " << role
                               << ", not a " << describe(cast<TileType>(tile.getType()));
  return success();
}

static LogicalResult verifyElements(Operation *op, const Product &product) {
  auto elementOf = [](Value tile) { return cast<TileType>(tile.getType()).getElementType(); };
  Type left = elementOf(product.lhs), right = elementOf(product.rhs), result = elementOf(product.dst);
  if (madIntrinsic(left, right, result, bool(product.lhsScale)).empty())
    return Misfit(op) << "cannot multiply " << left << " by " << right << " into " << result << "; it takes "
                      << madTypes(bool(product.lhsScale));
  for (Value start : {product.accumulator, product.bias})
    if (start && elementName(elementOf(start)) != elementName(result))
      return op->emitOpError() << "cannot add a " << describe(cast<TileType>(start.getType()))
                               << " to results of " << result;
  return success();
}

static LogicalResult verifyShapes(Operation *op, const Product &product) {
  auto left = cast<TileType>(product.lhs.getType()), right = cast<TileType>(product.rhs.getType()),
       result = cast<TileType>(product.dst.getType());
  auto validOr = [](int64_t valid, int64_t whole) { return ShapedType::isDynamic(valid) ? whole : valid; };
  int64_t m = product.isVector ? 1 : validOr(left.getValidRows(), left.getRows());
  int64_t k = validOr(left.getValidCols(), left.getCols()),
          n = validOr(right.getValidCols(), right.getCols());
  bool agreeOnK = left.getCols() == right.getRows() || k == right.getValidRows() ||
                  ShapedType::isDynamicShape({left.getValidCols(), right.getValidRows()});
  if (!agreeOnK || m > result.getRows() || n > result.getCols())
    return Misfit(op) << "cannot multiply a " << describe(left) << " by a " << describe(right) << " into a "
                      << describe(result) << "; their shapes must be m x k, k x n and m x n";
  if (product.isVector && validOr(left.getValidRows(), 1) > 1)
    return Misfit(op) << "needs a left tile with one valid row, not " << left.getValidRows()
                      << "; use pto.tmatmul";
  if (product.bias && cast<TileType>(product.bias.getType()).getCols() < n)
    return Misfit(op) << "needs a bias for each of " << n << " columns, not a "
                      << describe(cast<TileType>(product.bias.getType()));
  if (product.lhsScale && k % scaleBlockLength)
    return Misfit(op) << "needs k to be a multiple of " << scaleBlockLength << ", not " << k;
  return success();
}

static LogicalResult verifyProduct(Operation *op, const Product &product) {
  return failure(failed(verifyMemories(op, product)) || failed(verifyElements(op, product)) ||
                 failed(verifyShapes(op, product)));
}

LogicalResult TGetScaleAddrOp::verify() {
  auto operand = cast<TileType>(getSrc().getType()), scales = cast<TileType>(getDst().getType());
  if ((operand.getSpace() != Space::L0A && operand.getSpace() != Space::L0B) ||
      scales.getSpace() != Space::Fixpipe)
    return emitOpError() << "binds a scaling tile to a left or a right tile, not a " << describe(scales)
                         << " to a " << describe(operand);
  return success();
}

#define GET_OP_CLASSES
#include "pto/Dialect/Tile/MatrixOps.cpp.inc"

void pto::registerMatrixOps(PTODialect &dialect) {
  dialect.add<
#define GET_OP_LIST
#include "pto/Dialect/Tile/MatrixOps.cpp.inc"
      >();
}
