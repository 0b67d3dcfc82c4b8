#include "Readers.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "pto/Analysis/Overwrites.h"
#include "pto/Dialect/Tile/MoveOps.h"

using namespace mlir;

namespace pto::tiles {

BlockSet::Bits BlockSet::range(int64_t begin, int64_t end) {
  begin = std::clamp<int64_t>(begin, 0, count);
  end = std::clamp(end, begin, count);
  return ~Bits() >> (count - (end - begin)) << begin;
}

BlockSet BlockSet::all() {
  BlockSet set;
  set.bits.set();
  return set;
}

void BlockSet::add(Interval bytes) {
  bits |= range(bytes.least / blockBytes, (bytes.greatest / blockBytes) + 1);
}

bool BlockSet::meets(Interval bytes) const {
  return (bits & range(bytes.least / blockBytes, (bytes.greatest / blockBytes) + 1)).any();
}

void BlockSet::removeWritten(const Grid &grid, const Domain &domain) {
  bool hasGaps =
      grid.colStride > grid.ways || grid.rowLength || grid.kind == Grid::Kind::Bits ||
      (domain.most.rows > 1 && grid.rowStride * grid.elementBytes() > grid.rowBytes(domain.most.cols));
  if (hasGaps || !grid.address.terms.empty() || knownNumber(domain.rows) <= 0 ||
      knownNumber(domain.cols) <= 0)
    return;
  Interval bytes = grid.span(domain.most).reach();
  bits &= ~range(llvm::divideCeilSigned(bytes.least, blockBytes), (bytes.greatest + 1) / blockBytes);
}

BlockSet &BlockSet::operator|=(const BlockSet &other) {
  bits |= other.bits;
  return *this;
}

static bool isPlainVecTile(Value tile) {
  auto type = cast<TileType>(tile.getType());
  return type.getSpace() == Space::UB && !type.isBoxed();
}

void Readers::tieReads(Block &block) {
  // Older writes are not looked at, which keeps this linear.
  constexpr size_t mostWritesSearched = 64;
  struct Write {
    Operation *op;
    Interval reach;
    std::optional<Part> part;
  };
  SmallVector<Write, 0> writes;
  // As a step that moved the tile would see it.
  auto validPart = [](Operation *op, Value tile) {
    Step step{op, Domain::of(Tile::of(tile)), {}, {Grid::of(Tile::of(tile))}};
    step.orient();
    return Part{step.outputs[0], step.domain};
  };

  for (Operation &op : block) {
    Effects own;
    auto read = [&](const Part &part) {
      Span span = part.grid.span(part.domain.most);
      for (const Write &write : llvm::reverse(ArrayRef(writes).take_back(mostWritesSearched))) {
        if (write.part && write.part->grid.isSameAs(part.grid) && !write.part->grid.rowLength &&
            write.part->domain.covers(part.domain)) {
          lastReaders[write.op] = &op;
          return;
        }
        if (write.part ? write.part->grid.span(write.part->domain.most).mayMeet(span)
                       : write.reach.meets(span.reach()))
          break;
      }
      own.looseReads.push_back(span.reach());
    };

    auto load = dyn_cast<TLoadOp>(op);
    auto store = dyn_cast<TStoreOp>(op);
    if (const Step *step = steps.lookup(&op)) {
      for (const Grid &input : step->inputs)
        if (input.isInMemory())
          read({input, step->domain});
      for (const Span &table : step->tables)
        own.looseReads.push_back(table.reach());
      for (const Grid &output : step->outputs)
        own.writes.push_back({output, step->domain});
    } else if (store && isPlainVecTile(store.getSrc())) {
      read(validPart(&op, store.getSrc()));
    } else if (load && isPlainVecTile(load.getDst()) && fillsValidRegion(load, load.getDst())) {
      own.writes.push_back(validPart(&op, load.getDst()));
    } else {
      for (const Access &access : accesses.within(&op)) {
        if (access.memory == chip::Memory::UB && access.writes)
          writes.push_back({&op, access.bytes});
        if (access.memory == chip::Memory::UB && access.reads && access.op == &op)
          own.looseReads.push_back(access.bytes);
      }
    }
    for (const Part &part : own.writes)
      writes.push_back({&op, {}, part});
    if (!own.writes.empty() || !own.looseReads.empty())
      effects[&op] = std::move(own);
  }
}

void Readers::stepBack(Operation *op, BlockSet &blocks) {
  if (op->getNumRegions())
    blocks |= readsInside(op);
  auto found = effects.find(op);
  if (found == effects.end())
    return;
  for (const Part &part : found->second.writes)
    blocks.removeWritten(part.grid, part.domain);
  for (Interval bytes : found->second.looseReads)
    blocks.add(bytes);
}

BlockSet Readers::readsInside(Operation *op) {
  if (auto found = exposedReads.find(op); found != exposedReads.end())
    return found->second;
  BlockSet all;
  for (Region &region : op->getRegions())
    for (Block &block : region) {
      BlockSet blocks;
      for (Operation &inner : llvm::reverse(block))
        stepBack(&inner, blocks);
      all |= blocks;
    }
  return exposedReads[op] = all;
}

void Readers::record(Region &region, const BlockSet &liveAtEnd) {
  for (Block &block : region) {
    BlockSet blocks = liveAtEnd;
    for (Operation &op : llvm::reverse(block)) {
      if (steps.contains(&op))
        live[&op] = blocks;
      for (Region &inner : op.getRegions()) {
        BlockSet atEnd = blocks;
        if (isa<LoopLikeOpInterface>(op))
          atEnd |= readsInside(&op);
        record(inner, atEnd);
      }
      stepBack(&op, blocks);
    }
  }
}

Readers::Readers(Operation *function, ArrayRef<Step> allSteps) {
  for (const Step &step : allSteps)
    steps[step.op] = &step;
  function->walk([&](Block *block) { tieReads(*block); });
  // UB means nothing once a kernel ends, but the caller of another function may read any of it.
  Region &body = function->getRegion(0);
  record(body, isKernel(cast<func::FuncOp>(function)) && body.hasOneBlock() ? BlockSet() : BlockSet::all());
}

} // namespace pto::tiles
