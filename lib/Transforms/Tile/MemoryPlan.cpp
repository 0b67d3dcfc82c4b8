#include "MemoryPlan.h"

#include "pto/Analysis/Scalars.h"
#include "pto/Dialect/Core/Caps.h"
#include "pto/Target/Architecture.h"

#include <numeric>

using namespace mlir;
using namespace pto;
using namespace pto::plan;

int64_t pto::plan::capacityFor(func::FuncOp function, chip::Memory memory) {
  auto isSimt = [](func::FuncOp other) { return other->hasAttr(simtEntryAttrName); };
  if (memory == chip::Memory::UB && llvm::any_of(function->getBlock()->getOps<func::FuncOp>(), isSimt))
    return chip::usableUBBytesWithSimt;
  const chip::Architecture &chip = architectureOf(function);
  return static_cast<int64_t>(memory == chip::Memory::Fixpipe ? chip.scaleBytes
                                                              : chip.infoOf(memory).usableBytes());
}

MemoryPlan::MemoryPlan(const Lifetimes &lifetimes, chip::Memory memory, int64_t capacity)
    : room{{0, capacity - 1}}, lifetimes(lifetimes), memory(chip::infoOf(memory)) {}

void MemoryPlan::add(Storage &storage) {
  slots.push_back({&storage, static_cast<int64_t>(llvm::alignTo(storage.op.getBytes(), memory.alignment)),
                   static_cast<unsigned>(carriedCopiesOf(storage).size()) + 1});
}

void MemoryPlan::reserve(Interval bytes, Operation *user) {
  bytes = bytes.common({0, Interval::endless});
  if (bytes.isEmpty())
    return;
  exclude(room, bytes, memory.alignment);
  if (!largestUser || bytes.greatest - bytes.least > largestReserved.greatest - largestReserved.least)
    std::tie(largestUser, largestReserved) = std::pair(user, bytes);
}

int64_t MemoryPlan::roomBytes() const {
  int64_t bytes = 0;
  for (Interval part : room)
    bytes += part.greatest + 1 - part.least;
  return bytes;
}

/// The vector pipe runs its work in order, so its tiles can share with each other whatever is ordered.
static bool mayShare(const Storage &storage, Ordered ordered) {
  return llvm::all_of(storage.touches, [&](const Touch &touch) {
    return pipeOf(touch.op) == Pipe::V ||
           (touch.op->hasTrait<IsTileOp>() ? ordered.tileOps : ordered.physicalOps);
  });
}

std::vector<Item> MemoryPlan::itemsOf(Ordered ordered) const {
  std::vector<Item> items;
  items.reserve(slots.size());
  for (const Slot &slot : slots)
    items.push_back({slot.getBytes(), mayShare(*slot.storage, ordered)
                                          ? Interval{slot.storage->first, slot.storage->last}
                                          : Interval{0, lifetimes.end()}});
  return items;
}

/// A loop whose buffers take turns drains at its end, which costs more than it gains if it is short and runs
/// again.
static bool hasTripsToOverlap(scf::ForOp loop, ScalarAnalysis &scalars) {
  return scalars.tripsOf(loop).greatest >= (loop->getParentOfType<LoopLikeOpInterface>() ? 4 : 2);
}

/// With two buffers, one pipe can fill or drain one while another pipe works on the other.
void MemoryPlan::takeTurns() {
  ScalarAnalysis scalars;
  int64_t spare = roomBytes();
  for (const Slot &slot : slots)
    spare -= slot.getBytes();
  // Loads come first, since all else waits for them.
  for (bool forLoads : {true, false})
    for (Slot &slot : slots) {
      const Storage &storage = *slot.storage;
      Pipe first = pipeOf(storage.touches.front().op);
      auto isOnOtherPipe = [&](const Touch &touch) {
        return pipeOf(touch.op) != first && pipeOf(touch.op) != Pipe::S;
      };
      if (!storage.freshIn || (first == Pipe::MTE2 || first == Pipe::MTE1) != forLoads ||
          slot.pitch > spare || llvm::none_of(storage.touches, isOnOtherPipe) ||
          !llvm::all_of(storage.touches, [](const Touch &touch) { return touch.op->hasTrait<IsTileOp>(); }) ||
          !hasTripsToOverlap(storage.freshIn, scalars) || !canTakeTurns(storage))
        continue;
      slot.takesTurns = true;
      slot.copies = 2;
      spare -= slot.pitch;
    }
}

std::vector<unsigned> MemoryPlan::findInPlace(ArrayRef<Item> items) const {
  std::vector<unsigned> leaders(slots.size());
  std::iota(leaders.begin(), leaders.end(), 0);
  DenseMap<Value, unsigned> slotOf;
  for (auto [index, slot] : llvm::enumerate(slots))
    if (slot.copies == 1)
      slotOf[slot.storage->op] = index;

  for (unsigned position = 0; position <= lifetimes.end(); ++position) {
    Operation *op = lifetimes.opAt(position);
    if (!op->hasTrait<WorksInPlace>() || op->hasAttr(scratchAttrName))
      continue;
    SmallVector<BindTileOp> tiles;
    for (Value operand : op->getOperands())
      if (auto tile = operand.getDefiningOp<BindTileOp>())
        tiles.push_back(tile);
    BindTileOp result = tiles.pop_back_val();
    auto born = slotOf.find(result.getPointer());
    if (born == slotOf.end() || items[born->second].life.least != position)
      continue;
    auto liesAlike = [&](BindTileOp tile) {
      TileType own = tile.getType(), other = result.getType();
      return tile.getPitch() == result.getPitch() && own.getRows() == other.getRows() &&
             own.getCols() == other.getCols() && own.getElementBytes() == other.getElementBytes() &&
             own.getArrangement() == other.getArrangement();
    };
    for (BindTileOp source : tiles) {
      auto dies = slotOf.find(source.getPointer());
      if (dies == slotOf.end() || dies == born || items[dies->second].life.greatest != position)
        continue;
      // Another operand may see the same bytes in another shape.
      unsigned storage = lifetimes.storagesOf(source.getPointer()).front();
      if (llvm::all_of(tiles, [&](BindTileOp tile) {
            return !llvm::is_contained(lifetimes.storagesOf(tile.getPointer()), storage) ||
                   (tile.getPointer() == source.getPointer() && liesAlike(tile));
          })) {
        leaders[born->second] = leaders[dies->second];
        break;
      }
    }
  }
  return leaders;
}

