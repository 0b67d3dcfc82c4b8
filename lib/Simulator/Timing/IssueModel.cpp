#include "Timing/IssueModel.h"

#include "llvm/ADT/STLExtras.h"

namespace pto::sim {

using namespace vector_unit;

namespace {
/// From the decoder through renaming and the queue to a port.
constexpr unsigned decodeToStartCycles = 2;
} // namespace

IssueModel::Value &IssueModel::valueIn(Slot slot) {
  // No register is smaller than a block.
  size_t index = slot / blockBytes;
  if (index >= values.size())
    values.resize(2 * index + 1);
  return values[index];
}

void IssueModel::beginScope() {
  begin = now;
  now += scopeStartCycles - decodeToStartCycles;
  lastStart = lastDone = begin + scopeStartCycles;
  cost = {};
  awaited = nullptr;
  awaitedUntil = 0;
}

void IssueModel::tick() {
  if (!sharesBySite.empty() && now < lastDone)
    chargeCycle();
  at(now++) = {};
  usedEntries -= at(now).freedEntries;
  usedRegisters -= at(now).freedRegisters;
  decodedNow = 0;
}

/// A cycle belongs to the instructions that start in it, or else to the one that all are waiting for.
void IssueModel::chargeCycle() {
  unsigned count = at(now).startCount;
  if (!count && awaited)
    sharesBySite[awaited->site] += sharesPerCycle;
  for (const VectorOperation *operation : llvm::ArrayRef(starts[now % calendarCycles]).take_front(count)) {
    sharesBySite[operation->site] += sharesPerCycle / count;
    if (Time until = now + operation->timing.forwarding; until >= awaitedUntil)
      std::tie(awaited, awaitedUntil) = std::pair(operation, until);
  }
}

void IssueModel::decode(const VectorOperation &operation) {
  constexpr Time horizon = calendarCycles - UINT8_MAX - decodeToStartCycles - 1;
  bool needsEntry = operation.timing.unit != Unit::Load;
  unsigned registers = llvm::count_if(operation.results, [](auto result) { return result.isVector; });
  while (decodedNow == decodeWidth || usedEntries + needsEntry > issueQueueEntries ||
         (registers && usedRegisters + registers > physicalRegisters) || lastDone > now + horizon)
    tick();
  ++decodedNow;
  usedEntries += needsEntry;
}

IssueModel::Time IssueModel::bookCompute(const Timing &timing, Time ready) {
  auto unit = static_cast<unsigned>(timing.unit);
  auto isFree = [&](Time start, unsigned port) {
    const Port &first = at(start).ports[port];
    // A port writes back one result a cycle, so a quick instruction may have to let a slower one finish.
    return !first.starts && !first.isUnitBusy[unit] && first.inFlight < inFlightPerPort &&
           !at(start + timing.latency).ports[port].writesBack;
  };
  for (Time start = ready;; ++start) {
    std::optional<unsigned> port;
    for (unsigned each = 0; each < timing.ports; ++each)
      if (isFree(start, each) && (!port || at(start).ports[each].inFlight <= at(start).ports[*port].inFlight))
        port = each;
    if (!port)
      continue;
    at(start).ports[*port].starts = true;
    at(start + timing.latency).ports[*port].writesBack = true;
    // A unit does not stay idle for an older instruction that is still waiting. This one would start in a
    // short gap and delay the older, which comes to the same as finishing its own work afterwards.
    Time end = start;
    for (unsigned left = timing.interval; left; ++end)
      left -= !std::exchange(at(end).ports[*port].isUnitBusy[unit], true);
    lastDone = std::max(lastDone, end - timing.interval + timing.latency);
    for (Time time = start; time < start + timing.latency; ++time)
      ++at(time).ports[*port].inFlight;
    return start;
  }
}

IssueModel::Time IssueModel::bookMemory(const Timing &timing, Time ready) {
  for (Time start = ready;; ++start)
    for (unsigned port = timing.ports; port-- > 0;) {
      Time freeUntil = start;
      while (freeUntil < start + timing.interval && !at(freeUntil).isMemoryPortBusy[port])
        ++freeUntil;
      if (freeUntil < start + timing.interval)
        continue;
      for (Time time = start; time < freeUntil; ++time)
        at(time).isMemoryPortBusy[port] = true;
      lastMemoryDone = std::max(lastMemoryDone, start + timing.latency);
      return start;
    }
}

IssueModel::Time IssueModel::book(const VectorOperation &operation, Time ready) {
  const Timing &timing = operation.timing;
  if (!timing.isCompute())
    ready = std::max(ready, fence);
  Search &search = searches[operation.site % searches.size()];
  if (search.operation != &operation || ready < search.from || ready > search.to)
    search = {&operation, ready, ready};
  return search.to = timing.isCompute() ? bookCompute(timing, search.to) : bookMemory(timing, search.to);
}

/// A register is taken until its last reader is done. Each reader extends that, so no look-ahead is needed.
void IssueModel::hold(Value &value, Time until) {
  if (!value.isVector || until <= value.heldUntil)
    return;
  if (value.heldUntil > now)
    --at(value.heldUntil).freedRegisters;
  else
    ++usedRegisters;
  ++at(until).freedRegisters;
  value.heldUntil = until;
}

void IssueModel::countDemand(const Timing &timing) {
  auto &demand = cost.demand;
  uint64_t busy = sharesPerCycle * timing.interval;
  ++cost.instructions;
  if (!timing.isCompute()) {
    demand[ScopeCost::MemoryPorts] += busy / memoryPorts;
    demand[ScopeCost::StorePort] += timing.unit == Unit::Store ? busy : 0;
    return;
  }
  demand[ScopeCost::ComputePorts] += (timing.unit == Unit::Alu ? busy : sharesPerCycle) / computePorts;
  demand[ScopeCost::Sfus] += timing.unit == Unit::Sfu ? busy / computePorts : 0;
  // While a slow instruction is in flight, it takes up its part of the port.
  if (timing.ports == 1)
    demand[ScopeCost::FirstPort] += std::max(busy, sharesPerCycle * timing.latency / inFlightPerPort);
}

void IssueModel::issue(const VectorOperation &operation) {
  const Timing &timing = operation.timing;
  decode(operation);
  Time ready = now + decodeToStartCycles;
  for (Slot slot : operation.operands)
    if (const Value &value = valueIn(slot); value.producer)
      ready = std::max(ready, value.start + forwardingCycles(value.producer->timing, timing));
  Time start = book(operation, ready), done = start + timing.latency;

  at(start + 1).freedEntries += timing.unit != Unit::Load;
  for (Slot slot : operation.operands)
    hold(valueIn(slot), done);
  for (auto [slot, isVector] : operation.results)
    hold(valueIn(slot) = {&operation, start, 0, isVector}, done);
  if (!starts.empty())
    starts[start % calendarCycles][at(start).startCount++] = &operation;
  lastStart = std::max(lastStart, start);
  lastDone = std::max(lastDone, done);
  countDemand(timing);
}

void IssueModel::memoryBarrier() {
  // The ports stand idle while the last store lands, and then while the first load comes back.
  static const Timing load = vector_unit::timingOf("vlds", 32);
  if (lastMemoryDone > std::max(fence, lastStart))
    cost.demand[ScopeCost::Barriers] += sharesPerCycle * (lastMemoryDone - lastStart + load.forwarding);
  fence = lastMemoryDone;
}

void IssueModel::rename(Slot to, Slot from) {
  Value value = valueIn(from);
  valueIn(from).heldUntil = 0;
  valueIn(to) = value;
}

uint64_t IssueModel::endScope(ScopeCost &total) {
  while (now < lastDone + scopeDrainCycles)
    tick();
  cost.demand[ScopeCost::StartAndDrain] = sharesPerCycle * (scopeStartCycles + scopeDrainCycles);
  ++total.runs;
  total.cycles += now - begin;
  total.instructions += cost.instructions;
  for (auto [sum, demand] : llvm::zip_equal(total.demand, cost.demand))
    sum += demand;
  return now - begin;
}

} // namespace pto::sim
