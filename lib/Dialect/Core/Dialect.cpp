#include "pto/Dialect/Core/Dialect.h"

#include "../OpGroups.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/DialectImplementation.h"
#include "pto/Support/Spelling.h"
#include "pto/Target/Architecture.h"

using namespace mlir;
using namespace pto;

#include "pto/Dialect/Core/Dialect.cpp.inc"

void PTODialect::initialize() {
  registerTypes();
  registerAttributes();
  registerTileTypes();
  registerTileAttributes();
  registerArithmeticOps(*this);
  registerAxisOps(*this);
  registerCommOps(*this);
  registerCompositeOps(*this);
  registerConversionOps(*this);
  registerCubeComputeOps(*this);
  registerCubeLoadOps(*this);
  registerCubeStoreOps(*this);
  registerDebugOps(*this);
  registerDMAOps(*this);
  registerElementwiseOps(*this);
  registerHandleOps(*this);
  registerIndexingOps(*this);
  registerLoadStoreOps(*this);
  registerMatrixOps(*this);
  registerMoveOps(*this);
  registerPipeOps(*this);
  registerPredicateOps(*this);
  registerRecordOps(*this);
  registerReductionOps(*this);
  registerScalarOps(*this);
  registerShuffleOps(*this);
  registerSimtMathOps(*this);
  registerSimtMemoryOps(*this);
  registerSimtOps(*this);
  registerStructureOps(*this);
  registerSyncOps(*this);
  registerVMIOps(*this);
}

const chip::Architecture &pto::architectureOf(Operation *op) {
  while (op->getParentOp())
    op = op->getParentOp();
  auto name = op->getAttrOfType<StringAttr>(targetArchAttrName);
  const chip::Architecture *found = name ? chip::findArchitecture(name) : nullptr;
  return found ? *found : chip::a5;
}

static constexpr StringRef kernelMarks[] = {kernelAttrName, "pto.entry", "pto.aicore"};

LogicalResult PTODialect::verifyOperationAttribute(Operation *op, NamedAttribute attribute) {
  StringRef name = attribute.getName();
  auto text = dyn_cast<StringAttr>(attribute.getValue());
  auto number = dyn_cast<IntegerAttr>(attribute.getValue());
  auto require = [&](bool holds, StringRef what) {
    return holds ? success() : op->emitError() << name << " must be " << what;
  };
  if (name == kernelKindAttrName)
    return require(isa<KernelKindAttr>(attribute.getValue()),
                   "#pto.kernel_kind<vector> or #pto.kernel_kind<cube>");
  if (name == targetArchAttrName || name == backendAttrName)
    return require(bool(text), "a string");
  if (name == unrollAttrName)
    return require(text && llvm::is_contained({"full", "enable", "disable"}, text.getValue()),
                   R"("full", "enable" or "disable")");
  if (name == unrollFactorAttrName)
    return require(number && number.getValue().isStrictlyPositive(), "a positive integer");

  // Front ends leave notes of their own, so only a near miss is worth a word.
  SmallVector<StringRef> known{kernelKindAttrName, targetArchAttrName, backendAttrName,
                               simtEntryAttrName,  unrollAttrName,     unrollFactorAttrName};
  llvm::append_range(known, kernelMarks);
  if (StringRef nearest = nearestSpelling(name, known); !nearest.empty() && nearest != name)
    emitWarning(op->getLoc()) << "the attribute '" << name << "' is ignored" << didYouMean(name, known);
  return success();
}

bool pto::isKernel(Operation *function) {
  return llvm::any_of(kernelMarks, [&](StringRef mark) { return function->hasAttr(mark); });
}

std::optional<KernelKind> pto::getKernelKind(Operation *op) {
  for (; op; op = op->getParentOp())
    if (auto kind = op->getAttrOfType<KernelKindAttr>(kernelKindAttrName))
      return kind.getValue();
  return std::nullopt;
}
