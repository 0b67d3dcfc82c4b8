#include "Checks/RunAhead.h"

#include "Checks/Checker.h"
#include "Launch.h"
#include "llvm/Support/SaveAndRestore.h"

namespace pto::sim {

RunAhead::RunAhead(Cluster &cluster)
    : cluster(cluster),
      blockCountsBefore(cluster.blockCounts, cluster.blockCounts + cluster.launch.code.basicBlocks) {}

bool RunAhead::hasRoom() const {
  constexpr size_t mostBytes = 16 << 20, mostEntries = 1 << 17;
  return writtenData.size() < mostBytes && rows.size() + writes.size() + bytesRead.size() < mostEntries;
}

bool RunAhead::read(uint64_t address, size_t bytes) {
  if (isDiscarded || !hasRoom() || bytesWritten.meets(address, address + bytes))
    return false;
  bytesRead.add(address, address + bytes);
  return true;
}

void RunAhead::putOffWrite(uint64_t address, std::byte *host, const std::byte *data, size_t bytes) {
  bytesWritten.add(address, address + bytes);
  if (!writes.empty() && writes.back().address + writes.back().bytes == address)
    writes.back().bytes += bytes;
  else
    writes.push_back({address, host, bytes});
  writtenData.insert(writtenData.end(), data, data + bytes);
}

void RunAhead::putOffCheck(const RaceCheck &check, uint64_t address, uint64_t bytes) {
  uint64_t instruction = cluster.checker->instructions;
  if (checks.empty() || checks.back().instruction != instruction || checks.back().access != check.access) {
    checks.push_back({&check.core, check.access, check.clock, check.isPipeHeld(), instruction});
  } else if (Rows &last = rows.back(); last.bytes == bytes) {
    if (last.count == 1)
      last.stride = address - last.address;
    if (address == last.address + last.count * last.stride) {
      ++last.count;
      return;
    }
  }
  rows.push_back({address, bytes});
  checks.back().endOfRows = rows.size();
}

bool RunAhead::isValid() const { return !bytesRead.meets(cluster.launch.checks->written); }

void RunAhead::commit() {
  const std::byte *data = writtenData.data();
  for (const Write &write : writes) {
    std::memcpy(write.host, std::exchange(data, data + write.bytes), write.bytes);
    cluster.launch.checks->written.add(write.address, write.address + write.bytes);
  }
  size_t next = 0;
  for (const Check &check : checks) {
    llvm::SaveAndRestore instruction(cluster.checker->instructions, check.instruction);
    RaceCheck race(*check.core, check.access, check.clock, check.isPipeHeld);
    for (; next < check.endOfRows; ++next)
      for (uint64_t row = 0; row < rows[next].count; ++row)
        race.checkGlobal(rows[next].address + row * rows[next].stride, rows[next].bytes);
  }
}

void RunAhead::undo() { llvm::copy(blockCountsBefore, cluster.blockCounts); }

} // namespace pto::sim
