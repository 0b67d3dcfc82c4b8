// The clocks of one core's pipes. They follow the run and never steer it.
#pragma once

#include "Machine.h"
#include "Timing/Estimate.h"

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
  /// How much of that time it works, and does not wait.
  uint64_t busyCycles(Pipe pipe) const { return busy[static_cast<unsigned>(pipe)]; }
  void waitUntil(const Site &site, Pipe pipe, uint64_t time);
  void tickScalarUnit();

  /// While a pipe runs a job from its queue: when the scalar unit handed that out.
  std::optional<uint64_t> jobIssueCycle;

private:
  void renameRegisters(Slot to, Span from);
  void runOutsideScope(const Site &site);
  void enterScope(const Site &site, const Thread &thread);
  void leaveScope();
  void occupy(Pipe pipe, const Site &site, Estimate::Activity activity, uint64_t cycles);
  uint64_t &clockOf(Pipe pipe) { return clocks[static_cast<unsigned>(pipe)]; }

  const Core &core;
  Estimate &estimate;
  const uint32_t traceIndex;
  std::array<uint64_t, static_cast<unsigned>(Pipe::Fix) + 1> clocks{}, busy{};
  /// The core's steps up to the last instruction.
  uint64_t steps = 0;

  /// Made by the first scope.
  std::optional<IssueModel> model;
  /// Where the current scope began, if there is one. It goes on in the functions that it calls.
  const Site *scope = nullptr;
  const Thread *scopeThread = nullptr;
  const std::byte *scopeFrame = nullptr;
};

} // namespace pto::sim
