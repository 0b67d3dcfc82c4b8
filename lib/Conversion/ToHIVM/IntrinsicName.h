#pragma once

#include "mlir/IR/Operation.h"
#include "llvm/ADT/SmallString.h"

namespace pto {

/// Fills in the placeholders of a record's `intrinsic`.
///
/// These describe the op's first vector register; after `result.`, its first result; and after `pointer.`,
/// what its first operand points to:
///
///     {vec}    v64i32, v128f16      {elem}  s32, u8, f16      {bits}   32
///     {svec}   v64s32, v256u8       {sign}  s or u            {lanes}  64
///     {dma}    as {elem}, for the copies from GM
///
/// These describe the op:
///
///     {$name}           the string attribute `name`
///     {post}            `.post` in the post-update form
///     {mask}            b16, the granularity of its first mask
///     {variant}         vdup's source: `s` for a scalar, `m` for the highest lane
///     {widening:TEXT}   TEXT if the result has fewer lanes than the first operand
///     {immediate:TEXT}  TEXT if it has no operands; {register:TEXT} if it has
llvm::SmallString<64> expandIntrinsicName(llvm::StringRef pattern, mlir::Operation *op, bool exactTypes);

} // namespace pto
