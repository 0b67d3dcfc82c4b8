#include "pto/Analysis/Accesses.h"

#include "LaneBounds.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "pto/Analysis/Flow.h"
#include "pto/Dialect/Core/Caps.h"
#include "pto/Dialect/Core/StructureOps.h"
#include "pto/Dialect/Physical/LoadStoreOps.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace pto;

static bool isRoot(Value pointer) {
  if (auto argument = dyn_cast<BlockArgument>(pointer))
    return isa<func::FuncOp>(argument.getOwner()->getParentOp()) &&
           cast<PtrType>(pointer.getType()).getSpace() == Space::GM;
  return hasEffect<MemoryEffects::Allocate>(pointer.getDefiningOp(), pointer);
}

static bool isPointerTerm(const Affine::Term &term) { return isa<PtrType>(term.value.getType()); }

/// The pointer that an address is counted from; the end of the terms if there is none. Nothing if it is not
/// plainly one pointer plus an offset.
static std::optional<Affine::Term *> pointerTermOf(Affine &address) {
  Affine::Term *term = llvm::find_if(address.terms, isPointerTerm);
  if (term != address.terms.end() && (term->factor != 1 || llvm::count_if(address.terms, isPointerTerm) > 1))
    return std::nullopt;
  return term;
}

AccessAnalysis::Origin AccessAnalysis::originOf(Value pointer) {
  if (isRoot(pointer))
    return {{pointer, true}, {}};
  auto [entry, isNew] = origins.try_emplace(pointer, Origin{{}, Interval::all()});
  if (!isNew)
    return entry->second;

  std::optional<Origin> found;
  Interval drift;
  llvm::SmallSetVector<Value, 8> joins;
  joins.insert(pointer);
  for (size_t next = 0; next < joins.size(); ++next) {
    SmallVector<Value> sources = flowsInto(joins[next]);
    if ((sources.empty() && !joins[next].getDefiningOp<UndefOp>()) ||
        caps::pointerSources.isExceededBy(next, pointer.getLoc()))
      return entry->second;
    for (Value source : sources) {
      Affine address = scalars().affineOf(source);
      std::optional<Affine::Term *> term = pointerTermOf(address);
      if (!term)
        return entry->second;
      Value from;
      if (*term != address.terms.end()) {
        from = (*term)->value;
        address.terms.erase(*term);
      }
      Interval offsets = address.span();
      if (from && !isRoot(from)) {
        // This step may be taken in any number of trips.
        drift = drift.hull(offsets * Interval{0, Interval::endless});
        joins.insert(from);
      } else if (found && found->buffer.root != from) {
        return entry->second;
      } else {
        found = Origin{{from, true}, found ? found->offsets.hull(offsets) : offsets};
      }
    }
  }
  if (found)
    entry->second = {found->buffer, found->offsets + drift};
  return entry->second;
}

bool AccessAnalysis::repeatsCopies(Operation *op) {
  Operation *function = op->getParentWithTrait<OpTrait::IsIsolatedFromAbove>();
  auto [entry, isNew] = functionsWithCopyLoops.try_emplace(function, false);
  if (isNew)
    function->walk([&, &repeats = entry->second](Operation *inner) {
      repeats |= inner->hasTrait<SetsCopyLoops>() && !llvm::all_of(inner->getOperands(), [](Value count) {
                   return isConstantIntValue(count, 1);
                 });
    });
  return entry->second;
}

void AccessAnalysis::place(Access &access, const MemoryAccess &declared) {
  if (!declared.base) {
    access.levels.push_back({Interval::all(), 1});
    return;
  }
  access.start = scalars().affineOf(declared.base);
  if (std::optional<Affine> offset = scalars().affineOf(declared.offset)) {
    access.start.add(*offset);
  } else {
    access.levels.push_back({scalars().spanOf(declared.offset), 1});
    access.isExact = false;
  }
  // The chip's memories see only the low half of an address.
  if (access.memory != chip::Memory::GM) {
    access.start.constant = static_cast<int32_t>(access.start.constant);
    for (Affine::Term &term : access.start.terms)
      term.factor = static_cast<int32_t>(term.factor);
  }
  std::optional<Affine::Term *> term = pointerTermOf(access.start);
  if (term && *term != access.start.terms.end()) {
    Origin origin = originOf((*term)->value);
    access.buffer = origin.buffer;
    (*term)->range = origin.offsets;
  } else {
    access.buffer.isKnown = term.has_value();
  }
  // A bare number may be the address of any tensor or tile, unless its range says where it is.
  if (!access.buffer.root &&
      (access.memory == chip::Memory::GM || access.start.span().least == -Interval::endless))
    access.buffer.isKnown = false;
}

