#include "pto/Simulator/NumberText.h"

#include "llvm/Support/MathExtras.h"

#include <charconv>

namespace pto::sim {

std::string formatElement(Element type, uint64_t bits) {
  if (!isFloat(type))
    return isSignedInteger(type) ? std::to_string(llvm::SignExtend64(bits, bitsOf(type)))
                                 : std::to_string(bits);
  char text[32];
  double value = decode(type, bits);
  return {text, (type == Element::F64 ? std::to_chars(text, std::end(text), value)
                                      : std::to_chars(text, std::end(text), static_cast<float>(value)))
                    .ptr};
}

} // namespace pto::sim
