// Tiles and views as the copy engines see them.
//
// DN is ND transposed, ZN is NZ transposed, and NN is ZZ transposed. So the lowerings speak of lines, which
// are rows or else columns, and each serves both arrangements of a pair.
#pragma once

#include "pto/Dialect/Core/ScalarBuilder.h"
#include "pto/Dialect/Tile/MoveOps.h"

namespace pto {

/// The bytes of a fractal, and of a box of scales.
constexpr int64_t fractalBytes = fractalRows * blockBytes, scaleBoxBytes = blockBytes;

struct TileLines {
  enum class Kind {
    /// Line after line.
    Plain,
    /// Cut into strips that are `stripWidth` elements wide, which follow one another.
    Strips,
    /// Boxes of two scales for each of 16 lines. The boxes of the same lines follow one another.
    Scales
  };

  TileType type;
  Kind kind;
  bool areRows;
  mlir::Value pointer;
  /// The lines to move, and the elements in each. At first these are the valid extents.
  mlir::Value count, length;
  /// The lines in a strip for Kind::Strips, or else the elements in a whole line.
  int64_t pitch;

  explicit TileLines(const Tile &tile);

  int64_t elementBytes() const { return type.getElementBytes(); }
  int64_t mostLines() const { return areRows ? type.getRows() : type.getCols(); }
  int64_t longestLine() const { return areRows ? type.getCols() : type.getRows(); }
  int64_t stripWidth() const { return areRows ? type.getBox().cols : type.getBox().rows; }
  mlir::Value rows() const { return areRows ? count : length; }
  mlir::Value columns() const { return areRows ? length : count; }

  /// A pointer to element `position` of `line`.
  mlir::Value at(ScalarBuilder &builder, IntOperand line, IntOperand position) const;
  /// Makes element (row, column) the first.
  void skipTo(ScalarBuilder &builder, IntOperand row, IntOperand column);
  void setExtents(mlir::Value rows, mlir::Value columns);
  /// An error if the first element is known not to start a 32-byte block.
  mlir::LogicalResult checkAligned(mlir::Operation *op) const;
};

/// One dimension of a view, in elements.
struct Axis {
  mlir::Value count, stride;
};

struct ViewLines {
  mlir::Value pointer;
  /// These number the lines, outermost first. There is at least one.
  llvm::SmallVector<Axis, 4> across;
  Axis along;

  /// The lines of `view` that answer to those of `tile`.
  static mlir::FailureOr<ViewLines> of(ScalarBuilder &builder, mlir::Operation *op, const View &view,
                                       const TileLines &tile);

  /// Calls `body` for each run of evenly spaced lines among the first `most`, with the address and the number
  /// of its first line. A run may be empty.
  void forEachRun(ScalarBuilder &builder, mlir::Value most,
                  llvm::function_ref<void(mlir::Value start, mlir::Value firstLine, Axis run)> body) const;
};

/// A view that is already cut into strips, as an NZ tile is.
struct ViewStrips {
  /// Here a "line" is a whole strip.
  ViewLines strips;
  /// The lines of the first strip.
  ViewLines lines;

  /// No value if the view is a plain matrix.
  static std::optional<ViewStrips> of(ScalarBuilder &builder, const View &view, const TileLines &tile);
};

/// Whether all of `extents` are above 0.
mlir::Value arePositive(ScalarBuilder &builder, llvm::ArrayRef<mlir::Value> extents);
/// Whether the elements of `axis` lie side by side.
mlir::Value isDense(ScalarBuilder &builder, const Axis &axis);
/// An if-else without results. A constant condition builds only the body that runs.
void either(ScalarBuilder &builder, mlir::Value condition, llvm::function_ref<void()> yes,
            llvm::function_ref<void()> no);
/// Calls `body(first, count)` for parts of `count` bursts that one instruction can move. `most` bounds
/// `count`.
void forEachBatch(ScalarBuilder &builder, mlir::Value count, int64_t most,
                  llvm::function_ref<void(mlir::Value first, mlir::Value count)> body);
/// The address in `pointer`, if it is a constant.
std::optional<int64_t> knownAddress(mlir::Value pointer);

} // namespace pto
