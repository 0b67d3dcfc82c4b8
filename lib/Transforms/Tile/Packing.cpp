#include "Packing.h"

#include "pto/Dialect/Core/Caps.h"
#include "llvm/ADT/STLExtras.h"

#include <map>
#include <queue>

using namespace mlir;
using namespace pto;
using namespace pto::plan;

void pto::plan::exclude(Room &room, Interval bytes, int64_t alignment) {
  Room left;
  for (Interval part : room)
    for (Interval side : {Interval{0, (bytes.least & -alignment) - 1},
                          Interval{(bytes.greatest | (alignment - 1)) + 1, Interval::endless}})
      if (part.meets(side))
        left.push_back(part.common(side));
  room = std::move(left);
}

namespace {

/// The bytes that are free, by their first address.
class FreeList {
public:
  explicit FreeList(const Room &room) {
    for (Interval part : room)
      ends[part.least] = part.greatest + 1;
  }

  /// Takes the lowest `bytes` from `from` on.
  std::optional<int64_t> takeFrom(int64_t from, int64_t bytes) {
    auto part = ends.upper_bound(from);
    if (part != ends.begin())
      --part;
    for (; part != ends.end(); ++part) {
      auto [begin, end] = *part;
      int64_t address = std::max(begin, from);
      if (address + bytes > end)
        continue;
      ends.erase(part);
      if (begin < address)
        ends[begin] = address;
      if (address + bytes < end)
        ends[address + bytes] = end;
      return address;
    }
    return std::nullopt;
  }

  void give(int64_t begin, int64_t bytes) {
    int64_t end = begin + bytes;
    if (auto next = ends.find(end); next != ends.end()) {
      end = next->second;
      ends.erase(next);
    }
    auto after = ends.upper_bound(begin);
    if (after != ends.begin() && std::prev(after)->second == begin)
      std::prev(after)->second = end;
    else
      ends[begin] = end;
  }

private:
  std::map<int64_t, int64_t> ends;
};

/// Sorted by `key`, and otherwise in their own order.
template <typename Key> std::vector<Item *> sortedBy(MutableArrayRef<Item> items, Key key) {
  std::vector<Item *> order;
  for (Item &item : items)
    order.push_back(&item);
  llvm::sort(order, [&](Item *left, Item *right) {
    return std::pair(key(*left), left) < std::pair(key(*right), right);
  });
  return order;
}

/// Places each item as it comes to life.
bool packInTime(MutableArrayRef<Item> items, const Room &room, bool goesRound) {
  FreeList free(room);
  using Death = std::pair<int64_t, Item *>;
  std::priority_queue<Death, std::vector<Death>, std::greater<>> deaths;
  int64_t cursor = 0;
  for (Item *item :
       sortedBy(items, [](const Item &each) { return std::pair(each.life.least, -each.life.greatest); })) {
    for (; !deaths.empty() && deaths.top().first < item->life.least; deaths.pop())
      free.give(deaths.top().second->address, deaths.top().second->bytes);
    std::optional<int64_t> address = free.takeFrom(cursor, item->bytes);
    if (!address)
      address = free.takeFrom(0, item->bytes);
    if (!address)
      return false;
    item->address = *address;
    cursor = goesRound ? *address + item->bytes : 0;
    deaths.emplace(item->life.greatest, item);
  }
  return true;
}

/// Gives each item in turn the lowest address that suits it. Returns how many it placed.
size_t packInOrder(ArrayRef<Item *> order, const Room &room) {
  std::vector<Item *> byAddress;
  for (auto [index, item] : enumerate(order)) {
    std::optional<int64_t> found;
    for (Interval part : room) {
      int64_t address = part.least;
      for (const Item *other : byAddress)
        if (other->life.meets(item->life) && other->address < address + item->bytes)
          address = std::max(address, other->address + other->bytes);
      if (!found && address + item->bytes - 1 <= part.greatest)
        found = address;
    }
    if (!found)
      return index;
    item->address = *found;
    byAddress.insert(
        llvm::partition_point(byAddress, [&](const Item *other) { return other->address < *found; }), item);
  }
  return order.size();
}

} // namespace

bool pto::plan::packApart(MutableArrayRef<Item> items, const Room &room) {
  FreeList free(room);
  return all_of(items, [&](Item &item) {
    std::optional<int64_t> address = free.takeFrom(0, item.bytes);
    item.address = address.value_or(0);
    return address.has_value();
  });
}

bool pto::plan::packInRing(MutableArrayRef<Item> items, const Room &room) {
  return packInTime(items, room, true);
}

bool pto::plan::packTightly(MutableArrayRef<Item> items, const Room &room) {
  if (packInTime(items, room, false))
    return true;
  // Start with the largest, and move whichever does not fit to the front. A round takes quadratic time, so a
  // long program gets few.
  constexpr size_t mostRounds = 200,
                   mostComparisons = caps::tightlyPackedTiles.most * caps::tightlyPackedTiles.most;
  std::vector<Item *> order =
      sortedBy(items, [](const Item &each) { return std::pair(-each.bytes, each.life.least); });
  for (size_t round = std::min(mostRounds, mostComparisons / items.size() / items.size()); round > 0;
       --round) {
    size_t placed = packInOrder(order, room);
    if (placed == order.size())
      return true;
    auto failed = order.begin() + static_cast<ptrdiff_t>(placed);
    std::rotate(order.begin(), failed, failed + 1);
  }
  return false;
}

std::pair<int64_t, int64_t> pto::plan::peakOf(ArrayRef<Item> items) {
  std::map<int64_t, int64_t> changes;
  for (const Item &item : items) {
    changes[item.life.least] += item.bytes;
    changes[item.life.greatest + 1] -= item.bytes;
  }
  std::pair<int64_t, int64_t> peak;
  int64_t live = 0;
  for (auto [position, change] : changes)
    if (live += change; live > peak.second)
      peak = {position, live};
  return peak;
}
