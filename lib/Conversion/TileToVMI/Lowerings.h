// How each tile op of the vector unit becomes steps, or code of its own. All IR is built before the op, which
// the caller then erases.
#pragma once

#include "Nest.h"

namespace pto::tiles {

/// Computations.cpp. It fails, with an error, if the region covers more than an operand has.
mlir::FailureOr<Step> stepOf(const Computation &computation);

/// Positions.cpp: the other ops that are one step. Nothing for any other op.
std::optional<Step> positionalStepOf(mlir::Operation *op);

/// Moves.cpp: tmov, textract, tinsert and tfillpad between ND and DN vec tiles. Nothing for any other op.
std::optional<Step> movingStepOf(mlir::Operation *op);

// Each of these gives nothing for an op that is not its own.

/// Scatters.cpp: tconcat, tscatter, thistogram, and the tgather that compares.
std::optional<mlir::LogicalResult> lowerScatter(mlir::Operation *op);
/// QuantizeMx.cpp.
std::optional<mlir::LogicalResult> lowerQuantizeMx(mlir::Operation *op);
/// Sorts.cpp.
std::optional<mlir::LogicalResult> lowerSort(mlir::Operation *op);
/// Elements.cpp: the ops that the scalar unit does, element by element.
std::optional<mlir::LogicalResult> lowerElementAccess(mlir::Operation *op);

inline Extents shapeOf(const Tile &tile) { return {tile.type.getRows(), tile.type.getCols()}; }

} // namespace pto::tiles
