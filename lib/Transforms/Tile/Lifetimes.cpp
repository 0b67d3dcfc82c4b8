#include "Lifetimes.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "pto/Analysis/Flow.h"
#include "pto/Analysis/Overwrites.h"
#include "pto/Dialect/Core/StructureOps.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace pto;
using namespace pto::plan;

Lifetimes::Lifetimes(func::FuncOp function) {
  number(function);
  findAliases(function);
  function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!isa<VecScopeOp>(op)) {
      noteTouches(op, op);
      return WalkResult::advance();
    }
    op->walk([&](Operation *inner) { noteTouches(inner, op); });
    return WalkResult::skip();
  });
  for (Storage &storage : storages)
    measure(storage);
}

void Lifetimes::number(Operation *op) {
  unsigned first = ops.size();
  ops.push_back(op);
  if (auto storage = dyn_cast<TileStorageOp>(op))
    storages.push_back({storage});
  if (op->getNumRegions() && !isa<VecScopeOp>(op)) {
    for (Region &region : op->getRegions())
      for (Operation &inner : region.getOps())
        number(&inner);
    ops.push_back(op);
  }
  spans[op] = {first, ops.size() - 1};
}

ArrayRef<unsigned> Lifetimes::storagesOf(Value value) const {
  auto found = owners.find(value);
  return found == owners.end() ? ArrayRef<unsigned>() : found->second;
}

void Lifetimes::findAliases(func::FuncOp function) {
  DenseMap<OpOperand *, SmallVector<Value, 2>> flows;
  function.walk([&](Operation *op) {
    forEachFlow(op, [&](OpOperand &from, Value to) { flows[&from].push_back(to); });
  });
  for (auto [index, storage] : llvm::enumerate(storages)) {
    llvm::SmallSetVector<Value, 4> aliases;
    aliases.insert(storage.op);
    for (size_t next = 0; next < aliases.size(); ++next) {
      owners[aliases[next]].push_back(index);
      for (OpOperand &use : aliases[next].getUses()) {
        if (auto found = flows.find(&use); found != flows.end()) {
          aliases.insert(found->second.begin(), found->second.end());
          continue;
        }
        Operation *user = use.getOwner();
        for (Value result : user->getNumRegions() ? ValueRange() : ValueRange(user->getResults()))
          if (isa<PtrType>(result.getType()) || (isMemoryEffectFree(user) && !result.getType().isInteger(1)))
            aliases.insert(result);
      }
    }
    storage.aliases.assign(aliases.begin(), aliases.end());
  }
}

void Lifetimes::noteTouches(Operation *op, Operation *step) {
  if (op->getNumRegions() || op->hasTrait<OpTrait::IsTerminator>() || isMemoryEffectFree(op))
    return;
  auto instruction = dyn_cast<Instruction>(op);
  MemoryAccesses accesses = instruction ? instruction.getAccesses() : MemoryAccesses();
  for (const MemoryAccess &access : accesses)
    for (unsigned index : storagesOf(access.base))
      storages[index].touches.push_back({step, access.base, access.reads, access.writes});
  // A tile with no role is never touched. Any other operand that is not an access's base is handed on as
  // data.
  for (Value operand : op->getOperands()) {
    if (isa<TileType>(operand.getType()) ||
        llvm::any_of(accesses, [&](const MemoryAccess &access) { return access.base == operand; }))
      continue;
    for (unsigned index : storagesOf(operand)) {
      storages[index].touches.push_back({step, operand, true, true});
      storages[index].escapes |= !isa<PtrType>(operand.getType()) || isa<func::CallOp>(op);
    }
  }
}

/// The tile that the op of `touch` sets with no regard to what it held; null if there is none.
static BindTileOp overwrittenBy(const Touch &touch) {
  auto effects = dyn_cast<MemoryEffectOpInterface>(touch.op);
  if (!effects || !touch.op->hasTrait<IsTileOp>() || touch.reads)
    return nullptr;
  for (Value operand : touch.op->getOperands())
    if (auto tile = operand.getDefiningOp<BindTileOp>(); tile && tile.getPointer() == touch.pointer)
      if (effects.getEffectOnValue<MemoryEffects::Write>(operand))
        return effects.getEffectOnValue<MemoryEffects::Read>(operand) || !fillsValidRegion(touch.op, operand)
                   ? nullptr
                   : tile;
  return nullptr;
}

