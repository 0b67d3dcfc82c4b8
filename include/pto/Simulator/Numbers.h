// The number formats of the A5, with exact conversions to and from double.
#pragma once

#include "llvm/ADT/StringRef.h"

#include <cstdint>
#include <optional>

namespace pto::sim {

/// Integers come first. The four-bit formats are packed two to a byte, low half first.
enum class Element : uint8_t {
  S8,
  U8,
  S16,
  U16,
  S32,
  U32,
  S64,
  U64,
  F16,
  BF16,
  F32,
  F64,
  E4M3,
  E5M2,
  HiF8,
  E2M1,
  E1M2
};

/// In the order of the hardware's encoding: R, A, F, C, Z, O.
enum class Rounding : uint8_t { NearestEven, NearestAway, Down, Up, TowardZero, Odd };

constexpr bool isFloat(Element type) { return type >= Element::F16; }
constexpr bool isSignedInteger(Element type) { return !isFloat(type) && static_cast<int>(type) % 2 == 0; }
unsigned bitsOf(Element type);
/// Bytes of storage; 1 for the four-bit formats.
inline unsigned bytesOf(Element type) { return (bitsOf(type) + 7) / 8; }
llvm::StringRef nameOf(Element type);
/// Reads the spellings in intrinsic names, such as `s32`, `i32` (signed), `fp16` and `f8e4m3`.
std::optional<Element> parseElement(llvm::StringRef name);

/// Exact, except that a 64-bit integer is rounded to odd, so that rounding it again is still right.
double decode(Element type, uint64_t bits);

/// With `saturate`, overflow and infinity give the largest finite value, and NaN gives 0. Without it,
/// integers wrap, and floats overflow to infinity, or to NaN in E4M3. The four-bit formats always saturate.
uint64_t encode(Element type, double value, Rounding rounding = Rounding::NearestEven, bool saturate = false);

bool isInNumPy(Element type);
/// Whether an array of `held` suits a pointer to `pointee`. Plain bytes suit any.
bool canStandFor(Element held, Element pointee);

double roundToIntegral(double value, Rounding rounding);

/// a * b + c for factors of at most 26 significant bits, rounded to odd: `encode` then rounds it correctly.
double multiplyAddToOdd(double a, double b, double c);

} // namespace pto::sim
