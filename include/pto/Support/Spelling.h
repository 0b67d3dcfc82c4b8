#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <algorithm>

namespace pto {

/// The candidate that `word` is most likely a misspelling of; empty if none is close.
inline llvm::StringRef nearestSpelling(llvm::StringRef word, llvm::ArrayRef<llvm::StringRef> candidates) {
  llvm::StringRef nearest;
  unsigned least = word.size() < 4 ? 2 : 3;
  for (llvm::StringRef candidate : candidates) {
    unsigned edits = word.edit_distance_insensitive(candidate, true, 2);
    // Two letters swapped are one slip.
    if (edits == 2 && std::is_permutation(word.begin(), word.end(), candidate.begin(), candidate.end()))
      edits = 1;
    if (edits < least) {
      least = edits;
      nearest = candidate;
    }
  }
  return nearest;
}

/// The end of an error message that suggests the nearest candidate; empty if none is close.
inline std::string didYouMean(llvm::StringRef word, llvm::ArrayRef<llvm::StringRef> candidates) {
  llvm::StringRef nearest = nearestSpelling(word, candidates);
  return nearest.empty() ? "" : "; did you mean '" + nearest.str() + "'?";
}

} // namespace pto