/// Whether each trip of `loop` writes what it reads of `storage` before it reads it.
bool Lifetimes::startsAfresh(const Storage &storage, Operation *loop) const {
  auto [begin, end] = spans.lookup(loop);
  ArrayRef<Touch> all = storage.touches;
  const Touch *first = llvm::partition_point(
      all, [&, begin = begin](const Touch &touch) { return positionOf(touch.op) < begin; });
  const Touch *last =
      llvm::partition_point(all, [&, end = end](const Touch &touch) { return positionOf(touch.op) < end; });
  ArrayRef<Touch> inside(first, last);
  BindTileOp tile = overwrittenBy(*first);
  if (!tile || first->pointer != TileStorageOp(storage.op).getPointer() ||
      (inside.size() > 1 && inside[1].op == first->op))
    return false;
  // The write must come first on every path to a read, those after the loop included.
  Block *block = first->op->getBlock();
  if (last == all.end() ? !block->findAncestorOpInBlock(*inside.back().op)
                        : block->getParentOp() != loop || !isa<scf::ForOp>(loop))
    return false;
  TileType type = tile.getType();
  if (isConstantIntValue(tile.getValidRow(), type.getRows()) &&
      isConstantIntValue(tile.getValidCol(), type.getCols()) &&
      static_cast<uint64_t>(type.getBytes()) == TileStorageOp(storage.op).getBytes())
    return true;
  // Part of a tile will do if nothing ever writes the rest.
  auto isFixed = [&](Value extent) { return getConstantIntValue(extent) || !isDefinedIn(extent, loop); };
  return first == all.begin() && isFixed(tile.getValidRow()) && isFixed(tile.getValidCol()) &&
         llvm::all_of(inside, [&](const Touch &touch) {
           BindTileOp other = overwrittenBy(touch);
           return !touch.writes || (other && other.getType() == type &&
                                    llvm::equal(other->getOperands(), tile->getOperands()));
         });
}

void Lifetimes::measure(Storage &storage) {
  if (storage.touches.empty())
    return;
  Operation *earliest = storage.touches.front().op, *latest = storage.touches.back().op;
  storage.first = storage.escapes ? 0 : positionOf(earliest);
  storage.last = storage.escapes ? end() : positionOf(latest);
  auto cover = [&](Operation *loop) {
    storage.first = std::min(storage.first, spans.lookup(loop).first);
    storage.last = std::max(storage.last, spans.lookup(loop).second);
  };
  SmallVector<Value> carried = carriedCopiesOf(storage);
  for (Value argument : carried)
    cover(argument.getParentBlock()->getParentOp());

  // A loop that holds neither end lies within the lifetime already.
  bool isInnermost = carried.empty() && !storage.escapes;
  for (Operation *touch : {earliest, latest})
    for (Operation *loop = touch->getParentOp(); !isa<func::FuncOp>(loop); loop = loop->getParentOp()) {
      if (!isa<LoopLikeOpInterface>(loop))
        continue;
      bool isFresh = loop->isAncestor(storage.op) || startsAfresh(storage, loop);
      if (!isFresh)
        cover(loop);
      if (loop->isAncestor(earliest) && loop->isAncestor(latest) && std::exchange(isInnermost, false) &&
          isFresh)
        storage.freshIn = dyn_cast<scf::ForOp>(loop);
    }
}

SmallVector<Value> pto::plan::carriedCopiesOf(const Storage &storage) {
  SmallVector<Value> carried;
  for (Value alias : storage.aliases)
    if (isa<BlockArgument>(alias) && alias.getParentRegion()->isAncestor(storage.op->getParentRegion()))
      carried.push_back(alias);
  return carried;
}
