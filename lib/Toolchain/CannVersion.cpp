#include "pto/Toolchain/CannVersion.h"

using namespace pto;

std::optional<CannVersion> CannVersion::parse(llvm::StringRef text) {
  CannVersion version;
  auto number = [&](unsigned &field) { return !text.consumeInteger(10, field); };
  if (!number(version.major) || !text.consume_front(".") || !number(version.minor) ||
      !text.consume_front(".") || !number(version.patch))
    return std::nullopt;
  if ((text.consume_front("-beta.") || text.consume_front(".beta.")) && !number(version.beta))
    return std::nullopt;
  return text.empty() ? std::optional(version) : std::nullopt;
}
