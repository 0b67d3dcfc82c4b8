// What mgather and mscatter share, whether they move rows or single elements.
#pragma once

#include "pto/Dialect/Tile/IndexingOps.h"

namespace pto::tiles {

/// A tile, or the last two dimensions of a view, as the scalar unit reads and writes it. Elements travel as
/// signless integers of their width.
class Matrix {
public:
  explicit Matrix(mlir::Value handle) : handle(handle) {}

  mlir::Value rows(ScalarBuilder &builder) const;
  mlir::Value cols() const;
  mlir::Value read(ScalarBuilder &builder, IntOperand row, IntOperand col) const;
  void write(ScalarBuilder &builder, IntOperand row, IntOperand col, mlir::Value bits) const;
  /// Element `number` of a matrix that is one row or one column.
  mlir::Value readInList(ScalarBuilder &builder, mlir::Value number) const;
  /// A pointer to integers, and an offset from it.
  std::pair<mlir::Value, mlir::Value> locate(ScalarBuilder &builder, IntOperand row, IntOperand col) const;

private:
  mlir::Value handle;
};

/// An index into a table, after the op's rule for those that are out of bounds.
struct TableIndex {
  mlir::Value position;
  /// Whether to use it.
  mlir::Value isInside;

  /// The table has `size` entries. Indices are unsigned. Skipping stands for a gather's `zero` too.
  static TableIndex of(ScalarBuilder &builder, mlir::Value index, mlir::Value size, ScatterBounds bounds);
};

ScatterBounds boundsOf(MGatherOp op);
/// The product of all extents but the last `spared`.
mlir::Value countEntries(ScalarBuilder &builder, const View &view, size_t spared);

} // namespace pto::tiles
