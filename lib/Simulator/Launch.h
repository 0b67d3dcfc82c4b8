// One run of a kernel: its global memory, its findings, and the scheduling of its blocks.
#pragma once

#include "Machine.h"
#include "ProgressLine.h"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <random>

namespace pto::sim {

class DebugHost;
class Estimate;
struct GlobalChecks;
struct Rendezvous;

/// How much of UB a vector core's `kernel`, which may be null, has to itself. It is less if that launches
/// threads.
uint64_t usableUBBytesOf(const Function *kernel);

class Launch {
public:
  /// `arguments` are the bits of the kernel's parameters, for one rank after another.
  Launch(const Code &code, size_t kernelIndex, const RunOptions &options, std::vector<uint64_t> arguments);
  ~Launch();

  RunResult run();

  /// Counts a repeat of the same kind at the same sites, and otherwise records a finding. `other` gets the
  /// note.
  void report(const Core &core, const Site &site, llvm::StringRef kind, const llvm::Twine &message,
              const Site *other = nullptr, const llvm::Twine &note = {});
  /// Stops this block and all later ones.
  void fail(const Core &core, const Site &site, llvm::StringRef kind, const llvm::Twine &message,
            std::vector<Note> notes = {});
  bool isStopped(unsigned block) const { return block >= stopFrom; }

  /// Whether no lower block runs on another host thread.
  bool hasTurn(unsigned block) const { return !onHostThreads || lowestUnfinished == block; }
  /// Waits for that, so that what follows happens in block order. False if the block has run ahead in vain,
  /// and must change nothing.
  bool awaitTurn(Cluster &cluster);
  /// The GM address of the byte that has `address` on the host. Any other address stays as it is.
  uint64_t fromHost(uint64_t address) const;
  /// Counts `steps` and polls the caller. Returns the length of the next time slice.
  int64_t nextSlice(const Core &core, const Site &site, uint64_t steps);
  /// Such as "UB address 0x40" or "byte 64 of buffer 'x'". `site` may know which buffer on the chip is there.
  std::string describe(Address address, const Site *site = nullptr) const;

  const Code &code;
  const Kernel &kernel;
  const Entry &entry;
  const RunOptions &options;
  const std::vector<uint64_t> arguments;
  const unsigned blocksInRank = options.blocks / options.ranks;
  const uint64_t usableUBBytes = usableUBBytesOf(entry.vector);
  /// The program's globals, the caller's buffers, and then those for print and the PMU.
  std::vector<Buffer> buffers;
  /// The cross-core signals that wait for all blocks.
  std::unique_ptr<Rendezvous> rendezvous;
  /// Null in an unchecked run.
  std::unique_ptr<GlobalChecks> checks;
  /// Null unless cycles are estimated.
  std::unique_ptr<Estimate> estimate;
  /// Null unless the program prints, or reads the PMU or the system counter.
  std::unique_ptr<DebugHost> debugHost;

private:
  using Clusters = std::vector<std::unique_ptr<Cluster>>;
  void runBlocks(unsigned residentBlocks);
  void runBlocksOnThreads(unsigned threads);
  unsigned hostThreadCount() const;
  std::unique_ptr<Cluster> start(unsigned block, uint64_t *counts);
  void discard(Clusters &clusters);
  void markFinished(unsigned block);
  bool runRound(const Clusters &clusters);
  static bool stopStalling(const Clusters &clusters);
  void reportDeadlock(const Clusters &clusters);
  void retire(const Cluster &cluster);
  bool poll();
  Finding makeFinding(const Core &core, const Site &site, llvm::StringRef kind,
                      const llvm::Twine &message) const;

  std::vector<std::vector<std::byte>> globals;
  /// Numbers of `buffers`, by their addresses on the host.
  std::map<uint64_t, size_t> buffersOnHost;
  ProgressLine progressLine;
  std::mt19937_64 random;
  bool onHostThreads = false;
  std::chrono::steady_clock::time_point nextPoll;
  std::atomic<unsigned> nextBlock = 0, finishedBlocks = 0, stopFrom;
  std::atomic<uint64_t> steps = 0;

  struct Record {
    /// The block, and then the time.
    std::pair<unsigned, uint64_t> order;
    Finding finding;
    /// Where it is in the source, and where the other access of a race is.
    std::string places;
  };
  std::mutex mutex;
  std::condition_variable blockFinished;
  std::vector<bool> isFinished;
  std::atomic<unsigned> lowestUnfinished = 0;
  std::map<std::tuple<const Site *, const Site *, std::string>, Record> records;
  uint64_t reports = 0;
  std::optional<Finding> failure;
  std::vector<uint64_t> blockCounts;
};

} // namespace pto::sim
