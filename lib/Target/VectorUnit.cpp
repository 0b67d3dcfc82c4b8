#include "pto/Target/VectorUnit.h"

#include "llvm/ADT/StringMap.h"

namespace pto::vector_unit {
namespace {

// The words in which an op's record gives its timing.

constexpr Timing pipelined(Unit unit, uint8_t latency) {
  return {.unit = unit, .latency = latency, .forwarding = static_cast<uint8_t>(latency - 3)};
}

constexpr Timing bypassed(uint8_t latency) {
  return {.latency = latency, .forwarding = static_cast<uint8_t>(latency - 4)};
}

constexpr Timing every(uint8_t cycles, Timing timing) {
  timing.interval = cycles;
  return timing;
}

constexpr Timing onFirstPort(Timing timing) {
  timing.ports = 1;
  return timing;
}

constexpr Timing readingEarly(Timing timing) {
  timing.readsEarly = true;
  return timing;
}

constexpr Timing assumed(Timing timing) {
  timing.isPublished = false;
  return timing;
}

constexpr Timing alu(uint8_t latency) { return pipelined(Unit::Alu, latency); }
constexpr Timing load(uint8_t latency) { return pipelined(Unit::Load, latency); }
constexpr Timing store(uint8_t latency) { return onFirstPort(pipelined(Unit::Store, latency)); }

/// The timing of each op, for elements of 32 bits or for narrower ones.
template <bool isNarrow> struct Timings {
  /// It works through 16 lanes a cycle, so narrow elements take longer.
  static constexpr Timing transcendental(uint8_t latency) {
    return readingEarly(every(isNarrow ? 8 : 4, pipelined(Unit::Sfu, isNarrow ? latency + 5 : latency)));
  }

  static constexpr Timing reduction(uint8_t wideLatency, uint8_t narrowLatency) {
    return onFirstPort(every(isNarrow ? 2 : 1, pipelined(Unit::Sfu, isNarrow ? narrowLatency : wideLatency)));
  }

  static constexpr Timing groupReduction() { return every(isNarrow ? 2 : 1, alu(isNarrow ? 14 : 13)); }

  static llvm::StringMap<Timing> byName() {
    struct PTO_Timed {
      const char *name;
      Timing timing;
    };
#define GET_timings_IMPL
#include "pto/Target/VectorTimings.inc"
    llvm::StringMap<Timing> table;
    for (const PTO_Timed &row : timings)
      table[row.name] = row.timing;
    return table;
  }
};

} // namespace

Timing timingOf(llvm::StringRef mnemonic, unsigned elementBits) {
  static const llvm::StringMap<Timing> wide = Timings<false>::byName(), narrow = Timings<true>::byName();
  const llvm::StringMap<Timing> &table = elementBits < 32 ? narrow : wide;
  auto found = table.find(mnemonic);
  return found != table.end() ? found->second : assumed(bypassed(6));
}

} // namespace pto::vector_unit
