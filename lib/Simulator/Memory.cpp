// The one place through which instructions reach memory.
#include "Checks/Checker.h"
#include "Checks/RunAhead.h"
#include "Core/DataCache.h"
#include "Debug/Host.h"
#include "Launch.h"
#include "Timing/CoreTimer.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/FormatVariadic.h"

#include <algorithm>

namespace pto::sim {
namespace {

/// The part of an access that is in bounds: it leaves out the first `skipped` bytes.
struct Window {
  Address address;
  std::byte *host = nullptr;
  size_t skipped = 0, bytes = 0;
};

/// For an access that starts `start` bytes into `memory`, and does not fit.
[[gnu::cold, gnu::noinline]] Window clip(const Call &call, Address address,
                                         llvm::MutableArrayRef<std::byte> memory, int64_t start,
                                         int64_t length, bool isWrite) {
  auto size = static_cast<int64_t>(memory.size());
  bool wild =
      address.space == Space::GM && nearestBuffer(address.offset) >= call.core().launch.buffers.size();
  call.report("out-of-bounds",
              llvm::formatv("{0} of {1} bytes at {2} is outside {3}", isWrite ? "write" : "read", length,
                            call.describe(address),
                            wild ? "every buffer" : "its " + std::to_string(size) + " bytes"));
  if (start >= size || start <= -length)
    return {address};
  int64_t first = std::max<int64_t>(start, 0), last = std::min(start + length, size);
  return {address + (first - start), memory.data() + first, static_cast<size_t>(first - start),
          static_cast<size_t>(last - first)};
}

/// A load may run on into the reserved bytes, since it takes a whole register. Prints are staged there.
[[gnu::cold, gnu::noinline]] void checkReservedUB(const Call &call, Address address, size_t bytes,
                                                  bool isWrite) {
  uint64_t usable = call.core().launch.usableUBBytes;
  if (call.site().isDebug || (!isWrite && address.offset < usable))
    return;
  call.report("out-of-bounds",
              llvm::formatv("{0} of {1} bytes at {2} is outside the {3} KiB that a kernel {4}may use",
                            isWrite ? "write" : "read", bytes, call.describe(address),
                            usable / chip::kibibyte,
                            usable == chip::usableUBBytesWithSimt ? "with SIMT threads " : ""));
}

[[gnu::always_inline]] inline Window locate(const Call &call, Address address, size_t bytes, bool isWrite) {
  Core &core = call.core();
  // A pointer in the default address space may also be to a global.
  if (address.space == Space::Stack && nearestBuffer(address.offset) < core.launch.buffers.size())
    address.space = Space::GM;
  if (address.space == Space::GM && address.offset < addressOfBuffer(0))
    address.offset = core.launch.fromHost(address.offset);
  if (address.space == Space::UB && core.kind == CoreKind::Vector)
    address.subBlock = core.subBlock;

  if (core.timer && !call.isTwin())
    core.timer->noteAccess(call.site(), address, bytes, isWrite);

  llvm::MutableArrayRef<std::byte> memory;
  auto start = static_cast<int64_t>(address.offset);
  if (address.space == Space::Stack) {
    if (call.isTwin())
      call.thread.twinStack.resize(call.thread.stack.size());
    memory = call.isTwin() ? call.thread.twinStack : call.thread.stack;
  } else if (address.space != Space::GM) {
    Storage &storage = call.isTwin() ? core.cluster.checker->twin.memory(address.space, address.subBlock)
                                     : core.cluster.memory(address.space, address.subBlock);
    memory = {storage.data(), storage.size()};
  } else if (uint64_t index = nearestBuffer(address.offset); index < core.launch.buffers.size()) {
    const Buffer &buffer = core.launch.buffers[index];
    if (isWrite && buffer.readOnly) {
      call.report("read-only", "write to " + call.describe(address) + ", which is read-only");
      return {address};
    }
    memory = buffer.bytes;
    start -= static_cast<int64_t>(addressOfBuffer(index));
  }

  auto size = static_cast<int64_t>(memory.size()), length = static_cast<int64_t>(bytes);
  if (start < 0 || start > size - length)
    return clip(call, address, memory, start, length, isWrite);
  if (address.space == Space::UB && address.offset + bytes > core.launch.usableUBBytes)
    checkReservedUB(call, address, bytes, isWrite);
  return {address, memory.data() + start, 0, bytes};
}

/// Waits for the block's turn if this access to GM needs it. False if the block must leave GM alone.
bool mayReachGlobal(const Call &call, uint64_t address, size_t bytes, Path path, bool writes) {
  Cluster &cluster = call.core().cluster;
  bool needsTurn = path == Path::Atomic || (writes && path == Path::Scalar);
  if (RunAhead *ahead = cluster.ahead.get()) {
    if (path == Path::Scalar)
      needsTurn |= !ahead->read(lineOf(address), llvm::alignTo(address + bytes, lineBytes) - lineOf(address));
    // The checks of threads compare what is written with what was there.
    else if (!writes || call.thread.simt)
      needsTurn |= !ahead->read(address, bytes);
    needsTurn |= path == Path::Device || (writes && !ahead->write());
  }
  return !needsTurn || cluster.launch.awaitTurn(cluster);
}

} // namespace

void Call::readMemory(Address from, std::byte *into, size_t bytes, Path path) const {
  if (!bytes)
    return;
  auto [address, host, skipped, count] = locate(*this, from, bytes, false);
  if (count && address.space == Space::GM && !mayReachGlobal(*this, address.offset, count, path, false))
    count = 0;
  if (count != bytes)
    std::memset(into, 0, bytes);
  if (!count)
    return;
  into += skipped;
  if (address.space == Space::GM && path == Path::Scalar)
    return core().cache->load(*this, address.offset, into, count);
  std::memcpy(into, host, count);
  if (Checker *checker = core().cluster.checker.get(); checker && checker->twin.isRunning())
    checker->twin.disturb(thread, address, into, count);
  else if (checker && path != Path::Discarded)
    checker->access(*this, address, host, nullptr, count, path);
}

void Call::writeMemory(Address to, const std::byte *from, size_t bytes, Path path) const {
  if (!bytes)
    return;
  auto [address, host, skipped, count] = locate(*this, to, bytes, true);
  if (!count)
    return;
  from += skipped;
  bool isGlobal = address.space == Space::GM, isCached = isGlobal && path == Path::Scalar;
  if (isGlobal && !isTwin() && !mayReachGlobal(*this, address.offset, count, path, true))
    return;
  if (Checker *checker = core().cluster.checker.get()) {
    Twin &twin = checker->twin;
    if (const DebugHost *debugHost = core().launch.debugHost.get())
      debugHost->checkWrite(*this, address);
    // Looking at doubtful data is what a print is for.
    if (isGlobal && path != Path::Atomic && !site().isDebug)
      twin.noteGlobalWrite(address.offset, from, count);
    if (isGlobal && twin.isRunning())
      return;
    if (!isGlobal && address.space != Space::Stack && twin.exists() && !twin.covers)
      std::memcpy(twin.memory(address.space, address.subBlock).data() + address.offset, from, count);
    if (!isCached && !twin.isRunning())
      checker->access(*this, address, host, from, count, path);
  }
  if (RunAhead *ahead = core().cluster.ahead.get(); ahead && isGlobal)
    return ahead->putOffWrite(address.offset, host, from, count);
  if (isGlobal && core().launch.checks)
    core().launch.checks->written.add(address.offset, address.offset + count);
  if (isCached)
    core().cache->store(*this, address.offset, from, count);
  else
    std::memcpy(host, from, count);
}

void Call::copy(Address to, Address from, size_t bytes) const {
  ++core().changes;
  if (from.space != Space::UB && isDirect(to, bytes))
    return readMemory(from, core().ub + to.offset, bytes, Path::Direct);
  if (to.space != Space::UB && isDirect(from, bytes))
    return writeMemory(to, core().ub + from.offset, bytes, Path::Direct);
  llvm::SmallVector<std::byte, 16384> staged;
  staged.resize_for_overwrite(bytes);
  read(from, staged.data(), bytes);
  write(to, staged.data(), bytes);
}

void Call::reportMisaligned(Address address, unsigned alignment) const {
  report("misaligned", llvm::formatv("{0} is not aligned to {1} bytes", describe(address), alignment));
}

} // namespace pto::sim
