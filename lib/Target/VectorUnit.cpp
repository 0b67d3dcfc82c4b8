#include "pto/Target/VectorUnit.h"

#include "llvm/ADT/StringSwitch.h"

namespace pto::vector_unit {
namespace {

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

/// It works through 16 lanes a cycle, so 16-bit elements take longer.
constexpr Timing transcendental(uint8_t latency, bool isNarrow) {
  return readingEarly(every(isNarrow ? 8 : 4, pipelined(Unit::Sfu, isNarrow ? latency + 5 : latency)));
}

constexpr Timing reduction(uint8_t latency, bool isNarrow) {
  return onFirstPort(every(isNarrow ? 2 : 1, pipelined(Unit::Sfu, latency)));
}

constexpr Timing load(uint8_t latency) { return pipelined(Unit::Load, latency); }
constexpr Timing store(uint8_t latency) { return onFirstPort(pipelined(Unit::Store, latency)); }

} // namespace

Timing timingOf(llvm::StringRef mnemonic, unsigned elementBits) {
  bool isNarrow = elementBits < 32;
  Timing extremum = reduction(isNarrow ? 17 : 16, isNarrow),
         groupExtremum = every(isNarrow ? 2 : 1, pipelined(Unit::Alu, isNarrow ? 14 : 13));
  return llvm::StringSwitch<Timing>(mnemonic)
      .Cases("vabs", "vrelu", readingEarly(pipelined(Unit::Alu, 5)))
      .Cases("vmax", "vmin", "vmaxs", "vmins", "vand", "vsel", "vshls", "vshrs", "vbr", "vcmp", bypassed(6))
      .Cases("vadd", "vadds", "vsub", "vcvt", "vcvtff", bypassed(7))
      .Cases("vmul", "vmuls", "vneg", "vcvtfi", "vcvtif", bypassed(8))
      .Cases("vdup", "vdups", "vdupm", readingEarly(onFirstPort(bypassed(6))))
      .Case("vexp", transcendental(16, isNarrow))
      .Cases("vdiv", "vsqrt", transcendental(17, isNarrow))
      .Case("vln", transcendental(18, isNarrow))
      .Cases("vcmax", "vcmin", extremum)
      .Case("vcadd", reduction(isNarrow ? 24 : 22, isNarrow))
      .Case("vcgmax", groupExtremum)
      .Cases("vlds", "vldsx1", "vldsx2", load(9))
      .Cases("vgather2", "vgather2_bc", onFirstPort(every(10, load(28))))
      .Case("vgatherb", load(21))
      .Cases("vsts", "vstsx1", store(9))
      .Case("vstsx2", every(2, store(12)))
      .Case("vscatter", every(8, store(17)))

      .Cases("vaddc", "vaddcs", "vsubc", "vsubcs", "vcvtii", "vcvtff2", "vtrc", "vci", assumed(bypassed(7)))
      .Cases("vmula", "vmadd", "vaxpy", "vlrelu", "vprelu", "vmulscvt", assumed(bypassed(8)))
      .Case("vmull", assumed(every(2, bypassed(8))))
      .Case("vexpdif", assumed(transcendental(18, isNarrow)))
      .Cases("vcbmax", "vcbmin", "vsqz", "vusqz", "dhistv2", "chistv2", assumed(extremum))
      .Cases("vcgmin", "vcgadd", assumed(groupExtremum))
      .Case("vcpadd", assumed(pipelined(Unit::Alu, 10)))
      // Lanes that move across the register pass through a crossbar, one result at a time.
      .Cases("vselr", "vselrv2", "vpack", "vsunpack", "vzunpack", "vintlvv2", "vdintlvv2",
             assumed(pipelined(Unit::Alu, 9)))
      .Cases("vintlv", "vdintlv", assumed(every(2, pipelined(Unit::Alu, 9))))
      .Cases("vsldb", "vldas", "vldus", "plds", "pldi", assumed(load(9)))
      .Cases("vsstb", "vstus", "vstur", "vstas", "vstar", assumed(store(9)))
      .Cases("psts", "psti", "pstu", "sprsts", "sprsti", assumed(store(9)))
      .Default(assumed(bypassed(6)));
}

} // namespace pto::vector_unit
