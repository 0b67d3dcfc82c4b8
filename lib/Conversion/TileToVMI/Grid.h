// Where an operand keeps the element that belongs to each (row, column) of a loop nest.
#pragma once

#include "pto/Analysis/Scalars.h"
#include "pto/Dialect/Tile/Tile.h"
#include "pto/Dialect/VMI/Vec.h"

namespace pto::tiles {

using mlir::Type;
using mlir::Value;

/// The rows and columns that a nest covers.
struct Domain {
  Value rows, cols;
  /// Neither is more than this at run time. It is at least 1 x 1.
  Extents most{};

  /// The valid region of `tile`.
  static Domain of(const Tile &tile);
  static Domain of(Value rows, Value cols, Extents most);
  Domain transposed() const { return {cols, rows, {most.cols, most.rows}}; }
  /// Cut to at most `limit`.
  Domain within(ScalarBuilder &builder, Extents limit) const;
  bool isSameAs(const Domain &other) const;
  /// Whether it is sure to hold all of `other`.
  bool covers(const Domain &other) const;
};

/// The part of a domain that one logical vector holds: `height` rows of `width` lanes, from (row, col) on.
struct Chunk {
  Value row, col;
  int64_t height = 1, width = 1;
  /// How many of the columns are in the domain; null if all are. A chunk with a count has one row.
  Value count;

  int64_t lanes() const { return height * width; }
  Vec mask(VectorBuilder &builder) const {
    return Vec::firstLanes(builder, lanes(), count ? IntOperand(count) : lanes());
  }
};

/// A run of bytes in UB.
struct Span {
  Affine start;
  int64_t bytes = 0;

  static Span at(Value pointer, int64_t bytes) { return {ScalarAnalysis().affineOf(pointer), bytes}; }
  /// All the bytes of a vec tile.
  static Span of(const Tile &tile);
  /// Wherever it starts at run time.
  Interval reach() const { return start.span() + Interval{0, bytes - 1}; }
  bool surelyMeets(const Span &other) const;
  bool mayMeet(const Span &other) const;
};

/// The element for (i, j) lies `i * rowStride + j / share * colStride` elements past the pointer. So a stride
/// of 0 repeats a row or a column, and swapping the strides transposes.
struct Grid {
  enum class Kind : uint8_t {
    Elements,
    /// A mask, in bytes that eight columns share.
    Bits,
    /// No memory: the value is the offset itself.
    Positions,
  };

  Kind kind = Kind::Elements;
  Value pointer;
  /// The pointer's.
  Affine address;
  Type lane;
  int64_t rowStride = 0, colStride = 0;
  /// How many columns share an element, as two do a pair of fp4.
  int64_t share = 1;
  /// How many adjacent elements each column has. They come as that many vectors.
  int64_t ways = 1;
  /// If set, a row ends after this many elements, which may be among the ways of one column.
  Value rowLength;
  /// If set, only this much of the grid can be read. A load then also gives the mask of what it has read.
  std::optional<Domain> bounds;

  /// `tile` must be ND or DN.
  static Grid of(const Tile &tile);
  Grid movedTo(Value other) const;
  /// The same bytes as elements of another type.
  Grid as(ScalarBuilder &builder, Type other) const;
  static Grid rowNumbers(Type lane) { return {.kind = Kind::Positions, .lane = lane, .rowStride = 1}; }
  static Grid columnNumbers(Type lane) { return {.kind = Kind::Positions, .lane = lane, .colStride = 1}; }

  Grid transposed() const;
  /// Column 0 in every column, and row 0 in every row.
  Grid firstColumn() const;
  Grid firstRow() const;
  /// The part from (row, col) on.
  Grid from(ScalarBuilder &builder, IntOperand row, IntOperand col) const;
  Grid sharedBy(int64_t columns) const;
  Grid inWays(int64_t count) const;

  bool isPlain() const { return kind != Kind::Bits && share == 1 && ways == 1; }
  bool isInMemory() const { return kind != Kind::Positions; }
  int64_t elementBytes() const { return elementBits(lane) / 8; }
  /// From the first byte of a row of `cols` columns to past its last.
  int64_t rowBytes(int64_t cols) const;
  Span span(Extents most) const;
  /// Whether both have the same bytes at each (i, j).
  bool isSameAs(const Grid &other) const;

  Vecs load(VectorBuilder &builder, const Chunk &chunk) const;
  void store(const Chunk &chunk, llvm::ArrayRef<Vec> parts) const;
};

/// The lanes that hold a tile's elements: signless integers are signed.
Type laneTypeOf(TileType type);

/// Where `mask` is set, lane i gets element `offsets[i]` of the table, taken as elements of type `lane`.
Vec gather(const Tile &table, Type lane, Vec offsets, Vec mask);
void scatter(Vec value, Value pointer, Vec offsets, Vec mask);

} // namespace pto::tiles
