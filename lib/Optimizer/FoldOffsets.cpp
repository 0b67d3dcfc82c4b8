#include "pto/Optimizer/Passes.h"

#include "Memory.h"
#include "Scopes.h"
#include "pto/Dialect/Core/Caps.h"
#include "pto/Dialect/Core/ScalarOps.h"

namespace pto {
#define GEN_PASS_DEF_FOLDOFFSETS
#include "pto/Optimizer/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;
using namespace pto::opt;

namespace {

/// Accesses through one pointer that are a constant distance apart.
struct OffsetGroup {
  Value root;
  Affine first;
  /// Each access, and its distance in bytes from the first.
  SmallVector<std::pair<Operation *, int32_t>> members;
};

void shareBase(const OffsetGroup &group) {
  std::optional<OffsetOperands> first = OffsetOperands::of(group.members.front().first);
  if (!first || group.members.size() < 2)
    return;
  auto elementBytes = static_cast<int32_t>(first->elementBytes());
  // An immediate cannot be negative.
  int32_t lowest = *llvm::min_element(llvm::make_second_range(group.members));
  VectorBuilder builder(group.members.front().first);
  auto elements = [&](int32_t bytes) -> Value {
    return builder.create<arith::ConstantIndexOp>(bytes / elementBytes);
  };
  Value base = first->pointer.get();
  base = builder.createOrFold<AddPtrOp>(base.getType(), base, first->offset.get());
  if (lowest)
    base = builder.create<AddPtrOp>(base.getType(), base, elements(lowest));
  for (auto [op, distance] : group.members)
    if (std::optional<OffsetOperands> operands = OffsetOperands::of(op)) {
      operands->pointer.set(base);
      operands->offset.set(elements(distance - lowest));
    }
}

Value rootOf(Value pointer) {
  for (unsigned count = 0;
       pointer.getDefiningOp<AddPtrOp>() && !caps::scalarDepth.isExceededBy(count, pointer.getLoc()); ++count)
    pointer = pointer.getDefiningOp<AddPtrOp>().getPtr();
  return pointer;
}

void foldOffsetsIn(Block &block, MemoryAnalysis &memory) {
  constexpr unsigned distanceBits = 19;
  SmallVector<OffsetGroup> groups;
  for (Operation &op : block) {
    std::optional<OffsetOperands> operands = OffsetOperands::of(&op);
    if (!operands || isPostUpdate(&op) || !operands->elementBytes())
      continue;
    std::optional<Access> access = memory.footprintOf(&op).access;
    if (!access || !access->levels.empty() || access->start.terms.empty())
      continue;
    const Affine *start = &access->start;
    Value root = rootOf(operands->pointer.get());
    bool hasJoined = false;
    size_t open = caps::offsetGroups.clamp(groups.size(), op.getLoc());
    for (OffsetGroup &group : MutableArrayRef(groups).take_back(open)) {
      std::optional<int64_t> distance = group.root == root ? group.first.distanceTo(*start) : std::nullopt;
      // The distance holds modulo 2^32. A store whose mask is empty may have any address, so it is a safe
      // base only where nothing wrapped.
      auto leader = dyn_cast<VstsOp>(group.members.front().first);
      hasJoined = distance && llvm::isInt<distanceBits>(*distance) &&
                  (!leader || (group.first.isWide && start->isWide) ||
                   memory.knownLanes().mask(leader.getMask()).surely[0]);
      if (hasJoined) {
        group.members.emplace_back(&op, *distance);
        break;
      }
    }
    if (!hasJoined)
      groups.push_back({root, *start, {{&op, 0}}});
  }
  llvm::for_each(groups, shareBase);
}

struct FoldOffsets : pto::impl::FoldOffsetsBase<FoldOffsets> {
  void runOnOperation() override {
    forEachScope(getOperation(), [](VecScopeOp scope) {
      MemoryAnalysis memory;
      scope.walk([&](Block *block) { foldOffsetsIn(*block, memory); });
    });
  }
};

} // namespace
