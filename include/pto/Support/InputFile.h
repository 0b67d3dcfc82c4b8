#pragma once

#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

namespace pto {

/// Reads a kernel, without a leading byte-order mark. "-" is standard input. It stops at limits::fileBytes,
/// so an endless stream is refused too.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> readKernelFile(llvm::StringRef path);

/// `buffer`, without a leading UTF-8 byte-order mark.
std::unique_ptr<llvm::MemoryBuffer> dropByteOrderMark(std::unique_ptr<llvm::MemoryBuffer> buffer);

} // namespace pto
