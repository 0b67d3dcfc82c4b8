#include "Checks/Twin.h"

#include "Checks/Checker.h"
#include "Launch.h"
#include "llvm/Support/SaveAndRestore.h"

namespace pto::sim {
namespace {

/// Never zero, which unwritten memory really holds. Even words have either sign and every magnitude in any
/// type. Odd words, so the last of any tail, are NaN as f16, bf16 and f32, which no maximum or zero factor
/// hides.
std::byte junkAt(uint64_t offset) {
  unsigned nanBits = offset & 4 ? offset & 1 ? 0x7F : 0x80 : 0;
  return static_cast<std::byte>((offset % 256 * 0x9E3779B1U + 0x7B000000U) >> 24 | nanBits | 1);
}

} // namespace

Storage &Twin::memory(Space space, unsigned subBlock) {
  unsigned index = Cluster::memoryIndex(space, subBlock);
  Storage &twin = memories[index];
  if (twin.data())
    return twin;
  twin = Storage(capacityOf(space));
  for (size_t at = 0; at < vectorBytes; ++at)
    twin.data()[at] = junkAt(at);
  for (size_t at = vectorBytes; at < twin.size(); at += vectorBytes)
    std::memcpy(twin.data() + at, twin.data(), vectorBytes);
  return twin;
}

void Twin::beBorn() {
  if (std::exchange(born, true))
    return;
  for (const auto &core : cluster.cores)
    registersOf(*core) = core->registers;
  for (auto [index, real] : llvm::enumerate(cluster.memories)) {
    const uint32_t *written = cluster.checker->histories[index].written();
    if (!written)
      continue;
    std::byte *twin =
        memory(index == spaceCount ? Space::UB : static_cast<Space>(index), index == spaceCount).data();
    for (size_t start = 0; start < real.size(); start += blockBytes, ++written)
      if (*written == ~0U)
        std::memcpy(twin + start, real.data() + start, blockBytes);
      else
        for (uint32_t rest = *written; rest; rest &= rest - 1)
          twin[start + std::countr_zero(rest)] = real.data()[start + std::countr_zero(rest)];
  }
}

void Twin::noteUnwritten(const Site &site, Address address, size_t depth) {
  if (!covers || currentRead.site)
    return;
  beBorn();
  currentRead = {&site, address, depth == 0, logs[0].data.size() + depth};
}

void Twin::noteDoubt(const Core &core, Sites sites, uint64_t start, uint32_t bytes, bool leads,
                     llvm::function_ref<Explanation()> explain) {
  if (!covers)
    return;
  beBorn();
  doubtfulBlocks.emplace_back(start / blockBytes, bytes);
  Doubt &doubt = doubts[sites];
  if (!doubt.core || leads > doubt.leads)
    doubt = {&core, explain(), leads};
}

void Twin::noteUndefined(const Site &site, llvm::StringLiteral cause) {
  if (!covers || running)
    return;
  beBorn();
  lastUndefined = {&site, cause};
}

void Twin::disturb(const Thread &thread, Address from, std::byte *data, size_t bytes) const {
  if (from.space == Space::Stack) {
    for (uint64_t at = from.offset; at < std::min(from.offset + bytes, thread.unwrittenStack.size()); ++at)
      if (thread.unwrittenStack[at])
        data[at - from.offset] = junkAt(at);
    return;
  }
  if (from.space != Space::UB)
    return;
  // Junk is as far from zero as most real data is. So in a register, a quarter of each block turns to zero.
  constexpr unsigned zeroedStart = 8;
  constexpr uint32_t zeroedBytes = 0xFFU << zeroedStart;
  const std::byte *memory = memories[Cluster::memoryIndex(from.space, from.subBlock)].data();
  for (auto [block, doubtful] : doubtfulBlocks) {
    uint64_t start = block * blockBytes, word = 0;
    if (bytes >= vectorBytes && start + blockBytes <= capacityOf(from.space))
      std::memcpy(&word, memory + start + zeroedStart, sizeof(word));
    for (; doubtful; doubtful &= doubtful - 1)
      if (uint64_t offset = start + std::countr_zero(doubtful); offset - from.offset < bytes)
        data[offset - from.offset] =
            word && (zeroedBytes >> (offset - start) & 1) ? std::byte{} : memory[offset] ^ junkAt(offset);
  }
}

void Twin::noteGlobalWrite(uint64_t address, const std::byte *data, size_t bytes) {
  if (!born || !covers)
    return;
  logs[running].ranges.emplace_back(address, bytes);
  logs[running].data.insert(logs[running].data.end(), data, data + bytes);
}

void Twin::repeat(const Call &call) {
  Thread &thread = call.thread;
  Core &core = thread.core;
  thread.makeTwin();
  if (call.instruction.control) {
    Slot result = call.instruction.results[0];
    std::memcpy(thread.twinFrame + result, thread.frame + result, call.instruction.resultBytes);
    return;
  }
  {
    // A length that came from junk must not keep the twin busy for ever.
    constexpr int64_t mostSteps = 1 << 26;
    llvm::SaveAndRestore frame(thread.frame, thread.twinFrame);
    llvm::SaveAndRestore ownRegisters(core.currentRegisters, &registersOf(core));
    llvm::SaveAndRestore fuel(core.fuel, mostSteps);
    llvm::SaveAndRestore state(thread.state);
    llvm::SaveAndRestore isTwin(running, true);
    call.instruction.run(call);
  }
  if (!logs[0].ranges.empty() || !logs[1].ranges.empty())
    compareGlobalWrites(call);
  doubtfulBlocks.clear();
  if (currentRead.site) {
    if (currentRead.leads)
      leadingRead = currentRead;
    anyRead = std::exchange(currentRead, {});
  }
}

void Twin::compareGlobalWrites(const Call &call) {
  auto &[real, twin] = logs;
  // If the twin was born during this instruction, the real log lacks its start.
  size_t count = real.ranges.size(), bytes = real.data.size();
  if (twin.ranges.size() < count ||
      !std::ranges::equal(real.ranges, llvm::ArrayRef(twin.ranges).take_back(count))) {
    blame(call, "decides where this writes to GM", /*readsItself=*/false);
  } else if (const std::byte *other = twin.data.data() + twin.data.size() - bytes;
             bytes && std::memcmp(real.data.data(), other, bytes) != 0) {
    size_t position = std::mismatch(real.data.begin(), real.data.end(), other).first - real.data.begin();
    bool readsItself = currentRead.site && position >= currentRead.position;
    auto range = real.ranges.begin();
    for (; position >= range->second; ++range)
      position -= range->second;
    blame(call, "reaches " + call.describe({Space::GM, range->first + position}), readsItself);
  }
  for (WriteLog &log : logs) {
    log.ranges.clear();
    log.data.clear();
  }
}

void Twin::checkCondition(const Call &call) {
  Slot slot = call.instruction.args[0];
  if (std::memcmp(call.thread.frame + slot, call.thread.twinFrame + slot, sizeof(uint64_t)) != 0)
    blame(call, "decides this branch", /*readsItself=*/false);
}

/// The twin shows that some doubtful read mattered, but not which. Those that start at the doubtful byte come
/// first.
void Twin::blame(const Call &call, const llvm::Twine &effect, bool readsItself) {
  Launch &launch = cluster.launch;
  bool someDoubtLeads = llvm::any_of(doubts, [](const auto &doubt) { return doubt.second.leads; });
  if (!readsItself && (someDoubtLeads || (!doubts.empty() && !leadingRead.site))) {
    for (const auto &[sites, doubt] : doubts)
      if (const auto &[kind, message, note] = doubt.explanation; doubt.leads == someDoubtLeads)
        launch.report(*doubt.core, *sites.first, kind, message, sites.second, note);
    return;
  }
  if (!readsItself && lastUndefined.site && !leadingRead.site)
    return launch.report(call.core(), call.site(), "undefined-value", "an undefined value " + effect,
                         lastUndefined.site, lastUndefined.cause);
  if (readsItself || !anyRead.site)
    return call.report("never-written", launch.describe(currentRead.address, currentRead.site) +
                                            " was never written, and " + effect);
  const UnwrittenRead &read = leadingRead.site ? leadingRead : anyRead;
  launch.report(call.core(), call.site(), "never-written", "data from never-written memory " + effect,
                read.site,
                "this reads " + launch.describe(read.address, read.site) + ", which was never written");
}

} // namespace pto::sim
