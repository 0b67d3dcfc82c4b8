#include "Checks/Overruns.h"

#include "Checks/Checker.h"
#include "Launch.h"
#include "llvm/Support/FormatVariadic.h"

namespace pto::sim {
namespace {

/// Copies and vector stores work in whole blocks, so the rest of a buffer's last block belongs to it.
uint64_t endOf(const NamedBuffer &buffer) { return llvm::alignTo(buffer.address + buffer.bytes, blockBytes); }

uint64_t distanceTo(const NamedBuffer &buffer, uint64_t address) {
  // An address between two buffers has more likely run past the lower one.
  return address < buffer.address ? UINT32_MAX + buffer.address - address
                                  : address - std::min(address, endOf(buffer) - 1);
}

std::string explain(const NamedBuffer &buffer, uint64_t address, size_t bytes, bool writes) {
  return llvm::formatv("this {0} of {1} bytes at byte {2} of {3} goes outside its {4} bytes",
                       writes ? "write" : "read", bytes, static_cast<int64_t>(address - buffer.address),
                       buffer.name, buffer.bytes);
}

} // namespace

void checkOverrun(const Call &call, Address address, size_t bytes, bool writes) {
  uint64_t begin = address.offset, end = begin + bytes;
  const NamedBuffer *nearest = nullptr;
  for (const NamedBuffer &buffer : call.site().buffers) {
    if (buffer.memory != Space::UB || !(writes ? buffer.isWritten : buffer.isRead))
      continue;
    if (begin >= buffer.address && end <= endOf(buffer))
      return;
    if (!nearest || distanceTo(buffer, begin) < distanceTo(*nearest, begin))
      nearest = &buffer;
  }
  if (!nearest || call.site().isDebug)
    return;
  if (writes)
    return call.report("buffer-overrun", explain(*nearest, begin, bytes, writes));
  for (uint64_t start = llvm::alignDown(begin, blockBytes); start < end; start += blockBytes)
    if (start + blockBytes <= nearest->address || start >= endOf(*nearest))
      call.core().cluster.checker->twin.noteDoubt(
          call.core(), {&call.site(), nullptr}, start, bytesInBlock(start, begin, end),
          /*leads=*/start <= begin || !call.site().scope,
          [&] { return Explanation{"buffer-overrun", explain(*nearest, begin, bytes, writes)}; });
}

} // namespace pto::sim
