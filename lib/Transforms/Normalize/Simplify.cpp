#include "pto/Transforms/Normalize/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Matchers.h"
#include "pto/Analysis/Control.h"
#include "pto/Dialect/Core/Loops.h"
#include "pto/Dialect/Core/ScalarOps.h"
#include "pto/Dialect/Core/StructureOps.h"
#include "pto/Transforms/Normalize/Simplify.h"
#include "pto/Transforms/Regions.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/ScopedHashTable.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/RecyclingAllocator.h"
#include "llvm/Support/SaveAndRestore.h"

namespace pto {
#define GEN_PASS_DEF_SIMPLIFY
#include "pto/Transforms/Normalize/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;

namespace {

/// A table hashes its keys again as it grows and as a scope ends, so a key keeps its hash.
struct Computed {
  Operation *op;
  unsigned hash = 0;

  static Computed by(Operation *op) {
    // llvm::hash_combine would take half of this pass's time.
    unsigned hash = op->hashProperties();
    auto mix = [&](auto part) {
      hash = llvm::detail::combineHashValue(
          hash, llvm::DenseMapInfo<const void *>::getHashValue(part.getAsOpaquePointer()));
    };
    mix(op->getName());
    mix(op->getResult(0).getType());
    llvm::for_each(op->getOperands(), mix);
    return {op, hash};
  }
};

struct SameComputation {
  static Computed getEmptyKey() { return {llvm::DenseMapInfo<Operation *>::getEmptyKey()}; }
  static Computed getTombstoneKey() { return {llvm::DenseMapInfo<Operation *>::getTombstoneKey()}; }
  static unsigned getHashValue(Computed key) { return key.hash; }

  static bool isEqual(Computed leftKey, Computed rightKey) {
    Operation *left = leftKey.op, *right = rightKey.op;
    if (left == right || leftKey.hash != rightKey.hash || !isOp(left) || !isOp(right))
      return left == right;
    return left->getName() == right->getName() && llvm::equal(left->getOperands(), right->getOperands()) &&
           left->getResultTypes() == right->getResultTypes() &&
           left->getRawDictionaryAttrs() == right->getRawDictionaryAttrs() &&
           left->getName().compareOpProperties(left->getPropertiesStorage(), right->getPropertiesStorage());
  }

  static bool isOp(Operation *key) { return key != getEmptyKey().op && key != getTombstoneKey().op; }
};

/// Visits each op once, definitions before uses. MLIR's canonicaliser spends longer collecting its patterns
/// than a typical kernel takes to compile. A value is reused only inside the region that defines it, so
/// vectors never join across scopes.
class Simplifier {
public:
  explicit Simplifier(Block &entry) : entry(entry) {
    entry.walk([&](SetCtrlOp set) {
      for (Operation *holder = set; holder && controlWriters.insert(holder).second;)
        holder = holder->getParentOp();
    });
  }

  void simplify(Block &block) {
    Table::ScopeTy scope(known);
    for (auto next = block.begin(); next != block.end();) {
      Operation *op = &*next++;
      if (op->getNumRegions() == 0) {
        simplifyLeaf(op);
        continue;
      }
      Operation *before = op->getPrevNode();
      if (resolveControlFlow(op)) {
        next = before ? std::next(before->getIterator()) : block.begin();
        continue;
      }
      llvm::SaveAndRestore outside(merges, merges && !op->hasAttr(optimizedAttrName));
      for (Region &region : op->getRegions())
        for (Block &inner : region)
          op->hasTrait<OpTrait::IsIsolatedFromAbove>() ? Simplifier(inner).simplify(inner) : simplify(inner);
      forwardUnchanged(op);
    }
  }

private:
  using Table = llvm::ScopedHashTable<
      Computed, Operation *, SameComputation,
      llvm::RecyclingAllocator<llvm::BumpPtrAllocator, llvm::ScopedHashTableVal<Computed, Operation *>>>;

  void simplifyLeaf(Operation *op) {
    if (auto constant = dyn_cast<arith::ConstantOp>(op)) {
      share(constant);
      return;
    }
    if (op->getNumResults() == 0 || fold(op) || !merges || !isMemoryEffectFree(op) || mayMeetOtherControl(op))
      return;
    Computed key = Computed::by(op);
    if (Operation *earlier = known.lookup(key)) {
      op->replaceAllUsesWith(earlier);
      op->erase();
    } else {
      known.insert(key, op);
    }
  }

