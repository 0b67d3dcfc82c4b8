// Bounds on a program, far above real use. docs/reference/ptoas.md states them.
#pragma once

#include "pto/Support/TextLimits.h"

namespace pto::limits {

/// Targets of conditional branches and switches in one function. Each may become a region inside the one
/// before.
constexpr unsigned branchTargets = 8192;
/// Regions inside one another once branches are structured and calls are inlined.
constexpr unsigned inlinedNesting = 2048;
/// Ops in a chain that is computed again because it crosses a cut in a vector scope.
constexpr unsigned recomputedChain = 1024;
constexpr unsigned dimensions = 64;
constexpr int64_t inlinedOps = 2'000'000;
/// The lengths of all ops on logical vectors, added up. Each register's worth becomes an op.
constexpr uint64_t logicalLanes = 64'000'000;

} // namespace pto::limits
