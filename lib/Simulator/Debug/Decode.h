#pragma once

#include "pto/Debug/PrintBuffer.h"
#include "pto/Simulator/Debug.h"

namespace pto::sim {

/// Empties the slot's ring, and passes on each record as the text that the user sees.
llvm::Error drainAsText(const debug::PrintBuffer &buffer, uint64_t slot,
                        llvm::function_ref<void(llvm::StringRef)> show);

/// Adds the records of every intact block to `output`, and gives an error for each of the others.
llvm::Error collectPmuRecords(const debug::Blocks &blocks, DebugOutput &output);

} // namespace pto::sim