/// Cuts `access`, which is spread evenly over a register, down to `prefix` of it.
static void narrow(Access &access, const Prefix &prefix) {
  int64_t whole = access.length;
  access.length = llvm::divideCeilSigned(prefix.most * whole, int64_t{registerBytes});
  if (!prefix.ceiling || whole <= 0 || registerBytes % whole)
    return;
  int64_t divisor = registerBytes / whole;
  Affine bytes = *prefix.ceiling;
  bytes.constant = llvm::divideCeilSigned(bytes.constant, divisor);
  for (Affine::Term &term : bytes.terms) {
    if (term.factor % divisor)
      return;
    term.factor /= divisor;
  }
  access.end = Affine(access.start).add(bytes);
}

static bool loadsLanesInOrder(Operation *op) {
  using enum LoadDist;
  auto load = dyn_cast<VldsOp>(op);
  return load ? llvm::is_contained({NORM, UNPK_B8, UNPK_B16, UNPK_B32, UNPK4}, load.getDist())
              : isa<VldusOp>(op);
}

void AccessAnalysis::measure(Access &access, const MemoryAccess &declared) {
  access.length = scalars().spanOf(declared.bytes).greatest;
  if (!declared.bytes.terms.empty()) {
    access.isExact = false;
    if (std::optional<Affine> bytes = scalars().affineOf(declared.bytes))
      access.end = Affine(access.start).add(scalars().ceilingOf(*bytes));
  }
  if (declared.mask) {
    bool isPhysical = isa<MaskType>(declared.mask.getType()) && declared.maskLanes;
    unsigned laneBytes = isPhysical ? registerBytes / declared.maskLanes : 0;
    isPhysical &= laneBytes <= sizeof(uint64_t);
    access.mayBeMaskedOff = !isPhysical || !lanes.mask(declared.mask).surelyActive(laneBytes)[0];
    access.isExact &= isPhysical && lanes.mask(declared.mask).surelyActive(laneBytes).all();
    if (isPhysical && declared.levels.empty() && !declared.indices && !access.isExact)
      narrow(access, activePrefixOf(lanes, declared.mask, laneBytes));
  } else if (loads == Loads::UsedLanes && loadsLanesInOrder(access.op)) {
    // The first block counts even if no lane is used, as it does in the simulator's checks.
    Prefix used = usedPrefixOf(lanes, access.op->getResult(0));
    used.most = std::max<int64_t>(used.most, blockBytes * registerBytes / access.length);
    if (used.ceiling && !scalars().isPositive(*used.ceiling))
      used.ceiling.reset();
    narrow(access, used);
  }

  for (const MemoryAccess::Level &level : declared.levels) {
    Interval count = scalars().spanOf(level.count), stride = scalars().spanOf(level.stride);
    access.isExact &= count.least == count.greatest && stride.least == stride.greatest;
    Interval steps = Interval{0, 0}.hull(count - Interval::of(1)).common({0, Interval::endless});
    if (count.greatest <= 0)
      access.length = 0;
    else if (stride.least == stride.greatest && stride.least == access.length && access.isExact)
      access.length = (count * access.length).greatest;
    else if (steps.greatest)
      access.levels.push_back(stride.least == stride.greatest ? Access::Level{steps, stride.least}
                                                              : Access::Level{steps * stride, 1});
  }
  if (declared.indices) {
    unsigned laneBytes = laneBytesOf(declared.indices);
    std::optional<uint64_t> last = boundOfLanes(lanes, declared.indices, laneBytes);
    // Wider offsets can wrap round to any address.
    Interval steps = last            ? Interval{0, static_cast<int64_t>(*last)}
                     : laneBytes < 4 ? Interval{0, UINT16_MAX}
                                     : Interval::all();
    access.levels.push_back({steps, declared.indexBytes});
    if (Value mask = access.op->getOperands().back(); isa<MaskType>(mask.getType()))
      access.mayBeMaskedOff = !lanes.mask(mask).surelyActive(laneBytes)[0];
  }
  if (declared.followsCopyLoops && repeatsCopies(access.op)) {
    access.levels.push_back({{0, Interval::endless}, 1});
    access.isExact = false;
  }
}

