#pragma once

#include "llvm/ADT/StringRef.h"

#include <compare>
#include <optional>

namespace pto {

/// A release of the vendor's toolkit, such as 9.0.0 or 9.0.0-beta.1.
struct CannVersion {
  static constexpr unsigned released = ~0U;

  unsigned major = 9, minor = 0, patch = 0;
  unsigned beta = released;

  static std::optional<CannVersion> parse(llvm::StringRef text);
  auto operator<=>(const CannVersion &) const = default;

  bool usesBeta1Names() const { return *this < CannVersion{9, 0, 0}; }
  /// Whether exported functions end in `.vector` or `.cube`, and not as kernels do.
  bool hasExportSuffixes() const { return *this >= CannVersion{9, 0, 0, 2}; }
};

} // namespace pto
