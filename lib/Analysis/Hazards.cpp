#include "pto/Analysis/Hazards.h"

#include "pto/Dialect/Core/Caps.h"

using namespace mlir;
using namespace pto;

void AccessLog::add(const Access &access, Interval reach) {
  entries.push_back({&access, reach, entries.empty() ? reach : reach.hull(entries.back().reachSoFar)});
}

std::optional<size_t> AccessLog::findLast(std::pair<size_t, size_t> among, Interval reach, Location place,
                                          Test isHazard) const {
  auto [first, end] = among;
  uint64_t tested = 0;
  for (size_t after = end; after > first && entries[after - 1].reachSoFar.meets(reach); --after) {
    size_t index = after - 1;
    if (caps::unorderedAccesses.isExceededBy(end - index, place))
      return index;
    if (entries[index].reach.meets(reach) &&
        (caps::comparedAccesses.isExceededBy(++tested, place) || isHazard(index)))
      return index;
  }
  return std::nullopt;
}

std::optional<unsigned> pto::hazardDistance(const Access &earlier, const Access &later, Operation *loop,
                                            ScalarAnalysis &scalars) {
  if (!earlier.writes && !later.writes)
    return std::nullopt;
  if (auto counted = dyn_cast_or_null<scf::ForOp>(loop))
    return leastDistance(earlier, later, counted, scalars);
  return mayOverlap(earlier, later, loop) ? std::optional(loop ? 1U : 0U) : std::nullopt;
}
