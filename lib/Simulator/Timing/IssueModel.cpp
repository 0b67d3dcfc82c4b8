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
  chains.restart();
  awaited.reset();
  loneLoad.reset();
  hasJustEnteredLoop = false;
  awaitedUntil = 0;
}

void IssueModel::tick() {
  if (!sharesBySite.empty() && now < lastDone)
    chargeCycle();
  at(now++) = {};
  usedEntries -= at(now).freedEntries;
  usedRegisters -= at(now).freedRegisters;
  decodedNow = 0;
  hasDecodedScalar = false;
}

/// A cycle belongs to the instructions that start in it, or else to the one that all are waiting for.
void IssueModel::chargeCycle() {
  unsigned count = at(now).startCount;
  if (!count && awaited)
    sharesBySite[*awaited] += sharesPerCycle;
  for (Start start : llvm::ArrayRef(starts[now % calendarCycles]).take_front(count)) {
    sharesBySite[start.site] += sharesPerCycle / count;
    if (Time until = now + start.forwarding; until >= awaitedUntil)
      std::tie(awaited, awaitedUntil) = std::pair(start.site, until);
  }
}

void IssueModel::decode(const VectorOperation &operation) {
  constexpr Time horizon = calendarCycles - 2 * UINT8_MAX - decodeToStartCycles - 1;
  bool needsEntry = operation.timing.unit != Unit::Load;
  unsigned registers = llvm::count_if(operation.results, [](auto result) { return result.isVector; });
  while (decodedNow == decodeWidth || usedEntries + needsEntry > issueQueueEntries ||
         (registers && usedRegisters + registers > physicalRegisters) || lastDone > now + horizon)
    tick();
  ++decodedNow;
  usedEntries += needsEntry;
  hasJustEnteredLoop = false;
}

void IssueModel::endDecodeCycle() {
  if (decodedNow)
    tick();
}

void IssueModel::stallDecoder(unsigned cycles) {
  endDecodeCycle();
  for (unsigned cycle = 0; cycle < cycles; ++cycle)
    tick();
  cost.demand[ScopeCost::ControlFlow] += sharesPerCycle * cycles;
  hasJustEnteredLoop = false;
}

/// Loops that start together are set up together.
void IssueModel::enterLoop() {
  if (!hasJustEnteredLoop)
    stallDecoder(loopEntryCycles);
  hasJustEnteredLoop = true;
}

