// Comparisons into masks, and selection by a mask.
#include "Vector/Lanes.h"

namespace pto::sim {
namespace {

/// What each outcome gives before `inverts` is applied, so that only "ne" is true of NaN.
struct Comparison {
  bool less, equal, greater, inverts, withScalar;
};

template <typename T> PTO_INLINE void compareLanes(Call call) {
  using B = Bits<T>;
  auto comparison = call.data<Comparison>();
  Register scalar;
  if (comparison.withScalar)
    splat(scalar.bytes, call.arg(1), sizeof(T));
  const B *left = call.in<B>(0), *mask = call.in<B>(2);
  const B *right = comparison.withScalar ? reinterpret_cast<const B *>(scalar.bytes) : call.in<B>(1);
  B *__restrict result = call.out<B>();
  for (unsigned lane = 0; lane < laneCount<T>; ++lane) {
    Value<T> a = valueOf<T>(left[lane]), b = valueOf<T>(right[lane]);
    B holds = (B{a < b} & comparison.less) | (B{a == b} & comparison.equal) | (B{a > b} & comparison.greater);
    result[lane] = (holds ^ comparison.inverts) & mask[lane];
  }
}

template <typename B> PTO_INLINE void selectLanes(Call call) {
  const B *a = call.in<B>(0), *b = call.in<B>(1), *mask = call.in<B>(2);
  B *__restrict result = call.out<B>();
  for (unsigned lane = 0; lane < laneCount<B>; ++lane)
    result[lane] = b[lane] ^ ((a[lane] ^ b[lane]) & activeBits(mask[lane]));
}

} // namespace

void addCompare(IntrinsicTable &table) {
  const std::pair<std::string, Comparison> modes[] = {
      {"eq", {.equal = true}},   {"ne", {.equal = true, .inverts = true}},
      {"lt", {.less = true}},    {"le", {.less = true, .equal = true}},
      {"gt", {.greater = true}}, {"ge", {.equal = true, .greater = true}}};
  for (const auto &[mode, outcomes] : modes)
    for (bool withScalar : {false, true}) {
      Comparison comparison = outcomes;
      comparison.withScalar = withScalar;
      addVectorOp(table, (withScalar ? "vcmps." : "vcmp.") + mode, withScalar ? "M:VsM" : "M:VVM",
                  [comparison](Binder &binder, Element type) {
                    if (bytesOf(type) == 8)
                      warnUnsupported(binder, "comparison of 64-bit lanes");
                    withLaneType<Numbers>(
                        type, [&]<typename T>() { binder.bind(forHost<compareLanes<T>>(), comparison); });
                  });
    }
  addVectorOp(table, "vsel", "V:VVM", [](Binder &binder, Element type) {
    withLaneType<Raw>(type, [&]<typename B>() { binder.bind(forHost<selectLanes<B>>()); });
  });
}

} // namespace pto::sim
