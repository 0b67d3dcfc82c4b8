#include "pto/Dialect/Dialect.h"

#include "OpGroups.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/DialectImplementation.h"
#include "pto/Dialect/VMIOps.h"
#include "pto/Support/Spelling.h"
#include "llvm/Support/Error.h"

using namespace mlir;
using namespace pto;

#include "pto/Dialect/Dialect.cpp.inc"

void PTODialect::initialize() {
  registerTypes();
  registerAttributes();
  registerArithmeticOps(*this);
  registerConversionOps(*this);
  registerCubeComputeOps(*this);
  registerCubeLoadOps(*this);
  registerCubeStoreOps(*this);
  registerDebugOps(*this);
  registerDMAOps(*this);
  registerLoadStoreOps(*this);
  registerPredicateOps(*this);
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

static bool isTileLevel(StringRef mnemonic) {
  return mnemonic.starts_with("t") || mnemonic.starts_with("comm.") || mnemonic.contains("tile") ||
         mnemonic.contains("view");
}

static ParseResult refuseUnknownOp(OpAsmParser &parser, OperationState &state) {
  StringRef name = state.name.getStringRef();
  StringRef mnemonic = state.name.stripDialect();
  SmallVector<StringRef> known;
  for (RegisteredOperationName op : parser.getContext()->getRegisteredOperations())
    known.push_back(op.getStringRef());
  StringRef nearest = nearestSpelling(name, known);

  InFlightDiagnostic error = emitError(state.location);
  if (isTileLevel(mnemonic) && !nearest.starts_with("pto.t"))
    return error << "'" << name << "' is a tile-level op, and those are not supported; "
                 << "write it with pto.vmi or physical vector ops";
  if (mnemonic == "set_cross_core" || mnemonic == "wait_cross_core" || mnemonic == "wait_flag_dev")
    return error << "'" << name << "' is for A2 and A3, which are not supported; "
                 << "on A5 use pto.set_intra_block and pto.wait_intra_block";
  if (mnemonic.starts_with("ub."))
    return error << "'" << name << "' is for A2 and A3, which are not supported; use vector ops";
  if (mnemonic == "dma_store")
    return error << "'" << name << "' is now called pto.mte_ub_gm";
  return error << "unknown op '" << name << "'" << didYouMean(name, known);
}

std::optional<Dialect::ParseOpHook> PTODialect::getParseOperationHook(StringRef name) const {
  return ParseOpHook(vmi::isAlias(name) ? vmi::parseAlias : refuseUnknownOp);
}

llvm::Error pto::checkTargetArch(StringRef arch) {
  if (arch.equals_insensitive("a5"))
    return llvm::Error::success();
  return llvm::createStringError("the architecture '" + arch +
                                 "' is not supported; ptoas compiles for a5 only");
}

llvm::Error pto::checkBackend(StringRef backend) {
  if (backend.equals_insensitive("vpto"))
    return llvm::Error::success();
  return llvm::createStringError("the back end '" + backend + "' is not supported; ptoas has vpto only" +
                                 didYouMean(backend, {"vpto"}));
}

LogicalResult PTODialect::verifyOperationAttribute(Operation *op, NamedAttribute attribute) {
  if (attribute.getName() == kernelKindAttrName && !isa<KernelKindAttr>(attribute.getValue()))
    return op->emitError() << kernelKindAttrName
                           << " must be #pto.kernel_kind<vector> or #pto.kernel_kind<cube>";
  return success();
}

bool pto::isKernel(Operation *function) {
  return function->hasAttr(kernelAttrName) || function->hasAttr("pto.entry") ||
         function->hasAttr("pto.aicore");
}

std::optional<KernelKind> pto::getKernelKind(Operation *op) {
  for (; op; op = op->getParentOp())
    if (auto kind = op->getAttrOfType<KernelKindAttr>(kernelKindAttrName))
      return kind.getValue();
  return std::nullopt;
}
