#include "Checks/Clock.h"

#include <algorithm>

namespace pto::sim {

Knowledge merge(const Knowledge &a, const Knowledge &b) {
  if (!a || !b || a == b)
    return a ? a : b;
  std::vector<std::pair<Agent, uint32_t>> merged;
  std::ranges::merge(*a, *b, std::back_inserter(merged));
  // Of two times for one agent, the later comes second.
  auto kept = std::unique(merged.rbegin(), merged.rend(), [](auto x, auto y) { return x.first == y.first; });
  merged.erase(merged.begin(), kept.base());
  return merged == *a ? a : merged == *b ? b : std::make_shared<decltype(merged)>(std::move(merged));
}

uint32_t Clock::remoteTimeOf(Agent agent) const {
  if (!remote)
    return 0;
  auto found = std::ranges::lower_bound(*remote, std::pair(agent, 0U));
  return found != remote->end() && found->first == agent ? found->second : 0;
}

void Clock::join(const Clock &other) {
  for (unsigned index = 0; index < agentsPerBlock; ++index)
    local[index] = std::max(local[index], other.local[index]);
  if (other.remote)
    remote = merge(remote, other.remote);
}

void Clock::join(const Knowledge &other) {
  Knowledge merged = merge(remote, other);
  if (std::exchange(remote, merged) == merged)
    return;
  for (unsigned index = 0; index < agentsPerBlock; ++index)
    local[index] = std::max(local[index], remoteTimeOf(first + index));
}

Knowledge Clock::share() const {
  std::vector<std::pair<Agent, uint32_t>> own;
  for (unsigned index = 0; index < agentsPerBlock; ++index)
    if (local[index])
      own.emplace_back(first + index, local[index]);
  return merge(remote, std::make_shared<decltype(own)>(std::move(own)));
}

Pipe PipeOrder::pipeOf(Agent agent) {
  unsigned index = agent % agentsPerCore;
  return index == fixIndex ? Pipe::Fix : index == immediateIndex ? Pipe::S : static_cast<Pipe>(index);
}

std::string PipeOrder::coreNameOf(Agent agent) {
  unsigned core = agent % agentsPerBlock / agentsPerCore;
  return nameOfCore(agent / agentsPerBlock, core ? CoreKind::Vector : CoreKind::Cube, core - 1);
}

PipeOrder::PipeOrder(const Core &core)
    : first(core.cluster.block * agentsPerBlock +
            (core.kind == CoreKind::Cube ? 0 : 1 + core.subBlock) * agentsPerCore) {
  now.fill(1);
  known.fill({.first = core.cluster.block * agentsPerBlock});
}

Clock PipeOrder::send(Pipe pipe) {
  Clock signal{.first = known[0].first};
  for (unsigned index = 0; index < known.size(); ++index)
    if (pipe == Pipe::All || index == indexOf(pipe)) {
      signal.join(known[index]);
      signal.local[first % agentsPerBlock + index] = now[index]++;
    }
  if (pipe == Pipe::All || !isHeld(pipe))
    signal.local[first % agentsPerBlock + immediateIndex] = now[immediateIndex]++;
  return signal;
}

Clock PipeOrder::hold(Pipe pipe) {
  held[indexOf(pipe)] = true;
  Clock issued = known[indexOf(Pipe::S)];
  issued.local[first % agentsPerBlock + immediateIndex] = now[immediateIndex]++;
  return issued;
}

void PipeOrder::release(Pipe pipe) {
  held[indexOf(pipe)] = false;
  known[indexOf(pipe)].join(known[indexOf(Pipe::S)]);
}

void PipeOrder::fence(unsigned kinds) {
  uint32_t time = now[indexOf(Pipe::V)]++;
  for (unsigned bit = 0; bit < fenced.size(); ++bit)
    if (kinds >> bit & 1)
      fenced[bit] = time;
}

} // namespace pto::sim
