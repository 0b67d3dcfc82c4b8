// Finds SIMT threads of one launch that touch the same bytes with nothing to order them.
#pragma once

#include "Machine.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/MapVector.h"

namespace pto::sim {

/// The order that atomics give to threads. One whose result is used comes after the earlier atomics on its
/// address, and so after all that their threads had done. This is kept as a graph and searched only where two
/// accesses conflict, since a clock for each thread and each address would be far larger.
class AtomicOrder {
public:
  /// Goes up with each atomic.
  uint32_t now() const { return events.size(); }
  void acquire(unsigned thread, uint64_t address);
  void release(unsigned thread, uint64_t address);
  /// Whether `later` has heard of a release that `earlier` made at `time` or afterwards.
  bool orders(unsigned earlier, uint32_t time, unsigned later) const;

private:
  static constexpr uint32_t none = ~0U;
  struct Event {
    /// `none` for an acquire.
    uint32_t releaser;
    /// The last release at its address, and the last acquire of its thread.
    std::array<uint32_t, 2> causes;
  };
  Event next(uint32_t releaser, unsigned thread, uint64_t address) const;

  std::vector<Event> events;
  llvm::DenseMap<uint64_t, uint32_t> lastRelease, lastAcquire;
};

class ThreadRaces {
public:
  /// `changes` is false for a write of what memory holds already: threads may all store one value.
  void check(const Call &call, Address address, size_t bytes, bool writes, bool changes, Path path);
  /// Holds back a plain access to GM, so that those of neighbouring threads are checked as one run.
  void queueGlobal(const Call &call, uint64_t address, size_t bytes, bool writes);
  /// Checks the accesses that are held back against other pipes and cores.
  void flushGlobal(Core &core);
  void finish(Core &core);

private:
  static constexpr unsigned siteBits = 24, timeBits = 28;
  struct Touch {
    uint64_t site : siteBits, time : timeBits;
    /// Counted from 1, so that 0 is no touch at all.
    uint64_t thread : 12;
  };
  /// A write supersedes the one before. Of the other kinds, two from different threads are kept, so that any
  /// thread finds one that is not its own.
  enum Plane : uint8_t { Write, Read, OtherRead, Atomic, OtherAtomic, planeCount };
  /// A plane has a touch for each `grain` bytes, and is empty until it is first needed.
  struct Page {
    static constexpr unsigned bytes = 1024;
    unsigned grain = sizeof(uint64_t);
    std::array<std::vector<Touch>, planeCount> planes;

    void refine(unsigned finer);
    void record(Plane plane, size_t index, Touch touch);
  };
  struct GlobalRun {
    uint64_t begin = 0, end = 0;
    bool writes = false;
  };

  void report(const Call &call, Address address, bool writes, Plane plane, Touch earlier) const;
  static void checkRun(Core &core, const Site &site, GlobalRun &run);

  /// By address; GM and UB addresses differ. They hold the touches since the last barrier.
  llvm::DenseMap<uint64_t, std::unique_ptr<Page>> pages;
  uint32_t barriers = 0;
  AtomicOrder atomics;
  llvm::MapVector<const Site *, GlobalRun> globalRuns;
};

} // namespace pto::sim
