#include "Timing/Estimate.h"

#include "Launch.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringMap.h"

namespace pto::sim {
namespace {

llvm::StringRef withoutPrefix(llvm::StringRef intrinsic) {
  intrinsic.consume_front("llvm.hivm.");
  return intrinsic;
}

bool isRegister(char letter) { return letter == 'V' || letter == 'M' || letter == 'A'; }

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
    known->second = vector_unit::timingOf(mnemonicOf(site), timedBitsOf(site));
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

} // namespace

llvm::StringRef mnemonicOf(const Site &site) {
  llvm::StringRef name = withoutPrefix(site.intrinsic);
  if (site.pipe == Pipe::S)
    return "scalar";
  if (name.empty() || name.starts_with("store.vfsimt"))
    return "SIMT threads";
  // The other pipes' instructions need several words to tell them apart.
  return site.pipe == Pipe::V && name.front() >= 'a' ? name.split('.').first : name;
}

unsigned timedBitsOf(const Site &site) {
  return site.intrinsic.contains(".v128") || site.intrinsic.contains(".v256") ? 16 : 32;
}

Estimate::Estimate(const Launch &launch, unsigned residentBlocks)
    : queue(launch.options.blocks, residentBlocks, launch.options.trace), code(launch.code),
      kernel(launch.kernel), entry(launch.entry), options(launch.options), sites(code.sites.size()) {
  llvm::StringMap<vector_unit::Timing> timings;
  for (const Function &function : code.functions)
    for (const Instruction &instruction : function.instructions)
      sites[instruction.site->id] = describeTiming(instruction, timings);
  if (options.profile || options.trace) {
    scopes.resize(code.scopes.size());
    sharesBySite.resize(code.sites.size());
    threadStepsBySite.resize(code.sites.size());
  }
}

uint32_t Estimate::addCore(const std::string &name, unsigned block) {
  if (options.trace)
    whole.trace.cores.push_back(name);
  if (block == 0)
    timeline.trace.cores.push_back(name);
  blockOfCore.push_back(block);
  return blockOfCore.size() - 1;
}

void Estimate::Recording::add(Trace::Event event, Pipe pipe, const Site &site, Activity activity) {
  if (trace.events.size() == mostEvents) {
    ++trace.droppedEvents;
    return;
  }
  auto [position, isNew] = activities.try_emplace({site.id, activity}, trace.activities.size());
  bool isScope = activity == Activity::Scope, isWait = activity == Activity::Wait;
  if (isNew)
    trace.activities.push_back({isScope  ? "vector scope"
                                : isWait ? "wait"
                                         : mnemonicOf(site).str(),
                                site.location(), isScope || isCalibratedOutsideScopes(pipe), isWait});
  event.activity = position->second;
  event.pipe = llvm::find(trace.pipes, nameOf(pipe)) - trace.pipes.begin();
  if (event.pipe == trace.pipes.size())
    trace.pipes.push_back(nameOf(pipe).str());
  trace.events.push_back(event);
}

void Estimate::addEvent(uint32_t core, Pipe pipe, const Site &site, Activity activity, uint64_t start,
                        uint64_t cycles) {
  Trace::Event event{.core = core, .start = start, .cycles = cycles};
  if (options.trace)
    whole.add(event, pipe, site, activity);
  if (options.profile && blockOfCore[core] == 0)
    timeline.add(event, pipe, site, activity);
}

void Estimate::addTo(RunResult &result, llvm::ArrayRef<uint64_t> blockCounts) {
  result.statistics.vectorCycles = queue.vectorCycles();
  result.statistics.kernelCycles = queue.cycles();
  for (auto [pipe, cycles] : llvm::zip_equal(chip::pipes, queue.busiestPipes()))
    result.statistics.pipeCycles.emplace(shortNameOf(pipe), cycles);
  if (options.profile)
    result.profile = std::make_shared<Profile>(summarise(blockCounts));
  for (Trace::Event &event : whole.trace.events)
    event.start += queue.startOf(blockOfCore[event.core]);
  if (options.trace)
    result.trace = std::make_shared<Trace>(std::move(whole.trace));
}

} // namespace pto::sim
