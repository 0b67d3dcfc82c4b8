// The distance between two addresses is a sum of multiples of bounded integers: trip numbers, steps of levels
// and values that are not known. They overlap if that sum can fall between the two lengths.
#include "pto/Analysis/Aliasing.h"

#include "pto/Analysis/Flow.h"
#include "pto/Dialect/Core/Caps.h"

#include <numeric>

using namespace mlir;
using namespace pto;

namespace {

class Sum {
public:
  void addMultiple(int64_t factor, Interval range) {
    if (!factor || range.least == range.greatest || !llvm::isInt<60>(factor)) {
      rest = rest + range * factor;
      return;
    }
    if (factor < 0) {
      factor = -factor;
      range = -range;
    }
    Part *place = llvm::partition_point(parts, [&](const Part &part) { return part.factor > factor; });
    if (place != parts.end() && place->factor == factor)
      place->range = place->range + range;
    else
      parts.insert(place, {factor, range});
  }

  bool mayReach(Interval target, Location place) {
    guesses = 0;
    bool reaches = search(parts, target - rest);
    return caps::overlapGuesses.isExceededBy(guesses, place) || reaches;
  }

private:
  struct Part {
    int64_t factor;
    Interval range;
  };

  /// The numbers whose product with `factor` lies in `products`.
  static Interval quotients(Interval products, int64_t factor) {
    return {products.least == -Interval::endless ? products.least
                                                 : llvm::divideCeilSigned(products.least, factor),
            products.greatest == Interval::endless ? products.greatest
                                                   : llvm::divideFloorSigned(products.greatest, factor)};
  }

  /// Tries each value of the largest part that the others could make up for. In the usual nest each level is
  /// smaller than one step of the next, so there are at most two.
  bool search(ArrayRef<Part> left, Interval target) {
    if (left.empty())
      return target.contains({0, 0});
    Interval others;
    int64_t divisor = left.front().factor;
    for (const Part &part : left.drop_front()) {
      others = others + part.range * part.factor;
      divisor = std::gcd(divisor, part.factor);
    }
    Interval tried = quotients(target - others, left.front().factor).common(left.front().range);
    if (tried.isEmpty() || quotients(target, divisor).isEmpty())
      return false;
    if (!tried.isBounded() || !target.isBounded())
      return true;
    for (int64_t value = tried.least; value <= tried.greatest; ++value)
      if (++guesses > caps::overlapGuesses.most ||
          search(left.drop_front(), target - Interval::of(value) * left.front().factor))
        return true;
    return false;
  }

