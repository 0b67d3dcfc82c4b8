// What pto-resolve-handles knows of a tile or a view at one point of the program.
#pragma once

#include "pto/Dialect/Tile/HandleOps.h"

namespace pto {

struct Handle {
  mlir::Type type;
  mlir::Value pointer;
  /// A tile's valid rows and columns, or a view's extents and then its strides.
  llvm::SmallVector<mlir::Value, 4> numbers;
  /// These two do not change at run time.
  int64_t pitch = 0;
  ViewLayoutAttr layout;
  /// For each dimension of a view, how much of its tensor is left from its first element on, if that is
  /// known.
  llvm::SmallVector<std::optional<int64_t>, 2> room;

  /// The tile, or one slot of a multi-buffer; null for a view.
  static TileType tileTypeOf(mlir::Type type);
  /// A handle with no parts yet, which is all of its tile or tensor.
  static Handle whole(mlir::Type type);
  /// The types of `getParts()`.
  static void appendPartTypes(mlir::Type type, llvm::SmallVectorImpl<mlir::Type> &types);

  /// The values that a loop, a branch or a call passes in place of the handle: all that its type leaves open.
  void appendParts(llvm::SmallVectorImpl<mlir::Value> &parts) const;
  /// This handle with new parts, which are taken off the front of `parts`.
  Handle withParts(ScalarBuilder &builder, mlir::ValueRange &parts) const;

  Tile asTile() const { return {tileTypeOf(type), pointer, numbers[0], numbers[1], pitch}; }
  llvm::ArrayRef<mlir::Value> shape() const { return llvm::ArrayRef(numbers).take_front(numbers.size() / 2); }
  llvm::ArrayRef<mlir::Value> strides() const {
    return llvm::ArrayRef(numbers).take_back(numbers.size() / 2);
  }
};

using Handles = llvm::DenseMap<mlir::Value, Handle>;

/// If `op` makes, changes or reads a handle, records that in `handles` and replaces its other results, so
/// that it can be erased once its users are. No value for any other op.
std::optional<mlir::LogicalResult> evaluateHandleOp(mlir::Operation *op, Handles &handles,
                                                    bool explicitAddresses);

/// Gives `op` a fresh pto.bind_tile or pto.make_tensor_view for each handle among its operands.
mlir::LogicalResult bindOperands(mlir::Operation *op, const Handles &handles);

} // namespace pto
