#include "History.h"

#include "pto/Dialect/Physical/CubeComputeOps.h"

using namespace mlir;
using namespace pto;
using namespace pto::sync;

/// The data cache writes a whole line back, so a scalar store disturbs its neighbours as well.
static bool spreads(const Step &work, const Access &access) { return work.isCached && access.writes; }

static Interval reachOf(const Step &work, const Access &access) {
  return spreads(work, access) ? Interval::all() : access.bytes;
}

/// Large products keep their order, and pto-legalize-sync looks after a small one that accumulates.
static bool areProductsInOrder(const Step &earlier, const Step &later) {
  return earlier.pipe == Pipe::M && later.pipe == Pipe::M &&
         (later.isSmallProduct ? isa<MadAccOp, MadMxAccOp>(later.op) : !earlier.isSmallProduct);
}

void History::add(const Step &work, Source source) {
  for (const Access &access : work.accesses) {
    // A scalar load is over before the next instruction is issued.
    if (work.pipe == Pipe::S && !access.writes)
      continue;
    Log &log = logs[work.pipe][{access.memory, access.buffer.argument(), access.writes, work.isTileOp}];
    log.accesses.add(access, reachOf(work, access));
    log.works.emplace_back(source, &work);
  }
}

bool History::isDuty(Pipe pipe, const Key &key, const Step &work, const Access &access) const {
  auto [memory, argument, writes, isTileOp] = key;
  if (memory != access.memory || (!writes && !access.writes))
    return false;
  Value other = access.buffer.argument();
  if (duty.isForOverlappingArguments != (argument && other && argument != other))
    return false;
  return isTileOp || work.isTileOp || (duty.coversPhysicalOps && !duty.source.hasHiddenPath[pipe][work.pipe]);
}

std::optional<History::Source> History::findLast(Pipe pipe, const Step &work, const Finished &finished,
                                                 Conflicts conflicts) const {
  std::optional<Source> last;
  for (const Access &access : work.accesses) {
    for (const auto &[key, entry] : logs[pipe]) {
      if (!isDuty(pipe, key, work, access))
        continue;
      const Log &log = entry;
      uint32_t oldest = std::max(finished.frontier(), last ? last->number + 1 : 0);
      size_t first = llvm::partition_point(
                         log.works, [&](const auto &earlier) { return earlier.first.number < oldest; }) -
                     log.works.begin();
      Interval reach =
          std::get<Value>(key) == access.buffer.argument() ? reachOf(work, access) : Interval::all();
      std::optional<size_t> found =
          log.accesses.findLast({first, log.works.size()}, reach, work.op->getLoc(), [&](size_t index) {
            auto [source, earlier] = log.works[index];
            return !finished.contains(source.number) && !areProductsInOrder(*earlier, work) &&
                   (duty.isForOverlappingArguments || spreads(work, access) ||
                    spreads(*earlier, log.accesses[index]) || conflicts(log.accesses[index], access));
          });
      if (found)
        last = log.works[*found].first;
    }
  }
  return last;
}
