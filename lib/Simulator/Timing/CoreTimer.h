// The clocks of one core's pipes. They follow the run and never steer it.
#pragma once

#include "Machine.h"
#include "Timing/Banks.h"
#include "Timing/Estimate.h"
#include "Timing/Work.h"

namespace pto::sim {

class CoreTimer {
public:
  CoreTimer(const Core &core, Estimate &estimate);

  /// The interpreter's loop in a timed, unchecked run.
  void run(Thread &thread);
  /// After each instruction.
  void observe(const Call &call);
  /// A phi takes its value.
  void rename(Slot to, Span from) {
    if (scope && from.bytes >= blockBytes)
      renameRegisters(to, from);
  }

  /// When `pipe` will have done all that it has been given.
  uint64_t timeOf(Pipe pipe) const;
  /// The same, with the work that ends then.
  Moment momentOf(Pipe pipe) const;
  void waitUntil(const Site &site, Pipe pipe, Moment moment);
  /// How long it has worked, and not waited.
  uint64_t busyCycles(Pipe pipe) const { return busy[static_cast<unsigned>(pipe)]; }
  void tickScalarUnit();
  void noteAccess(const Site &site, Address address, size_t bytes, bool isWrite) {
    if (isCopyPipe(site.pipe))
      work.traffic.add(address, bytes, isWrite);
    else if (address.space == Space::GM && estimate.isDetailed())
      estimate.transfers[isWrite ? std::pair(Space::Stack, Space::GM) : std::pair(Space::GM, Space::Stack)] +=
          bytes;
  }
  /// The current instruction follows the one that last flipped the unit flag of this fractal of L0C.
  void awaitUnitFlag(unsigned fractal);

  struct Period {
    Moment start;
    uint64_t done = 0;
  };
  /// What the current instruction's handler has told about it, outside a scope and inside one.
  struct Work {
    Traffic traffic;
    Duration mad;
    uint64_t madOperations = 0;
    /// It can neither start nor finish before the instructions whose unit flags it awaits.
    Period awaited;
    std::vector<unsigned> flippedUnitFlags;
  } work;
  Banks banks;
  /// The sum over its scopes.
  uint64_t vectorCycles = 0;

  /// While a pipe runs a job from its queue: when the scalar unit handed that out.
  std::optional<uint64_t> jobIssueCycle;

private:
  void renameRegisters(Slot to, Span from);
  void runOutsideScope(const Site &site);
  void addToProfile(const Site &site, uint64_t cycles);
  void enterScope(const Site &site, const Thread &thread);
  void leaveScope();
  void followEdge(const Site &from, const Site &to);
  /// Returns how many cycles later the pipe is done than it would have been.
  uint64_t occupy(Pipe pipe, const Site &site, Estimate::Activity activity, Duration duration);
  uint64_t issueCycle() const { return jobIssueCycle.value_or(doneAt[static_cast<unsigned>(Pipe::S)]); }

  const Core &core;
  Estimate &estimate;
  const uint32_t traceIndex;
  /// The cores of its kind that run at the same time, and share GM's bandwidth.
  const unsigned sharers;
  /// By pipe: when it can start another instruction, when all that it has started is done, and for how long
  /// it has had an instruction under way.
  std::array<uint64_t, static_cast<unsigned>(Pipe::Fix) + 1> freeAt{}, doneAt{}, busy{};
  /// By pipe: the last work that it has done or waited for.
  std::array<Moment, static_cast<unsigned>(Pipe::Fix) + 1> lastWork{};
  /// The scalar unit's waits since it last handed out work. They count only if it hands out more, since
  /// waiting for the kernel to end holds nothing up.
  decltype(Estimate::waits) lastScalarWaits;
  /// By fractal of L0C: the last instruction that flipped its unit flag.
  std::vector<Period> unitFlags;
  /// The core's steps up to the last instruction.
  uint64_t steps = 0;
  /// Of the SIMT launch that is running, in a profile.
  uint64_t threadSteps = 0;

  /// Made by the first scope.
  std::optional<IssueModel> model;
  /// Where the current scope began, if there is one. It goes on in the functions that it calls.
  const Site *scope = nullptr;
  const Thread *scopeThread = nullptr;
  const std::byte *scopeFrame = nullptr;
};

/// Null unless this execution is timed.
inline CoreTimer *timerOf(const Call &call) {
  return call.core().timer && !call.isTwin() ? call.core().timer.get() : nullptr;
}

} // namespace pto::sim
