// Integers and pointers as sums.
#include "pto/Analysis/Scalars.h"

#include "pto/Dialect/Core/Caps.h"
#include "pto/Dialect/Core/ScalarOps.h"
#include "llvm/Support/SaveAndRestore.h"

#include <numeric>

using namespace mlir;
using namespace pto;

static int64_t multiplyAdd(int64_t sum, int64_t number, int64_t factor) {
  return static_cast<int64_t>(static_cast<uint64_t>(sum) + static_cast<uint64_t>(number) * factor);
}

Affine &Affine::add(const Affine &other, int64_t factor) {
  constant = multiplyAdd(constant, other.constant, factor);
  isWide &= other.isWide;
  for (const Term &term : other.terms) {
    Term *own = llvm::find_if(terms, [&](const Term &each) { return each.value == term.value; });
    if (own == terms.end())
      own = &terms.emplace_back(Term{term.value, 0, term.range});
    own->factor = multiplyAdd(own->factor, term.factor, factor);
    if (!own->factor)
      terms.erase(own);
  }
  return *this;
}

int64_t Affine::factorOf(Value value) const {
  for (const Term &term : terms)
    if (term.value == value)
      return term.factor;
  return 0;
}

std::optional<int64_t> Affine::distanceTo(const Affine &other) const {
  if (terms.size() != other.terms.size() ||
      llvm::any_of(terms, [&](const Term &term) { return other.factorOf(term.value) != term.factor; }))
    return std::nullopt;
  return multiplyAdd(other.constant, constant, -1);
}

Interval Affine::span() const {
  Interval sum = Interval::of(constant);
  for (const Term &term : terms)
    sum = sum + term.range * term.factor;
  return sum;
}

scf::ForOp pto::loopOfTripTerm(Value value) {
  scf::ForOp loop = loopCountedBy(value);
  return loop && getConstantIntValue(loop.getStep()) > 0 ? loop : nullptr;
}

Value pto::tripNumberOf(scf::ForOp loop, ScalarBuilder &builder) {
  return builder.div(builder.sub(builder.index(loop.getInductionVar()), builder.index(loop.getLowerBound())),
                     builder.index(loop.getStep()));
}

static unsigned bitsOf(Type type) {
  return isa<PtrType, IndexType>(type) ? 64 : type.isInteger() ? type.getIntOrFloatBitWidth() : 0;
}

/// A bound this far out comes from a type, not from the program.
static Interval withoutFarBounds(Interval range) {
  constexpr int64_t far = int64_t{1} << 30;
  return {range.least <= -far ? -Interval::endless : range.least,
          range.greatest >= far ? Interval::endless : range.greatest};
}

Interval ScalarAnalysis::spanOfTerm(Value value) {
  if (value.getType().isInteger(1))
    return {0, 1};
  Interval range = withoutFarBounds(rangeOf(value));
  if (Operation *op = value.getDefiningOp();
      isa_and_nonnull<arith::MulIOp, arith::ShLIOp>(op) && bitsOf(value.getType()) >= 32) {
    Interval factor =
        isa<arith::MulIOp>(op) ? affineOf(op->getOperand(1)).span() : Interval{1, Interval::endless};
    if (Interval product = affineOf(op->getOperand(0)).span() * factor; product.meets(range))
      return range.common(product);
  }
  return range;
}

Affine ScalarAnalysis::tripOf(scf::ForOp loop) {
  int64_t most = std::max<int64_t>(tripsOf(loop).greatest, 1);
  return {.terms = {{loop.getInductionVar(), 1, withoutFarBounds({0, most - 1})}}};
}

/// The pointer that `op` advances to give `result`, and by how much.
static std::optional<std::pair<Value, Quantity>> advanceOf(Operation *op, Value result) {
  auto instruction = dyn_cast<Instruction>(op);
  if (!instruction || !isa<PtrType>(result.getType()) || !pointeeBytes(result))
    return std::nullopt;
  if (auto add = dyn_cast<AddPtrOp>(op))
    return {{add.getPtr(), elementsOf(result, op->getOperand(1))}};
  auto pointer =
      llvm::find_if(op->getOperands(), [](Value operand) { return isa<PtrType>(operand.getType()); });
  Quantity advance = instruction.getPointerAdvance();
  if (pointer == op->getOperands().end() || !advance.isKnown)
    return std::nullopt;
  return {{*pointer, advance}};
}

