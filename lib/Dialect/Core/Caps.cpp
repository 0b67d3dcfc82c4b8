#include "pto/Dialect/Core/Caps.h"

#include "mlir/IR/DialectInterface.h"
#include "pto/Dialect/Core/Dialect.h"
#include "llvm/ADT/SmallPtrSet.h"

using namespace mlir;
using namespace pto;

namespace {

/// The dialect has this interface while the remarks are on. It lives as long as the context, which is one
/// compile.
struct CapRemarks : DialectInterface::Base<CapRemarks> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(CapRemarks)
  explicit CapRemarks(Dialect *dialect) : Base(dialect) {}

  llvm::SmallPtrSet<const Cap *, 8> given;
};

} // namespace

void Cap::remark(Location place) const {
  auto *remarks = place.getContext()->getOrLoadDialect<PTODialect>()->getRegisteredInterface<CapRemarks>();
  if (remarks && remarks->given.insert(this).second)
    emitRemark(place) << "more than " << most << " " << counted << ", so " << consequence;
}

void pto::enableCapRemarks(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *, PTODialect *dialect) { dialect->addInterface<CapRemarks>(); });
}
