// The one description of all tile ops that apply a formula over a valid region. Their verifier, their
// lowering and fusion work from it, and not from the ops' classes.
#pragma once

#include "pto/Dialect/Tile/TileBase.h"

namespace pto {

/// Which elements of the sources meet in an element of the result.
enum class Form : uint8_t {
  Elementwise,
  /// One source has a value for each row, or for each column.
  RowBroadcast,
  ColumnBroadcast,
  /// Elementwise, but a source may have a smaller valid region than the result.
  Partial,
  RowReduction,
  ColumnReduction,
};

// clang-format off
enum class Formula : uint8_t {
  Copy, Convert, Abs, Neg, Not, Relu, Exp, Log, Sqrt, Rsqrt, Recip,
  Add, Sub, Mul, Div, Max, Min, Rem, Fmod, Pow, And, Or, Xor, Shl, Shr, LeakyRelu, AddRelu, ExpDif,
  AddAdd, SubAdd, Axpy, Compare, Select, ArgMax, ArgMin, Quantize, Dequantize,
};
// clang-format on

/// Which element of an operand belongs to (i, j).
enum class Indexing : uint8_t {
  /// (i, j).
  Element,
  /// (i, 0).
  PerRow,
  /// (0, j).
  PerColumn,
  /// Bit j of row i.
  Bit,
  Scalar,
};

struct Computation {
  struct Operand {
    mlir::Value value;
    Indexing indexing;

    TileType type() const { return llvm::cast<TileType>(value.getType()); }
  };

  /// Finds the operands by their roles. One that is updated is both the last source and a result.
  Computation(mlir::Operation *op, Form form, Formula formula);

  bool reduces() const { return form == Form::RowReduction || form == Form::ColumnReduction; }
  /// The tile whose valid region the op covers: the source of a reduction or a comparison, or else the
  /// result.
  mlir::Value region() const;
  bool asksForHighPrecision() const;
  mlir::LogicalResult verify() const;

  mlir::Operation *op;
  Form form;
  Formula formula;
  llvm::SmallVector<Operand, 3> sources, results;
};

/// Whether two elements are the same but for the spelling of a sign: in a tile, `i32` is `si32`.
bool isSameElement(mlir::Type a, mlir::Type b);
/// The valid extents that the type states, or the whole extent where it leaves one open.
Extents mostValid(TileType type);
/// Errors unless `tile` is ND. `role` is the operand's name in the message, as in "result".
mlir::LogicalResult verifyRowMajor(mlir::Operation *op, mlir::Value tile, llvm::StringRef role);
/// The same for ND or DN.
mlir::LogicalResult verifyUnboxed(mlir::Operation *op, mlir::Value tile, llvm::StringRef role);
/// Errors unless `tile` has the element type of `other`.
mlir::LogicalResult verifySameElement(mlir::Operation *op, mlir::Value tile, mlir::Value other);
/// Errors if `tile` is known to have fewer valid elements than `needed`, of which a part may be dynamic.
mlir::LogicalResult verifyCovers(mlir::Operation *op, mlir::Value tile, llvm::StringRef role, Extents needed);

} // namespace pto

#include "pto/Dialect/Tile/Computation.h.inc"
