#include "Timing/CoreTimer.h"

#include "Launch.h"
#include "llvm/ADT/STLExtras.h"

namespace pto::sim {
namespace {

/// For SIMT work, sorts and copies within UB: plausible orders of magnitude, as no figures are public. An
/// instruction's steps grow with its work: one for about 256 bytes, or one instruction of one SIMT thread.
Duration uncalibratedDuration(const Site &site, uint64_t steps) {
  constexpr uint64_t startCycles = 20;
  return {startCycles + (site.intrinsic.empty() ? steps / threadStepsPerCycle : steps)};
}

uint64_t stepsOf(const Core &core) { return core.steps + (core.slice - core.fuel); }

} // namespace

CoreTimer::CoreTimer(const Core &core, Estimate &estimate)
    : core(core), estimate(estimate),
      traceIndex(estimate.isDetailed() ? estimate.addCore(core.name(), core.cluster.block) : 0),
      sharers(estimate.queue.blocksBeside(core.cluster.block) *
              (core.kind == CoreKind::Vector && core.launch.entry.cube ? chip::vectorCoresPerBlock : 1)) {}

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
  if (thread.simt && !runsAgain && estimate.isDetailed()) {
    ++estimate.threadStepsBySite[call.site().id];
    ++threadSteps;
  }
  if (thread.simt || runsAgain || thread.state == Thread::State::Failed)
    return;
  if (!scope && call.site().scope)
    enterScope(call.site(), thread);
  bool inScope = scope && &thread == scopeThread;
  if (const Estimate::SiteInfo &info = estimate.infoOf(call.site()); info.instruction == &call.instruction) {
    if (inScope && call.site().scalarWork == ScalarWork::Arithmetic)
      model->issueScalar();
    if (!inScope)
      runOutsideScope(call.site());
    else if (info.role == Role::Vector)
      model->issue(info.operation, banks.takeCycles(info.operation.timing.unit == vector_unit::Unit::Store));
    else if (call.site().scalarWork == ScalarWork::Branch)
      model->branch();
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
  else if (inScope && call.site().scope && next->scope && next != &call.site())
    followEdge(call.site(), *next);
}

void CoreTimer::followEdge(const Site &from, const Site &to) {
  if (from.loop != to.loop && from.loopDepth >= to.loopDepth)
    model->leaveLoop();
  if (from.loop != to.loop && from.loopDepth <= to.loopDepth)
    model->enterLoop();
  if (from.loop == to.loop && to.basicBlock == to.loop)
    model->repeatLoop();
}

void CoreTimer::tickScalarUnit() {
  constexpr auto scalar = static_cast<unsigned>(Pipe::S);
  freeAt[scalar] = ++doneAt[scalar];
  ++busy[scalar];
}

void CoreTimer::awaitUnitFlag(unsigned fractal) {
  unitFlags.resize(core.registers.cube.unitFlags.size());
  work.awaited = {std::max(work.awaited.start, unitFlags[fractal].start),
                  std::max(work.awaited.done, unitFlags[fractal].done)};
}

void CoreTimer::renameRegisters(Slot to, Span from) {
  for (uint32_t offset = 0; offset < from.bytes; offset += vectorBytes)
    model->rename(to + offset, from.slot + offset);
}

void CoreTimer::runOutsideScope(const Site &site) {
  if (!jobIssueCycle)
    tickScalarUnit();
  if (site.pipe == Pipe::S)
    return addToProfile(site, !jobIssueCycle);
  Duration duration = isCopyPipe(site.pipe)  ? work.traffic.durationOfCopy(sharers)
                      : site.pipe == Pipe::M ? work.mad
                                             : uncalibratedDuration(site, stepsOf(core) - steps);
  auto index = static_cast<unsigned>(site.pipe);
  waitUntil(site, site.pipe, work.awaited.start);
  uint64_t start = std::max(freeAt[index], issueCycle());
  if (work.awaited.done > start + duration.occupancy)
    duration.occupancy = work.awaited.done - start;
  uint64_t cycles = occupy(site.pipe, site, Estimate::Activity::Work, duration);
  addToProfile(site, cycles);
  // The first fractal is handed over as soon as it has passed through the pipe.
  for (unsigned fractal : work.flippedUnitFlags)
    unitFlags[fractal] = {{start + duration.latency, &site, site.pipe}, doneAt[index]};
  work = {};
  banks = {};
}

void CoreTimer::addToProfile(const Site &site, uint64_t cycles) {
  if (!estimate.isDetailed())
    return;
  // The lines of the threads have their own share.
  if (site.pipe == Pipe::V)
    cycles -= std::min(cycles, std::exchange(threadSteps, 0) / threadStepsPerCycle);
  estimate.sharesBySite[site.id] += cycles * sharesPerCycle;
  if (isCopyPipe(site.pipe) && work.traffic.bytesMoved())
    estimate.transfers[work.traffic.ends()] += work.traffic.bytesMoved();
  if (site.pipe == Pipe::M) {
    estimate.cubeOperations += work.madOperations;
    estimate.cubeCycles += work.mad.occupancy;
  }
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
  vectorCycles += cycles;
  occupy(Pipe::V, *scope, Estimate::Activity::Scope, {cycles});
  scope = nullptr;
}

/// Instructions overlap their latencies. The trace shows each from the end of the one before.
uint64_t CoreTimer::occupy(Pipe pipe, const Site &site, Estimate::Activity activity, Duration duration) {
  auto index = static_cast<unsigned>(pipe);
  if (pipe != Pipe::S)
    for (const auto &[key, waiting] : std::exchange(lastScalarWaits, {}))
      estimate.waits[key] += waiting;
  uint64_t shownStart = timeOf(pipe);
  freeAt[index] = std::max(freeAt[index], issueCycle()) + duration.occupancy;
  doneAt[index] = std::max(shownStart, freeAt[index] + duration.latency);
  uint64_t cycles = doneAt[index] - shownStart;
  estimate.addEvent(traceIndex, pipe, site, activity, shownStart, cycles);
  busy[index] += cycles;
  lastWork[index] = {doneAt[index], &site, pipe};
  return cycles;
}

uint64_t CoreTimer::timeOf(Pipe pipe) const {
  if (pipe == Pipe::All)
    return *llvm::max_element(doneAt);
  return std::max(doneAt[static_cast<unsigned>(pipe)], issueCycle());
}

Moment CoreTimer::momentOf(Pipe pipe) const {
  Moment last = pipe == Pipe::All ? *llvm::max_element(lastWork) : lastWork[static_cast<unsigned>(pipe)];
  // If its last work ended earlier, it is the scalar unit that is late.
  return last.cycle == timeOf(pipe) ? last : Moment{timeOf(pipe)};
}

/// The scalar unit hands out all work, so holding it up holds up every pipe.
void CoreTimer::waitUntil(const Site &site, Pipe pipe, Moment moment) {
  uint64_t time = moment.cycle;
  if (pipe == Pipe::All)
    pipe = Pipe::S;
  auto index = static_cast<unsigned>(pipe);
  if (uint64_t idleFrom = timeOf(pipe); time > idleFrom && estimate.isDetailed()) {
    estimate.addEvent(traceIndex, pipe, site, Estimate::Activity::Wait, idleFrom, time - idleFrom);
    Estimate::Waiting &sum =
        (pipe == Pipe::S ? lastScalarWaits : estimate.waits)[{&site, pipe, moment.work, moment.pipe}];
    sum += {1, time - idleFrom};
    lastWork[index] = moment;
  }
  freeAt[index] = std::max(freeAt[index], time);
  doneAt[index] = std::max(doneAt[index], time);
}

} // namespace pto::sim