LogicalResult MemoryPlan::place(Ordered ordered) {
  auto adopt = [&](ArrayRef<Item> items) {
    for (auto [slot, item] : llvm::zip_equal(slots, items))
      slot.address = item.address;
    return success();
  };
  if (ordered.tileOps) {
    std::vector<Slot> single = slots;
    takeTurns();
    if (std::vector<Item> items = itemsOf(ordered); packApart(items, room))
      return adopt(items);
    slots = std::move(single);
  }
  std::vector<Item> items = itemsOf(ordered);
  if (packApart(items, room) || packInRing(items, room))
    return adopt(items);

  std::vector<unsigned> leaders = findInPlace(items);
  std::vector<Item> merged;
  DenseMap<unsigned, size_t> mergedAt;
  for (auto [item, leader] : llvm::zip_equal(items, leaders)) {
    auto [entry, isNew] = mergedAt.try_emplace(leader, merged.size());
    Item &whole = isNew ? merged.emplace_back(item) : merged[entry->second];
    whole = {std::max(whole.bytes, item.bytes), whole.life.hull(item.life)};
  }
  caps::tightlyPackedTiles.isExceededBy(merged.size(), lifetimes.opAt(0)->getLoc());
  if (peakOf(merged).second > roomBytes() || !(packInRing(merged, room) || packTightly(merged, room)))
    return explain(items, merged, ordered);
  for (auto [item, leader] : llvm::zip_equal(items, leaders))
    item.address = merged[mergedAt[leader]].address;
  return adopt(items);
}

static std::string labelOf(const Slot &slot) {
  std::string label = slot.storage->op.getLabel().str();
  return slot.copies == 1 ? label : std::to_string(slot.copies) + " copies of a " + label;
}

static unsigned lineOf(Operation *op) {
  auto place = op->getLoc()->findInstanceOf<FileLineColLoc>();
  return place ? place.getLine() : 0;
}

static std::string usesOf(const Storage &storage) {
  unsigned first = lineOf(storage.touches.front().op), last = lineOf(storage.touches.back().op);
  return first == last ? "used on line " + std::to_string(first)
                       : "used from line " + std::to_string(first) + " to line " + std::to_string(last);
}

LogicalResult MemoryPlan::explain(ArrayRef<Item> own, ArrayRef<Item> merged, Ordered ordered) const {
  constexpr size_t mostListed = 32;
  auto [position, bytes] = peakOf(merged);
  std::vector<const Slot *> live;
  for (auto [slot, item] : llvm::zip_equal(slots, own))
    if (item.life.contains(Interval::of(position)))
      live.push_back(&slot);
  llvm::sort(live, [](const Slot *left, const Slot *right) {
    return std::pair(-left->getBytes(), left) < std::pair(-right->getBytes(), right);
  });

  InFlightDiagnostic error = emitError(lifetimes.opAt(position)->getLoc());
  error << "the tiles do not fit in " << memory.name << ": " << bytes
        << " bytes are live here, and there is room for " << roomBytes();
  if (bytes <= roomBytes())
    error << ", but no arrangement was found that leaves a large enough gap for each";
  for (const Slot *slot : ArrayRef(live).take_front(mostListed))
    error.attachNote(slot->storage->op.getLoc())
        << slot->getBytes() << " bytes: " << labelOf(*slot) << ", " << usesOf(*slot->storage)
        << (mayShare(*slot->storage, ordered)
                ? ""
                : "; it keeps them throughout, unless --enable-insert-sync orders their next user");
  if (live.size() > mostListed)
    error.attachNote() << "and " << live.size() - mostListed << " more tiles, none larger";
  if (largestUser && largestReserved.isBounded())
    error.attachNote(largestUser->getLoc())
        << "this takes bytes " << largestReserved.least << " to " << largestReserved.greatest;
  else if (largestUser)
    error.attachNote(largestUser->getLoc()) << "this may use any byte from " << largestReserved.least
                                            << " on, since its address is known only at run time; a tile "
                                               "from pto.alloc_tile, or pto.tile_buf_addr of one, has bounds";
  return error;
}

void MemoryPlan::print(Operation *function) const {
  Room untouched = room;
  for (const Slot &slot : slots)
    exclude(untouched, {slot.address, slot.address + slot.getBytes() - 1}, 1);
  int64_t used = roomBytes();
  for (Interval part : untouched)
    used -= part.greatest + 1 - part.least;
  InFlightDiagnostic remark = emitRemark(function->getLoc());
  remark << "the tiles take " << used << " of " << roomBytes() << " bytes in " << memory.name;
  for (const Slot &slot : slots)
    remark.attachNote(slot.storage->op.getLoc())
        << "bytes " << slot.address << " to " << slot.address + slot.getBytes() - 1 << ": " << labelOf(slot)
        << ", " << usesOf(*slot.storage);
}
