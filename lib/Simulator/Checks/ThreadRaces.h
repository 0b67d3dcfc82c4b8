// Finds SIMT threads of one launch that touch the same bytes with no barrier between them.
#pragma once

#include "Machine.h"
#include "llvm/ADT/DenseMap.h"

namespace pto::sim {

class ThreadRaces {
public:
  /// `changes` is false for a write of what memory holds already: threads may all store one value.
  void check(const Call &call, Address address, size_t bytes, bool writes, bool changes, Path path);
  /// Ends the launch, and checks its plain GM accesses, joined into runs, against other pipes and cores.
  void finish(Core &core);

private:
  struct Touch {
    uint32_t site, barriers, serial;
    uint16_t thread;
    /// Of the word; 0 if there was none.
    uint8_t bytes;
    bool isAtomic;
  };
  /// The last write, and reads by the first and the latest of the threads.
  using Word = std::array<Touch, 3>;
  static constexpr unsigned wordBytes = 4, pageBytes = 1024;
  using Page = std::array<Word, pageBytes / wordBytes>;

  bool isOrdered(const Touch &earlier, const Touch &later) const;

  /// By address; GM and UB addresses differ.
  llvm::DenseMap<uint64_t, std::unique_ptr<Page>> pages;
  /// When each thread last used an atomic, which may be how it waits for another.
  llvm::DenseMap<unsigned, uint32_t> lastAtomic;
  uint32_t serial = 0;
};

} // namespace pto::sim
