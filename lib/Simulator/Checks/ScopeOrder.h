// Finds a store that may pass an earlier load or store of the same bytes in its vector scope.
//
// Besides a `mem_bar`, registers order accesses. A store waits for its operands, and so for every load that
// they were computed from; and two stores of one register stay in order. So this keeps, for the scope that is
// running, a graph of which loads each value comes from.
#pragma once

#include "Checks/Races.h"

namespace pto::sim {

class ScopeOrder {
public:
  /// An access to UB by an instruction of a scope.
  void check(const Call &call, const RaceCheck &race, Address address, size_t bytes);
  /// After each instruction of a scope.
  void follow(const Site &site) {
    if (current.serial || (!site.outputs.empty() && isTracked(site.outputs.front())))
      define(site);
  }
  /// A phi takes its value.
  void rename(Slot to, Span from) {
    if (isTracked(from))
      renameMembers(to, from);
  }
  /// `kinds` is a set of `fenceBit`s.
  void fence(unsigned kinds);

private:
  /// Counts the accesses, fences and values of all scopes, from 1.
  using Serial = uint64_t;
  /// Numbers the nodes, or the links, of all scopes. Those below `firstNode` or `firstLink` are forgotten.
  using Id = uint64_t;

  /// A load, or a value that comes from two others.
  struct Node {
    Id left, right;
    /// Vector stores before this serial are complete when the value is ready.
    Serial storesDone;
    /// The first vector store that needed it. The nodes that this store reached through it have their
    /// `firstMark` between its two marks.
    Serial firstStore = 0, firstMark = 0, lastMark = 0;
    Serial lastSearch = 0;
  };
  struct Value {
    Serial identity = 0;
    Id node = 0;
  };
  /// An instruction's access. For a store, `node` is what its operands come from.
  struct Touch {
    Serial serial = 0, storedValue = 0;
    Id node = 0;
    Access access{};
  };
  /// A touch of one block of UB, in a list that starts with the latest.
  struct Link {
    Id next;
    uint32_t touch, bytes;
  };

  /// Scalars are the most common values, and matter only once one has been loaded.
  bool isTracked(Span span) const { return span.bytes >= blockBytes || tracksScalars; }
  Value &valueIn(Slot slot);
  Node &nodeOf(Id id) { return nodes[id - firstNode]; }
  Id addNode(Id left, Id right, Serial storesDone);
  Id joinInputs(const Site &site);
  void define(const Site &site);
  void renameMembers(Slot to, Span from);
  void begin(const Call &call, const Access &access);
  void markStored(Id root);
  bool comesFrom(Id root, Id load);
  bool isBeforeCurrentStore(const Touch &earlier);
  void checkBlock(const RaceCheck &race, uint64_t block, uint32_t bytes);
  void forget();

  Serial now = 0;
  std::array<Serial, fenceBits> fenced{};
  bool tracksScalars = false;
  /// Of the instruction that is running, once it has touched UB.
  Touch current;

  std::vector<Value> values;
  std::vector<Node> nodes;
  std::vector<Touch> touches;
  std::vector<Link> links;
  /// By block of UB.
  std::vector<Id> latestLinks;
  Id firstNode = 1, firstLink = 1;
  std::vector<Id> work;
};

} // namespace pto::sim