  /// Values do not join across scopes, so within a scope that leaves CTRL alone it is the same throughout.
  bool mayMeetOtherControl(Operation *op) const {
    if (controlWriters.empty() || !dependsOnControl(op))
      return false;
    auto scope = op->getParentOfType<VecScopeOp>();
    return !scope || controlWriters.contains(scope);
  }

  /// Makes `constant` the function's one constant of its value, at the top, or replaces it with that one.
  Value share(arith::ConstantOp constant) {
    auto [shared, isNew] = constants.try_emplace(constant.getValue(), constant);
    if (isNew) {
      lastConstant ? constant->moveAfter(lastConstant) : constant->moveBefore(&entry, entry.begin());
      lastConstant = constant;
    } else {
      constant.replaceAllUsesWith(shared->second);
      constant.erase();
    }
    return shared->second;
  }

  static Attribute constantOf(Value value) {
    auto constant = value.getDefiningOp<arith::ConstantOp>();
    return constant ? constant.getValue() : Attribute();
  }

  bool fold(Operation *op) {
    // MLIR 19 folds these as if a NaN won.
    if (isa<arith::MaxNumFOp, arith::MinNumFOp>(op))
      return false;
    SmallVector<OpFoldResult, 2> folded;
    while (folded.empty())
      if (failed(op->fold(llvm::map_to_vector<8>(op->getOperands(), constantOf), folded)))
        return false;
    SmallVector<Value, 2> values;
    for (auto [result, type] : llvm::zip(folded, op->getResultTypes())) {
      auto attribute = dyn_cast<Attribute>(result);
      if (attribute && !arith::ConstantOp::isBuildableWith(attribute, type))
        return false;
      values.push_back(
          attribute ? share(OpBuilder(op).create<arith::ConstantOp>(op->getLoc(), cast<TypedAttr>(attribute)))
                    : cast<Value>(result));
    }
    op->replaceAllUsesWith(values);
    op->erase();
    return true;
  }

  static void skip(Operation *op, ValueRange results) {
    op->replaceAllUsesWith(results);
    op->erase();
  }

  /// Bypasses a result that is the same on both sides of a branch, and a value that a loop carries unchanged.
  static void forwardUnchanged(Operation *op) {
    if (auto branch = dyn_cast<scf::IfOp>(op); branch && op->getNumResults()) {
      for (auto [result, yes, no] :
           llvm::zip(op->getResults(), branch.thenYield().getOperands(), branch.elseYield().getOperands()))
        if (yes == no)
          result.replaceAllUsesWith(yes);
    } else if (auto loop = dyn_cast<scf::ForOp>(op)) {
      for (auto [result, initial, carried, next] :
           llvm::zip(op->getResults(), loop.getInitArgs(), loop.getRegionIterArgs(), loop.getYieldedValues()))
        if (next == carried || next == initial) {
          carried.replaceAllUsesWith(initial);
          result.replaceAllUsesWith(initial);
        }
    }
  }

  /// Removes a branch on a constant, and a loop of no trip or one.
  static bool resolveControlFlow(Operation *op) {
    if (auto branch = dyn_cast<scf::IfOp>(op)) {
      std::optional<int64_t> condition = getConstantIntValue(branch.getCondition());
      if (!condition)
        return false;
      Block *taken = *condition ? branch.thenBlock() : branch.elseBlock();
      taken ? replaceWithBody(op, *taken) : skip(op, {});
      return true;
    }
    auto loop = dyn_cast<scf::ForOp>(op);
    std::optional<uint64_t> trips = loop ? tripCountOf(loop) : std::nullopt;
    if (!trips || *trips > 1)
      return false;
    if (*trips == 0) {
      skip(op, loop.getInitArgs());
      return true;
    }
    SmallVector<Value> arguments{loop.getLowerBound()};
    llvm::append_range(arguments, loop.getInitArgs());
    replaceWithBody(op, *loop.getBody(), arguments);
    return true;
  }

