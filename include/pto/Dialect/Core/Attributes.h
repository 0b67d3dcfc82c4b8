#pragma once

#include "mlir/IR/BuiltinAttributes.h"

#include "pto/Dialect/Core/Enums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "pto/Dialect/Core/Attributes.h.inc"

namespace pto {

/// Turns the vendor's long spellings, such as "ROUND_R" and "PART_EVEN", into the short ones.
llvm::StringRef shortKeyword(llvm::StringRef keyword);

template <typename Enum> std::optional<Enum> readKeyword(mlir::Attribute attribute) {
  auto text = llvm::dyn_cast<mlir::StringAttr>(attribute);
  constexpr bool hasLongSpellings = llvm::is_one_of<Enum, Rounding, Saturation, Part, Parity>::value;
  return text ? symbolizeEnum<Enum>(hasLongSpellings ? shortKeyword(text) : text.getValue()) : std::nullopt;
}

/// A pipe may also go by the name of the tile op that runs on it. Other names come back as they are.
llvm::StringRef pipeOfTileOp(llvm::StringRef name);

/// Which of the two or four narrow lanes inside a wide lane `part` names.
inline unsigned partIndex(Part part) { return static_cast<unsigned>(part) & 3; }

} // namespace pto
