#include "pto/Dialect/Core/Instruction.h"

#include "pto/Support/Spelling.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace pto;

#include "pto/Dialect/Core/Instruction.cpp.inc"

static IntrinsicArg makeArg(IntrinsicArg::Kind kind, Value value, unsigned bits, int64_t constant = 0) {
  IntrinsicArg arg(value);
  arg.kind = kind;
  arg.bits = bits;
  arg.constant = constant;
  return arg;
}

IntrinsicArg pto::immediate(int64_t number, unsigned bits) {
  return makeArg(IntrinsicArg::Kind::Constant, {}, bits, number);
}

IntrinsicArg pto::asInteger(Value value, unsigned bits) {
  return makeArg(IntrinsicArg::Kind::Integer, value, bits);
}

IntrinsicArg pto::bytesOf(Value count, Value pointer) {
  return makeArg(IntrinsicArg::Kind::Bytes, count, 32,
                 elementBits(cast<PtrType>(pointer.getType()).getElementType()) / 8);
}

IntrinsicArg pto::packed(std::initializer_list<BitField> fields, unsigned bits) {
  IntrinsicArg arg = makeArg(IntrinsicArg::Kind::Packed, {}, bits);
  arg.fields = fields;
  return arg;
}

IntrinsicArg pto::asLanesOf(unsigned laneBits, Value vector) {
  return makeArg(IntrinsicArg::Kind::Reinterpret, vector, laneBits);
}

void pto::appendOperands(Operation *op, IntrinsicArgs &args) {
  for (Value operand : op->getOperands())
    args.emplace_back(operand);
}

/// Calls `check` with the type of each operand and result that is a `T`, until one fails.
template <typename T> static LogicalResult forEachType(Operation *op, function_ref<LogicalResult(T)> check) {
  for (TypeRange types : {TypeRange(op->getOperands()), TypeRange(op->getResults())})
    for (Type type : types)
      if (auto found = dyn_cast<T>(type); found && failed(check(found)))
        return failure();
  return success();
}

template <typename T> static T firstType(Operation *op) {
  T first;
  (void)forEachType<T>(op, [&](T type) {
    first = type;
    return failure();
  });
  return first;
}

VRegType pto::getDataType(Operation *op) { return firstType<VRegType>(op); }

Ordering pto::orderingOf(Operation *op) {
  auto instruction = dyn_cast<Instruction>(op);
  return instruction ? instruction.getOrdering() : Ordering();
}

Pipe pto::pipeOf(Operation *op) {
  for (Operation *around = op; around; around = around->getParentOp())
    if (auto instruction = dyn_cast<Instruction>(around); instruction && instruction.getOwnPipe() != Pipe::S)
      return instruction.getOwnPipe();
  return Pipe::S;
}

bool pto::isPostUpdate(Operation *op) {
  return op->getNumResults() && isa<PtrType>(op->getResult(op->getNumResults() - 1).getType());
}

/// Whether some op lets an attribute of this name choose what it does. Labels choose nothing.
static bool choosesBehaviour(StringAttr name) {
  if (llvm::is_contained({"id", "name"}, name.getValue()))
    return false;
  return llvm::any_of(name.getContext()->getRegisteredOperations(), [&](RegisteredOperationName op) {
    return op.hasInterface<Instruction>() && llvm::is_contained(op.getAttributeNames(), name);
  });
}

LogicalResult pto::verifyAttributeNames(Operation *op) {
  for (NamedAttribute attribute : op->getDiscardableAttrs()) {
    StringRef name = attribute.getName();
    if (name.contains('.'))
      continue;
    SmallVector<StringRef> known(op->getName().getAttributeNames().begin(),
                                 op->getName().getAttributeNames().end());
    if (std::string hint = didYouMean(name, known); !hint.empty())
      return op->emitOpError() << "has no attribute '" << name << "'" << hint;
    // Its writer expects the op to obey it, as its twin of another level does. Any other name is a note.
    if (choosesBehaviour(attribute.getName())) {
      llvm::erase_if(known, [](StringRef own) { return own.ends_with("SegmentSizes"); });
      return op->emitOpError() << "has no attribute '" << name << "', though other ops do; it takes "
                               << (known.empty() ? "none" : llvm::join(known, ", "));
    }
    emitWarning(op->getLoc()) << "'" << op->getName() << "' ignores the attribute '" << name << "'";
  }
  return success();
}

std::optional<std::pair<unsigned, unsigned>> pto::findOperands(Operation *op, StringRef name) {
  auto instruction = cast<Instruction>(op);
  unsigned index = 0;
  for (StringRef each : llvm::split(instruction.getInfo().argumentNames, ' ')) {
    if (llvm::is_contained(op->getName().getAttributeNames(), each))
      continue;
    if (each == name && !name.empty())
      return instruction.getODSOperandIndexAndLength(index);
    ++index;
  }
  return std::nullopt;
}

LogicalResult pto::verifySameVectorTypes(Operation *op) {
  VRegType first = getDataType(op);
  return forEachType<VRegType>(op, [&](VRegType type) -> LogicalResult {
    if (type == first)
      return success();
    return op->emitOpError() << "needs vectors of one type, but has " << first << " and " << type;
  });
}

LogicalResult pto::verifyMasksMatchLanes(Operation *op) {
  VRegType data = getDataType(op);
  MaskType expected = data ? data.getMaskType() : firstType<MaskType>(op);
  return forEachType<MaskType>(op, [&](MaskType type) -> LogicalResult {
    if (type == expected)
      return success();
    if (!data)
      return op->emitOpError() << "needs masks of one granularity, but has " << expected << " and " << type;
    return op->emitOpError() << "needs " << expected << " for lanes of " << data.getElementType() << ", not "
                             << type;
  });
}

LogicalResult pto::verifyScalarMatchesLanes(Operation *op) {
  Type lane = getDataType(op).getElementType();
  for (Type scalar : op->getOperandTypes()) {
    if (isa<VRegType, MaskType>(scalar) || scalar == lane)
      continue;
    bool sameWidthIntegers = lane.isInteger() && scalar.isInteger(elementBits(lane));
    if (!sameWidthIntegers || !(scalar.isSignlessInteger() || lane.isSignlessInteger()))
      return op->emitOpError() << "needs a scalar of the lanes' type " << lane << ", not " << scalar;
  }
  return success();
}

LogicalResult pto::verifyUpdatesBase(Operation *op) {
  PtrType base = firstType<PtrType>(op);
  return forEachType<PtrType>(op, [&](PtrType type) -> LogicalResult {
    if (type == base)
      return success();
    return op->emitOpError() << "returns its advanced pointer as " << base << ", not " << type;
  });
}
