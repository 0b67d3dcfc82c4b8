#pragma once

#include "pto/Dialect/Tile/TileBase.h"

#include "pto/Dialect/Physical/CubeBase.h"

namespace pto {

/// The pipe that moves data between two tiles, or a tile and a view. No value if no chip has such a path.
std::optional<Pipe> findPipe(mlir::Type from, mlir::Type to);

/// What the fixpipe does to a result on its way out of an acc tile.
struct Epilogue {
  /// At most one is given: a scaling tile with 64 bits for each column, or the same 64 bits as an i64 for
  /// all.
  mlir::Value columnScales, scale;
  ReluPreMode relu = ReluPreMode::None;

  /// No value if the fixpipe cannot make `to` of `from`. A mode may need a scale though none is given.
  std::optional<QuantMode> findConversion(mlir::Type from, mlir::Type to) const;
};

/// Any of tmov, textract and tinsert.
struct TileMove {
  enum class Kind { Whole, Extract, Insert };

  Kind kind;
  mlir::Value source, destination;
  /// Where the window starts in the larger tile. Null for Kind::Whole.
  mlir::Value row, column;
  Epilogue epilogue;
  std::optional<AccToVecMode> cores;

  /// Whether the valid extents of the destination say how much moves, and not those of the source.
  bool fillsDestination() const;
  /// A tmov between vec tiles whose third vec tile asks for MX scales to be packed into boxes.
  bool packsScales() const;
  MemoryAccesses getAccesses() const;
  bool splitsRows() const { return cores == AccToVecMode::SplitRows; }
  bool splitsColumns() const { return cores == AccToVecMode::SplitColumns; }
};

/// A line is a row in ND, NZ and ZZ, and a column in the other arrangements.
inline bool linesAreRows(Arrangement arrangement) {
  return arrangement == Arrangement::ND || arrangement == Arrangement::NZ || arrangement == Arrangement::ZZ;
}

/// Whether a vec or mat tile holds MX scales, in boxes of two scales for each of 16 lines.
bool holdsScaleBoxes(TileType type);

} // namespace pto

#define GET_OP_CLASSES
#include "pto/Dialect/Tile/MoveOps.h.inc"