/// The constant that each trip of its loop adds to `carried`.
static std::optional<int64_t> stepOfCarried(scf::ForOp loop, BlockArgument carried, unsigned &steps) {
  int64_t total = 0;
  for (Value value = loop.getTiedLoopYieldedValue(carried)->get(); value != carried;) {
    Operation *op = value.getDefiningOp();
    if (!op || !loop->isProperAncestor(op) || caps::scalarDepth.isExceededBy(++steps, op->getLoc()))
      return std::nullopt;
    std::optional<int64_t> step;
    int64_t times = isa<arith::SubIOp>(op) ? -1 : 1;
    if (auto inner = dyn_cast<scf::ForOp>(op); inner && tripCountOf(inner)) {
      unsigned index = cast<OpResult>(value).getResultNumber();
      times = static_cast<int64_t>(tripCountOf(inner).value_or(0));
      step = stepOfCarried(inner, inner.getRegionIterArgs()[index], steps);
      value = inner.getInitArgs()[index];
    } else if (isa<arith::AddIOp, arith::SubIOp>(op)) {
      step = getConstantIntValue(op->getOperand(1));
      value = op->getOperand(0);
    } else if (auto advance = advanceOf(op, value); advance && advance->second.terms.empty()) {
      step = advance->second.constant;
      value = advance->first;
    }
    if (!step)
      return std::nullopt;
    total = multiplyAdd(total, *step, times);
  }
  return total;
}

std::optional<Affine> ScalarAnalysis::expandCarried(scf::ForOp loop, Value value) {
  auto result = dyn_cast<OpResult>(value);
  BlockArgument carried = result ? loop.getTiedLoopRegionIterArg(result) : cast<BlockArgument>(value);
  unsigned steps = 0;
  std::optional<int64_t> step = stepOfCarried(loop, carried, steps);
  std::optional<uint64_t> trips = tripCountOf(loop);
  if (!step || (result ? !trips : !loopOfTripTerm(loop.getInductionVar())))
    return std::nullopt;
  return affineOf(loop.getTiedLoopInit(carried)->get())
      .add(result ? Affine{static_cast<int64_t>(trips.value_or(0))} : tripOf(loop), *step);
}

/// As in `(i - lower) / step`.
static std::optional<Affine> exactQuotient(Affine form, int64_t divisor) {
  if (divisor <= 0 || form.constant % divisor || form.span().least < 0 ||
      llvm::any_of(
          form.terms,
          [&](const Affine::Term &term) { return term.factor % divisor || !loopOfTripTerm(term.value); }))
    return std::nullopt;
  form.constant /= divisor;
  for (Affine::Term &term : form.terms)
    term.factor /= divisor;
  return form;
}

