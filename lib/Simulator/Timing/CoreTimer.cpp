#include "Timing/CoreTimer.h"

#include "llvm/ADT/STLExtras.h"

namespace pto::sim {
namespace {

/// Plausible orders of magnitude, as no figures are public. An instruction's steps grow with its work: one
/// for about 256 bytes moved, 1,024 products, or one instruction of one SIMT thread.
uint64_t uncalibratedCycles(const Site &site, uint64_t steps) {
  constexpr uint64_t globalLatency = 100, localLatency = 20;
  switch (site.pipe) {
  case Pipe::MTE2:
  case Pipe::MTE3:
    return globalLatency + 2 * steps;
  case Pipe::M:
  case Pipe::Fix:
    return localLatency + steps / 4;
  default:
    return localLatency + (site.intrinsic.empty() ? steps / 32 : steps);
  }
}

uint64_t stepsOf(const Core &core) { return core.steps + (core.slice - core.fuel); }

} // namespace

CoreTimer::CoreTimer(const Core &core, Estimate &estimate)
    : core(core), estimate(estimate), traceIndex(estimate.isDetailed() ? estimate.addCore(core.name()) : 0) {}

void CoreTimer::run(Thread &thread) {
  while (thread.state == Thread::State::Running) {
    Call call{thread, *thread.next++};
    call.instruction.run(call);
    observe(call);
  }
}

void CoreTimer::observe(const Call &call) {
  using Role = Estimate::SiteInfo::Role;
  const Thread &thread = call.thread;
  bool runsAgain = thread.next == &call.instruction;
  if (thread.simt || runsAgain || thread.state == Thread::State::Failed)
    return;
  if (!scope && call.site().scope)
    enterScope(call.site(), thread);
  bool inScope = scope && &thread == scopeThread;
  if (const Estimate::SiteInfo &info = estimate.infoOf(call.site()); info.instruction == &call.instruction) {
    if (!inScope)
      runOutsideScope(call.site());
    else if (info.role == Role::Vector)
      model->issue(info.operation);
    else if (info.role == Role::MemoryBarrier)
      model->memoryBarrier();
  }
  // Only a branch, a call or a return leads out of a scope.
  if (inScope && !call.instruction.control)
    return;
  steps = stepsOf(core);
  // Looking ahead ends a scope before the next instruction can ask for the vector pipe's time.
  const Site *next = thread.state == Thread::State::Finished ? nullptr : thread.next->site;
  if (inScope && (!next || (next->scope != scope->scope && thread.frame == scopeFrame)))
    leaveScope();
}

void CoreTimer::tickScalarUnit() {
  ++clockOf(Pipe::S);
  ++busy[static_cast<unsigned>(Pipe::S)];
}

void CoreTimer::renameRegisters(Slot to, Span from) {
  for (uint32_t offset = 0; offset < from.bytes; offset += vectorBytes)
    model->rename(to + offset, from.slot + offset);
}

void CoreTimer::runOutsideScope(const Site &site) {
  if (!jobIssueCycle)
    tickScalarUnit();
  if (site.pipe == Pipe::S)
    return;
  uint64_t cycles = uncalibratedCycles(site, stepsOf(core) - steps);
  if (estimate.isDetailed())
    estimate.sharesBySite[site.id] += cycles * sharesPerCycle;
  occupy(site.pipe, site, Estimate::Activity::Work, cycles);
}

void CoreTimer::enterScope(const Site &site, const Thread &thread) {
  if (!model)
    model.emplace(estimate.sharesBySite);
  model->beginScope();
  scope = &site;
  scopeThread = &thread;
  scopeFrame = thread.frame;
}

void CoreTimer::leaveScope() {
  Estimate::Scope unkept;
  Estimate::Scope &total = estimate.isDetailed() ? estimate.scopes[scope->scope] : unkept;
  total.first = scope;
  uint64_t cycles = model->endScope(total.cost);
  estimate.vectorCycles += cycles;
  occupy(Pipe::V, *scope, Estimate::Activity::Scope, cycles);
  scope = nullptr;
}

void CoreTimer::occupy(Pipe pipe, const Site &site, Estimate::Activity activity, uint64_t cycles) {
  uint64_t start = timeOf(pipe);
  estimate.addEvent(traceIndex, pipe, site, activity, start, cycles);
  clockOf(pipe) = start + cycles;
  if (activity != Estimate::Activity::Wait)
    busy[static_cast<unsigned>(pipe)] += cycles;
}

uint64_t CoreTimer::timeOf(Pipe pipe) const {
  if (pipe == Pipe::All)
    return *llvm::max_element(clocks);
  return std::max(clocks[static_cast<unsigned>(pipe)],
                  jobIssueCycle.value_or(clocks[static_cast<unsigned>(Pipe::S)]));
}

/// The scalar unit hands out all work, so holding it up holds up every pipe.
void CoreTimer::waitUntil(const Site &site, Pipe pipe, uint64_t time) {
  if (pipe == Pipe::All)
    pipe = Pipe::S;
  if (time > timeOf(pipe))
    occupy(pipe, site, Estimate::Activity::Wait, time - timeOf(pipe));
}

} // namespace pto::sim