  Block &entry;
  /// The optimiser repeats ops on purpose, to save registers, so its scopes keep them.
  bool merges = true;
  /// Each set_ctrl, and the ops around it.
  DenseSet<Operation *> controlWriters;
  Table known;
  DenseMap<Attribute, Value> constants;
  Operation *lastConstant = nullptr;
};

/// Tells of the values that one loop carries whether all that is computed from them only goes round loops.
/// What one search finds shortens the next, so a chain of carried values is followed once.
class Circulation {
public:
  bool onlyCirculates(Value start) {
    // Each value, with the one that it was reached from.
    llvm::MapVector<Value, Value> reached;
    reached.insert({start, {}});
    for (size_t next = 0; next < reached.size(); ++next) {
      Value value = (reached.begin() + next)->first;
      if (idle.contains(value))
        continue;
      if (needed.contains(value) ||
          !forEachFollower(value, [&](Value follower) { reached.insert({follower, value}); })) {
        for (; value; value = reached.lookup(value))
          needed.insert(value);
        return false;
      }
    }
    for (Value value : llvm::make_first_range(reached))
      idle.insert(value);
    return true;
  }

private:
  /// False if `value` has a use that matters in itself.
  static bool forEachFollower(Value value, function_ref<void(Value)> visit) {
    for (OpOperand &use : value.getUses()) {
      Operation *user = use.getOwner();
      bool isYield = isa<scf::YieldOp>(user);
      if (auto loop = dyn_cast<scf::ForOp>(isYield ? user->getParentOp() : user)) {
        unsigned first = isYield ? 0 : loop.getNumControlOperands();
        if (use.getOperandNumber() < first)
          return false;
        visit(loop.getResult(use.getOperandNumber() - first));
        visit(loop.getRegionIterArg(use.getOperandNumber() - first));
      } else if (!user->getNumRegions() && wouldOpBeTriviallyDead(user)) {
        llvm::for_each(user->getResults(), visit);
      } else {
        return false;
      }
    }
    return true;
  }

  DenseSet<Value> needed, idle;
};

bool removeDeadCode(Block &block);

/// As `removeDeadCode` on the body, and drops the carried values that nothing needs. That may replace `loop`.
bool removeDeadCode(scf::ForOp &loop) {
  BitVector isDead(loop.getNumResults());
  Circulation circulation;
  for (auto [index, result] : llvm::enumerate(loop.getResults()))
    isDead[index] = result.use_empty() && circulation.onlyCirculates(loop.getRegionIterArg(index));
  Block *body = loop.getBody();
  if (isDead.none())
    return removeDeadCode(*body);
  // The loop stays well-formed until its body is done, as a search from an inner loop may pass through it.
  for (unsigned index : isDead.set_bits())
    body->getTerminator()->setOperand(index, loop.getRegionIterArg(index));
  bool live = removeDeadCode(*body);
  body->getTerminator()->eraseOperands(isDead);

  SmallVector<Value> initial, results;
  BitVector deadArguments(loop.getNumInductionVars());
  for (auto [index, value] : llvm::enumerate(loop.getInitArgs())) {
    deadArguments.push_back(isDead[index]);
    if (!isDead[index]) {
      initial.push_back(value);
      results.push_back(loop.getResult(index));
    }
  }
  body->eraseArguments(deadArguments);
  auto slimmer = OpBuilder(loop).create<scf::ForOp>(loop.getLoc(), loop.getLowerBound(), loop.getUpperBound(),
                                                    loop.getStep(), initial);
  slimmer->setAttrs(loop->getAttrDictionary());
  slimmer.getRegion().takeBody(loop.getRegion());
  for (auto [result, replacement] : llvm::zip_equal(results, slimmer.getResults()))
    result.replaceAllUsesWith(replacement);
  std::exchange(loop, slimmer).erase();
  return live;
}

/// Returns whether anything but a terminator is left. An scf.while always stays: it may be waiting on memory.
bool removeDeadCode(Block &block) {
  bool live = false;
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block))) {
    if (auto loop = dyn_cast<scf::ForOp>(op)) {
      if (removeDeadCode(loop) || !loop.use_empty())
        live = true;
      else
        loop.erase();
      continue;
    }
    bool dead =
        op.use_empty() && (op.getNumRegions() ? isa<scf::IfOp, VecScopeOp>(op) : wouldOpBeTriviallyDead(&op));
    for (Region &region : op.getRegions())
      for (Block &inner : region)
        dead &= !removeDeadCode(inner);
    if (dead)
      op.erase();
    else
      live |= !op.hasTrait<OpTrait::IsTerminator>();
  }
  return live;
}

struct Simplify : pto::impl::SimplifyBase<Simplify> {
  void runOnOperation() override {
    getOperation().walk<WalkOrder::PreOrder>([](func::FuncOp function) {
      simplify(function);
      return WalkResult::skip();
    });
  }
};

} // namespace

void pto::simplify(func::FuncOp function) {
  if (!function.getBody().hasOneBlock())
    return;
  Simplifier(function.front()).simplify(function.front());
  removeDeadCode(function.front());
}