std::optional<Affine> ScalarAnalysis::expand(Operation *op, Value result) {
  if (auto advance = advanceOf(op, result)) {
    std::optional<Affine> bytes = affineOf(advance->second);
    return bytes ? std::optional(affineOf(advance->first).add(*bytes)) : std::nullopt;
  }
  if (op->getNumResults() != 1 || !op->getNumOperands() ||
      !llvm::all_of(op->getOperandTypes(), [](Type type) { return bitsOf(type) && bitsOf(type) <= 64; }))
    return std::nullopt;
  auto operand = [&](unsigned index) { return affineOf(op->getOperand(index)); };
  unsigned sourceBits = bitsOf(op->getOperand(0).getType());
  if (isa<CastPtrOp, PtrToIntOp, IntToPtrOp, arith::TruncIOp>(op))
    return operand(0);
  if (isa<arith::IndexCastOp, arith::ExtSIOp, UnrealizedConversionCastOp>(op))
    return sourceBits > 1 ? std::optional(operand(0)) : std::nullopt;
  if (isa<arith::IndexCastUIOp, arith::ExtUIOp>(op))
    return sourceBits >= 32 || operand(0).span().least >= 0 ? std::optional(operand(0)) : std::nullopt;
  if (isa<arith::AddIOp, arith::SubIOp>(op))
    return operand(0).add(operand(1), isa<arith::AddIOp>(op) ? 1 : -1);
  if (isa<arith::SelectOp>(op)) {
    std::optional<int64_t> distance = operand(2).distanceTo(operand(1));
    return distance ? std::optional(operand(2).add(operand(0), *distance)) : std::nullopt;
  }
  if (isa<arith::DivUIOp, arith::DivSIOp>(op))
    return exactQuotient(operand(0), getConstantIntValue(op->getOperand(1)).value_or(0));
  if (!isa<arith::MulIOp, arith::ShLIOp>(op))
    return std::nullopt;
  Affine left = operand(0), right = operand(1);
  if (isa<arith::MulIOp>(op) && left.terms.empty())
    std::swap(left, right);
  if (!right.terms.empty() || (isa<arith::ShLIOp>(op) && !llvm::isUInt<5>(right.constant)))
    return std::nullopt;
  return Affine().add(left, isa<arith::MulIOp>(op) ? right.constant : int64_t{1} << right.constant);
}

std::optional<Affine> ScalarAnalysis::expand(Value value) {
  unsigned bits = bitsOf(value.getType());
  if (bits <= 1 || bits > 64)
    return std::nullopt;
  std::optional<Affine> form;
  Operation *owner = value.getDefiningOp() ? value.getDefiningOp() : value.getParentBlock()->getParentOp();
  auto loop = dyn_cast<scf::ForOp>(owner);
  if (loop && value == loop.getInductionVar()) {
    // A counter never wraps, however narrow it is.
    if (loopOfTripTerm(value))
      form =
          affineOf(loop.getLowerBound()).add(tripOf(loop), getConstantIntValue(loop.getStep()).value_or(0));
  } else if (loop || value.getDefiningOp()) {
    form = loop ? expandCarried(loop, value) : expand(owner, value);
    if (form && bits < 32 && !Interval{llvm::minIntN(bits), llvm::maxIntN(bits)}.contains(form->span()))
      return std::nullopt;
  }
  if (form && bits < 64) {
    form->isWide = false;
    form->constant = static_cast<int32_t>(form->constant);
    for (Affine::Term &term : form->terms)
      term.factor = static_cast<int32_t>(term.factor);
    llvm::erase_if(form->terms, [](const Affine::Term &term) { return !term.factor; });
  }
  return form;
}

Affine ScalarAnalysis::affineOf(Value value) {
  if (APInt bits; matchPattern(value, m_ConstantInt(&bits)) && bits.getBitWidth() <= 64)
    return {.constant = bits.getBitWidth() == 1 ? int64_t{bits.isOne()} : bits.getSExtValue(),
            .isWide = bits.isSignedIntN(32)};
  if (auto found = forms.find(value); found != forms.end())
    return found->second;
  bool isTooDeep = caps::scalarDepth.isExceededBy(depth, value.getLoc());
  llvm::SaveAndRestore deeper(depth, depth + 1);
  // A counter as a term means its trip, so it is always expanded.
  bool mustExpand = loopOfTripTerm(value);
  std::optional<Affine> form = isTooDeep && !mustExpand ? std::nullopt : expand(value);
  if (!form || (!mustExpand && caps::affineTerms.isExceededBy(form->terms.size(), value.getLoc())))
    form = Affine{.terms = {{value, 1, isTooDeep ? Interval::all() : spanOfTerm(value)}}};
  return forms[value] = *form;
}

std::optional<Affine> ScalarAnalysis::affineOf(const Quantity &quantity) {
  if (!quantity.isKnown)
    return std::nullopt;
  Affine sum{quantity.constant};
  for (const Quantity::Term &term : quantity.terms) {
    if (term.second.value || term.first.divisor != 1)
      return std::nullopt;
    Affine factor = affineOf(term.first.value);
    if (bitsOf(term.first.value.getType()) < 32 && factor.span().least < 0)
      return std::nullopt;
    sum.add(factor, term.scale);
  }
  return sum;
}

