// Notices cores that poll for something that no core will ever change.
#pragma once

#include "Machine.h"

namespace pto::sim {

class SpinDetector {
public:
  /// Call it after each round. True if every core has ended, waits, or keeps coming back to the same state.
  bool areAllStuck(llvm::ArrayRef<std::unique_ptr<Cluster>> clusters);

private:
  /// Brent's cycle detection: the state at a power of two of rounds is compared with the later ones.
  struct Trail {
    const Instruction *next = nullptr;
    std::vector<std::byte> frame;
    uint64_t ctrl = 0, rounds = 0, repeats = 0;
  };
  bool isSpinning(const Core &core);

  std::pair<unsigned, uint64_t> lastChange;
  std::map<const Core *, Trail> trails;
};

} // namespace pto::sim
