// The attributes with which a source asks for an scf.for to be unrolled.
#pragma once

#include "llvm/ADT/StringRef.h"

namespace pto {

/// "enable", "full" or "disable".
constexpr llvm::StringLiteral unrollAttrName = "pto.unroll";
constexpr llvm::StringLiteral unrollFactorAttrName = "pto.unroll_factor";

} // namespace pto
