// The printf formats of pto.print and pto.assert. The compiler checks them, and the decoder fills them in.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <vector>

namespace pto::debug {

/// One `%...` of a format, which takes one argument.
struct Conversion {
  enum class Kind : uint8_t { Signed, Unsigned, Character, Float, Pointer };

  /// The text between the previous conversion and this one.
  std::string before;
  /// As the user wrote it.
  std::string spelling;
  Kind kind = Kind::Signed;
  std::string flags;
  int width = 0, precision = -1;
  char letter = 'd';
};

struct Format {
  std::vector<Conversion> conversions;
  /// The text after the last conversion.
  std::string rest;

  static llvm::Expected<Format> parse(llvm::StringRef text);
  /// What a record holds for the valid format `text`. The vendor's host ends a message at the first flag,
  /// width, precision or letter that it does not know. So a format with any of those is stored twice: first
  /// with the nearest conversions that the host knows, and then, after a NUL and a mark, as it was written.
  static std::string store(llvm::StringRef text);
  /// Undoes `store`. `stored` may go on past its last NUL.
  static llvm::Expected<Format> parseStored(llvm::StringRef stored);
  /// `slots` has one for each conversion: a 64-bit integer, or an f32 in the low half.
  std::string fill(llvm::ArrayRef<uint64_t> slots) const;
};

} // namespace pto::debug
