#include "pto/Simulator/Numbers.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

namespace pto::sim {
namespace {

struct Format {
  llvm::StringLiteral name;
  unsigned bits;
  // The rest describes sign-exponent-mantissa floats. Codes leave the sign out.
  int mantissaBits = 0;
  int minExponent = 0;
  uint64_t largest = 0;
  uint64_t overflow = 0;
  uint64_t nan = 0;
};

constexpr Format formats[] = {
    {"i8", 8},
    {"u8", 8},
    {"i16", 16},
    {"u16", 16},
    {"i32", 32},
    {"u32", 32},
    {"i64", 64},
    {"u64", 64},
    {"f16", 16, 10, -14, 0x7BFF, 0x7C00, 0x7E00},
    {"bf16", 16, 7, -126, 0x7F7F, 0x7F80, 0x7FC0},
    {"f32", 32, 23, -126, 0x7F7FFFFF, 0x7F800000, 0x7FC00000},
    {"f64", 64},
    {"f8e4m3", 8, 3, -6, 0x7E, 0x7F, 0x7F},
    {"f8e5m2", 8, 2, -14, 0x7B, 0x7C, 0x7E},
    {"hif8", 8},
    {"f4e2m1", 4, 1, 0, 7, 7, 0},
    {"f4e1m2", 4, 2, 0, 7, 7, 0},
};

const Format &formatOf(Element type) { return formats[static_cast<int>(type)]; }

double powerOfTwo(int exponent) {
  return std::bit_cast<double>(static_cast<uint64_t>(exponent + 1023) << 52);
}

/// Rounds the magnitude, below 2^52, of a number with the given sign.
uint64_t roundMagnitude(double magnitude, bool negative, Rounding rounding) {
  auto whole = static_cast<int64_t>(magnitude);
  double rest = magnitude - static_cast<double>(whole);
  switch (rounding) {
  case Rounding::NearestEven:
    return whole + ((rest > 0.5) | ((rest == 0.5) & (whole & 1)));
  case Rounding::NearestAway:
    return whole + (rest >= 0.5);
  case Rounding::Down:
    return whole + (negative && rest > 0);
  case Rounding::Up:
    return whole + (!negative && rest > 0);
  case Rounding::Odd:
    return whole | (rest > 0);
  case Rounding::TowardZero:
    break;
  }
  return whole;
}

bool overflowsToLargest(bool negative, Rounding rounding) {
  return rounding == Rounding::TowardZero || rounding == Rounding::Odd ||
         rounding == (negative ? Rounding::Up : Rounding::Down);
}

double decodeBinary(const Format &format, uint64_t bits) {
  uint64_t signBit = uint64_t{1} << (format.bits - 1), code = bits & (signBit - 1);
  int step = std::max(static_cast<int>(code >> format.mantissaBits), 1) - 1;
  double magnitude = static_cast<double>(code - (static_cast<uint64_t>(step) << format.mantissaBits)) *
                     powerOfTwo(format.minExponent + step - format.mantissaBits);
  if (code > format.largest)
    magnitude = code == format.overflow && code != format.nan ? INFINITY : NAN;
  return bits & signBit ? -magnitude : magnitude;
}

uint64_t encodeBinary(const Format &format, double value, Rounding rounding, bool saturate) {
  bool negative = std::signbit(value);
  uint64_t sign = uint64_t{negative} << (format.bits - 1);
  if (std::isnan(value))
    return saturate || !format.nan ? 0 : sign | format.nan;
  if (std::isinf(value))
    return sign | (saturate ? format.largest : format.overflow);
  double magnitude = std::fabs(value);
  int exponent =
      std::max(static_cast<int>(std::bit_cast<uint64_t>(magnitude) >> 52) - 1023, format.minExponent);
  // The leading bit adds one to the exponent field, and so does a mantissa that rounds up to two.
  uint64_t code = (static_cast<uint64_t>(exponent - format.minExponent) << format.mantissaBits) +
                  roundMagnitude(magnitude * powerOfTwo(format.mantissaBits - exponent), negative, rounding);
  if (code > format.largest)
    code = saturate || overflowsToLargest(negative, rounding) ? format.largest : format.overflow;
  return sign | code;
}

constexpr uint8_t hif8Sign = 0x80, hif8Infinity = 0x6F;

/// HiFloat8 is tapered: a prefix code gives the width of its sign-magnitude exponent.
double hif8Magnitude(unsigned code) {
  if (code < 8)
    return code ? powerOfTwo(static_cast<int>(code) - 23) : 0;
  int exponentBits = code >= 0x20 ? static_cast<int>(code >> 5) + 1 : static_cast<int>(code >> 4);
  int mantissaBits = std::min(3, 5 - exponentBits), exponent = 0;
  if (exponentBits) {
    int field = static_cast<int>(code >> mantissaBits), leading = 1 << (exponentBits - 1);
    exponent = (leading | (field & (leading - 1))) * (field & leading ? -1 : 1);
  }
  unsigned one = 1U << mantissaBits;
  return (one | (code & (one - 1))) * powerOfTwo(exponent - mantissaBits);
}

double decodeHif8(uint8_t bits) {
  unsigned code = bits & ~hif8Sign;
  double magnitude = code == hif8Infinity ? INFINITY : hif8Magnitude(code);
  return bits == hif8Sign ? NAN : bits & hif8Sign ? -magnitude : magnitude;
}

uint64_t encodeHif8(double value, Rounding rounding, bool saturate) {
  using Step = std::pair<double, uint8_t>;
  static const auto ladder = [] {
    std::array<Step, 128> steps;
    for (unsigned code = 0; code < steps.size(); ++code)
      steps[code] = {hif8Magnitude(code), code};
    llvm::sort(steps);
    return steps;
  }();
  if (std::isnan(value))
    return saturate ? 0 : hif8Sign;
  bool negative = value < 0;
  double magnitude = std::fabs(value);
  size_t top = ladder.size() - 1;
  size_t index =
      llvm::partition_point(ladder, [&](const Step &s) { return s.first <= magnitude; }) - ladder.begin() - 1;
  if (index < top) {
    double fraction = (magnitude - ladder[index].first) / (ladder[index + 1].first - ladder[index].first);
    double quarter = fraction == 0 || fraction == 0.5 ? fraction : fraction < 0.5 ? 0.25 : 0.75;
    index = roundMagnitude(static_cast<double>(index) + quarter, negative, rounding);
  }
  if (index == top && (saturate || (!std::isinf(value) && overflowsToLargest(negative, rounding))))
    --index;
  return ladder[index].second | (negative && index ? hif8Sign : 0);
}

double integerToOdd(uint64_t magnitude) {
  int dropped = std::max(0, static_cast<int>(std::bit_width(magnitude)) - 53);
  uint64_t kept = magnitude >> dropped;
  return static_cast<double>(kept | (kept << dropped != magnitude)) * powerOfTwo(dropped);
}

uint64_t encodeInteger(Element type, double value, Rounding rounding, bool saturate) {
  if (std::isnan(value))
    return 0;
  unsigned bits = bitsOf(type), valueBits = bits - isSignedInteger(type);
  uint64_t all = llvm::maxUIntN(bits), largest = llvm::maxUIntN(valueBits);
  double whole = roundToIntegral(value, rounding), limit = powerOfTwo(static_cast<int>(valueBits));
  if (saturate || std::isinf(value)) {
    if (whole >= limit)
      return largest;
    if (whole < (isSignedInteger(type) ? -limit : 0))
      return all & ~largest;
  }
  double magnitude = std::fabs(whole);
  auto low = static_cast<uint64_t>(magnitude < 0x1p64 ? magnitude : std::fmod(magnitude, 0x1p64));
  return (whole < 0 ? -low : low) & all;
}

} // namespace

unsigned bitsOf(Element type) { return formatOf(type).bits; }
llvm::StringRef nameOf(Element type) { return formatOf(type).name; }

std::optional<Element> parseElement(llvm::StringRef name) {
  std::string spelling = name.starts_with("fp")  ? "f" + name.substr(2).str()
                         : name.starts_with("s") ? "i" + name.substr(1).str()
                         : name.starts_with("e") ? "f8" + name.str()
                                                 : name.str();
  if (name.starts_with("f4") && name.ends_with("x2"))
    spelling.resize(spelling.size() - 2);
  for (auto [index, format] : llvm::enumerate(formats))
    if (format.name == spelling)
      return static_cast<Element>(index);
  return std::nullopt;
}

double decode(Element type, uint64_t bits) {
  switch (type) {
  case Element::F64:
    return std::bit_cast<double>(bits);
  case Element::F32:
    return std::bit_cast<float>(static_cast<uint32_t>(bits));
  case Element::HiF8:
    return decodeHif8(bits);
  default:
    if (isFloat(type))
      return decodeBinary(formatOf(type), bits);
    if (int64_t value = llvm::SignExtend64(bits, bitsOf(type)); isSignedInteger(type) && value < 0)
      return -integerToOdd(-static_cast<uint64_t>(value));
    return integerToOdd(bits & llvm::maxUIntN(bitsOf(type)));
  }
}

uint64_t encode(Element type, double value, Rounding rounding, bool saturate) {
  if (type == Element::F64)
    return std::bit_cast<uint64_t>(value);
  if (type == Element::F32 && rounding == Rounding::NearestEven && !saturate)
    return std::bit_cast<uint32_t>(static_cast<float>(value));
  if (type == Element::HiF8)
    return encodeHif8(value, rounding, saturate);
  return isFloat(type) ? encodeBinary(formatOf(type), value, rounding, saturate)
                       : encodeInteger(type, value, rounding, saturate);
}

bool isInNumPy(Element type) { return type <= Element::F64 && type != Element::BF16; }

bool canStandFor(Element held, Element pointee) {
  if (held == pointee || held == Element::U8 || (!isFloat(pointee) && bitsOf(pointee) == 8))
    return true;
  // The formats that NumPy lacks are often kept as integers of their size.
  return !isFloat(held) && bytesOf(held) == bytesOf(pointee) && !(isFloat(pointee) && isInNumPy(pointee));
}

double roundToIntegral(double value, Rounding rounding) {
  if (!(std::fabs(value) < 0x1p52))
    return value;
  return std::copysign(static_cast<double>(roundMagnitude(std::fabs(value), value < 0, rounding)), value);
}

double multiplyAddToOdd(double a, double b, double c) {
  double product = a * b, sum = product + c;
  double fromC = sum - product, error = (product - (sum - fromC)) + (c - fromC);
  if (!std::isfinite(sum) || error == 0 || (std::bit_cast<uint64_t>(sum) & 1))
    return sum;
  return std::nextafter(sum, error > 0 ? INFINITY : -INFINITY);
}

} // namespace pto::sim
