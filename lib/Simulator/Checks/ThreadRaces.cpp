#include "Checks/ThreadRaces.h"

#include "Checks/Checker.h"
#include "Launch.h"
#include "llvm/Support/FormatVariadic.h"

#include <queue>

namespace pto::sim {

AtomicOrder::Event AtomicOrder::next(uint32_t releaser, unsigned thread, uint64_t address) const {
  auto find = [](const auto &map, uint64_t key) {
    auto found = map.find(key);
    return found == map.end() ? none : found->second;
  };
  return {releaser, {find(lastRelease, address), find(lastAcquire, thread)}};
}

void AtomicOrder::acquire(unsigned thread, uint64_t address) {
  Event event = next(none, thread, address);
  // A thread that polls learns nothing until there is another release.
  auto [release, earlier] = event.causes;
  if (release == none || (earlier != none && events[earlier].causes[0] == release))
    return;
  lastAcquire[thread] = now();
  events.push_back(event);
}

void AtomicOrder::release(unsigned thread, uint64_t address) {
  Event event = next(thread, thread, address);
  lastRelease[address] = now();
  events.push_back(event);
}

bool AtomicOrder::orders(unsigned earlier, uint32_t time, unsigned later) const {
  // Enough for a few atomics from every thread. A longer search gives up, and accuses nobody.
  constexpr unsigned longestSearch = 1 << 14;
  auto last = lastAcquire.find(later);
  if (last == lastAcquire.end())
    return false;
  // The latest event comes first, so the copies of one event come out together.
  std::priority_queue<uint32_t> pending;
  pending.push(last->second);
  uint32_t visited = none;
  for (unsigned steps = 0; !pending.empty() && pending.top() >= time; ++steps) {
    uint32_t index = pending.top();
    pending.pop();
    if (std::exchange(visited, index) == index)
      continue;
    if (events[index].releaser == earlier || steps >= longestSearch)
      return true;
    for (uint32_t cause : events[index].causes)
      if (cause != none)
        pending.push(cause);
  }
  return false;
}

void ThreadRaces::Page::refine(unsigned finer) {
  for (std::vector<Touch> &plane : planes) {
    std::vector<Touch> refined(plane.size() * grain / finer);
    for (auto [index, touch] : llvm::enumerate(refined))
      touch = plane[index * finer / grain];
    plane = std::move(refined);
  }
  grain = finer;
}

void ThreadRaces::Page::record(Plane plane, size_t index, Touch touch) {
  std::vector<Touch> *touches = &planes[plane];
  touches->resize(bytes / grain);
  if (unsigned first = (*touches)[index].thread; plane != Write && first && first != touch.thread)
    (++touches)->resize(bytes / grain);
  (*touches)[index] = touch;
}

void ThreadRaces::report(const Call &call, Address address, bool writes, Plane plane, Touch earlier) const {
  Launch &launch = call.core().launch;
  std::string access = llvm::formatv("{0} of thread {1}",
                                     plane == Write   ? "write"
                                     : plane < Atomic ? "read"
                                                      : "atomic",
                                     earlier.thread - 1);
  launch.report(
      call.core(), call.site(), "race",
      llvm::formatv("this {0} of {1} by thread {2} races with the {3}; put syncthreads between them",
                    writes ? "write" : "read", call.describe(address), call.thread.simtIndex, access),
      &launch.code.sites[earlier.site], "the " + access + " is here");
}

void ThreadRaces::check(const Call &call, Address address, size_t bytes, bool writes, bool changes,
                        Path path) {
  if (call.thread.simtBarriers > barriers) {
    barriers = call.thread.simtBarriers;
    pages.clear();
    atomics = {};
  }
  unsigned thread = call.thread.simtIndex;
  bool isAtomic = path == Path::Atomic;
  if (isAtomic && !writes && call.site().hasUsedResult)
    atomics.acquire(thread, address.offset);
  Touch touch{std::min<uint64_t>(call.site().id, llvm::maxUIntN(siteBits)),
              std::min<uint64_t>(atomics.now(), llvm::maxUIntN(timeBits)), thread + 1};
  // The planes before this one hold what the access conflicts with.
  Plane harmless = !writes ? Read : !changes ? Write : isAtomic ? Atomic : planeCount;
  for (uint64_t at = address.offset, end = at + bytes; at < end;) {
    std::unique_ptr<Page> &page = pages[at / Page::bytes];
    if (!page)
      page = std::make_unique<Page>();
    if (unsigned grain = llvm::MinAlign(address.offset | bytes, page->grain); grain < page->grain)
      page->refine(grain);
    size_t index = at % Page::bytes / page->grain;
    for (Plane plane : {Write, Read, OtherRead, Atomic, OtherAtomic}) {
      bool conflicts = plane < harmless || (plane >= Atomic && !writes && !isAtomic);
      if (!conflicts || page->planes[plane].empty())
        continue;
      Touch earlier = page->planes[plane][index];
      if (earlier.thread && earlier.thread != touch.thread &&
          !atomics.orders(earlier.thread - 1, earlier.time, thread))
        report(call, address, writes, plane, earlier);
    }
    // An atomic that changes nothing, as a poll does, can meet any read.
    if (!isAtomic || changes)
      page->record(isAtomic ? Atomic : writes ? Write : Read, index, touch);
    at += page->grain;
  }
  if (isAtomic && writes && call.core().launch.code.usesResultOfAtomic)
    atomics.release(thread, address.offset);
}

void ThreadRaces::checkRun(Core &core, const Site &site, GlobalRun &run) {
  if (run.begin != run.end)
    RaceCheck(core, site, Pipe::V, run.writes ? Access::Writes : 0)
        .checkGlobal(run.begin, run.end - run.begin);
  run = {};
}

void ThreadRaces::queueGlobal(const Call &call, uint64_t address, size_t bytes, bool writes) {
  GlobalRun &run = globalRuns[&call.site()];
  if (address < run.begin || address > run.end || run.writes != writes) {
    checkRun(call.core(), call.site(), run);
    run = {address, address, writes};
  }
  run.end = std::max(run.end, address + bytes);
}

void ThreadRaces::flushGlobal(Core &core) {
  for (auto &[site, run] : globalRuns)
    checkRun(core, *site, run);
  globalRuns.clear();
}

void ThreadRaces::finish(Core &core) {
  flushGlobal(core);
  *this = {};
}

} // namespace pto::sim
