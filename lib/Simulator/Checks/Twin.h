// Decides whether doubtful data matters: bytes that were never written, that a load took in a race or from
// outside its buffer, or that the hardware leaves undefined.
//
// From the first such read on, a cluster runs each instruction twice: for real, and on a twin of its frames,
// registers and local memories in which those bytes hold other values. Where the two write different data to
// GM or branch differently, the doubtful data got there. Lanes that are masked off or overwritten make no
// difference, and no instruction needs a rule of its own.
#pragma once

#include "Checks/Races.h"
#include "llvm/ADT/MapVector.h"

namespace pto::sim {

class Twin {
public:
  explicit Twin(Cluster &cluster) : cluster(cluster) {}

  bool exists() const { return born; }
  /// Whether the current instruction is the twin's.
  bool isRunning() const { return running; }
  Storage &memory(Space space, unsigned subBlock);
  Registers &registersOf(const Core &core) {
    return registers[core.kind == CoreKind::Cube ? 0 : 1 + core.subBlock];
  }

  /// `depth` is how far into the access the doubtful byte lies. At 0 the access leads: it is no mere
  /// over-read.
  void noteUnwritten(const Site &site, Address address, size_t depth);
  /// The read, and the access that it races with, if any.
  using Sites = std::pair<const Site *, const Site *>;
  /// The read should not take `bytes` of the block at `start`. `explain` gives the finding, in case it
  /// matters.
  void noteDoubt(const Core &core, Sites sites, uint64_t start, uint32_t bytes, bool leads,
                 llvm::function_ref<Explanation()> explain);

  /// The current instruction gives a result that the hardware leaves open, and its twin will give another.
  void noteUndefined(const Site &site, llvm::StringLiteral cause);

  /// Changes the doubtful bytes among those that the twin has just read.
  void disturb(const Thread &thread, Address from, std::byte *data, size_t bytes) const;
  void noteGlobalWrite(uint64_t address, const std::byte *data, size_t bytes);
  /// Runs the twin of the instruction that has just run.
  void repeat(const Call &call);
  /// For a branch on the first operand.
  void checkCondition(const Call &call);

  /// Whether the current instruction has a twin. Control instructions have none.
  bool covers = false;

private:
  void beBorn();
  void compareGlobalWrites(const Call &call);
  void blame(const Call &call, const llvm::Twine &effect, bool readsItself);

  Cluster &cluster;
  bool born = false, running = false;
  std::array<Storage, spaceCount + 1> memories;
  std::array<Registers, 3> registers;

  struct UnwrittenRead {
    const Site *site = nullptr;
    Address address{};
    bool leads = false;
    /// Where the byte would lie among those that its instruction copies to GM.
    size_t position = 0;
  };
  /// The latest of each sort among earlier instructions, and the first of the current one.
  UnwrittenRead leadingRead, anyRead, currentRead;
  struct UndefinedResult {
    const Site *site = nullptr;
    llvm::StringRef cause;
  };
  UndefinedResult lastUndefined;
  struct Doubt {
    const Core *core;
    Explanation explanation;
    bool leads;
  };
  llvm::MapVector<Sites, Doubt> doubts;
  std::vector<std::pair<uint64_t, uint32_t>> doubtfulBlocks;

  /// What the current instruction wrote to GM, for real and in the twin.
  struct WriteLog {
    std::vector<std::pair<uint64_t, size_t>> ranges;
    std::vector<std::byte> data;
  };
  std::array<WriteLog, 2> logs;
};

} // namespace pto::sim
