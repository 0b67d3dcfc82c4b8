#include "pto/Dialect/Tile/Misfit.h"

#include "mlir/IR/DialectInterface.h"
#include "pto/Dialect/Core/Dialect.h"

using namespace mlir;
using namespace pto;

namespace {

/// The dialect has this interface while misfits are warnings.
struct Tolerance : DialectInterface::Base<Tolerance> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Tolerance)
  explicit Tolerance(Dialect *dialect) : Base(dialect) {}

  /// An op may be verified several times, and gets one warning.
  DenseSet<Location> warned;
};

Tolerance *toleranceOf(MLIRContext *context) {
  return context->getOrLoadDialect<PTODialect>()->getRegisteredInterface<Tolerance>();
}

} // namespace

static InFlightDiagnostic startMisfit(Operation *op, Tolerance *tolerance) {
  if (!tolerance)
    return op->emitOpError();
  if (!tolerance->warned.insert(op->getLoc()).second)
    return {};
  return op->emitWarning() << "'" << op->getName() << "' op ";
}

Misfit::Misfit(Operation *op)
    : diagnostic(startMisfit(op, toleranceOf(op->getContext()))),
      isTolerated(toleratesMisfits(op->getContext())) {}

Misfit &Misfit::note(Location location, StringRef text) {
  if (diagnostic.getUnderlyingDiagnostic())
    diagnostic.attachNote(location) << text;
  return *this;
}

void pto::tolerateMisfits(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *, PTODialect *dialect) { dialect->addInterface<Tolerance>(); });
}

bool pto::toleratesMisfits(MLIRContext *context) { return toleranceOf(context); }
