// Shows buffers as numbers, and compares them with the expected ones.
#pragma once

#include "DataFile.h"
#include "llvm/Support/raw_ostream.h"

namespace pto::sim {

void printArray(llvm::raw_ostream &out, llvm::StringRef name, const Array &array);

struct Tolerance {
  double relative = 0, absolute = 0;
};

/// Gives the number of elements in two arrays of one size, or else their first mismatches. Integers must be
/// equal, and NaN matches NaN.
llvm::Expected<size_t> compareArrays(llvm::StringRef name, const Array &got, const Array &expected,
                                     Tolerance tolerance);

} // namespace pto::sim
