// One function for each path. Each builds before `op`, which the caller then erases.
#pragma once

#include "pto/Conversion/Lines.h"
#include "pto/Dialect/Tile/MatrixOps.h"

namespace pto {

/// How far apart the strips of left, right and acc tiles lie.
///
/// A `mad` has no strides: it takes its strips to be as tall as its m and n, in whole fractals. A tile's
/// valid extents may change between the op that writes it and the op that reads it, so the strips normally
/// have the declared height, and the `mad` is lengthened into the last fractal. Where the program relies on
/// the hardware's own rule, or asks for it, the valid extents set the height.
class CubePitches {
public:
  explicit CubePitches(mlir::Operation *function);

  bool followsValidExtent(Space space) const { return space == Space::L0B ? columnsFollow : rowsFollow; }
  /// In lines, for a left, right or acc tile.
  mlir::Value of(ScalarBuilder &builder, const TileLines &tile) const;

private:
  bool rowsFollow, columnsFollow;
};

//===--- GlobalCopies.cpp ---===//

/// tload, tprefetch, and tstore of a vec tile.
mlir::LogicalResult lowerGlobalCopy(mlir::Operation *op, mlir::Value view, mlir::Value tile);

//===--- LocalCopies.cpp ---===//

/// The two ends of a move on the chip, each at its first element and with the extents that move.
struct MoveEnds {
  TileLines source, destination;
  MoveEnds(ScalarBuilder &builder, const TileMove &move);
};

/// Between vec and mat, and from mat to bias or scaling.
mlir::LogicalResult lowerLocalCopy(mlir::Operation *op, const TileMove &move);

/// tfillpad of a mat tile.
mlir::LogicalResult lowerMatPadding(TFillPadOp op);

//===--- VectorMoves.cpp ---===//

mlir::LogicalResult lowerVectorMove(mlir::Operation *op, const TileMove &move);
mlir::LogicalResult lowerVectorPadding(TFillPadOp op);

//===--- Operands.cpp ---===//

mlir::LogicalResult lowerOperandLoad(mlir::Operation *op, const TileMove &move, const CubePitches &pitches);
mlir::LogicalResult lowerScaleLoad(TExtractScalesOp op);

//===--- Products.cpp ---===//

mlir::LogicalResult lowerProduct(mlir::Operation *op, const Product &product, const CubePitches &pitches);

//===--- Results.cpp ---===//

mlir::LogicalResult lowerResultStore(TStoreOp op, const CubePitches &pitches);
mlir::LogicalResult lowerResultMove(mlir::Operation *op, const TileMove &move, const CubePitches &pitches);

} // namespace pto
