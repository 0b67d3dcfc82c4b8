// From the sums of a run to its profile.
#include "Timing/Estimate.h"
#include "pto/Target/Rates.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/STLExtras.h"

#include <set>

namespace pto::sim {
namespace {

template <typename T> std::vector<T> costliestFirst(std::vector<T> items) {
  llvm::sort(items, [](const T &a, const T &b) {
    return std::tie(b.cycles, a.location.file, a.location.line) <
           std::tie(a.cycles, b.location.file, b.location.line);
  });
  return items;
}

/// Adds up the instructions of each line and pipe, and keeps the lines in the order in which they come.
class LineSums {
public:
  void add(const Location &where, const Site &site, uint64_t instructions, uint64_t shares) {
    Profile::Line &line = lines[{where.file, where.line, site.pipe, site.scope != 0}];
    line.location = {where.file, where.line};
    line.pipe = shortNameOf(site.pipe);
    line.isInScope = site.scope != 0;
    line.isCalibrated = line.isInScope || isCalibratedOutsideScopes(site.pipe);
    line.instructions += instructions;
    line.cycles += shares;
    if (!llvm::is_contained(line.mnemonics, mnemonicOf(site)))
      line.mnemonics.push_back(mnemonicOf(site).str());
  }

  std::vector<Profile::Line> take() {
    std::vector<Profile::Line> taken;
    for (Profile::Line &line : llvm::make_second_range(lines)) {
      line.cycles = llvm::divideNearest(line.cycles, sharesPerCycle);
      taken.push_back(std::move(line));
    }
    return taken;
  }

private:
  using Key = std::tuple<std::string, unsigned, Pipe, bool>;
  llvm::MapVector<Key, Profile::Line, std::map<Key, unsigned>> lines;
};

Profile::Scope summariseScope(const Estimate::Scope &scope, const Code &code) {
  constexpr llvm::StringLiteral names[ScopeCost::ResourceCount] = {"compute ports",
                                                                   "port 0",
                                                                   "special function units",
                                                                   "memory ports",
                                                                   "store port",
                                                                   "bank conflicts",
                                                                   "scalar arithmetic",
                                                                   "mem_bar",
                                                                   "spills",
                                                                   "loop set-up and branches",
                                                                   "start and drain"};
  const ScopeCost &cost = scope.cost;
  const uint64_t *busiest = llvm::max_element(cost.demand);
  auto resource = busiest - cost.demand.data();
  uint64_t busyCycles = std::min(*busiest / sharesPerCycle, cost.cycles);
  // A port is the limit when it is rarely idle. The rest is pure waiting.
  uint64_t percentToBound = resource >= ScopeCost::Barriers ? 35 : 65;
  LineSums chain;
  for (auto [site, cycles] : cost.longestChain)
    chain.add(code.sites[site].location(), code.sites[site], 1, cycles * sharesPerCycle);
  return {scope.first->location(),
          cost.runs,
          cost.cycles,
          cost.instructions,
          100 * busyCycles >= percentToBound * cost.cycles ? names[resource].str() : "dependent instructions",
          names[resource].str(),
          busyCycles,
          chain.take()};
}

Location lineOf(const Site *site) { return site ? Location{site->file.str(), site->line} : Location(); }

std::vector<Profile::Wait> summariseWaits(const Estimate &estimate) {
  std::map<std::array<std::string, 4>, Profile::Wait> byLine;
  for (const auto &[key, sum] : estimate.waits) {
    auto [site, pipe, work, otherPipe] = key;
    Profile::Wait wait{lineOf(site), lineOf(work), shortNameOf(pipe).str(), shortNameOf(otherPipe).str()};
    Profile::Wait &total =
        byLine.try_emplace({wait.location.str(), wait.otherLocation.str(), wait.pipe, wait.otherPipe}, wait)
            .first->second;
    total.count += sum.count;
    total.cycles += sum.cycles;
  }
  auto waits = llvm::make_second_range(byLine);
  return costliestFirst(std::vector<Profile::Wait>(waits.begin(), waits.end()));
}

std::string nameOfEnd(Space space) { return space == Space::Stack ? "registers" : nameOf(space).str(); }

} // namespace

void Estimate::addRoofline(Profile &profile, llvm::ArrayRef<uint64_t> blockCounts) const {
  for (auto [ends, bytes] : transfers) {
    profile.transfers.push_back({nameOfEnd(ends.first), nameOfEnd(ends.second), bytes});
    profile.globalBytes += ends.first == Space::GM || ends.second == Space::GM ? bytes : 0;
  }
  std::ranges::sort(profile.transfers, std::greater(), &Profile::Transfer::bytes);
  unsigned blocks = queue.blocksBeside(0), cubes = entry.cube ? blocks : 0,
           vectors = !entry.vector ? 0
                     : entry.cube  ? chip::vectorCoresPerBlock * blocks
                                   : blocks;
  // Each core can read and write at once.
  profile.peakGlobalBytesPerCycle =
      std::min(chip::globalReadBytesPerCycle, 2 * (cubes + vectors) * chip::globalLineBytes);
  if (cubeCycles)
    profile.arithmetic.push_back(
        {"cube", cubeOperations,
         static_cast<double>(cubeOperations * cubes) / static_cast<double>(cubeCycles)});
  uint64_t instructions = 0, lanes = 0;
  for (const Site &site : code.sites)
    if (const SiteInfo &info = infoOf(site);
        site.scope && info.role == SiteInfo::Role::Vector && info.operation.timing.isCompute()) {
      instructions += blockCounts[site.basicBlock];
      lanes += blockCounts[site.basicBlock] * 8 * vectorBytes / timedBitsOf(site);
    }
  if (instructions)
    profile.arithmetic.push_back({"vector", lanes,
                                  static_cast<double>(lanes * vector_unit::computePorts * vectors) /
                                      static_cast<double>(instructions)});
}

Profile Estimate::summarise(llvm::ArrayRef<uint64_t> blockCounts) const {
  Profile profile{.kernel = kernel.name,
                  .blocks = options.blocks,
                  .kernelCycles = queue.cycles(),
                  .waits = summariseWaits(*this)};
  for (auto [pipe, cycles] : llvm::zip_equal(chip::pipes, queue.busiestPipes()))
    profile.pipeCycles.emplace_back(shortNameOf(pipe), cycles);
  for (const Scope &scope : scopes)
    if (scope.cost.runs)
      profile.scopes.push_back(summariseScope(scope, code));
  profile.scopes = costliestFirst(std::move(profile.scopes));

  LineSums lines, callers;
  const Site inThreads{.pipe = Pipe::V};
  std::set<std::tuple<Space, uint64_t, uint64_t, llvm::StringRef>> listed;
  for (const Site &site : code.sites) {
    uint64_t threadSteps = threadStepsBySite[site.id];
    if (!sharesBySite[site.id] && !threadSteps)
      continue;
    uint64_t shares = sharesBySite[site.id] + threadSteps * sharesPerCycle / threadStepsPerCycle;
    const Site &kind = threadSteps ? inThreads : site;
    lines.add(site.location(), kind, blockCounts[site.basicBlock], shares);
    for (const Location &caller : site.callers)
      callers.add(caller, kind, blockCounts[site.basicBlock], shares);
    for (const NamedBuffer &buffer : site.buffers)
      if (listed.emplace(buffer.memory, buffer.address, buffer.bytes, buffer.name).second)
        profile.buffers.emplace_back(buffer, lineOf(&site));
  }
  profile.lines = costliestFirst(lines.take());
  profile.callers = costliestFirst(callers.take());
  addRoofline(profile, blockCounts);
  profile.timeline = timeline.trace;
  return profile;
}

double microsecondsOf(uint64_t cycles) { return static_cast<double>(cycles) / chip::cyclesPerMicrosecond; }

llvm::StringRef Profile::bound() const {
  const auto &[pipe, cycles] = *llvm::max_element(pipeCycles, llvm::less_second());
  return 100 * cycles >= 65 * kernelCycles ? llvm::StringRef(pipe) : "waits";
}

} // namespace pto::sim
