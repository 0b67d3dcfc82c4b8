#include "RunTimeReach.h"

#include "pto/Analysis/Flow.h"
#include "pto/Dialect/Core/Caps.h"
#include "pto/Dialect/Core/ScalarOps.h"
#include "pto/Transforms/Speculation.h"

using namespace mlir;
using namespace pto;
using namespace pto::sync;

/// The pointer from which `access` counts, as the source names it.
static Value rootPointerOf(const Access &access) {
  for (const Affine::Term &term : access.start.terms)
    if (isa<PtrType>(term.value.getType()))
      return term.value;
  Value pointer = access.base;
  for (uint64_t step = 0; step < caps::scalarDepth.most; ++step) {
    Operation *op = pointer.getDefiningOp();
    SmallVector<Value> sources = op && !op->getNumRegions() ? op->getOperands() : flowsInto(pointer);
    Value *source = llvm::find_if(sources, [](Value value) { return isa<PtrType>(value.getType()); });
    if (source == sources.end())
      break;
    pointer = *source;
  }
  return pointer;
}

static Interval offsetsOf(const Access &access) {
  Interval offsets{-access.heldBack, access.length};
  for (const Access::Level &level : access.levels)
    offsets = offsets + level.steps * level.stride;
  return offsets;
}

static Affine distanceOf(scf::ForOp loop, ScalarAnalysis &scalars) {
  return scalars.affineOf(loop.getUpperBound()).add(scalars.affineOf(loop.getLowerBound()), -1);
}

bool RunTimeReach::isInvariant(Value value) {
  SmallVector<Value> work{value};
  llvm::SmallDenseSet<Value> seen;
  auto [entry, isNew] = invariants.try_emplace(value, true);
  while (isNew && entry->second && !work.empty()) {
    Value next = work.pop_back_val();
    if (!isDefinedIn(next, scope) || !seen.insert(next).second)
      continue;
    Operation *op = next.getDefiningOp();
    entry->second = op && !op->getNumRegions() && canSpeculate(op) && !usesVectorUnit(op) &&
                    !caps::scalarDepth.isExceededBy(seen.size(), op->getLoc());
    if (op)
      llvm::append_range(work, op->getOperands());
  }
  return entry->second;
}

Value RunTimeReach::hoist(Value value) {
  if (isDefinedIn(value, scope) && !hoisted.contains(value)) {
    for (Value operand : value.getDefiningOp()->getOperands())
      hoist(operand);
    builder.clone(*value.getDefiningOp(), hoisted);
  }
  return hoisted.lookupOrDefault(value);
}

bool RunTimeReach::canBound(const Affine &form) {
  return llvm::all_of(form.terms, [&](const Affine::Term &term) {
    if (auto found = bounded.find(term.value); found != bounded.end())
      return found->second;
    auto product = term.value.getDefiningOp<arith::MulIOp>();
    scf::ForOp loop = loopOfTripTerm(term.value);
    bool isBounded = isInvariant(term.value) || (loop && canBound(distanceOf(loop, scalars))) ||
                     (product && canBound(scalars.affineOf(product.getLhs())) &&
                      canBound(scalars.affineOf(product.getRhs()))) ||
                     (!loop && !product && term.range.isBounded());
    return bounded[term.value] = isBounded;
  });
}

RunTimeReach::Bounds RunTimeReach::boundsOf(const Affine::Term &term) {
  if (auto found = terms.find(term.value); found != terms.end())
    return found->second;
  Bounds bounds;
  scf::ForOp loop = loopOfTripTerm(term.value);
  if (isInvariant(term.value)) {
    Value value = builder.signless(hoist(term.value));
    value =
        value.getType().isInteger(1) ? builder.castUnsigned(value, builder.getI64Type()) : builder.i64(value);
    // A counter from outside the scope still stands for the number of its trip.
    if (loop)
      value = builder.i64(tripNumberOf(loop, builder));
    bounds = {value, value};
  } else if (loop) {
    Value last = builder.max(builder.sub(boundsOf(distanceOf(loop, scalars)).greatest, 1), 0);
    bounds = {builder.i64(0), builder.div(last, getConstantIntValue(loop.getStep()).value_or(1))};
  } else if (auto product = term.value.getDefiningOp<arith::MulIOp>()) {
    Bounds left = boundsOf(scalars.affineOf(product.getLhs())),
           right = boundsOf(scalars.affineOf(product.getRhs()));
    for (Value one : {left.least, left.greatest})
      for (Value other : {right.least, right.greatest}) {
        Value corner = builder.mul(one, other);
        bounds = bounds.least
                     ? Bounds{builder.min(bounds.least, corner), builder.max(bounds.greatest, corner)}
                     : Bounds{corner, corner};
      }
  } else {
    bounds = {builder.i64(term.range.least), builder.i64(term.range.greatest)};
  }
  return terms[term.value] = bounds;
}