/// The decoder does it itself, one instruction a cycle, so whatever follows finds the result ready.
void IssueModel::issueScalar() {
  if (hasDecodedScalar || decodedNow == decodeWidth)
    tick();
  ++decodedNow;
  hasDecodedScalar = true;
  cost.demand[ScopeCost::ScalarArithmetic] += sharesPerCycle;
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

IssueModel::Time IssueModel::bookMemory(const Timing &timing, Time ready, bool needsBothPorts) {
  auto isFree = [&](Time start, unsigned port) {
    for (Time time = start; time < start + timing.interval; ++time)
      if (at(time).isMemoryPortBusy[port] || (needsBothPorts && at(time).isMemoryPortBusy[1 - port]))
        return false;
    return true;
  };
  for (Time start = ready;; ++start)
    for (unsigned port = timing.ports; port-- > 0;) {
      if (!isFree(start, port))
        continue;
      for (Time time = start; time < start + timing.interval; ++time) {
        at(time).isMemoryPortBusy[port] = true;
        at(time).isMemoryPortBusy[1 - port] |= needsBothPorts;
        at(time).hasStore |= timing.unit == Unit::Store;
      }
      lastMemoryDone = std::max(lastMemoryDone, start + timing.latency);
      return start;
    }
}

IssueModel::Time IssueModel::book(const VectorOperation &operation, const Timing &timing, Time ready) {
  if (!timing.isCompute())
    ready = std::max(ready, fence);
  // Two loads that follow each other start together. A group of banks serves two reads, or a read and a
  // write, so if a store is there too, the second load is repeated in a cycle of its own.
  std::optional<Time> partner = std::exchange(loneLoad, std::nullopt);
  bool canPair = timing.unit == Unit::Load && timing.ports == memoryPorts && timing.interval == 1;
  bool isPaired = canPair && partner >= ready;
  if (isPaired && at(*partner).hasStore) {
    cost.demand[ScopeCost::MemoryPorts] += sharesPerCycle / memoryPorts;
    return bookMemory(timing, *partner, /*needsBothPorts=*/true);
  }
  Search &search = searches[operation.site % searches.size()];
  if (search.operation != &operation || search.interval != timing.interval || ready < search.from ||
      ready > search.to)
    search = {&operation, ready, ready, timing.interval};
  search.to = timing.isCompute() ? bookCompute(timing, search.to)
                                 : bookMemory(timing, search.to, /*needsBothPorts=*/false);
  if (canPair && !isPaired)
    loneLoad = search.to;
  return search.to;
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

/// `ready` is when its operands are, and `site` gets its cycles in a profile.
IssueModel::Time IssueModel::run(const VectorOperation &operation, const Timing &timing, Time ready,
                                 uint32_t site) {
  decode(operation);
  Time start = book(operation, timing, std::max(ready, now + decodeToStartCycles));
  at(start + 1).freedEntries += timing.unit != Unit::Load;
  if (!starts.empty())
    starts[start % calendarCycles][at(start).startCount++] = {site, timing.forwarding};
  lastStart = std::max(lastStart, start);
  lastDone = std::max(lastDone, start + timing.latency);
  countDemand(timing);
  return start;
}

/// If no register was free since `value` was last used, it must be made again, or come back from the stack.
void IssueModel::bringToRegister(Value &value, uint32_t site) {
  static const VectorOperation spill{vector_unit::timingOf("vsts", 32)},
      reload{vector_unit::timingOf("vlds", 32)};
  uint64_t since = std::exchange(value.lastUse, position);
  if (value.isVector ? vectors.keep(since, position) : !value.isMask || masks.keep(since, position))
    return;
  const VectorOperation *maker = value.producer;
  if (!maker->operands.empty() || !maker->timing.isCompute()) {
    if (!std::exchange(value.isOnStack, true)) {
      run(spill, spill.timing, value.start + forwardingCycles(maker->timing, spill.timing), site);
      waitForAccesses(ScopeCost::Spills);
    }
    maker = &reload;
  }
  cost.demand[ScopeCost::Spills] += sharesPerCycle;
  value.start = run(*maker, maker->timing, 0, site);
  value.producer = maker;
}

void IssueModel::issue(const VectorOperation &operation, unsigned bankCycles) {
  Timing timing = operation.timing;
  if (bankCycles > timing.interval) {
    cost.demand[ScopeCost::BankConflicts] += sharesPerCycle * (bankCycles + 1);
    timing.latency += bankCycles - timing.interval;
    timing.interval = bankCycles;
    timing.ports = 1;
  }
  ++position;
  Time ready = 0;
  for (Slot slot : operation.operands)
    if (Value &value = valueIn(slot); value.producer) {
      bringToRegister(value, operation.site);
      unsigned forwarding = forwardingCycles(value.producer->timing, timing);
      ready = std::max(ready, value.start + forwarding);
      chains.follow(value.link, forwarding);
    }
  Time start = run(operation, timing, ready, operation.site), done = start + timing.latency;
  for (Slot slot : operation.operands)
    hold(valueIn(slot), done);
  Chains::Link link = sharesBySite.empty() ? 0 : chains.add(operation.site, timing.latency);
  // After a conflict the result comes as if the instruction had started later.
  Time effectiveStart = done - operation.timing.latency;
  for (auto [slot, isVector, isMask] : operation.results)
    hold(valueIn(slot) = {&operation, effectiveStart, 0, position, isVector, isMask, false, link}, done);
}

void IssueModel::waitForAccesses(ScopeCost::Resource cause) {
  // The ports stand idle while the last store lands, and then while the first load comes back.
  static const Timing load = vector_unit::timingOf("vlds", 32);
  if (lastMemoryDone > std::max(fence, lastStart))
    cost.demand[cause] += sharesPerCycle * (lastMemoryDone - lastStart + load.forwarding);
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
  if (chains.cycles() > total.chainCycles)
    std::tie(total.longestChain, total.chainCycles) = std::pair(chains.longest(), chains.cycles());
  return now - begin;
}

} // namespace pto::sim
