// Bounds on how hard a pass tries. They keep compile time linear. Past a cap the program is still compiled
// rightly, though perhaps to slower code; past one of Limits.h it is refused.
#pragma once

#include "mlir/IR/Location.h"

namespace mlir {
class DialectRegistry;
} // namespace mlir

namespace pto {

struct Cap {
  uint64_t most;
  /// These complete the remark "more than 64 <counted>, so <consequence>".
  llvm::StringLiteral counted, consequence;

  /// Whether `count` is more than `most`. If so, there is a remark at `place`.
  bool isExceededBy(uint64_t count, mlir::Location place) const {
    if (count > most)
      remark(place);
    return count > most;
  }

  /// Says that the cap applied. A compile gives each cap's remark once, so a loop may call this freely.
  void remark(mlir::Location place) const;
};

/// Turns the remarks on, for the contexts that use `registry`.
void enableCapRemarks(mlir::DialectRegistry &registry);

namespace caps {

//===--- Layouts of logical vectors ---===//

inline constexpr Cap candidateLayouts{14, "layouts for vectors of one length",
                                      "the others are reached only by shuffles"};
inline constexpr Cap wholeRegisterResults{64, "groups in a reduction",
                                          "a register for each group's result is not considered"};

//===--- Analyses ---===//

//===--- The optimiser ---===//

//===--- Checks, and Bisheng's faults ---===//

inline constexpr Cap pmuAddressDepth{8, "steps in an address", "it is not recognised as a PMU register"};

} // namespace caps
} // namespace pto
