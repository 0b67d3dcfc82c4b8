// How HIVM IR says that a run-time value goes into a field of a control word.
#pragma once

#include "llvm/ADT/StringRef.h"

namespace pto {

/// On the `shl` that moves a value to its field: `!{!"NAME", i64 MOST, i64 MULTIPLE}`. The value must be a
/// multiple of MULTIPLE from 0 to MOST. Once the fields are joined, nobody can tell that one has spilt into
/// the next, so pto-sim checks the value here. Bisheng ignores the mark.
constexpr llvm::StringLiteral fieldMetadata = "pto.field";

} // namespace pto
