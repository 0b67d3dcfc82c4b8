// The cycle estimate of one launch: how its instructions are timed, and what its cores add up to.
#pragma once

#include "Timing/BlockQueue.h"
#include "Timing/IssueModel.h"
#include "pto/Simulator/Profile.h"

#include <atomic>

namespace pto::sim {

class Estimate {
public:
  Estimate(const Code &code, const RunOptions &options, unsigned residentBlocks);

  struct SiteInfo {
    enum class Role : uint8_t { Scalar, Vector, MemoryBarrier };
    /// Instructions that the loader adds may share its site, and come before it.
    const Instruction *instruction = nullptr;
    Role role = Role::Scalar;
    VectorOperation operation;
  };
  const SiteInfo &infoOf(const Site &site) const { return sites[site.id]; }

  /// Whether there is a profile or a trace. Then all cores run on one host thread, and may use what follows.
  bool isDetailed() const { return !scopes.empty(); }
  enum class Activity : uint8_t { Scope, Work, Wait };
  uint32_t addCore(std::string name, unsigned block);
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
  std::atomic<uint64_t> vectorCycles = 0;
  /// The launch's mutex guards it.
  BlockQueue queue;

  void addTo(RunResult &result, llvm::ArrayRef<uint64_t> blockCounts);

private:
  std::vector<Profile::Scope> summariseScopes() const;
  std::vector<Profile::Line> summariseLines(llvm::ArrayRef<uint64_t> blockCounts) const;

  const Code &code;
  const RunOptions &options;
  std::vector<SiteInfo> sites;
  std::shared_ptr<Trace> trace;
  /// For each core of the trace.
  std::vector<unsigned> blockOfCore;
  std::map<std::pair<uint32_t, Activity>, uint32_t> activities;
};

} // namespace pto::sim