Interval ScalarAnalysis::spanOf(const Quantity &quantity) {
  if (!quantity.isKnown)
    return Interval::all();
  auto spanOfFactor = [&](Quantity::Factor factor) {
    if (!factor.value)
      return Interval::of(1);
    Interval span = affineOf(factor.value).span();
    if (Interval range = withoutFarBounds(rangeOf(factor.value)); range.meets(span))
      span = span.common(range);
    if (unsigned bits = bitsOf(factor.value.getType()); bits < 32 && span.least < 0)
      span = {0, static_cast<int64_t>(llvm::maxUIntN(bits))};
    for (int64_t *end : {&span.least, &span.greatest})
      if (std::abs(*end) < Interval::endless)
        *end = llvm::divideCeilSigned(*end, factor.divisor);
    return span;
  };
  Interval sum = Interval::of(quantity.constant);
  for (const Quantity::Term &term : quantity.terms)
    sum = sum + spanOfFactor(term.first) * spanOfFactor(term.second) * term.scale;
  return sum;
}

Affine ScalarAnalysis::ceilingOf(Affine count) {
  for (uint64_t step = 0; step < caps::scalarDepth.most && count.terms.size() == 1; ++step) {
    Affine::Term term = count.terms.front();
    Operation *op = term.value.getDefiningOp();
    if (term.factor < 0 || !isa_and_nonnull<arith::MinSIOp, arith::MaxSIOp>(op))
      break;
    // Where the maximum takes its constant, the count must not be positive.
    if (isa<arith::MaxSIOp>(op) && (rangeOf(op->getOperand(1)) * term.factor).greatest + count.constant > 0)
      break;
    count.terms.clear();
    count.add(affineOf(op->getOperand(0)), term.factor);
  }
  return count;
}

bool ScalarAnalysis::isPositive(Affine form) {
  const Affine given = form;
  for (const Affine::Term &term : given.terms) {
    scf::ForOp loop = loopOfTripTerm(term.value);
    int64_t step = loop ? getConstantIntValue(loop.getStep()).value_or(1) : 1;
    if (form.span().least > 0 || !loop || term.factor > 0 || term.factor % step)
      continue;
    Affine last = affineOf(loop.getUpperBound()).add(affineOf(loop.getLowerBound()), -1).add({-1});
    form.add({.terms = {term}}, -1).add(last, term.factor / step);
  }
  return form.span().least > 0;
}

SmallVector<int64_t> ScalarAnalysis::cycleOf(Value value, scf::ForOp loop) {
  constexpr int64_t longest = 16;
  Operation *op = value.getDefiningOp();
  if (!isa_and_nonnull<arith::RemSIOp, arith::RemUIOp, arith::AndIOp, arith::CmpIOp>(op))
    return {};
  std::optional<int64_t> right = getConstantIntValue(op->getOperand(1));
  Affine left = affineOf(op->getOperand(0));
  if (!right || !llvm::isUInt<16>(*right) || left.terms.size() != 1 || !llvm::isUInt<31>(left.constant) ||
      !llvm::isUInt<31>(left.terms.front().factor))
    return {};
  Affine::Term term = left.terms.front();
  SmallVector<int64_t> cycle;
  if (auto compare = dyn_cast<arith::CmpIOp>(op)) {
    if (!term.value.getDefiningOp<arith::CmpIOp>())
      for (int64_t number : cycleOf(term.value, loop))
        cycle.push_back(arith::applyCmpPredicate(
            compare.getPredicate(), APInt(64, left.constant + term.factor * number), APInt(64, *right)));
    return cycle;
  }
  int64_t modulus = *right + isa<arith::AndIOp>(op);
  if (loopOfTripTerm(term.value) != loop || !modulus ||
      (isa<arith::AndIOp>(op) && !llvm::isPowerOf2_64(modulus)))
    return {};
  if (int64_t period = modulus / std::gcd(modulus, term.factor); period <= longest)
    for (int64_t trip = 0; trip < period; ++trip)
      cycle.push_back((left.constant + term.factor * trip) % modulus);
  return cycle;
}
