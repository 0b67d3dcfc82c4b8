#pragma once

#include "llvm/ADT/StringMap.h"

#include <string>

namespace pto::cpp {

/// Whether a variable called `name` could clash with a keyword, a macro, or a name that the output uses.
bool isTaken(llvm::StringRef name);
bool isKeyword(llvm::StringRef name);
bool isIdentifier(llvm::StringRef name);

/// The identifiers of one function.
class Names {
public:
  /// A new identifier that is as close to `wish` as C++ allows. `wish` may be any text.
  std::string fresh(llvm::StringRef wish);
  /// Keeps a function's name free.
  void reserve(llvm::StringRef name) { lastNumbers.try_emplace(name, 1); }

private:
  /// For each name in use, the last number that was put behind it.
  llvm::StringMap<unsigned> lastNumbers;
};

/// A string literal that holds `text`.
std::string quoted(llvm::StringRef text);

} // namespace pto::cpp
