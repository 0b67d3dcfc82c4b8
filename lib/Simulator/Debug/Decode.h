#pragma once

#include "pto/Debug/PrintBuffer.h"

namespace pto::sim {

/// Empties the slot's ring, and passes on each record as the text that the user sees.
llvm::Error drainAsText(const debug::PrintBuffer &buffer, uint64_t slot,
                        llvm::function_ref<void(llvm::StringRef)> show);

} // namespace pto::sim
