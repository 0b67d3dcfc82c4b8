#include "pto/Transforms/Tile/Passes.h"

#include "MemoryPlan.h"
#include "Webs.h"
#include "pto/Dialect/Core/SourceNames.h"
#include "pto/Dialect/Tile/PipeOps.h"

namespace pto {
#define GEN_PASS_DEF_RENAMETILES
#include "pto/Transforms/Tile/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;
using namespace pto::plan;

namespace {

/// Whether anything but the order of the tile ops gives their addresses a meaning: the author's flags,
/// another core, the hand-over of a result box by box, or the scales that lie beside an operand.
bool reliesOnAddresses(Operation *op) {
  Ordering ordering = orderingOf(op);
  return (ordering && ordering.kind != Ordering::Kind::Barrier) || isa<ReserveBufferOp, TileStorageOp>(op) ||
         llvm::any_of(op->getOperandTypes(),
                      [](Type type) { return isa<TileType>(type) && cast<TileType>(type).isMxScale(); }) ||
         (op->hasTrait<IsTileOp>() && llvm::any_of(op->getAttrs(), [](NamedAttribute attribute) {
            auto phase = dyn_cast<PhaseAttr>(attribute.getValue());
            return phase && phase.getValue() != Phase::Unspecified;
          }));
}

/// The op before which the web's storage can be made.
Operation *startOf(const Web &web, func::FuncOp function) {
  Operation *first = web.operands.front()->getOwner(), *last = web.operands.back()->getOwner();
  while (first->getParentOp() != function &&
         (web.reachesEntry || !first->getBlock()->findAncestorOpInBlock(*last)))
    first = first->getParentOp();
  return first;
}

unsigned loopsAround(Operation *op) {
  unsigned loops = 0;
  for (; (op = op->getParentOfType<LoopLikeOpInterface>()); ++loops) {
  }
  return loops;
}

/// The planner will note the new place.
void forgetOldPlace(Operation *op, chip::Memory memory, Interval bytes) {
  std::optional<NamedBuffers> buffers = buffersAt(op->getLoc());
  if (!buffers)
    return;
  auto hasMoved = [&](const NamedBuffer &buffer) {
    auto start = static_cast<int64_t>(buffer.address);
    return buffer.memory == memory &&
           bytes.contains(Interval{start, start + static_cast<int64_t>(buffer.bytes) - 1});
  };
  // Another operand may still be there.
  if (auto *moved = llvm::find_if(*buffers, hasMoved); moved != buffers->end())
    buffers->erase(moved);
  op->setLoc(withBuffers(op->getLoc(), *buffers));
}

void giveStorage(const Web &web, Operation *start) {
  BindTileOp first = web.operands.front()->get().getDefiningOp<BindTileOp>();
  ScalarBuilder builder(start);
  builder.setLoc(first.getPointer().getLoc());
  Value storage = builder.create<TileStorageOp>(
      first.getPointer().getType(), web.bytes.greatest + 1 - web.bytes.least, describe(first.getType()));
  ScalarAnalysis scalars;
  for (OpOperand *operand : web.operands) {
    Tile tile = Tile::of(operand->get());
    builder.moveBefore(operand->getOwner(), operand->getOwner()->getLoc());
    Affine address = scalars.affineOf(tile.pointer);
    Value offset =
        builder.sub(address.terms.empty() ? builder.i64(address.constant) : builder.addressOf(tile.pointer),
                    web.bytes.least);
    tile.pointer =
        builder.advanceBytes(builder.castPointer(storage, tile.type.getElementType()), builder.index(offset));
    operand->set(tile.bind(builder));
    forgetOldPlace(operand->getOwner(), memoryOf(tile.type.getSpace()), web.bytes);
  }
}

void renameIn(func::FuncOp function, chip::Memory memory) {
  AccessAnalysis analysis;
  std::optional<std::vector<Web>> webs = findWebs(function, memory, analysis);
  if (!webs || webs->empty())
    return;
  int64_t alignment = chip::infoOf(memory).alignment, top = 0;
  struct Candidate {
    Web *web;
    Operation *start;
    unsigned loops;
  };
  std::vector<Candidate> candidates;
  for (Web &web : *webs) {
    web.bytes = {web.bytes.least & -alignment, web.bytes.greatest | (alignment - 1)};
    top = std::max(top, web.bytes.greatest + 1);
    Pipe first = pipeOf(web.operands.front()->getOwner());
    if (llvm::any_of(web.operands, [&](OpOperand *operand) { return pipeOf(operand->getOwner()) != first; }))
      candidates.push_back({&web, startOf(web, function), loopsAround(web.operands.front()->getOwner())});
  }
  // Those that run most often gain most, and of those the small ones cost least.
  auto rank = [](const Candidate &each) {
    return std::tuple(~each.loops, each.web->bytes.greatest - each.web->bytes.least, each.web);
  };
  llvm::sort(candidates,
             [&](const Candidate &left, const Candidate &right) { return rank(left) < rank(right); });

  // All that move must fit above those that stay, so that the planner cannot fail.
  int64_t spare = capacityFor(function, memory) - top;
  for (const Candidate &candidate : candidates)
    if (int64_t bytes = candidate.web->bytes.greatest + 1 - candidate.web->bytes.least; bytes <= spare) {
      spare -= bytes;
      giveStorage(*candidate.web, candidate.start);
    }
}

struct RenameTiles : pto::impl::RenameTilesBase<RenameTiles> {
  void runOnOperation() override {
    getOperation().walk<WalkOrder::PreOrder>([&](func::FuncOp function) {
      bool hasTiles = false;
      WalkResult search = function.walk([&](Operation *op) {
        hasTiles |= isa<BindTileOp>(op);
        return reliesOnAddresses(op) ? WalkResult::interrupt() : WalkResult::advance();
      });
      // The caller of any other function may read what it leaves behind.
      if (hasTiles && !search.wasInterrupted() && isKernel(function))
        for (chip::Memory memory :
             {chip::Memory::UB, chip::Memory::L1, chip::Memory::L0A, chip::Memory::L0B, chip::Memory::L0C})
          renameIn(function, memory);
      return WalkResult::skip();
    });
  }
};

} // namespace
