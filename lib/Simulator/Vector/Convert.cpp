// Conversions between element types. When the width changes, the narrow side uses every second or fourth
// lane, starting at `part`. The mask governs the source's lanes.
#include "HybridRounding.h"
#include "Vector/Saturation.h"
#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <cmath>

namespace pto::sim {
namespace {

struct Conversion {
  Element from, to;
  Rounding rounding = Rounding::NearestEven;
  /// Empty if the op has no such operand.
  std::optional<bool> saturation;
  uint8_t part = 0;
  /// The rounding that only hif8 has, in place of `rounding`.
  bool isHybrid = false;

  bool givesFp8() const { return to == Element::E4M3 || to == Element::E5M2; }

  bool saturates(const Call &call) const {
    if (!overrulesSaturation(call) || to == Element::F32)
      return saturation.value_or(false);
    return isFloat(to) ? saturatesFloats(call) : saturation && saturatesConversionsToIntegers(call);
  }
};

template <typename F> void convertLanes(const Call &call, const Conversion &conversion, F convert) {
  unsigned fromBytes = bytesOf(conversion.from), toBytes = bytesOf(conversion.to),
           wide = std::max(fromBytes, toBytes);
  unsigned fromPart = fromBytes < wide ? conversion.part : 0, toPart = toBytes < wide ? conversion.part : 0;
  const uint8_t *source = call.in(0) + fromPart * fromBytes, *mask = call.in(1) + fromPart * fromBytes;
  uint8_t *result = call.out();
  std::memset(result, 0, vectorBytes);
  for (unsigned at = 0; at < vectorBytes; at += wide)
    if (mask[at])
      writeLane(result + at, toPart, toBytes, convert(readLane(source + at, 0, fromBytes)));
}

void convertNumbers(Call call) {
  auto conversion = call.data<Conversion>();
  bool saturates = conversion.saturates(call), keepsNan = conversion.givesFp8() && keepsNanInFp8(call);
  convertLanes(call, conversion, [&](uint64_t bits) {
    double value = decode(conversion.from, bits);
    return encode(conversion.to, conversion.isHybrid ? roundHybrid(value, conversion.from) : value,
                  conversion.rounding, saturates && !(keepsNan && std::isnan(value)));
  });
}

void convertIntegers(Call call) {
  auto conversion = call.data<Conversion>();
  unsigned fromBits = isSignedInteger(conversion.from) ? bitsOf(conversion.from) : 64,
           toBits = bitsOf(conversion.to);
  int64_t lowest = INT64_MIN, highest = INT64_MAX;
  // Widening always saturates, which matters from si16 to ui32.
  if ((conversion.saturates(call) || toBits > bitsOf(conversion.from)) && toBits < 64) {
    lowest = isSignedInteger(conversion.to) ? llvm::minIntN(toBits) : 0;
    highest = lowest + static_cast<int64_t>(llvm::maxUIntN(toBits));
  }
  convertLanes(call, conversion, [&](uint64_t bits) {
    return std::clamp(llvm::SignExtend64(bits, fromBits), lowest, highest);
  });
}

template <typename T> PTO_INLINE void widenToFloat(Call call) {
  unsigned shift = 16 * call.data<Conversion>().part;
  const auto *source = call.in<uint32_t>(0), *mask = call.in<uint32_t>(1);
  auto *__restrict result = call.out<uint32_t>();
  for (unsigned lane = 0; lane < laneCount<float>; ++lane)
    result[lane] = laneOf<float>(valueOf<T>(source[lane] >> shift)) & activeBits(mask[lane] >> shift);
}

template <typename T> PTO_INLINE void narrowToNearest(Call call) {
  auto conversion = call.data<Conversion>();
  bool saturates = conversion.saturates(call);
  const auto *source = call.in<float>(0);
  const auto *mask = call.in<uint32_t>(1);
  auto *__restrict result = call.out<uint32_t>();
  for (unsigned lane = 0; lane < laneCount<float>; ++lane) {
    uint32_t bits = laneOf<T>(source[lane]);
    result[lane] = ((saturates ? saturated<T>(bits) : bits) << 16 * conversion.part) & activeBits(mask[lane]);
  }
}

/// Two neighbouring bf16 lanes are one byte of four-bit floats. The mask bit of the even lane governs both.
void packFourBitFloats(Call call) {
  auto conversion = call.data<Conversion>();
  std::memset(call.out(), 0, vectorBytes);
  for (unsigned lane = 0; lane < laneCount<BFloat>; ++lane)
    if (call.in(1)[lane / 2 * 4])
      call.out()[lane / 2 * 4 + conversion.part] |=
          encode(conversion.to, valueOf<BFloat>(call.in<uint16_t>(0)[lane]), conversion.rounding)
          << lane % 2 * 4;
}

void unpackFourBitFloats(Call call) {
  auto conversion = call.data<Conversion>();
  for (unsigned lane = 0; lane < laneCount<BFloat>; ++lane) {
    unsigned byte = lane / 2 * 4 + conversion.part;
    auto value = static_cast<float>(decode(conversion.from, call.in(0)[byte] >> lane % 2 * 4 & 0xF));
    call.out<uint16_t>()[lane] = call.in(1)[byte] ? laneOf<BFloat>(value) : 0;
  }
}

Handler chooseConverter(const Conversion &conversion) {
  auto is = [&](Element from, Element to) { return conversion.from == from && conversion.to == to; };
  bool nearest = conversion.rounding == Rounding::NearestEven;
  if (bitsOf(conversion.to) == 4)
    return conversion.from == Element::BF16 ? packFourBitFloats : nullptr;
  if (bitsOf(conversion.from) == 4)
    return conversion.to == Element::BF16 ? unpackFourBitFloats : nullptr;
  if (is(Element::F16, Element::F32))
    return forHost<widenToFloat<Half>>();
  if (is(Element::BF16, Element::F32))
    return forHost<widenToFloat<BFloat>>();
  if (is(Element::F32, Element::F16) && nearest)
    return forHost<narrowToNearest<Half>>();
  if (is(Element::F32, Element::BF16) && nearest)
    return forHost<narrowToNearest<BFloat>>();
  return isFloat(conversion.from) || isFloat(conversion.to) ? convertNumbers : convertIntegers;
}

void defineConversion(Binder &binder) {
  auto types =
      binder.suffix.size() == 2 && binder.suffix[1] == "x" ? parseConversion(binder.suffix[0]) : std::nullopt;
  static constexpr llvm::StringLiteral signatures[] = {"V:VM", "V:VMs", "V:VMss", "V:VMsss"};
  if (!types || !binder.expect(signatures[std::clamp(binder.argCount(), 2U, 5U) - 2]))
    return;
  auto [from, to] = *types;
  Conversion conversion{from, to};
  // After the mask come whichever of rounding, saturation and part the pair needs.
  unsigned end = binder.argCount();
  unsigned wide = std::max(bitsOf(from), bitsOf(to)), parts = wide / std::min(bitsOf(from), bitsOf(to));
  if (parts > 1 && end > 2) {
    uint64_t part = binder.immediate(--end).value_or(0);
    if (part >= parts)
      return binder.reject("'" + binder.site.intrinsic + "' has no part " + llvm::Twine(part));
    conversion.part = part;
  }
  bool integers = !isFloat(from) && !isFloat(to),
       saturationFirst = integers || (from == Element::BF16 && to == Element::F16);
  for (unsigned index = 2; index < end; ++index)
    if ((index == 2) == saturationFirst) {
      conversion.saturation = binder.immediate(index).value_or(0) != 0;
    } else {
      conversion.rounding = binder.rounding(index);
      conversion.isHybrid = to == Element::HiF8 && binder.constant(index) == hybridMode;
    }
  if (integers && to == Element::S8)
    warnUnsupported(binder, "conversion of an integer to si8");
  if ((conversion.givesFp8() && conversion.rounding != Rounding::NearestEven) ||
      (conversion.rounding == Rounding::Odd && (from != Element::F32 || to != Element::F16)))
    warnUnsupported(binder,
                    "conversion from " + nameOf(from) + " to " + nameOf(to) + " in this rounding mode");
  binder.bind(chooseConverter(conversion), conversion);
}

void roundLanes(Call call) {
  auto conversion = call.data<Conversion>();
  unsigned bytes = bytesOf(conversion.from);
  bool saturates = conversion.saturates(call);
  for (unsigned lane = 0; lane < vectorBytes / bytes; ++lane) {
    double value =
        roundToIntegral(decode(conversion.from, readLane(call.in(0), lane, bytes)), conversion.rounding);
    writeLane(call.out(), lane, bytes,
              call.in(2)[lane * bytes] ? encode(conversion.from, value, Rounding::NearestEven, saturates)
                                       : 0);
  }
}

void multiplyAndNarrow(Call call) {
  for (unsigned lane = 0; lane < laneCount<float>; ++lane) {
    uint32_t bits = encode(Element::F16, call.in<float>(0)[lane] * call.arg<float>(1), Rounding::NearestAway);
    call.out<uint32_t>()[lane] = (bits << call.arg(3) % 2 * 16) & activeBits(call.in<uint32_t>(2)[lane]);
  }
  saturateHalfResult(call);
}

} // namespace

void addConversions(IntrinsicTable &table) {
  for (const char *family : {"vcvtff", "vcvtff2", "vcvtfi", "vcvtif", "vcvtii"})
    table.addFamily(family, "*", Pipe::V, defineConversion);
  addVectorOp(table, "vtrc", "V:VsM", [](Binder &binder, Element type) {
    if (isFloat(type))
      binder.bind(roundLanes, Conversion{type, type, binder.rounding(1)});
  });
  table.add("vmulscvt.v128f16", "V:VsMs", Pipe::V, multiplyAndNarrow);
}

} // namespace pto::sim
