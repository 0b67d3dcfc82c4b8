#pragma once

#include "mlir/IR/OpImplementation.h"
#include "pto/Dialect/Core/Attributes.h"

#include "pto/Dialect/Tile/TileEnums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "pto/Dialect/Tile/TileAttributes.h.inc"

namespace pto {

/// Parses what follows `mnemonic`. No value if the tile layer has no such attribute.
mlir::OptionalParseResult parseTileAttribute(mlir::AsmParser &parser, llvm::StringRef mnemonic,
                                             mlir::Attribute &attribute);
mlir::LogicalResult printTileAttribute(mlir::Attribute attribute, mlir::AsmPrinter &printer);

} // namespace pto
