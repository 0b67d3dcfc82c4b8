// The cycle estimate of one launch: how its instructions are timed, and what its cores add up to.
#pragma once

#include "Machine.h"
#include "Timing/BlockQueue.h"
#include "Timing/IssueModel.h"
#include "Timing/Work.h"
#include "pto/Simulator/Profile.h"

namespace pto::sim {

/// A guess, as no figure is public.
constexpr uint64_t threadStepsPerCycle = 32;

llvm::StringRef mnemonicOf(const Site &site);
/// Such as "MTE2".
inline llvm::StringRef shortNameOf(Pipe pipe) { return nameOf(pipe).rsplit('_').second; }
/// What the vector pipe does outside scopes is SIMT work, sorting and copying within UB.
inline bool isCalibratedOutsideScopes(Pipe pipe) { return pipe != Pipe::V; }
/// The width of lanes that a vector instruction is timed with.
unsigned timedBitsOf(const Site &site);

class Estimate {
public:
  Estimate(const Launch &launch, unsigned residentBlocks);

  struct SiteInfo {
    enum class Role : uint8_t { Scalar, Vector, MemoryBarrier };
    /// Instructions that the loader adds may share its site, and come before it.
    const Instruction *instruction = nullptr;
    Role role = Role::Scalar;
    VectorOperation operation;
  };
  const SiteInfo &infoOf(const Site &site) const { return sites[site.id]; }
  /// The launch's mutex guards it.
  BlockQueue queue;

  /// Whether there is a profile or a trace. Then all cores run on one host thread, and may use what follows.
  bool isDetailed() const { return !scopes.empty(); }
  enum class Activity : uint8_t { Scope, Work, Wait };
  /// Cores are added in the order of their blocks.
  uint32_t addCore(const std::string &name, unsigned block);
  /// `start` counts from the start of the core's block.
  void addEvent(uint32_t core, Pipe pipe, const Site &site, Activity activity, uint64_t start,
                uint64_t cycles);

  struct Scope {
    const Site *first = nullptr;
    ScopeCost cost;
  };
  /// By `Site::scope`, and by `Site::id`.
  std::vector<Scope> scopes;
  std::vector<uint64_t> sharesBySite;
  /// How often SIMT threads have run each site.
  std::vector<uint64_t> threadStepsBySite;
  struct Waiting {
    uint64_t count = 0, cycles = 0;
    void operator+=(Waiting more) { *this = {count + more.count, cycles + more.cycles}; }
  };
  /// By the wait and its pipe, and the work that it waits for and that one's pipe.
  std::map<std::tuple<const Site *, Pipe, const Site *, Pipe>, Waiting> waits;
  /// Bytes, by their source and destination. The stack stands for registers.
  std::map<std::pair<Space, Space>, uint64_t> transfers;
  uint64_t cubeOperations = 0, cubeCycles = 0;

  void addTo(RunResult &result, llvm::ArrayRef<uint64_t> blockCounts);

private:
  struct Recording {
    size_t mostEvents = 0;
    Trace trace;
    std::map<std::pair<uint32_t, Activity>, uint32_t> activities;

    void add(Trace::Event event, Pipe pipe, const Site &site, Activity activity);
  };

  Profile summarise(llvm::ArrayRef<uint64_t> blockCounts) const;
  void addRoofline(Profile &profile, llvm::ArrayRef<uint64_t> blockCounts) const;

  const Code &code;
  const Kernel &kernel;
  const Entry &entry;
  const RunOptions &options;
  std::vector<SiteInfo> sites;
  /// Of all cores for a trace, and of block 0 for a profile.
  Recording whole{Trace::mostEvents}, timeline{30'000};
  std::vector<unsigned> blockOfCore;
};

} // namespace pto::sim
