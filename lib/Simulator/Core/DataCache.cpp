#include "Core/DataCache.h"

#include "Checks/Checker.h"
#include "Checks/Coherence.h"
#include "Debug/Host.h"
#include "Launch.h"

namespace pto::sim {
namespace {

/// Calls `use(address, bytes done, bytes)` for the part of the range in each line.
template <typename F> void forEachLinePart(uint64_t address, size_t bytes, F use) {
  for (size_t done = 0, part = 0; done < bytes; done += part) {
    part = std::min<size_t>(bytes - done, lineBytes - (address + done) % lineBytes);
    use(address + done, done, part);
  }
}

} // namespace

CacheLine &DataCache::fetch(const Call &call, uint64_t address) {
  CacheLine &line = lines[lineOf(address)];
  if (!line.address) {
    uint64_t buffer = nearestBuffer(address);
    line.address = lineOf(address);
    line.memory = core.launch.buffers[buffer]
                      .bytes.drop_front(line.address - addressOfBuffer(buffer))
                      .take_front(lineBytes);
    llvm::copy(line.memory, line.data.begin());
    if (DebugHost *host = core.launch.debugHost.get())
      host->noteCacheMiss(call);
  }
  return line;
}

void DataCache::load(const Call &call, uint64_t address, std::byte *into, size_t bytes) {
  forEachLinePart(address, bytes, [&](uint64_t at, size_t done, size_t part) {
    CacheLine &line = fetch(call, at);
    if (core.cluster.checker && !core.cluster.checker->twin.isRunning())
      checkCachedLoad(call, line, at, part);
    std::memcpy(into + done, &line.data[at % lineBytes], part);
  });
}

void DataCache::store(const Call &call, uint64_t address, const std::byte *from, size_t bytes) {
  forEachLinePart(address, bytes, [&](uint64_t at, size_t done, size_t part) {
    CacheLine &line = fetch(call, at);
    if (core.cluster.checker)
      noteCachedStore(call, line);
    std::memcpy(&line.data[at % lineBytes], from + done, part);
    line.dirty |= bytesInLine(line.address, at, part);
  });
}

void DataCache::flushLine(uint64_t address) {
  auto [begin, end] = lines.equal_range(lineOf(core.launch.fromHost(address)));
  flush(begin, end, false);
}

void DataCache::flushAll(bool atExit) { flush(lines.begin(), lines.end(), atExit); }

void DataCache::flush(Position begin, Position end, bool atExit) {
  auto dirtyLines = llvm::make_filter_range(llvm::make_second_range(llvm::make_range(begin, end)),
                                            [](const CacheLine &line) { return line.dirty != 0; });
  uint32_t time = core.order ? core.order->now[PipeOrder::immediateIndex] : 0;
  for (const CacheLine &line : dirtyLines) {
    if (core.order)
      checkWriteBack(core, line, atExit);
    std::memcpy(line.memory.data(), line.data.data(), line.memory.size());
    ++core.changes;
  }
  if (core.order && !atExit)
    for (const CacheLine &line : dirtyLines) {
      GlobalChecks::Publication &publication =
          publish(core, Pipe::S, line.address, line.dirty, /*isAtomic=*/false);
      publication.store = line.lastStore;
      publication.time = time;
    }
  lines.erase(begin, end);
}

} // namespace pto::sim
