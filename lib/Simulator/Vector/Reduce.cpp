// Reductions and histograms. Sums of floats add neighbours first, in a tree, and round at each level.
#include "Vector/LaneMath.h"
#include "Vector/Saturation.h"

#include <cmath>
#include <limits>
#include <numeric>

namespace pto::sim {
namespace {

enum class Fold : uint8_t { Sum, Max, Min };

template <typename V, Fold fold> constexpr V identityOf() {
  using Limits = std::numeric_limits<V>;
  if (fold == Fold::Sum)
    return 0;
  if constexpr (Limits::has_infinity)
    return fold == Fold::Max ? -Limits::infinity() : Limits::infinity();
  return fold == Fold::Max ? Limits::min() : Limits::max();
}

/// Writes the result of each group of neighbouring lanes to the low lanes, and zeroes the rest.
template <typename T, Fold fold> void reduceGroups(Call call) {
  using V = Value<T>;
  const Bits<T> *source = call.in<Bits<T>>(0), *mask = call.in<Bits<T>>(1);
  V values[2 * laneCount<T>], *level = values;
  for (unsigned lane = 0; lane < laneCount<T>; ++lane) {
    V value = valueOf<T>(source[lane]);
    values[lane] = mask[lane] & 1 ? value : identityOf<V, fold>();
  }
  bool saturates = std::is_same_v<T, Half> && saturatesFloats(call);
  auto sumOf = [=](V a, V b) {
    Bits<T> sum = laneOf<T>(a + b);
    return valueOf<T>(saturates ? saturated<Half>(sum) : sum);
  };
  unsigned count = laneCount<T>;
  for (; count > call.data<unsigned>(); level += count, count /= 2)
    for (unsigned lane = 0; lane < count / 2; ++lane) {
      V a = level[2 * lane], b = level[2 * lane + 1];
      level[count + lane] = fold == Fold::Sum   ? sumOf(a, b)
                            : fold == Fold::Max ? maximumOf(a, b)
                                                : minimumOf(a, b);
    }
  std::memset(call.out(), 0, vectorBytes);
  for (unsigned lane = 0; lane < count; ++lane)
    call.out<Bits<T>>()[lane] = laneOf<T>(level[lane]);
}

template <typename T> bool holdsExtremum(const Call &call, unsigned lane) {
  Value<T> value = valueOf<T>(call.in<Bits<T>>(0)[lane]), best = valueOf<T>(call.out<Bits<T>>()[0]);
  return (call.in<Bits<T>>(1)[lane] & 1) && (value == best || std::isnan(value));
}

/// Inactive lanes count as the identity, so when that is the result, lane 0 is the first to hold it.
template <typename T, Fold fold> void findExtremum(Call call) {
  reduceGroups<T, fold>(call);
  unsigned lane = 0;
  if (valueOf<T>(call.out<Bits<T>>()[0]) != identityOf<Value<T>, fold>())
    while (!holdsExtremum<T>(call, lane))
      ++lane;
  call.out<Bits<T>>()[1] = lane;
}

template <typename T, Fold fold> void markExtrema(Call call) {
  reduceGroups<T, fold>(call);
  for (unsigned lane = 0; lane < laneCount<T>; ++lane)
    call.out<Bits<T>>(1)[lane] = holdsExtremum<T>(call, lane);
}

/// As `reduceGroups`, but integers of 8 and 16 bits sum into twice their width.
template <typename T> void sumIntegers(Call call) {
  unsigned groups = call.data<unsigned>(), groupSize = laneCount<T> / groups;
  std::memset(call.out(), 0, vectorBytes);
  for (unsigned group = 0; group < groups; ++group) {
    uint64_t sum = 0;
    for (unsigned lane = group * groupSize; lane < (group + 1) * groupSize; ++lane)
      sum += call.in<T>(0)[lane] * (call.in<T>(1)[lane] & 1);
    writeLane(call.out(), group, sizeof(T) < 4 ? 2 * sizeof(T) : sizeof(T), sum);
  }
}

template <bool cumulative> void addToHistogram(Call call) {
  std::array<uint16_t, 256> counts{};
  for (unsigned lane = 0; lane < vectorBytes; ++lane)
    counts[call.in(1)[lane]] += call.in(2)[lane];
  if (cumulative)
    std::partial_sum(counts.begin(), counts.end(), counts.begin());
  constexpr unsigned bins = laneCount<uint16_t>;
  unsigned half = halfNamedBy(call, 3);
  for (unsigned bin = 0; bin < bins; ++bin)
    call.out<uint16_t>()[bin] = call.in<uint16_t>(0)[bin] + counts[half * bins + bin];
}

constexpr unsigned wholeRegister = 1, eachBlock = vectorBytes / blockBytes;

void addReduction(IntrinsicTable &table, const std::string &name, llvm::StringRef signature,
                  void (*define)(Binder &, Element)) {
  addVectorOp(table, name, signature, [=](Binder &binder, Element type) {
    if (bytesOf(type) == 1 || bytesOf(type) == 8 || type == Element::BF16)
      warnUnsupported(binder, llvm::Twine(name) + " for " + nameOf(type));
    define(binder, type);
  });
}

template <Fold fold> void addExtrema(IntrinsicTable &table, const std::string &name) {
  addReduction(table, "vc" + name, "V:VM", [](Binder &binder, Element type) {
    withLaneType<Numbers>(type, [&]<typename T>() { binder.bind(findExtremum<T, fold>, wholeRegister); });
  });
  addReduction(table, "vcb" + name, "VM:VM", [](Binder &binder, Element type) {
    withLaneType<Numbers>(type, [&]<typename T>() { binder.bind(markExtrema<T, fold>, wholeRegister); });
  });
  addReduction(table, "vcg" + name, "V:VM", [](Binder &binder, Element type) {
    withLaneType<Numbers>(type, [&]<typename T>() { binder.bind(reduceGroups<T, fold>, eachBlock); });
  });
}

template <unsigned groups> void defineSums(Binder &binder, Element type) {
  withLaneType<Floats>(type, [&]<typename T>() { binder.bind(reduceGroups<T, Fold::Sum>, groups); });
  withLaneType<Integers>(type, [&]<typename T>() { binder.bind(sumIntegers<T>, groups); });
}

} // namespace

void addReductions(IntrinsicTable &table) {
  addExtrema<Fold::Max>(table, "max");
  addExtrema<Fold::Min>(table, "min");
  addReduction(table, "vcadd", "V:VM", defineSums<wholeRegister>);
  addReduction(table, "vcgadd", "V:VM", defineSums<eachBlock>);
  // It adds pairs of lanes; the specification wrongly calls it a prefix sum.
  addReduction(table, "vcpadd", "V:VM", [](Binder &binder, Element type) {
    withLaneType<Floats>(type,
                         [&]<typename T>() { binder.bind(reduceGroups<T, Fold::Sum>, laneCount<T> / 2); });
  });
  table.add("chistv2.m", "V:VVMs", Pipe::V, addToHistogram<true>);
  table.add("dhistv2.m", "V:VVMs", Pipe::V, addToHistogram<false>);
}

} // namespace pto::sim
