// How long the banks of UB take for a strided access, a gather or a scatter.
#pragma once

#include "llvm/ADT/SmallVector.h"

namespace pto::sim {

class Banks {
public:
  /// One element or block of the access.
  void add(uint64_t address, unsigned bytes);
  /// The cycles for all that was added since the last call.
  unsigned takeCycles(bool isWrite) { return words.empty() ? 0 : countCycles(isWrite); }

private:
  unsigned countCycles(bool isWrite);

  /// Addresses, in units of a sub-bank's width.
  llvm::SmallVector<uint64_t, 0> words;
};

} // namespace pto::sim
