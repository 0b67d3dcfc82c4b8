#include "Checks/Coherence.h"

#include "Launch.h"
#include "llvm/Support/FormatVariadic.h"

namespace pto::sim {
namespace {

/// The last write to the bytes that satisfies `matters`. A plain write stays on record under later flags.
std::optional<Access> findWrite(Launch &launch, uint64_t address, size_t bytes,
                                llvm::function_ref<bool(const Access &)> matters) {
  std::optional<Access> found;
  launch.checks->history.visit(address, address + bytes, [&](GlobalPast &past, uint64_t) {
    for (const Access &access : past.cell.slots)
      if (access.bytes && access.is(Access::Writes) && matters(access) &&
          (!found || access.is(Access::Synchronises) || !found->is(Access::Synchronises)))
        found = access;
  });
  return found;
}

/// The clean bytes that GM no longer holds.
uint64_t outdatedBytes(const CacheLine &line) {
  uint64_t outdated = 0;
  if (std::memcmp(line.data.data(), line.memory.data(), line.memory.size()) != 0)
    for (auto [index, byte] : llvm::enumerate(line.memory))
      outdated |= uint64_t{line.data[index] != byte} << index;
  return outdated & ~line.dirty;
}

void reportWith(const RaceCheck &check, llvm::StringRef kind, const llvm::Twine &message,
                const std::optional<Access> &write) {
  Launch &launch = check.core.launch;
  launch.report(check.core, check.site, kind, message, write ? &launch.code.sites[write->site] : nullptr,
                write ? "the write of " + PipeOrder::coreNameOf(write->agent) + " is here" : "");
}

std::string describeByte(const RaceCheck &check, uint64_t line, uint64_t bytes) {
  return check.core.launch.describe({Space::GM, line + std::countr_zero(bytes)});
}

} // namespace

GlobalChecks::Publication &publish(Core &core, Pipe pipe, uint64_t line, uint64_t bytes, bool isAtomic) {
  auto &publications = core.launch.checks->publications[line];
  Knowledge knowledge = core.order->send(pipe).share();
  for (GlobalChecks::Publication &earlier : publications) {
    if (isAtomic && (earlier.bytes & bytes))
      knowledge = merge(earlier.knowledge, knowledge);
    earlier.bytes &= ~bytes;
  }
  llvm::erase_if(publications, [](const GlobalChecks::Publication &earlier) { return !earlier.bytes; });
  return publications.emplace_back(GlobalChecks::Publication{bytes, std::move(knowledge)});
}

void learnFrom(const RaceCheck &read, uint64_t address, size_t bytes) {
  // If a lower block had written these bytes, one that runs ahead would start again.
  if (read.core.cluster.ahead)
    return;
  auto found = read.core.launch.checks->publications.find(lineOf(address));
  if (found == read.core.launch.checks->publications.end())
    return;
  for (const GlobalChecks::Publication &publication : found->second) {
    if (!(publication.bytes & bytesInLine(lineOf(address), address, bytes)))
      continue;
    if (std::optional<Access> writeBack = publication.store; writeBack && read.follows(*writeBack)) {
      writeBack->time = publication.time;
      if (!read.follows(*writeBack))
        reportWith(
            read, "missing-dcci",
            "this read of " + read.core.launch.describe({Space::GM, address}) +
                " may miss a store whose line is written back only after the signal that announces it; "
                "put its dcci first",
            publication.store);
    }
    read.core.order->receive(PipeOrder::pipeOf(read.access.agent), publication.knowledge);
  }
}

void checkUnpublished(const RaceCheck &check, uint64_t address, size_t bytes) {
  // Lower blocks will have written their lines back, and a store of its own would have taken its turn.
  if (check.core.cluster.ahead)
    return;
  const auto &dirtyLines = check.core.launch.checks->dirtyLines;
  bool writes = check.access.is(Access::Writes);
  for (auto at = dirtyLines.lower_bound(lineOf(address));
       at != dirtyLines.end() && at->first < address + bytes; ++at) {
    if (at->second == &check.core && check.access.is(Access::Scalar))
      continue;
    const CacheLine &line = at->second->cache->lines.at(at->first);
    if (uint64_t missed = line.dirty & bytesInLine(line.address, address, bytes);
        missed && check.follows(line.lastStore))
      reportWith(
          check, "missing-dcci",
          llvm::formatv("this {0} of {1} {2} a store that is still in the data cache; put a dcci after the "
                        "store, before any signal",
                        writes ? "write" : "read", describeByte(check, line.address, missed),
                        writes ? "will be undone by" : "misses"),
          line.lastStore);
  }
}

void checkCachedLoad(const Call &call, CacheLine &line, uint64_t address, size_t bytes) {
  RaceCheck read = RaceCheck::of(call, Space::GM, Path::Scalar, false);
  uint64_t wanted = bytesInLine(line.address, address, bytes) & ~line.dirty;
  if (!wanted)
    return;
  checkUnpublished(read, address, bytes);
  uint64_t outdated = outdatedBytes(line);
  if (wanted & ~std::exchange(line.loaded, line.loaded | wanted)) {
    read.checkGlobal(address, bytes);
    if (!outdated)
      learnFrom(read, address, bytes);
  }
  if (!(outdated & wanted) || !call.core().launch.awaitTurn(call.core().cluster))
    return;
  // A core that polls properly may see an old value once; one that keeps seeing it is not invalidating the
  // line.
  constexpr unsigned patience = 100;
  std::optional<Access> write =
      findWrite(call.core().launch, address, bytes, [](const Access &) { return true; });
  if ((write && read.follows(*write)) || ++line.outdatedLoads > patience)
    reportWith(read, "stale-read",
               "this load gets an old value of " + describeByte(read, line.address, outdated & wanted) +
                   " from the data cache; put a dcci before it",
               write);
}

void noteCachedStore(const Call &call, CacheLine &line) {
  line.lastStore = RaceCheck(call.core(), call.site(), Pipe::S, Access::Writes | Access::Synchronises).access;
  if (!line.dirty)
    call.core().launch.checks->dirtyLines.emplace(line.address, &call.core());
}

void checkWriteBack(Core &core, const CacheLine &line, bool atExit) {
  Launch &launch = core.launch;
  auto holder = launch.checks->dirtyLines.lower_bound(line.address);
  while (holder->second != &core)
    ++holder;
  launch.checks->dirtyLines.erase(holder);

  RaceCheck write(core, launch.code.sites[line.lastStore.site], Pipe::S,
                  Access::Writes | (atExit ? Access::AtExit : Access::Synchronises));
  std::optional<Access> rival =
      findWrite(launch, line.address, line.memory.size(), [&](const Access &earlier) {
        return earlier.agent / agentsPerCore != write.access.agent / agentsPerCore && !write.follows(earlier);
      });
  uint64_t outdated = outdatedBytes(line);
  if (!rival && outdated)
    rival =
        findWrite(launch, line.address + std::countr_zero(outdated), 1, [](const Access &) { return true; });
  if (rival || outdated)
    reportWith(write, "shared-line",
               llvm::formatv("this store is written back with its whole {0}-byte line, at {1}, over another "
                             "write to that line; "
                             "give each writer its own line, or use st_dev",
                             lineBytes, describeByte(write, line.address, 1)),
               rival);
  for (uint64_t rest = line.dirty; rest;) {
    unsigned first = std::countr_zero(rest), count = std::countr_one(rest >> first);
    write.checkGlobal(line.address + first, count);
    rest &= ~bytesInLine(line.address, line.address + first, count);
  }
}

} // namespace pto::sim
