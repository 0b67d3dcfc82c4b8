#include "Checks/Races.h"

#include "Checks/Checker.h"
#include "Checks/RunAhead.h"
#include "Cube/ControlWords.h"
#include "Launch.h"
#include "llvm/Support/FormatVariadic.h"

namespace pto::sim {
namespace {

/// A pipe starts its instructions in order, but only the scalar unit, the vector pipe and a large `mad` also
/// finish them before the next one needs their bytes.
bool overlapsItsPipe(const Call &call, Pipe pipe) {
  return pipe == Pipe::M ? isSmallMad(call) : pipe != Pipe::S && pipe != Pipe::V;
}

std::string describeAccess(const Access &access) {
  return (nameOf(PipeOrder::pipeOf(access.agent)) + (access.is(Access::Writes) ? " write" : " read")).str();
}

std::string remedyFor(const Access &earlier, const Access &later) {
  llvm::StringRef from = nameOf(PipeOrder::pipeOf(earlier.agent)),
                  to = nameOf(PipeOrder::pipeOf(later.agent));
  if (earlier.agent / agentsPerBlock != later.agent / agentsPerBlock)
    return llvm::formatv(
        "give each block its own data, or send a cross-core signal once {0} has finished the one, "
        "and wait for it before the other",
        from);
  if (earlier.agent / agentsPerCore != later.agent / agentsPerCore)
    return llvm::formatv(
        "set an intra-block signal on {0} after the one, and wait for it on {1} before the other", from, to);
  if (earlier.agent != later.agent)
    return llvm::formatv("put set_flag and wait_flag [{0}, {1}] between them", from, to);
  if (PipeOrder::pipeOf(later.agent) != Pipe::V)
    return llvm::formatv("put a barrier on {0} between them", to);
  constexpr llvm::StringLiteral kinds[] = {"VLD", "VST", "LD", "ST"};
  return llvm::formatv("put mem_bar \"{0}_{1}\" between them", kinds[static_cast<int>(earlier.kind())],
                       kinds[static_cast<int>(later.kind())]);
}

} // namespace

RaceCheck::RaceCheck(Core &core, const Site &site, Pipe pipe, unsigned flags)
    : core(core), site(site), clock(core.order->known[PipeOrder::indexOf(pipe)]), order(*core.order),
      isHeld(order.isHeld(pipe)) {
  bool isBuffered = (flags & Access::Writes) && !(flags & (Access::Synchronises | Access::AtExit));
  unsigned index = pipe == Pipe::S && !isBuffered ? PipeOrder::immediateIndex : PipeOrder::indexOf(pipe);
  access = {~0U, order.now[index], site.id, order.first + index, flags};
}

RaceCheck::RaceCheck(Core &core, const Access &access, const Clock &clock, bool wasPipeHeld)
    : core(core), site(core.launch.code.sites[access.site]), access(access), clock(clock), order(*core.order),
      isHeld(wasPipeHeld) {}

RaceCheck RaceCheck::of(const Call &call, Space space, Path path, bool writes) {
  const Site &site = call.site();
  Pipe pipe = call.thread.simt ? Pipe::V : site.pipe;
  // Each instruction of these pipes has a time of its own, which tells its accesses from those of the next.
  if (pipe != Pipe::S && pipe != Pipe::V && call.core().cluster.checker->isFirstAccess())
    ++call.core().order->now[PipeOrder::indexOf(pipe)];
  bool synchronises = path == Path::Atomic || (path != Path::Direct && space == Space::GM);
  auto flagIf = [](bool condition, unsigned flag) { return condition ? flag : 0; };
  return {call.core(), site, pipe,
          flagIf(writes, Access::Writes) | flagIf(synchronises, Access::Synchronises) |
              flagIf(site.scope, Access::InScope) | flagIf(path == Path::Scalar, Access::Scalar) |
              flagIf(overlapsItsPipe(call, pipe), Access::Overlaps)};
}

bool RaceCheck::follows(const Access &earlier) const {
  if (earlier.time <= clock.timeOf(earlier.agent))
    return true;
  if (earlier.agent / agentsPerCore != access.agent / agentsPerCore)
    return false;
  Pipe pipe = PipeOrder::pipeOf(access.agent);
  if (PipeOrder::pipeOf(earlier.agent) != pipe)
    return earlier.agent % agentsPerCore == PipeOrder::immediateIndex && !isHeld;
  // One copy writes its rows in any order.
  if ((earlier.flags | access.flags) & Access::Overlaps)
    return earlier.time == access.time &&
           (pipe == Pipe::M || !(earlier.flags & access.flags & Access::Writes));
  // Within a vector scope, a load may pass a store. What a store may pass is for ScopeOrder to say.
  unsigned both = earlier.flags & access.flags;
  if (!(both & Access::InScope) || (both & Access::Scalar) || access.is(Access::Writes))
    return true;
  return earlier.time <= order.fenced[fenceBit(earlier.kind(), access.kind())];
}

bool RaceCheck::conflictsWith(const Access &earlier) const {
  return ((earlier.flags | access.flags) & Access::Writes) &&
         !(earlier.flags & access.flags & Access::Synchronises) && !follows(earlier);
}

template <typename F>
void RaceCheck::checkSlots(llvm::MutableArrayRef<Access> slots, uint32_t bytes, bool remembers,
                           F onConflict) const {
  for (Access &earlier : slots) {
    if (!(earlier.bytes & bytes))
      continue;
    if (conflictsWith(earlier))
      onConflict(earlier, earlier.bytes & bytes);
    // What follows a plain write follows all before it, or else a race has been reported. Atomics and flags
    // may meet each other, so one cannot stand in for a plain access.
    bool superseded = earlier.agent == access.agent && earlier.flags == access.flags;
    if (access.flags & ~earlier.flags & Access::Synchronises)
      superseded = false;
    else if (access.is(Access::Writes))
      superseded |= !access.is(Access::Synchronises) || follows(earlier);
    else if (!earlier.is(Access::Writes))
      superseded = earlier.agent == access.agent;
    if (superseded && remembers)
      earlier.bytes &= ~bytes;
    if (!earlier.bytes)
      earlier = {};
  }
}

void RaceCheck::checkGlobal(uint64_t address, uint64_t bytes) const {
  if (RunAhead *ahead = core.cluster.ahead.get())
    return ahead->putOffCheck(*this, address, bytes);
  core.launch.checks->history.visit(address, address + bytes, [&](GlobalPast &past, uint64_t at) {
    auto reportHere = [&](const Access &earlier, uint32_t = 0) { report(earlier, {Space::GM, at}); };
    auto checkList = [&](const AccessList &list) {
      if (std::optional<Access> earlier = list.find([&](const Access &each) { return conflictsWith(each); }))
        reportHere(*earlier);
    };
    checkSlots(past.cell.slots, ~0U, true, reportHere);
    bool writes = access.is(Access::Writes), isPlain = !access.is(Access::Synchronises);
    if (writes)
      checkList(past.reads);
    if (isPlain)
      checkList(past.synchronising);
    if (writes && isPlain)
      past.reads = past.synchronising = {};
    past.remember(access, core.launch.entry.communicates());
  });
}

PTO_INLINE void RaceCheck::checkBlocks(const RaceCheck *check, Address address, uint64_t bytes) {
  Checker &checker = *check->core.cluster.checker;
  LocalHistory &history = checker.historyOf(address);
  KnownOutcomes &known = checker.outcomesOf(check->access);
  bool writes = check->access.is(Access::Writes), remembersAll = !check->mayOverread();
  Cell *cells = history.cells();
  uint32_t *written = history.written();
  uint64_t end = address.offset + bytes;
  size_t firstWhole = llvm::divideCeil(address.offset, blockBytes), endWhole = end / blockBytes,
         endWritten = firstWhole;
  for (size_t block = firstWhole; writes && block < endWhole; ++block)
    written[block] = ~0U;
  for (size_t block = address.offset / blockBytes; block * blockBytes < end;) {
    size_t done = 0;
    if (block >= firstWhole) {
      for (endWritten = std::max(endWritten, block); endWritten < endWhole && written[endWritten] == ~0U;)
        ++endWritten;
      bool remembersOne = !remembersAll && block * blockBytes == address.offset;
      llvm::MutableArrayRef run(cells + block, endWritten - block);
      done = known.replay(remembersOne ? run.take_front() : run, remembersAll || remembersOne);
    }
    if (!done)
      check->checkBlock(address, end, block * blockBytes);
    block += std::max<size_t>(done, 1);
  }
}

void RaceCheck::checkLocal(Address address, uint64_t bytes) const {
  static const auto check = forHost<checkBlocks>();
  check(this, address, bytes);
}

void RaceCheck::checkBlock(Address address, uint64_t end, uint64_t start) const {
  Checker &checker = *core.cluster.checker;
  LocalHistory &history = checker.historyOf(address);
  uint32_t covered = bytesInBlock(start, address.offset, end);
  auto firstOf = [&](uint32_t which) {
    return Address{address.space, start + std::countr_zero(which), address.subBlock};
  };

  uint32_t &written = history.written()[start / blockBytes];
  if (access.is(Access::Writes))
    written |= covered;
  else if (uint32_t unwritten = covered & ~written)
    checker.twin.noteUnwritten(site, firstOf(unwritten), firstOf(unwritten).offset - address.offset);

  Cell &cell = history.cells()[start / blockBytes], before = cell;
  bool remembers = !mayOverread() || start <= address.offset, conflicts = false;
  checkSlots(history.accessesOf(start / blockBytes), covered, remembers,
             [&](const Access &earlier, uint32_t shared) {
               conflicts = true;
               if (mayOverread())
                 checker.twin.noteDoubt(core, {&site, &core.launch.code.sites[earlier.site]}, start, shared,
                                        firstOf(shared).offset == address.offset,
                                        [&] { return explain(earlier, firstOf(shared)); });
               else
                 report(earlier, firstOf(shared));
             });
  if (remembers)
    history.remember(start / blockBytes, {covered, access.time, access.site, access.agent, access.flags});
  if (covered == ~0U && !conflicts && !before.isCrowded() && !cell.isCrowded())
    checker.outcomesOf(access).add(before, cell, remembers);
}

Explanation RaceCheck::explain(const Access &earlier, Address address) const {
  std::string where = core.launch.describe(address, &site), other = describeAccess(earlier);
  if (earlier.agent / agentsPerCore != access.agent / agentsPerCore)
    other += " of " + PipeOrder::coreNameOf(earlier.agent);
  std::string note = "the " + other + " is here";
  if ((earlier.is(Access::AtExit) && !access.is(Access::Writes)) ||
      (access.is(Access::AtExit) && !earlier.is(Access::Writes)))
    return {
        "missing-dcci",
        llvm::formatv(
            "this {0} of {1} races with the {2}, because the store leaves the data cache only when its core "
            "ends; put a dcci after the store, and then signal the reader",
            describeAccess(access), where, other),
        note};
  if (access.is(Access::AtExit) && earlier.agent / agentsPerCore == access.agent / agentsPerCore)
    return {"missing-dcci",
            llvm::formatv(
                "this store of {0} leaves the data cache only when its core ends, and races with the {1}; "
                "put a dcci after the store, and order the two",
                where, other),
            note};
  if (earlier.agent == access.agent && earlier.time == access.time && access.is(Access::Overlaps))
    return {
        "race",
        llvm::formatv(
            "this copy writes {0} twice, in no fixed order; its rows overlap, so widen their stride", where),
        note};
  return {"race",
          llvm::formatv("this {0} of {1} races with the {2}; {3}", describeAccess(access), where, other,
                        remedyFor(earlier, access)),
          note};
}

void RaceCheck::report(const Access &earlier, Address address) const {
  const Site &other = core.launch.code.sites[earlier.site];
  if (!core.launch.awaitTurn(core.cluster) || !core.cluster.checker->isNewConflict(site, other))
    return;
  auto [kind, message, note] = explain(earlier, address);
  core.launch.report(core, site, kind, message, &other, note);
}

} // namespace pto::sim
