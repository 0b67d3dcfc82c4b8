// A core's write-back cache for scalar loads and stores of GM. It is not coherent, and never evicts by
// itself.
#pragma once

#include "Checks/History.h"

namespace pto::sim {

constexpr unsigned lineBytes = 64;
constexpr uint64_t lineOf(uint64_t address) { return address / lineBytes * lineBytes; }

/// A bit for each byte of the line that lies in the range, which must overlap it.
constexpr uint64_t bytesInLine(uint64_t line, uint64_t address, uint64_t bytes) {
  uint64_t first = std::max(line, address) - line, end = std::min(line + lineBytes, address + bytes) - line;
  return ~uint64_t{0} >> (lineBytes - (end - first)) << first;
}

struct CacheLine {
  uint64_t address = 0;
  /// Shorter than a line at the end of a buffer.
  llvm::MutableArrayRef<std::byte> memory;
  std::array<std::byte, lineBytes> data;
  uint64_t dirty = 0;

  // For the checks.
  uint64_t loaded = 0;
  unsigned outdatedLoads = 0;
  Access lastStore{};
};

class DataCache {
public:
  explicit DataCache(Core &core) : core(core) {}

  // The bytes lie within a buffer.
  void load(const Call &call, uint64_t address, std::byte *into, size_t bytes);
  void store(const Call &call, uint64_t address, const std::byte *from, size_t bytes);

  /// Writes dirty lines back, whole and at once, and drops them.
  void flushLine(uint64_t address);
  void flushAll(bool atExit);

  std::map<uint64_t, CacheLine> lines;

private:
  CacheLine &fetch(const Call &call, uint64_t address);
  using Position = std::map<uint64_t, CacheLine>::iterator;
  void flush(Position begin, Position end, bool atExit);

  Core &core;
};

} // namespace pto::sim
