#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/SourceMgr.h"

namespace pto {

/// Parses and verifies the main buffer of `sources`. Null after an error.
mlir::OwningOpRef<mlir::ModuleOp> parseSource(llvm::SourceMgr &sources, mlir::MLIRContext &context);

/// `buffer`, without a leading UTF-8 byte-order mark.
std::unique_ptr<llvm::MemoryBuffer> dropByteOrderMark(std::unique_ptr<llvm::MemoryBuffer> buffer);

} // namespace pto
