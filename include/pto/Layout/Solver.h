// Picks one option for each variable so that the options' costs, plus a cost for each connected pair, are
// least.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallVector.h"

#include <cstdint>
#include <vector>

namespace pto::layout {

class Solver {
public:
  using Price = uint64_t;

  /// Variables are numbered from 0 in the order that they are added.
  unsigned addVariable(llvm::ArrayRef<Price> options);
  /// `a` and `b` must differ.
  void addEdge(unsigned a, unsigned b,
               llvm::function_ref<Price(unsigned optionOfA, unsigned optionOfB)> price);

  /// Eliminates the variable with the fewest neighbours, again and again, which is exact. Where that would
  /// take a table of more than `maxTable` entries, a variable is fixed greedily, so that time stays linear.
  /// Ties go to earlier options.
  std::vector<unsigned> solve(size_t maxTable = 4096) &&;

private:
  /// A price for each combination of its variables' options. The last variable varies fastest.
  struct Factor {
    llvm::SmallVector<unsigned, 2> variables;
    llvm::SmallVector<Price, 4> table;
    bool absorbed = false;
  };
  class Elimination;

  void addFactor(Factor factor);

  std::vector<unsigned> numOptions;
  std::vector<Factor> factors;
  std::vector<llvm::SmallVector<unsigned, 4>> factorsOf;
};

} // namespace pto::layout
