// A hazard is a pair of accesses that may share a byte, of which at least one writes. They must keep their
// order.
#pragma once

#include "pto/Analysis/Aliasing.h"

namespace pto {

/// Accesses to one buffer in program order, kept so that a search for hazards seldom looks at many.
class AccessLog {
public:
  using Test = llvm::function_ref<bool(size_t index)>;

  /// `reach` holds the bytes that the access can affect.
  void add(const Access &access, Interval reach);
  size_t size() const { return entries.size(); }
  const Access &operator[](size_t index) const { return *entries[index].access; }

  /// The last entry in the half-open range `among` that meets `reach` and passes `isHazard`. Past a cap, the
  /// entry at which the search gave up.
  std::optional<size_t> findLast(std::pair<size_t, size_t> among, Interval reach, mlir::Location place,
                                 Test isHazard) const;

private:
  struct Entry {
    const Access *access;
    Interval reach;
    /// Of this entry and of all before it.
    Interval reachSoFar;
  };
  std::vector<Entry> entries;
};

/// How many trips of `loop`, which may be a while loop, lie at least between the two accesses of a hazard.
/// With no loop it asks about one trip, and gives 0. Nothing if there is no such hazard.
std::optional<unsigned> hazardDistance(const Access &earlier, const Access &later, mlir::Operation *loop,
                                       ScalarAnalysis &scalars);

} // namespace pto
