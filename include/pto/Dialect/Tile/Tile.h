// What a tile or a view stands for, once pto-resolve-handles has run.
#pragma once

#include "pto/Dialect/Core/ScalarBuilder.h"
#include "pto/Dialect/Tile/TileTypes.h"

namespace pto {

struct Tile {
  TileType type;
  /// The address of element (0, 0).
  mlir::Value pointer;
  /// Of type index, from 0 to the type's extent. A constant wherever the extent is known.
  mlir::Value validRows, validCols;
  /// The extent in elements of the whole tile that this is part of, along the direction in which it is
  /// stored: its columns if `type.runsAcross()`, or else its rows. For ND that is the distance between rows.
  int64_t pitch;

  /// `tile` must be a result of pto.bind_tile, as every operand of a tile op is.
  static Tile of(mlir::Value tile);

  /// How many elements (row, column) lies past (0, 0), as an index. It folds if both are constants.
  mlir::Value offsetOf(ScalarBuilder &builder, IntOperand row, IntOperand column) const;
  /// A pto.bind_tile of these fields.
  mlir::Value bind(ScalarBuilder &builder) const;
};

struct View {
  mlir::Type elementType;
  /// The address in GM of the first element.
  mlir::Value pointer;
  /// Of type index, in elements, outermost first.
  llvm::SmallVector<mlir::Value, 5> shape, strides;
  /// As the source stated it, if it did.
  std::optional<ViewLayout> layout;

  /// `view` must be a result of pto.make_tensor_view, as every operand of a tile op is.
  static View of(mlir::Value view);
};

} // namespace pto
