// What a location can say beside its line. Every lowering hands locations on, so no pass needs to know of it.
#pragma once

#include "mlir/IR/Value.h"
#include "pto/Toolchain/SourceMetadata.h"

namespace pto {

/// The name that the source gives to the value that is defined at `location`; empty if there is none.
llvm::StringRef sourceNameAt(mlir::Location location);

/// `location`, with the name of `value` if that has one.
mlir::Location namedAfter(mlir::Value value, mlir::Location location);

using NamedBuffers = llvm::SmallVector<NamedBuffer, 3>;

/// All the buffers on the chip that the op at `location` names, if they are known. In text that is
/// `fused<[["NAME", MEMORY, ADDRESS, BYTES, IS_READ, IS_WRITTEN], ...]>[LOCATION]`.
std::optional<NamedBuffers> buffersAt(mlir::Location location);
mlir::Location withBuffers(mlir::Location location, llvm::ArrayRef<NamedBuffer> buffers);

} // namespace pto
