#include "Debug/Monitor.h"

#include "Launch.h"
#include "Timing/CoreTimer.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"

namespace pto::sim {
namespace {

namespace pmu = debug::pmu;

/// Other events, such as those of the instruction cache, have no model and count nothing.
uint64_t busyCyclesOf(uint32_t event, const CoreTimer &timer) {
  constexpr std::pair<pmu::Event, Pipe> pipes[] = {
      {pmu::Event::Vector, Pipe::V},   {pmu::Event::Cube, Pipe::M},    {pmu::Event::Scalar, Pipe::S},
      {pmu::Event::MTE1, Pipe::MTE1},  {pmu::Event::MTE2, Pipe::MTE2}, {pmu::Event::MTE3, Pipe::MTE3},
      {pmu::Event::Fixpipe, Pipe::Fix}};
  for (auto [known, pipe] : pipes)
    if (event == static_cast<uint32_t>(known))
      return timer.busyCycles(pipe);
  return 0;
}

} // namespace

Monitor::Monitor() {
  for (auto [event, standard] : llvm::zip(events, pmu::defaultEvents))
    event = static_cast<uint32_t>(standard.first);
}

void Monitor::catchUp(const Core &core) {
  for (auto [counter, event, last] : llvm::zip_equal(counters, events, lastBusy)) {
    uint64_t busy = busyCyclesOf(event, *core.timer), added = busy - std::exchange(last, busy);
    counter += isOpen ? added : 0;
  }
  uint64_t now = core.timer->timeOf(Pipe::S), elapsed = now - std::exchange(lastTime, now);
  uint64_t total = llvm::Make_64(totalHigh, totalLow) + (isOpen ? elapsed : 0);
  totalLow = llvm::Lo_32(total);
  totalHigh = llvm::Hi_32(total);
}

void Monitor::setGate(const Core &core, bool open) {
  if (open == isOpen)
    return;
  catchUp(core);
  isOpen = open;
  miss = nullptr;
}

void Monitor::noteCacheMiss(const Site &site) {
  if (!miss && !isOpen)
    miss = &site;
}

uint32_t *Monitor::find(const Call &call, uint64_t offset) {
  if (offset == pmu::totalLowRegister || offset == pmu::totalHighRegister)
    return offset == pmu::totalLowRegister ? &totalLow : &totalHigh;
  for (unsigned index = 0; index < pmu::counterCount; ++index) {
    if (offset == pmu::counterRegister(index))
      return &counters[index];
    if (offset == pmu::eventRegister(index))
      return &events[index];
  }
  call.report("pmu-register", llvm::formatv("the simulator's PMU has no register at offset {0:x}", offset));
  return nullptr;
}

uint32_t Monitor::read(const Call &call, uint64_t offset) {
  uint32_t *contents = find(call, offset);
  if (!contents || call.isTwin())
    return contents ? lastRead : 0;
  Core &core = call.core();
  catchUp(core);
  bool isEvent = offset < pmu::counterRegister(0), isTotal = contents == &totalLow || contents == &totalHigh;
  lastRead = isEvent ? *contents : std::exchange(*contents, 0);
  if (!isTotal || !miss || !lastRead)
    return lastRead;
  // A pto.pmu region also reads the counters just to clear them.
  if (!call.site().isDebug)
    core.launch.report(core, call.site(), "pmu-total-lost",
                       "CNT_TOTAL may read 0 here, because the data cache missed after the gate closed; load "
                       "the register base before the gate opens, or use pto.pmu",
                       miss, "the cache missed here");
  return lastRead = core.launch.options.modelFaults ? 0 : lastRead;
}

void Monitor::write(const Call &call, uint64_t offset, uint32_t value) {
  uint32_t *contents = find(call, offset);
  if (!contents || call.isTwin())
    return;
  catchUp(call.core());
  *contents = value;
  for (auto [event, last] : llvm::zip_equal(events, lastBusy))
    last = busyCyclesOf(event, *call.core().timer);
}

} // namespace pto::sim
