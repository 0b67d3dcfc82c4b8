#include "Inspect.h"

#include "pto/Simulator/NumberText.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

namespace pto::sim {
namespace {

bool isClose(Element type, uint64_t gotBits, uint64_t expectedBits, Tolerance tolerance) {
  if (gotBits == expectedBits || !isFloat(type))
    return gotBits == expectedBits;
  double got = decode(type, gotBits), expected = decode(type, expectedBits);
  if (!std::isfinite(got) || !std::isfinite(expected))
    return std::isnan(got) && std::isnan(expected);
  return std::fabs(got - expected) <= tolerance.absolute + tolerance.relative * std::fabs(expected);
}

} // namespace

void printArray(llvm::raw_ostream &out, llvm::StringRef name, const Array &array) {
  constexpr size_t perLine = 16;
  Element type = array.type.value_or(Element::U8);
  size_t count = array.count(type);
  for (size_t first = 0; first < count; first += perLine) {
    out << name << '[' << first << "]:";
    for (size_t index = first; index < std::min(count, first + perLine); ++index)
      out << ' ' << formatElement(type, array.bitsAt(type, index));
    out << '\n';
  }
}

llvm::Expected<size_t> compareArrays(llvm::StringRef name, const Array &got, const Array &expected,
                                     Tolerance tolerance) {
  constexpr size_t mostShown = 5;
  Element type = expected.type.value_or(got.type.value_or(Element::U8));
  size_t wrong = 0;
  std::string shown;
  for (size_t index = 0, count = got.count(type); index < count; ++index) {
    uint64_t gotBits = got.bitsAt(type, index), expectedBits = expected.bitsAt(type, index);
    if (!isClose(type, gotBits, expectedBits, tolerance) && ++wrong <= mostShown)
      shown += llvm::formatv("\n  {0}[{1}] is {2}, expected {3}", name, index, formatElement(type, gotBits),
                             formatElement(type, expectedBits));
  }
  if (!wrong)
    return got.count(type);
  return llvm::createStringError(llvm::formatv("{0} of {1} {2} elements of buffer '{3}' are wrong{4}", wrong,
                                               got.count(type), nameOf(type), name, shown));
}

} // namespace pto::sim
