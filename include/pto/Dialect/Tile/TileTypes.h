#pragma once

#include "pto/Dialect/Core/Types.h"
#include "pto/Dialect/Tile/TileAttributes.h"

namespace pto {

/// ND is row after row, and DN column after column. The others are made of boxes: the first letter is the
/// order of the boxes (Z across, N down), and the second the order of the elements in a box.
enum class Arrangement { ND, DN, NZ, ZN, ZZ, NN };

struct Extents {
  int64_t rows, cols;
  bool operator==(const Extents &) const = default;
};

} // namespace pto

#define GET_TYPEDEF_CLASSES
#include "pto/Dialect/Tile/TileTypes.h.inc"

namespace pto {

/// Either kind of tensor view.
struct ViewType : mlir::Type {
  using Type::Type;
  static bool classof(mlir::Type type) { return llvm::isa<TensorViewType, PartitionType>(type); }
  llvm::ArrayRef<int64_t> getShape() const;
  mlir::Type getElementType() const;
  size_t getRank() const { return getShape().size(); }
};

/// A handle names memory: a tile, several tiles, or a view.
inline bool isHandleType(mlir::Type type) { return llvm::isa<TileType, MultiTileType, ViewType>(type); }

/// The bits of the element that `pad` stands for. The largest and smallest floats are finite.
uint64_t padBits(mlir::Type element, Pad pad);

/// A memory as a tile's `loc` spells it: "vec", "mat", "left" ...
llvm::StringRef tileMemoryName(Space space);
/// Reads a memory under either of its names.
mlir::ParseResult parseSpace(mlir::AsmParser &parser, Space &space);
llvm::StringRef nameOf(Arrangement arrangement);
/// The type of a tile that a pass makes: it has no pad value, and its valid extents are `valid`, or else
/// open.
TileType plainTileType(Space space, mlir::Type element, Extents shape,
                       Arrangement arrangement = Arrangement::ND,
                       std::optional<Extents> valid = std::nullopt);
/// For messages: "16x64xf32 vec tile".
std::string describe(TileType type);

/// Parses what follows `mnemonic`. No value if the tile layer has no such type.
mlir::OptionalParseResult parseTileType(mlir::AsmParser &parser, llvm::StringRef mnemonic, mlir::Type &type);
mlir::LogicalResult printTileType(mlir::Type type, mlir::AsmPrinter &printer);

} // namespace pto
