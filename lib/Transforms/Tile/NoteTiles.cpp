#include "NoteTiles.h"

#include "Handle.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "pto/Dialect/Core/ScalarOps.h"
#include "pto/Dialect/Core/SourceNames.h"
#include "pto/Transforms/Tile/Passes.h"

namespace pto {
#define GEN_PASS_DEF_NOTETILES
#include "pto/Transforms/Tile/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;

namespace {

using TileOfValue = DenseMap<Value, std::shared_ptr<const NamedBuffer>>;

bool liesOnChip(Type type) {
  auto pointer = dyn_cast<PtrType>(type);
  return isa<TileType, MultiTileType>(type) || (pointer && chip::infoOf(memoryOf(pointer.getSpace())).bytes);
}

std::shared_ptr<const NamedBuffer> nameTile(Operation *maker, StringRef label, chip::Memory memory,
                                            int64_t address, int64_t bytes) {
  std::string name = ("'" + sourceNameAt(maker->getLoc()) + "'").str();
  if (auto place = maker->getLoc()->findInstanceOf<FileLineColLoc>(); name == "''")
    name = ("the " + label + (place ? " of line " + std::to_string(place.getLine()) : "")).str();
  return std::make_shared<NamedBuffer>(
      NamedBuffer{std::move(name), memory, static_cast<uint64_t>(address), static_cast<uint64_t>(bytes)});
}

/// A tile op may use its result, or an operand with no role, as scratch. What it only reads stays as it is.
bool isOnlyRead(Operation *op, Value operand) {
  SmallVector<MemoryEffects::EffectInstance> effects;
  if (auto declared = dyn_cast<MemoryEffectOpInterface>(op))
    declared.getEffectsOnValue(operand, effects);
  return !effects.empty() && llvm::all_of(effects, [](const auto &effect) {
    return isa<MemoryEffects::Read>(effect.getEffect());
  });
}

void noteTilesOf(Operation *op, TileOfValue &tiles) {
  if (isa<SubViewOp, TReshapeOp, MultiTileGetOp, TileBufAddrOp, BindTileOp, AddPtrOp, CastPtrOp>(op)) {
    if (auto tile = tiles.lookup(op->getOperand(0)))
      tiles[op->getResult(0)] = tile;
    return;
  }
  if (!isa<Instruction>(op) || op->getNumRegions())
    return;
  std::optional<NamedBuffers> earlier = buffersAt(op->getLoc());
  NamedBuffers buffers = earlier.value_or(NamedBuffers());
  for (Value operand : op->getOperands()) {
    if (auto tile = tiles.lookup(operand))
      buffers.emplace_back(*tile).isWritten = !isOnlyRead(op, operand);
    else if (!earlier && liesOnChip(operand.getType()))
      return;
  }
  if (!buffers.empty())
    op->setLoc(withBuffers(op->getLoc(), buffers));
}

struct NoteTiles : pto::impl::NoteTilesBase<NoteTiles> {
  void runOnOperation() override {
    TileOfValue tiles;
    getOperation().walk([&](Operation *op) {
      if (!isa<AllocTileOp, AllocMultiTileOp>(op))
        return noteTilesOf(op, tiles);
      auto several = dyn_cast<AllocMultiTileOp>(op);
      Value given = several ? several.getAddr() : cast<AllocTileOp>(op).getAddr();
      std::optional<int64_t> address = given ? getConstantIntValue(given) : std::nullopt;
      TileType type = Handle::tileTypeOf(op->getResult(0).getType());
      if (address && !type.isMxScale() && llvm::none_of(op->getUsers(), llvm::IsaPred<TAssignOp>))
        tiles[op->getResult(0)] = nameTile(op, describe(type), memoryOf(type.getSpace()), *address,
                                           type.getBytes() * (several ? several.getType().getCount() : 1));
    });
  }
};

} // namespace

void pto::plan::notePlannedTiles(func::FuncOp function, ArrayRef<Slot> slots) {
  TileOfValue tiles;
  for (const Slot &slot : slots)
    if (TileStorageOp op = slot.storage->op; slot.pitch)
      tiles[op] = nameTile(op, op.getLabel(), slot.storage->getMemory(), slot.address,
                           slot.getBytes() - slot.pitch + static_cast<int64_t>(op.getBytes()));
  function.walk([&](Operation *op) { noteTilesOf(op, tiles); });
}
