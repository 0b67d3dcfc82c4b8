#include "pto/Dialect/Core/Dialect.h"

#include "../OpGroups.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/DialectImplementation.h"
#include "pto/Dialect/VMI/VMIOps.h"
#include "pto/Support/Spelling.h"
#include "llvm/Support/Error.h"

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

static ParseResult refuseUnknownOp(OpAsmParser &parser, OperationState &state) {
  StringRef name = state.name.getStringRef();
  StringRef mnemonic = state.name.stripDialect();
  SmallVector<StringRef> known;
  for (RegisteredOperationName op : parser.getContext()->getRegisteredOperations())
    known.push_back(op.getStringRef());

  InFlightDiagnostic error = emitError(state.location);
  if (mnemonic == "set_cross_core" || mnemonic == "wait_cross_core" || mnemonic == "wait_flag_dev")
    return error << "'" << name << "' is for A2 and A3, which are not supported; "
                 << "on A5 use pto.set_intra_block and pto.wait_intra_block";
  if (mnemonic.starts_with("ub."))
    return error << "'" << name << "' is for A2 and A3, which are not supported; use vector ops";
  if (mnemonic.contains("_array"))
    return error << "'" << name << "' is for the emitc back end, which is not supported; "
                 << "docs/unsupported.md says what to use";
  return error << "unknown op '" << name << "'" << didYouMean(name, known);
}

/// Empty unless `name` is an older or tile-level spelling of a physical op.
static StringRef currentName(StringRef name) {
  return llvm::StringSwitch<StringRef>(name)
      .Case("pto.dma_store", "pto.mte_ub_gm")
      .Case("pto.record_event", "pto.set_flag")
      .Case("pto.wait_event", "pto.wait_flag")
      .Case("pto.barrier_sync", "pto.barrier")
      .Default("");
}

static ParseResult parseRenamedOp(OpAsmParser &parser, OperationState &state) {
  bool bracketed = state.name.getStringRef() == "pto.barrier_sync";
  state.name = OperationName(currentName(state.name.getStringRef()), parser.getContext());
  return failure((bracketed && parser.parseLSquare()) || state.name.getParseAssemblyFn()(parser, state) ||
                 (bracketed && parser.parseRSquare()));
}

std::optional<Dialect::ParseOpHook> PTODialect::getParseOperationHook(StringRef name) const {
  if (!currentName(name).empty())
    return ParseOpHook(parseRenamedOp);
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
