// Whether two accesses may touch the same byte. When a search gives up, the answer is that they may.
#pragma once

#include "pto/Analysis/Accesses.h"

namespace pto {

/// In the same trip of every loop that holds both. Two GM arguments may be the same memory.
bool mayOverlap(const Access &a, const Access &b);

/// In any trips of `around` and of the loops inside it.
bool mayOverlap(const Access &a, const Access &b, mlir::Operation *around);

/// Greater distances are not told apart.
constexpr unsigned farthestDistance = 4;

/// The fewest trips of `loop` by which `later` can follow `earlier` and overlap it, from 1 to
/// `farthestDistance`. Nothing if no later trip can.
std::optional<unsigned> leastDistance(const Access &earlier, const Access &later, mlir::scf::ForOp loop,
                                      ScalarAnalysis &scalars);

} // namespace pto
