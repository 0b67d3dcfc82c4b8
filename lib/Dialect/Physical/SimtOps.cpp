#include "pto/Dialect/Physical/SimtOps.h"

#include "../OpGroups.h"
#include "SimtSyntax.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace pto;

#include "pto/Dialect/Physical/SimtEnums.cpp.inc"

ParseResult pto::parseSignedness(OpAsmParser &parser, StringAttr &word) {
  if (StringRef found; succeeded(parser.parseOptionalKeyword(&found, {"signed", "unsigned"})))
    word = parser.getBuilder().getStringAttr(found);
  return success();
}

void pto::printSignedness(OpAsmPrinter &printer, Operation *, StringAttr word) {
  if (word)
    printer << ' ' << word.getValue();
}

static std::optional<Signedness> signednessOf(Operation *op) {
  auto word = op->getAttrOfType<StringAttr>("signedness");
  return word ? symbolizeSignedness(word) : std::nullopt;
}

LogicalResult pto::verifySignedness(Operation *op, Type type, bool matters) {
  if (signednessOf(op) && !type.isInteger())
    return op->emitOpError() << "takes 'signed' or 'unsigned' only for integers, not for " << type;
  if (!signednessOf(op) && matters && type.isSignlessInteger())
    return op->emitOpError() << "needs 'signed' or 'unsigned' to say how to read " << type;
  return success();
}

bool pto::readsUnsigned(Operation *op, Type type) {
  std::optional<Signedness> clause = signednessOf(op);
  return clause ? clause == Signedness::UNSIGNED : type.isUnsignedInteger();
}

int64_t pto::getMaxThreads(Operation *function) {
  auto limit = function->getAttrOfType<IntegerAttr>(simtMaxThreadsAttrName);
  return limit ? limit.getValue().getSExtValue() : defaultSimtThreads;
}

uint64_t pto::usableUBBytes(Operation *function) {
  WalkResult launches = function->walk([](Operation *op) {
    return isa<SectionSimtOp, SimtLaunchOp, StoreVfSimtInfoOp>(op) ? WalkResult::interrupt()
                                                                   : WalkResult::advance();
  });
  return launches.wasInterrupted() || function->hasAttr(simtEntryAttrName)
             ? chip::usableUBBytesWithSimt
             : chip::infoOf(chip::Memory::UB).usableBytes();
}

static std::optional<int32_t> constantDimension(Value value) {
  APInt bits;
  return matchPattern(value, m_ConstantInt(&bits)) ? std::optional<int32_t>(bits.getSExtValue())
                                                   : std::nullopt;
}

std::optional<int64_t> pto::getThreadCount(ValueRange dimensions) {
  uint64_t threads = 1;
  for (Value value : dimensions) {
    std::optional<int32_t> dimension = constantDimension(value);
    if (!dimension)
      return std::nullopt;
    threads *= *dimension;
  }
  return threads;
}

/// Checks the dimensions that are known.
static LogicalResult verifyDimensions(Operation *op, ArrayRef<std::optional<int32_t>> dimensions) {
  int64_t threads = 1;
  for (auto [axis, dimension] : llvm::zip(StringRef("xyz"), dimensions)) {
    if (dimension && *dimension < 1)
      return op->emitOpError() << "needs at least 1 thread along " << axis << ", not " << *dimension;
    if (threads *= dimension.value_or(1); threads > maxSimtThreads)
      return op->emitOpError() << "asks for more than the " << maxSimtThreads << " threads that a core has";
  }
  return success();
}

template <typename Op> static LogicalResult verifyLaunch(Op op) {
  return verifyDimensions(op, {constantDimension(op.getDimX()), constantDimension(op.getDimY()),
                               constantDimension(op.getDimZ())});
}

LogicalResult SectionSimtOp::verify() { return verifyDimensions(*this, {getDimX(), getDimY(), getDimZ()}); }
LogicalResult SimtLaunchOp::verify() { return verifyLaunch(*this); }
LogicalResult StoreVfSimtInfoOp::verify() { return verifyLaunch(*this); }

LogicalResult SimtLaunchOp::verifySymbolUses(SymbolTableCollection &symbols) {
  auto function = symbols.lookupNearestSymbolFrom<FunctionOpInterface>(*this, getCalleeAttr());
  if (!function || !function->hasAttr(simtEntryAttrName))
    return emitOpError() << "needs a function " << getCalleeAttr() << " with the attribute "
                         << simtEntryAttrName;
  if (!llvm::equal(function.getArgumentTypes(), getArgs().getTypes()))
    return emitOpError() << "passes (" << getArgs().getTypes() << "), but " << getCalleeAttr() << " takes ("
                         << function.getArgumentTypes() << ")";
  return success();
}

static LogicalResult verifySlot(Operation *op, int64_t slot, Type type) {
  if (slot < 0 || slot > keepSlots - slotsOf(type))
    return op->emitOpError() << "needs a slot from 0 to " << keepSlots - slotsOf(type) << ", not " << slot;
  if (slot % slotsOf(type))
    return op->emitOpError() << "needs an even slot for " << type << ", not " << slot;
  return success();
}

LogicalResult KeepOp::verify() { return verifySlot(*this, getSlotAttr().getInt(), getValue().getType()); }
LogicalResult ResumeOp::verify() { return verifySlot(*this, getSlotAttr().getInt(), getType()); }

#define GET_OP_CLASSES
#include "pto/Dialect/Physical/SimtOps.cpp.inc"

void pto::registerSimtOps(PTODialect &dialect) {
  dialect.add<
#define GET_OP_LIST
#include "pto/Dialect/Physical/SimtOps.cpp.inc"
      >();
}
