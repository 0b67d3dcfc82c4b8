#include "Timing/Estimate.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringMap.h"

namespace pto::sim {
namespace {

llvm::StringRef withoutPrefix(llvm::StringRef intrinsic) {
  intrinsic.consume_front("llvm.hivm.");
  return intrinsic;
}

/// The other pipes' instructions need several words to tell them apart.
llvm::StringRef mnemonicOf(const Site &site) {
  llvm::StringRef name = withoutPrefix(site.intrinsic);
  if (name.empty())
    return "SIMT threads";
  return site.pipe == Pipe::V && name.front() >= 'a' ? name.split('.').first : name;
}

/// What the vector pipe does outside scopes is SIMT work, sorting and copying within UB.
bool isCalibratedOutsideScopes(Pipe pipe) { return pipe != Pipe::V; }

bool isRegister(char letter) { return letter == 'V' || letter == 'M' || letter == 'A'; }

vector_unit::Timing timingOf(const Site &site) {
  bool isNarrow = site.intrinsic.contains(".v128") || site.intrinsic.contains(".v256");
  return vector_unit::timingOf(mnemonicOf(site), isNarrow ? 16 : 32);
}

Estimate::SiteInfo describeTiming(const Instruction &instruction,
                                  llvm::StringMap<vector_unit::Timing> &timings) {
  using Role = Estimate::SiteInfo::Role;
  const Site &site = *instruction.site;
  if (site.intrinsic.empty() || site.pipe != Pipe::V)
    return {&instruction};
  if (withoutPrefix(site.intrinsic).starts_with("mem.bar."))
    return {&instruction, Role::MemoryBarrier};
  auto [known, isNew] = timings.try_emplace(site.intrinsic);
  if (isNew)
    known->second = timingOf(site);
  VectorOperation operation{known->second, site.id};
  auto [results, operands] = site.signature.split(':');
  for (auto [letter, slot] : llvm::zip(operands, instruction.args))
    if (isRegister(letter))
      operation.operands.push_back(slot);
  for (auto [letter, slot] : llvm::zip(results, instruction.results))
    if (isRegister(letter))
      operation.results.push_back({slot, letter == 'V', letter == 'M'});
  return {&instruction, Role::Vector, std::move(operation)};
}

Profile::Scope summarise(const Estimate::Scope &scope) {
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
  return {scope.first->location(),
          cost.runs,
          cost.cycles,
          cost.instructions,
          100 * busyCycles >= percentToBound * cost.cycles ? names[resource].str() : "dependent instructions",
          names[resource].str(),
          busyCycles};
}

template <typename T> std::vector<T> costliestFirst(std::vector<T> items) {
  llvm::sort(items, [](const T &a, const T &b) {
    return std::tie(b.cycles, a.location.file, a.location.line) <
           std::tie(a.cycles, b.location.file, b.location.line);
  });
  return items;
}

} // namespace

Estimate::Estimate(const Code &code, const RunOptions &options, unsigned residentBlocks)
    : queue(options.blocks, residentBlocks, options.trace), code(code), options(options),
      sites(code.sites.size()) {
  llvm::StringMap<vector_unit::Timing> timings;
  for (const Function &function : code.functions)
    for (const Instruction &instruction : function.instructions)
      sites[instruction.site->id] = describeTiming(instruction, timings);
  if (options.profile || options.trace) {
    scopes.resize(code.scopes.size());
    sharesBySite.resize(code.sites.size());
  }
  if (options.trace)
    trace = std::make_shared<Trace>();
}

uint32_t Estimate::addCore(std::string name, unsigned block) {
  if (!trace)
    return 0;
  blockOfCore.push_back(block);
  trace->cores.push_back(std::move(name));
  return trace->cores.size() - 1;
}

void Estimate::addEvent(uint32_t core, Pipe pipe, const Site &site, Activity activity, uint64_t start,
                        uint64_t cycles) {
  if (!trace)
    return;
  if (trace->events.size() == Trace::mostEvents) {
    ++trace->droppedEvents;
    return;
  }
  auto [position, isNew] = activities.try_emplace({site.id, activity}, trace->activities.size());
  bool isScope = activity == Activity::Scope, isWait = activity == Activity::Wait;
  if (isNew)
    trace->activities.push_back({isScope  ? "vector scope"
                                 : isWait ? "wait"
                                          : mnemonicOf(site).str(),
                                 site.location(), isScope || isCalibratedOutsideScopes(pipe), isWait});
  uint32_t pipeIndex = llvm::find(trace->pipes, nameOf(pipe)) - trace->pipes.begin();
  if (pipeIndex == trace->pipes.size())
    trace->pipes.push_back(nameOf(pipe).str());
  trace->events.push_back({core, pipeIndex, position->second, start, cycles});
}

std::vector<Profile::Scope> Estimate::summariseScopes() const {
  std::vector<Profile::Scope> summaries;
  for (const Scope &scope : scopes)
    if (scope.cost.runs)
      summaries.push_back(summarise(scope));
  return costliestFirst(std::move(summaries));
}

std::vector<Profile::Line> Estimate::summariseLines(llvm::ArrayRef<uint64_t> blockCounts) const {
  using Key = std::tuple<llvm::StringRef, unsigned, Pipe, bool>;
  llvm::MapVector<Key, Profile::Line, std::map<Key, unsigned>> byLine;
  for (const Site &site : code.sites) {
    if (!sharesBySite[site.id])
      continue;
    Profile::Line &line = byLine[{site.file, site.line, site.pipe, site.scope != 0}];
    line.location = {site.file.str(), site.line};
    line.pipe = nameOf(site.pipe);
    line.isInScope = site.scope != 0;
    line.isCalibrated = line.isInScope || isCalibratedOutsideScopes(site.pipe);
    line.instructions += blockCounts[site.basicBlock];
    line.cycles += sharesBySite[site.id];
    if (!llvm::is_contained(line.mnemonics, mnemonicOf(site)))
      line.mnemonics.push_back(mnemonicOf(site).str());
  }
  std::vector<Profile::Line> lines;
  for (auto &[key, line] : byLine) {
    line.cycles = (line.cycles + sharesPerCycle / 2) / sharesPerCycle;
    lines.push_back(std::move(line));
  }
  return costliestFirst(std::move(lines));
}

void Estimate::addTo(RunResult &result, llvm::ArrayRef<uint64_t> blockCounts) {
  result.statistics.vectorCycles = vectorCycles;
  result.statistics.kernelCycles = queue.cycles();
  std::vector<std::pair<std::string, uint64_t>> pipes;
  for (auto [pipe, cycles] : llvm::zip_equal(chip::pipes, queue.busiestPipes()))
    result.statistics.pipeCycles.insert(pipes.emplace_back(nameOf(pipe).rsplit('_').second, cycles));
  if (options.profile)
    result.profile = std::make_shared<Profile>(
        Profile{queue.cycles(), std::move(pipes), summariseScopes(), summariseLines(blockCounts)});
  if (trace)
    for (Trace::Event &event : trace->events)
      event.start += queue.startOf(blockOfCore[event.core]);
  result.trace = trace;
}

} // namespace pto::sim
