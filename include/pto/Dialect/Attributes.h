#pragma once

#include "mlir/IR/BuiltinAttributes.h"

#include "pto/Dialect/Enums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "pto/Dialect/Attributes.h.inc"

namespace pto {

/// Turns the vendor's long spellings, such as "ROUND_R" and "PART_EVEN", into the short ones.
llvm::StringRef shortKeyword(llvm::StringRef keyword);

template <typename Enum> std::optional<Enum> readKeyword(mlir::Attribute attribute) {
  auto text = llvm::dyn_cast<mlir::StringAttr>(attribute);
  return text ? symbolizeEnum<Enum>(shortKeyword(text)) : std::nullopt;
}

/// Which of the two or four narrow lanes inside a wide lane `part` names.
inline unsigned partIndex(Part part) { return static_cast<unsigned>(part) & 3; }

} // namespace pto