  SmallVector<Part> parts;
  Interval rest;
  uint64_t guesses = 0;
};

/// When the second access runs, compared with the first.
struct Timing {
  /// What is computed in here may differ between the two.
  Operation *around = nullptr;
  /// If `around` is a loop, how many trips lie between them.
  std::optional<Interval> distance;
  /// The values that terms have for the first and for the second, where those are known.
  SmallVector<std::tuple<Value, int64_t, int64_t>, 0> fixed;
};

/// `second` plus the levels of `b`, less `first` plus the levels of `a`.
Sum differenceOf(const Affine &first, const Access &a, const Affine &second, const Access &b,
                 const Timing &timing) {
  Sum sum;
  sum.addMultiple(second.constant, {1, 1});
  sum.addMultiple(first.constant, {-1, -1});
  auto addTerm = [&](const Affine::Term &term, int64_t before, int64_t after) {
    bool isShared = !timing.around || !isDefinedIn(term.value, timing.around);
    bool isTrip = timing.distance && loopOfTripTerm(term.value) == timing.around;
    const auto *found =
        llvm::find_if(timing.fixed, [&](const auto &entry) { return std::get<0>(entry) == term.value; });
    if (found != timing.fixed.end()) {
      sum.addMultiple(before, Interval::of(-std::get<1>(*found)));
      sum.addMultiple(after, Interval::of(std::get<2>(*found)));
    } else if (isShared || isTrip) {
      sum.addMultiple(static_cast<int64_t>(static_cast<uint64_t>(after) - before),
                      isTrip ? term.range + Interval{0, -timing.distance->least} : term.range);
      if (isTrip)
        sum.addMultiple(after, *timing.distance);
    } else {
      sum.addMultiple(before, -term.range);
      sum.addMultiple(after, term.range);
    }
  };
  for (const Affine::Term &term : first.terms)
    addTerm(term, term.factor, second.factorOf(term.value));
  for (const Affine::Term &term : second.terms)
    if (!first.factorOf(term.value))
      addTerm(term, 0, term.factor);
  for (const Access::Level &level : a.levels)
    sum.addMultiple(level.stride, -level.steps);
  for (const Access::Level &level : b.levels)
    sum.addMultiple(level.stride, level.steps);
  return sum;
}

/// Nothing if it depends on the trips.
std::optional<bool> overlapOfBuffers(const Access &a, const Access &b) {
  if (a.memory != b.memory)
    return false;
  if (a.buffer.root != b.buffer.root)
    return !a.buffer.isKnown || !b.buffer.isKnown || a.memory == chip::Memory::GM;
  return a.bytes.meets(b.bytes) ? std::nullopt : std::optional(false);
}

bool overlapsAt(const Access &a, const Access &b, const Timing &timing) {
  // The bytes of each, counted from its start.
  Interval ofA = Interval{-a.heldBack, a.length} + Interval{0, -1},
           ofB = Interval{-b.heldBack, b.length} + Interval{0, -1};
  if (!timing.around && a.levels.empty() && b.levels.empty() && !a.end && !b.end)
    if (std::optional<int64_t> distance = a.start.distanceTo(b.start))
      return (ofA - ofB).contains(Interval::of(*distance));
  Location place = b.op->getLoc();
  return differenceOf(a.start, a, b.start, b, timing).mayReach(ofA - ofB, place) &&
         (!a.end || differenceOf(*a.end, a, b.start, b, timing)
                        .mayReach({-Interval::endless, b.heldBack - 1}, place)) &&
         (!b.end ||
          differenceOf(a.start, a, *b.end, b, timing).mayReach({1 - a.heldBack, Interval::endless}, place));
}

} // namespace

bool pto::mayOverlap(const Access &a, const Access &b) { return mayOverlap(a, b, nullptr); }

bool pto::mayOverlap(const Access &a, const Access &b, Operation *around) {
  std::optional<bool> overlaps = overlapOfBuffers(a, b);
  return overlaps ? *overlaps : overlapsAt(a, b, {around});
}

std::optional<unsigned> pto::leastDistance(const Access &earlier, const Access &later, scf::ForOp loop,
                                           ScalarAnalysis &scalars) {
  std::optional<bool> overlaps = overlapOfBuffers(earlier, later);
  if (overlaps == false)
    return std::nullopt;
  int64_t farthest = (scalars.tripsOf(loop) - Interval::of(1)).greatest;
  if (farthest < 1 || (!overlaps && !overlapsAt(earlier, later, {loop, Interval{1, farthest}})))
    return std::nullopt;
  if (overlaps)
    return 1;

  // Buffers that take turns are told apart by trying each trip of their cycle.
  llvm::SmallDenseMap<Value, SmallVector<int64_t>> cycles;
  size_t period = 1;
  for (const Access *access : {&earlier, &later})
    for (const Affine::Term &term : access->start.terms)
      if (SmallVector<int64_t> cycle = scalars.cycleOf(term.value, loop);
          !cycle.empty() &&
          !caps::overlapGuesses.isExceededBy(std::lcm(period, cycle.size()), loop.getLoc())) {
        period = std::lcm(period, cycle.size());
        cycles[term.value] = std::move(cycle);
      }
  for (unsigned distance = 1; distance < farthestDistance; ++distance) {
    if (distance > farthest)
      return std::nullopt;
    for (size_t trip = 0; trip < period; ++trip) {
      Timing timing{loop, Interval::of(distance)};
      for (const auto &[value, cycle] : cycles)
        timing.fixed.emplace_back(value, cycle[trip % cycle.size()], cycle[(trip + distance) % cycle.size()]);
      if (overlapsAt(earlier, later, timing))
        return distance;
    }
  }
  return farthest < farthestDistance ? std::nullopt : std::optional(farthestDistance);
}
