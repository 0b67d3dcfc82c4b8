// Builds the atomics that the A5 lacks, or whose result it gets wrong, from those that it has.
#include "pto/Transforms/Legalize/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/TypeUtilities.h"
#include "pto/Dialect/Core/ScalarBuilder.h"
#include "pto/Dialect/Core/ScalarOps.h"
#include "pto/Dialect/Physical/SimtMathOps.h"
#include "pto/Dialect/Physical/SimtMemoryOps.h"

namespace pto {
#define GEN_PASS_DEF_EXPANDATOMICS
#include "pto/Transforms/Legalize/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;

namespace {

/// One atomic op. Its element travels as a signless integer of the same width.
class AtomicExpander {
public:
  explicit AtomicExpander(Operation *op)
      : op(op), builder(op), pointer(op->getOperand(0)), type(op->getResult(0).getType()),
        bits(builder.getIntegerType(elementBits(type))) {}

  /// For memory that nobody else can reach meanwhile.
  void loadAndStore() {
    Value element = builder.castPointer(pointer, bits), zero = builder.index(0);
    Value old = builder.create<LoadOp>(bits, element, zero);
    builder.create<StoreOp>(element, zero, updated(old));
    replaceWith(old);
  }

  /// Swaps the 32-bit word that holds the element, until nobody has changed that word in between.
  void swapWord() {
    Type word = builder.getI32Type();
    Value address = builder.addressOf(pointer);
    Value wordPointer =
        builder.pointerAt(builder.bitAnd(address, ~3), word, cast<PtrType>(pointer.getType()).getSpace());
    Value shift = builder.i32(builder.mul(builder.bitAnd(address, 3), 8));
    auto elementIn = [&](Value whole) { return builder.castUnsigned(builder.shr(whole, shift), bits); };
    auto attempt = [&](Value expected) -> Value {
      Value old = elementIn(expected);
      Value change = builder.castUnsigned(builder.binary<arith::XOrIOp>(old, updated(old)), word);
      Value wanted = builder.binary<arith::XOrIOp>(expected, builder.shl(change, shift));
      auto swap = builder.create<AtomicCasOp>(TypeRange(word), ValueRange{wordPointer, expected, wanted});
      swap.setL2cacheAttr(op->getAttrOfType<StringAttr>("l2cache"));
      return swap.getOld();
    };
    // The first attempt guesses 0, and so serves as a load that passes the cache.
    Value guess = builder.i32(0), seen = attempt(guess);
    ScalarBuilder::Values last = builder.whileLoop(
        {guess, seen},
        [&](ValueRange pair) { return builder.cmp(arith::CmpIPredicate::ne, pair[0], pair[1]); },
        [&](ValueRange pair) { return ScalarBuilder::Values{pair[1], attempt(pair[1])}; });
    replaceWith(elementIn(last[1]));
  }

private:
  Value as(Type target, Value value) {
    return value.getType() == target ? value : builder.create<pto::BitcastOp>(target, value);
  }

  template <typename FloatOp, typename IntegerOp> Value combine(Value old, Value given) {
    if (type.isInteger())
      return builder.create<IntegerOp>(old, given);
    Value left = as(type, old), right = as(type, given);
    return as(bits, builder.create<FloatOp>(left, right));
  }

  Value updated(Value old) {
    using namespace arith;
    Value given = as(bits, op->getOperands().back());
    if (auto swap = dyn_cast<AtomicCasOp>(op))
      return builder.choose(builder.cmp(CmpIPredicate::eq, old, as(bits, swap.getCompare())), given, old);
    if (isa<AtomicAddOp, AtomicSubOp>(op))
      return isa<AtomicAddOp>(op) ? combine<AddFOp, AddIOp>(old, given) : combine<SubFOp, SubIOp>(old, given);
    if (isa<AtomicMinOp>(op))
      return readsUnsigned(op, type) ? combine<MinimumFOp, MinUIOp>(old, given)
                                     : combine<MinimumFOp, MinSIOp>(old, given);
    if (isa<AtomicMaxOp>(op))
      return readsUnsigned(op, type) ? combine<MaximumFOp, MaxUIOp>(old, given)
                                     : combine<MaximumFOp, MaxSIOp>(old, given);
    if (isa<AtomicAndOp, AtomicOrOp>(op))
      return isa<AtomicAndOp>(op) ? builder.bitAnd(old, given) : builder.bitOr(old, given);
    return isa<AtomicXorOp>(op) ? builder.binary<XOrIOp>(old, given) : given;
  }

  void replaceWith(Value old) {
    op->getResult(0).replaceAllUsesWith(as(type, old));
    op->erase();
  }

  Operation *op;
  ScalarBuilder builder;
  Value pointer;
  Type type, bits;
};

void expandIfNeeded(Operation *op) {
  Type type = op->getResult(0).getType();
  if (op->getParentOfType<func::FuncOp>()->hasAttr(simtEntryAttrName)) {
    // On one 16-bit float a thread has only these three, and the old value that they give is not right.
    if (elementBits(type) == 16 && (!op->use_empty() || !isa<AtomicAddOp, AtomicMinOp, AtomicMaxOp>(op)))
      AtomicExpander(op).swapWord();
    return;
  }
  // The scalar unit has atomics only in GM, and none on 16-bit floats.
  if (cast<PtrType>(op->getOperand(0).getType()).getSpace() == Space::UB)
    AtomicExpander(op).loadAndStore();
  else if (elementBits(getElementTypeOrSelf(type)) == 16)
    AtomicExpander(op).swapWord();
}

struct ExpandAtomics : pto::impl::ExpandAtomicsBase<ExpandAtomics> {
  void runOnOperation() override {
    getOperation().walk([](Operation *op) {
      if (isa<AtomicExchOp, AtomicAddOp, AtomicSubOp, AtomicMinOp, AtomicMaxOp, AtomicAndOp, AtomicOrOp,
              AtomicXorOp, AtomicCasOp>(op))
        expandIfNeeded(op);
    });
  }
};

} // namespace
