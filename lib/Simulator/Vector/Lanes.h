// What the vector unit's instructions share: lane types, masks, and the choice of code by element type.
#pragma once

#include "ForHost.h"
#include "Intrinsics.h"

#include <bit>

namespace pto::sim {

/// Storage of the 16-bit floats. Their arithmetic is done in float, which is wide enough to round only once.
enum class Half : uint16_t {};
enum class BFloat : uint16_t {};

template <typename T>
using Bits = std::conditional_t<
    sizeof(T) == 1, uint8_t,
    std::conditional_t<sizeof(T) == 2, uint16_t, std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>>>;
template <typename T> using Value = std::conditional_t<std::is_enum_v<T>, float, T>;
template <typename T> constexpr unsigned laneCount = vectorBytes / sizeof(T);

template <typename T> PTO_INLINE Value<T> valueOf(Bits<T> bits) {
  if constexpr (std::is_same_v<T, BFloat>) {
    return std::bit_cast<float>(uint32_t{bits} << 16);
  } else if constexpr (std::is_same_v<T, Half>) {
    uint32_t shifted = (bits & 0x7FFFU) << 13, exponent = shifted >> 23;
    float subnormal = std::bit_cast<float>(shifted + (113U << 23)) - 0x1p-14F;
    uint32_t magnitude =
        exponent == 0 ? std::bit_cast<uint32_t>(subnormal) : shifted + ((exponent == 31 ? 224U : 112U) << 23);
    return std::bit_cast<float>(magnitude | (bits & 0x8000U) << 16);
  } else {
    return std::bit_cast<T>(bits);
  }
}

/// Rounds to nearest even.
template <typename T> PTO_INLINE Bits<T> laneOf(Value<T> value) {
  if constexpr (std::is_enum_v<T>) {
    auto bits = std::bit_cast<uint32_t>(value);
    uint32_t magnitude = bits & 0x7FFFFFFFU, sign = (bits >> 16) & 0x8000U;
    bool isNan = magnitude > 0x7F800000U;
    if constexpr (std::is_same_v<T, BFloat>) {
      return sign | (isNan ? 0x7FC0U : (magnitude + 0x7FFFU + (magnitude >> 16 & 1)) >> 16);
    } else {
      // Adding a half lets the host's own rounding align a subnormal result.
      uint32_t subnormal =
          std::bit_cast<uint32_t>(std::bit_cast<float>(magnitude) + 0.5F) - std::bit_cast<uint32_t>(0.5F);
      uint32_t normal = (magnitude - (112U << 23) + 0xFFFU + (magnitude >> 13 & 1)) >> 13;
      return sign | (isNan                    ? 0x7E00U
                     : magnitude < 113U << 23 ? subnormal
                     : normal < 0x7C00U       ? normal
                                              : 0x7C00U);
    }
  } else {
    return std::bit_cast<Bits<T>>(value);
  }
}

/// All ones if the lane is active. A mask that is read with the lanes' own width has a word for each.
template <typename B> PTO_INLINE B activeBits(B maskWord) { return -(maskWord & 1); }

PTO_INLINE uint64_t readLane(const uint8_t *lanes, unsigned index, unsigned bytes) {
  switch (bytes) {
  case 1:
    return lanes[index];
  case 2:
    return reinterpret_cast<const uint16_t *>(lanes)[index];
  case 4:
    return reinterpret_cast<const uint32_t *>(lanes)[index];
  default:
    return reinterpret_cast<const uint64_t *>(lanes)[index];
  }
}

PTO_INLINE void writeLane(uint8_t *lanes, unsigned index, unsigned bytes, uint64_t bits) {
  switch (bytes) {
  case 1:
    lanes[index] = bits;
    break;
  case 2:
    reinterpret_cast<uint16_t *>(lanes)[index] = bits;
    break;
  case 4:
    reinterpret_cast<uint32_t *>(lanes)[index] = bits;
    break;
  default:
    reinterpret_cast<uint64_t *>(lanes)[index] = bits;
  }
}

/// Eight bytes of copies of a lane.
PTO_INLINE uint64_t repeatLane(uint64_t bits, unsigned bytes) {
  constexpr uint64_t ones[] = {0x0101010101010101, 0x0001000100010001, 0x0000000100000001, 1};
  return (bits & (~uint64_t{0} >> (64 - 8 * bytes))) * ones[std::countr_zero(bytes)];
}

struct alignas(64) Register {
  uint8_t bytes[vectorBytes];
};

PTO_INLINE void splat(uint8_t *lanes, uint64_t bits, unsigned bytes) {
  uint64_t word = repeatLane(bits, bytes);
  for (unsigned index = 0; index < vectorBytes / 8; ++index)
    reinterpret_cast<uint64_t *>(lanes)[index] = word;
}

/// The element types that an instruction has, and the C++ types that compute them.
enum TypeSet : uint8_t {
  Floats = 1,
  /// Integers whose sign matters.
  Integers = 2,
  /// Integers whose sign does not.
  Wrapping = 4,
  /// Every type, as unsigned bits.
  Raw = 8,
  Numbers = Floats | Integers,
  Modular = Floats | Wrapping,
};

/// Calls `use.operator()<T>()` with the C++ type for `type`, if the set has it.
template <TypeSet set, typename F> void withLaneType(Element type, const F &use) {
  auto withWidth = [&]<typename... T>() {
    ((sizeof(T) == bytesOf(type) ? use.template operator()<T>() : void()), ...);
  };
  if constexpr ((set & Floats) != 0) {
    if (type == Element::F16)
      use.template operator()<Half>();
    else if (type == Element::BF16)
      use.template operator()<BFloat>();
    else if (type == Element::F32)
      use.template operator()<float>();
  }
  if constexpr ((set & Integers) != 0)
    if (isSignedInteger(type))
      return withWidth.template operator()<int8_t, int16_t, int32_t, int64_t>();
  if constexpr (set != Floats)
    if (set == Raw || !isFloat(type))
      withWidth.template operator()<uint8_t, uint16_t, uint32_t, uint64_t>();
}

/// Adds a family whose names go on with a type and mode letters, in the order of either CANN version:
/// `vadd.u.x.v64i32` or `vadd.v64u32.x`. Of two types, `definition` gets the last.
void addVectorOp(IntrinsicTable &table, llvm::StringRef name, llvm::StringRef signature,
                 std::function<void(Binder &, Element)> definition);
/// The same, for a handler whose data is the width of a lane in bytes, as an `unsigned`.
void addVectorOp(IntrinsicTable &table, llvm::StringRef name, llvm::StringRef signature, Handler handler);

/// The types in a word such as `f322bf16`.
std::optional<std::pair<Element, Element>> parseConversion(llvm::StringRef word);

/// An operand that picks the lower or the upper half of something. Its field has one bit, so a number above 1
/// is a finding.
unsigned halfNamedBy(const Call &call, unsigned operand);

/// Makes a finding of an op that has a name but does not work on the device. It is still simulated.
void warnUnsupported(Binder &binder, const llvm::Twine &what);

} // namespace pto::sim
