// Shapes, layouts and addresses that do not suit an op.
//
// The vpto back end must refuse them. PTOAS's C++ back end leaves most to the vendor's tile library, whose
// rules depend on the chip and the release, so sources that it compiles have them. Ours therefore only warns.
#pragma once

#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/DialectRegistry.h"

namespace pto {

/// Used as `emitOpError` is: `return Misfit(op) << "...";`. The caller must be able to go on after a success.
class Misfit {
public:
  explicit Misfit(mlir::Operation *op);

  template <typename Part> Misfit &operator<<(Part &&part) {
    diagnostic << std::forward<Part>(part);
    return *this;
  }
  Misfit &note(mlir::Location location, llvm::StringRef text);
  operator mlir::LogicalResult() const { return mlir::success(isTolerated); }

private:
  mlir::InFlightDiagnostic diagnostic;
  bool isTolerated = false;
};

/// Makes misfits warnings, in the contexts that use `registry`.
void tolerateMisfits(mlir::DialectRegistry &registry);
bool toleratesMisfits(mlir::MLIRContext *context);

} // namespace pto
