#include "Checks/ScopeOrder.h"

namespace pto::sim {
namespace {

// The device has about a hundred instructions in flight. These are far beyond that, and keep time and memory
// linear. Past them, accesses count as ordered.
constexpr size_t mostRemembered = 1 << 17, longestSearch = 1024, mostTouchesOfBlock = 64;

bool isScalar(ScopeAccess kind) {
  return kind == ScopeAccess::ScalarLoad || kind == ScopeAccess::ScalarStore;
}

} // namespace

ScopeOrder::Value &ScopeOrder::valueIn(Slot slot) {
  size_t index = slot / sizeof(uint64_t);
  if (index >= values.size())
    values.resize(2 * index + 1);
  return values[index];
}

void ScopeOrder::forget() {
  firstNode += nodes.size();
  firstLink += links.size();
  nodes.clear();
  links.clear();
  touches.clear();
  tracksScalars = false;
}

void ScopeOrder::fence(unsigned kinds) {
  if (kinds == everyFence)
    return forget();
  ++now;
  for (unsigned bit = 0; bit < fenceBits; ++bit)
    if (kinds >> bit & 1)
      fenced[bit] = now;
}

ScopeOrder::Id ScopeOrder::addNode(Id left, Id right, Serial storesDone) {
  for (Id source : {left, right})
    if (source)
      storesDone = std::max(storesDone, nodeOf(source).storesDone);
  nodes.push_back({left, right, storesDone});
  return firstNode + nodes.size() - 1;
}

ScopeOrder::Id ScopeOrder::joinInputs(const Site &site) {
  Id joined = 0;
  for (Span input : site.inputs)
    if (Id node = isTracked(input) ? valueIn(input.slot).node : 0; node >= firstNode && node != joined)
      joined = joined ? addNode(joined, node, 0) : node;
  return joined;
}

void ScopeOrder::define(const Site &site) {
  Id node = std::exchange(current.serial, 0) ? current.node : joinInputs(site);
  for (Span output : site.outputs)
    if (isTracked(output))
      valueIn(output.slot) = {++now, node};
  if (nodes.size() + links.size() > mostRemembered)
    forget();
}

void ScopeOrder::renameMembers(Slot to, Span from) {
  for (uint32_t offset = 0; offset < from.bytes; offset += vectorBytes) {
    Value value = valueIn(from.slot + offset);
    valueIn(to + offset) = value;
  }
}

void ScopeOrder::begin(const Call &call, const Access &access) {
  current = {++now, 0, joinInputs(call.site()), access};
  if (access.kind() == ScopeAccess::VectorStore) {
    // A constant has no identity but its slot.
    Slot stored = call.instruction.args[0];
    current.storedValue = valueIn(stored).identity ? valueIn(stored).identity : ~Serial{stored};
    markStored(current.node);
  } else if (!access.is(Access::Writes)) {
    current.node = addNode(current.node, 0, fenced[fenceBit(ScopeAccess::VectorStore, access.kind())]);
    tracksScalars |= access.is(Access::Scalar);
  }
  touches.push_back(current);
}

void ScopeOrder::markStored(Id root) {
  // A node stays on the stack while its sources are marked, under a 0 that says so.
  for (work.assign(root ? 1 : 0, root); !work.empty();) {
    Id id = work.back();
    work.pop_back();
    if (!id) {
      nodeOf(work.back()).lastMark = now;
      work.pop_back();
      continue;
    }
    Node &node = nodeOf(id);
    if (node.firstStore)
      continue;
    node.firstStore = current.serial;
    node.firstMark = ++now;
    work.push_back(id);
    work.push_back(0);
    for (Id source : {node.left, node.right})
      if (source)
        work.push_back(source);
  }
}

bool ScopeOrder::comesFrom(Id root, Id load) {
  Serial search = ++now, mark = nodeOf(load).firstMark;
  work.assign(1, root);
  for (size_t next = 0; next < work.size(); ++next) {
    Id id = work[next];
    if (id < load || std::exchange(nodeOf(id).lastSearch, search) == search)
      continue;
    const Node &node = nodeOf(id);
    if (id == load || (mark && node.firstMark <= mark && mark <= node.lastMark) || next > longestSearch)
      return true;
    work.push_back(node.left);
    work.push_back(node.right);
  }
  return false;
}

bool ScopeOrder::isBeforeCurrentStore(const Touch &earlier) {
  ScopeAccess from = earlier.access.kind(), to = current.access.kind();
  if (earlier.serial == current.serial || earlier.serial < fenced[fenceBit(from, to)] ||
      (isScalar(from) && isScalar(to)))
    return true;
  Serial storesDone = std::max(fenced[fenceBit(ScopeAccess::VectorStore, to)],
                               current.node ? nodeOf(current.node).storesDone : 0);
  if (from == ScopeAccess::ScalarStore)
    return false;
  if (from == ScopeAccess::VectorStore)
    return earlier.serial < storesDone || earlier.storedValue == current.storedValue;
  Serial firstStore = nodeOf(earlier.node).firstStore;
  if (!firstStore)
    return to == ScopeAccess::ScalarStore && comesFrom(current.node, earlier.node);
  return firstStore == current.serial || firstStore < storesDone || comesFrom(current.node, earlier.node);
}

void ScopeOrder::checkBlock(const RaceCheck &race, uint64_t block, uint32_t bytes) {
  size_t seen = 0;
  for (Id *at = &latestLinks[block]; *at >= firstLink;) {
    Link &link = links[*at - firstLink];
    const Touch &earlier = touches[link.touch];
    if (uint32_t shared = link.bytes & bytes; shared && !isBeforeCurrentStore(earlier))
      race.report(earlier.access, {Space::UB, block * blockBytes + std::countr_zero(shared)});
    if (++seen == mostTouchesOfBlock)
      link.next = 0;
    link.bytes &= ~bytes;
    if (link.bytes)
      at = &link.next;
    else
      *at = link.next;
  }
}

void ScopeOrder::check(const Call &call, const RaceCheck &race, Address address, size_t bytes) {
  if (latestLinks.empty())
    latestLinks.resize(capacityOf(Space::UB) / blockBytes);
  if (!current.serial)
    begin(call, race.access);
  uint64_t end = address.offset + bytes;
  for (uint64_t block = address.offset / blockBytes; block * blockBytes < end; ++block) {
    uint32_t covered = bytesInBlock(block * blockBytes, address.offset, end);
    if (race.access.is(Access::Writes) && latestLinks[block] >= firstLink)
      checkBlock(race, block, covered);
    links.push_back({latestLinks[block], static_cast<uint32_t>(touches.size() - 1), covered});
    latestLinks[block] = firstLink + links.size() - 1;
    if (race.mayOverread())
      break;
  }
}

} // namespace pto::sim