/// How far into a block each run starts, if that is always the same.
static std::optional<int64_t> offsetInBlock(const Access &access) {
  for (const Affine::Term &term : access.start.terms)
    if (term.factor % blockBytes && (term.value != access.buffer.root || access.memory == chip::Memory::GM))
      return std::nullopt;
  for (const Access::Level &level : access.levels)
    if (level.stride % blockBytes)
      return std::nullopt;
  return llvm::mod(access.start.constant, int64_t{blockBytes});
}

/// A sum forgets how its terms are related, as a loop's first value is to its number of trips. The range of
/// the offset as a whole may then be narrower.
static Interval startsOf(const Access &access, const MemoryAccess &declared, ScalarAnalysis &scalars) {
  Interval starts = access.start.span();
  if (!declared.base || starts.least == starts.greatest || llvm::any_of(access.start.terms, isPointerTerm))
    return starts;
  Interval whole = scalars.affineOf(declared.base).span() + scalars.spanOf(declared.offset);
  return Interval{INT32_MIN, INT32_MAX}.contains(whole) && whole.meets(starts) ? whole.common(starts)
                                                                               : starts;
}

std::optional<Access> AccessAnalysis::resolve(Operation *op, const MemoryAccess &declared) {
  Access access{op, declared.memory, declared.reads, declared.writes, declared.isExact};
  access.base = declared.base;
  place(access, declared);
  measure(access, declared);
  if (access.length <= 0 && !declared.reachesBlockStart && !declared.reachesBlockEnd)
    return std::nullopt;
  access.length = std::max<int64_t>(access.length, 0);

  Interval repeats;
  for (const Access::Level &level : access.levels)
    repeats = repeats + level.steps * level.stride;
  access.bytes =
      startsOf(access, declared, scalars()) + repeats + Interval{0, access.length} + Interval{0, -1};
  if (access.end)
    access.bytes.greatest =
        std::min(access.bytes.greatest, (access.end->span() + repeats + Interval{0, -1}).greatest);

  constexpr int64_t lastInBlock = blockBytes - 1;
  std::optional<int64_t> offset = offsetInBlock(access);
  if (declared.reachesBlockStart) {
    access.heldBack = offset.value_or(lastInBlock);
    access.bytes.least &= ~lastInBlock;
  }
  if (declared.reachesBlockEnd && access.length < Interval::endless) {
    // An access of no bytes fetches the block that it is in.
    int64_t length = std::max<int64_t>(access.length, 1);
    access.length =
        offset ? ((*offset + length + lastInBlock) & ~lastInBlock) - *offset : length + lastInBlock;
    access.bytes = Interval::between(access.bytes.least,
                                     std::max(access.bytes.least, access.bytes.greatest) | lastInBlock);
    if (access.end)
      access.end->constant += lastInBlock;
  }
  if (!access.buffer.isKnown)
    access.bytes = Interval::all();
  return access;
}

SmallVector<Access, 1> AccessAnalysis::of(Operation *op) {
  MemoryAccesses declared;
  if (auto instruction = dyn_cast<Instruction>(op))
    declared = instruction.getAccesses();
  else if (isa<func::CallOp>(op))
    for (unsigned memory = 0; memory < chip::memoryCount; ++memory)
      declared.push_back(MemoryAccess::anywhereIn(static_cast<chip::Memory>(memory)));
  SmallVector<Access, 1> accesses;
  for (const MemoryAccess &each : declared)
    if (std::optional<Access> access = resolve(op, each))
      accesses.push_back(std::move(*access));
  return accesses;
}

std::vector<Access> AccessAnalysis::within(Operation *op) {
  std::vector<Access> accesses;
  op->walk<WalkOrder::PreOrder>([&](Operation *inner) { llvm::append_range(accesses, of(inner)); });
  return accesses;
}
