// Making and combining masks.
#include "Vector/Lanes.h"

#include <algorithm>

namespace pto::sim {
namespace {

template <typename B> PTO_INLINE void activateFirst(const Call &call, int64_t count) {
  auto limit = static_cast<uint16_t>(std::clamp<int64_t>(count, 0, laneCount<B>));
  B *mask = call.out<B>();
  for (unsigned lane = 0; lane < laneCount<B>; ++lane)
    mask[lane] = static_cast<uint16_t>(lane) < limit;
}

template <typename B> PTO_INLINE void maskRemaining(Call call) {
  uint64_t remaining = call.arg(0);
  activateFirst<B>(call, static_cast<int64_t>(remaining));
  *call.out<uint64_t>(1) = remaining - std::min<uint64_t>(remaining, laneCount<B>);
}

template <typename B> PTO_INLINE void maskIteration(Call call) {
  activateFirst<B>(call, static_cast<int64_t>(call.arg(1) - call.arg(0) * laneCount<B>));
}

void definePattern(Binder &binder, unsigned laneBytes) {
  unsigned lanes = vectorBytes / laneBytes;
  struct Pattern {
    unsigned count, stride = 1;
  };
  // ALL, VL1 to VL128, M3, M4, H, Q, a code with no pattern, and ALLF.
  const Pattern patterns[] = {{lanes}, {1},   {2},        {3},        {4},         {8},         {16},   {32},
                              {64},    {128}, {lanes, 3}, {lanes, 4}, {lanes / 2}, {lanes / 4}, {0, 0}, {0}};
  uint64_t code = binder.immediate(0).value_or(0);
  if (code >= std::size(patterns) || !patterns[code].stride)
    return binder.reject("'" + binder.site.intrinsic + "' has no pattern " + llvm::Twine(code));
  std::array<uint8_t, vectorBytes> mask{};
  for (unsigned lane = 0; lane < std::min(lanes, patterns[code].count); lane += patterns[code].stride)
    mask[lane * laneBytes] = 1;
  binder.bind([](Call call) { std::memcpy(call.out(), call.data<decltype(mask)>().data(), vectorBytes); },
              mask);
}

template <typename B> void addMaskMakers(IntrinsicTable &table) {
  std::string width = ".b" + std::to_string(8 * sizeof(B));
  table.add("pset" + width, "M:s", Pipe::V, [](Binder &binder) { definePattern(binder, sizeof(B)); });
  table.add("pge" + width, "M:ss", Pipe::V, [](Binder &binder) { definePattern(binder, sizeof(B)); });
  table.add("plt" + width + ".v300", "Ms:s", Pipe::V, forHost<maskRemaining<B>>());
  table.add("pltm" + width + ".v300", "M:ss", Pipe::V, forHost<maskIteration<B>>());
}

template <typename F>
void addMaskLogic(IntrinsicTable &table, llvm::StringRef name, llvm::StringRef signature, F) {
  table.add(name, signature, Pipe::V, [](Call call) {
    const auto *a = call.in<uint64_t>(0), *b = call.in<uint64_t>(1), *c = call.in<uint64_t>(2);
    auto *__restrict result = call.out<uint64_t>();
    for (unsigned word = 0; word < laneCount<uint64_t>; ++word)
      result[word] = F()(a[word], b[word], c[word]);
  });
}

} // namespace

void addPredicates(IntrinsicTable &table) {
  addMaskMakers<uint8_t>(table);
  addMaskMakers<uint16_t>(table);
  addMaskMakers<uint32_t>(table);
  using Word = const uint64_t &;
  addMaskLogic(table, "pand.z", "M:MMM", [](Word a, Word b, Word mask) { return a & b & mask; });
  addMaskLogic(table, "por.z", "M:MMM", [](Word a, Word b, Word mask) { return (a | b) & mask; });
  addMaskLogic(table, "pxor.z", "M:MMM", [](Word a, Word b, Word mask) { return (a ^ b) & mask; });
  addMaskLogic(table, "pnot.z", "M:MM", [](Word a, Word mask, Word) { return ~a & mask; });
  addMaskLogic(table, "psel", "M:MMM", [](Word a, Word b, Word mask) { return (a & mask) | (b & ~mask); });
}

} // namespace pto::sim
