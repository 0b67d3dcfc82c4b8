#include "Types.h"

#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace pto::vmi {

bool holdsLogical(Operation *op) {
  return llvm::any_of(op->getOperandTypes(), isLogical) || llvm::any_of(op->getResultTypes(), isLogical);
}

Type elementOf(Type type) {
  return TypeSwitch<Type, Type>(type)
      .Case<VRegType, VMIVRegType, PtrType>([](auto container) { return container.getElementType(); })
      .Default(type);
}

std::optional<Width> elementWidthOf(Value value) {
  return isa<VMIMaskType, MaskType>(value.getType()) ? std::nullopt : std::optional(widthOf(value.getType()));
}

Type storageOf(Value vector) {
  Type element = elementOf(vector);
  if (element.isSignedInteger() || isa<Float32Type, Float16Type, BFloat16Type>(element))
    return element;
  return IntegerType::get(element.getContext(), elementBits(element), IntegerType::Unsigned);
}

std::optional<int64_t> constantOf(Value value) {
  APInt number;
  return matchPattern(value, m_ConstantInt(&number)) ? number.trySExtValue() : std::nullopt;
}

} // namespace pto::vmi