RunTimeReach::Bounds RunTimeReach::boundsOf(const Affine &form) {
  Bounds sum{builder.i64(form.constant), builder.i64(form.constant)};
  for (const Affine::Term &term : form.terms) {
    Bounds own = boundsOf(term);
    if (term.factor < 0)
      std::swap(own.least, own.greatest);
    sum = {builder.add(sum.least, builder.mul(own.least, term.factor)),
           builder.add(sum.greatest, builder.mul(own.greatest, term.factor))};
  }
  return sum;
}

RunTimeReach::Bounds RunTimeReach::boundsOf(ArrayRef<Reach> reaches) {
  Bounds all;
  for (const Reach &reach : reaches) {
    Bounds start = boundsOf(reach.start);
    Bounds own{builder.add(start.least, reach.offsets.least),
               builder.add(start.greatest, reach.offsets.greatest)};
    all =
        all.least ? Bounds{builder.min(all.least, own.least), builder.max(all.greatest, own.greatest)} : own;
  }
  return all;
}

bool RunTimeReach::assumeApart(const Access &a, const Access &b) {
  if (!a.base || !b.base || !offsetsOf(a).isBounded() || !offsetsOf(b).isBounded() || !canBound(a.start) ||
      !canBound(b.start))
    return false;
  // Two names for one address mean an update in place, and with only constants the answer is known already.
  std::pair pair(Side(rootPointerOf(a), a.writes), Side(rootPointerOf(b), b.writes));
  auto isFixed = [&](const Affine::Term &term) {
    scf::ForOp loop = loopOfTripTerm(term.value);
    return loop && scope->isAncestor(loop) && tripCountOf(loop);
  };
  if (scalars.affineOf(pair.first.first).distanceTo(scalars.affineOf(pair.second.first)) == 0 ||
      (llvm::all_of(a.start.terms, isFixed) && llvm::all_of(b.start.terms, isFixed)))
    return false;
  if (pair.first.second && !pair.second.second)
    std::swap(pair.first, pair.second);
  if (!pairs.contains(pair) && caps::comparedBuffers.isExceededBy(pairs.size() + 1, scope.getLoc()))
    return false;
  pairs.insert(pair);

  for (const Access *access : {&a, &b}) {
    SmallVector<Reach, 1> &reaches = sides[{rootPointerOf(*access), access->writes}];
    Reach *same =
        llvm::find_if(reaches, [&](const Reach &reach) { return reach.start.distanceTo(access->start); });
    if (same == reaches.end())
      reaches.push_back({access->start, offsetsOf(*access)});
    else
      same->offsets = same->offsets.hull(offsetsOf(*access) +
                                         Interval::of(access->start.constant - same->start.constant));
  }
  return true;
}

Value RunTimeReach::buildTest() {
  DenseMap<Side, Bounds> bounds;
  for (const auto &[side, reaches] : sides)
    bounds[side] = boundsOf(reaches);
  Value test;
  for (auto [one, other] : pairs) {
    Value isApart =
        builder.bitOr(builder.cmp(arith::CmpIPredicate::sle, bounds[one].greatest, bounds[other].least),
                      builder.cmp(arith::CmpIPredicate::sle, bounds[other].greatest, bounds[one].least));
    test = test ? builder.bitAnd(test, isApart) : isApart;
  }
  return test;
}
