#include "Checks/Clock.h"

#include <algorithm>

namespace pto::sim {

/// Each level takes one digit of the block's number, and the last holds that block's times.
struct KnowledgeNode {
  static constexpr unsigned digitBits = 3, levels = 7;
  static unsigned digitOf(Agent agent, unsigned level) {
    return bitField(agent / agentsPerBlock, digitBits * level, digitBits);
  }

  std::array<Knowledge, 1 << digitBits> children;
  std::array<uint32_t, agentsPerBlock> times{};

  bool operator==(const KnowledgeNode &) const = default;
};

Knowledge merge(const Knowledge &a, const Knowledge &b) {
  if (!a || !b || a == b)
    return a ? a : b;
  KnowledgeNode merged;
  for (auto [both, left, right] : llvm::zip_equal(merged.children, a->children, b->children))
    both = merge(left, right);
  for (auto [both, left, right] : llvm::zip_equal(merged.times, a->times, b->times))
    both = std::max(left, right);
  return merged == *a ? a : merged == *b ? b : std::make_shared<KnowledgeNode>(std::move(merged));
}

uint32_t Clock::remoteTimeOf(Agent agent) const {
  const KnowledgeNode *node = remote.get();
  for (unsigned level = KnowledgeNode::levels; node && level--;)
    node = node->children[KnowledgeNode::digitOf(agent, level)].get();
  return node ? node->times[agent % agentsPerBlock] : 0;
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
  auto own = std::make_shared<KnowledgeNode>();
  own->times = local;
  for (unsigned level = 0; level < KnowledgeNode::levels; ++level) {
    auto parent = std::make_shared<KnowledgeNode>();
    parent->children[KnowledgeNode::digitOf(first, level)] = std::move(own);
    own = std::move(parent);
  }
  return merge(remote, own);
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
