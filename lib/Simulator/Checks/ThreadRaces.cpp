#include "Checks/ThreadRaces.h"

#include "Checks/Checker.h"
#include "Launch.h"
#include "llvm/Support/FormatVariadic.h"

namespace pto::sim {

bool ThreadRaces::isOrdered(const Touch &earlier, const Touch &later) const {
  return earlier.thread == later.thread || earlier.barriers != later.barriers ||
         (earlier.isAtomic && later.isAtomic) ||
         (lastAtomic.lookup(earlier.thread) > earlier.serial &&
          lastAtomic.lookup(later.thread) > earlier.serial);
}

void ThreadRaces::check(const Call &call, Address address, size_t bytes, bool writes, bool changes,
                        Path path) {
  Touch touch{call.site().id,
              call.thread.simtBarriers,
              ++serial,
              static_cast<uint16_t>(call.thread.simtIndex),
              0,
              path == Path::Atomic};
  for (uint64_t at = address.offset, end = at + bytes; at < end;
       at = at / wordBytes * wordBytes + wordBytes) {
    std::unique_ptr<Page> &page = pages[at / pageBytes];
    if (!page)
      page = std::make_unique<Page>();
    auto &[write, firstRead, lastRead] = (*page)[at % pageBytes / wordBytes];
    touch.bytes = (0xF >> (wordBytes - std::min<uint64_t>(end - at, wordBytes))) << at % wordBytes & 0xF;
    for (const Touch *earlier : {&write, &firstRead, &lastRead}) {
      bool conflicts = writes ? changes : earlier == &write;
      if (!conflicts || !(earlier->bytes & touch.bytes) || isOrdered(*earlier, touch))
        continue;
      const Site &other = call.core().launch.code.sites[earlier->site];
      std::string access =
          llvm::formatv("{0} of thread {1}", earlier == &write ? "write" : "read", earlier->thread);
      call.core().launch.report(
          call.core(), call.site(), "race",
          llvm::formatv("this {0} of {1} by thread {2} races with the {3}; put syncthreads between them",
                        writes ? "write" : "read", call.describe(address), touch.thread, access),
          &other, "the " + access + " is here");
    }
    Touch &slot = writes                                                    ? write
                  : firstRead.bytes && firstRead.barriers == touch.barriers ? lastRead
                                                                            : firstRead;
    slot = touch;
  }
  if (touch.isAtomic)
    lastAtomic[touch.thread] = ++serial;
}

void ThreadRaces::finish(Core &core) {
  std::vector<uint64_t> globalPages;
  for (const auto &[index, page] : pages)
    if (index * pageBytes >= addressOfBuffer(0))
      globalPages.push_back(index);
  llvm::sort(globalPages);
  for (bool writes : {false, true}) {
    uint64_t begin = 0, end = 0;
    uint32_t site = 0;
    auto flush = [&] {
      if (begin != end)
        RaceCheck(core, core.launch.code.sites[site], Pipe::V, writes ? Access::Writes : 0)
            .checkGlobal(begin, end - begin);
    };
    for (uint64_t index : globalPages)
      for (auto [position, word] : llvm::enumerate(*pages[index])) {
        const Touch &touch = word[!writes];
        if (!touch.bytes || touch.isAtomic)
          continue;
        uint64_t at = index * pageBytes + position * wordBytes + std::countr_zero(touch.bytes);
        if (at != end || touch.site != site) {
          flush();
          begin = at;
          site = touch.site;
        }
        end = at + std::popcount(touch.bytes);
      }
    flush();
  }
  *this = {};
}

} // namespace pto::sim
