// Lets a block of a checked run start on a host thread before the lower blocks have finished.
//
// Such a block changes nothing that is shared: its writes to GM, and the checks of its GM accesses, are put
// off. When its turn comes they are made in order, unless a lower block has written what it read. Then it
// starts again. Either way the results and the findings are those of running one block after another.
#pragma once

#include "Checks/Races.h"

namespace pto::sim {

class RunAhead {
public:
  explicit RunAhead(Cluster &cluster);

  // These return false if the access needs the block's turn.
  bool read(uint64_t address, size_t bytes);
  bool write() const { return !isDiscarded && hasRoom(); }

  void putOffWrite(uint64_t address, std::byte *host, const std::byte *data, size_t bytes);
  void putOffCheck(const RaceCheck &check, uint64_t address, uint64_t bytes);

  /// Whether the block has read just what it would have read after the lower ones.
  bool isValid() const;
  void commit();
  /// Takes the block's work out of the statistics.
  void undo();

  /// It was not valid when its turn came, so it stops as soon as it can.
  bool isDiscarded = false;

private:
  bool hasRoom() const;

  Cluster &cluster;
  const std::vector<uint64_t> blockCountsBefore;
  ByteRanges bytesRead, bytesWritten;

  struct Write {
    uint64_t address;
    std::byte *host;
    size_t bytes;
  };
  std::vector<Write> writes;
  std::vector<std::byte> writtenData;

  /// One instruction's access, with the order that held when it ran.
  struct Check {
    Core *core;
    Access access;
    Clock clock;
    bool isPipeHeld;
    uint64_t instruction;
    /// Its `rows` end here.
    size_t endOfRows;
  };
  struct Rows {
    uint64_t address, bytes, count = 1, stride = 0;
  };
  std::vector<Check> checks;
  std::vector<Rows> rows;
};

} // namespace pto::sim
