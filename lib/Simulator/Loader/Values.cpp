// The layout of values in a frame, and the evaluation of constants.
#include "Loader/Decoder.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Operator.h"

namespace pto::sim {
namespace {
constexpr uint64_t mostLanes = 4096;

unsigned memberCountOf(const llvm::Type *type) {
  return type->isStructTy()  ? type->getStructNumElements()
         : type->isArrayTy() ? type->getArrayNumElements()
                             : laneCountOf(type);
}
} // namespace

bool isSupported(const llvm::Type *type) {
  if (type->isStructTy())
    return type->isSized() && llvm::all_of(type->subtypes(), isSupported);
  if (const auto *vector = llvm::dyn_cast<llvm::FixedVectorType>(type)) {
    unsigned bits = laneBitsOf(type);
    return isSupported(vector->getElementType()) && vector->getNumElements() <= mostLanes &&
           (bits == 1 || bits == 8 * laneBytesOf(type));
  }
  return type->isVoidTy() || type->isLabelTy() || type->isMetadataTy() || type->isPointerTy() ||
         type->is16bitFPTy() || type->isFloatTy() || type->isDoubleTy() ||
         (type->isIntegerTy() && type->getIntegerBitWidth() <= 64);
}

unsigned laneBitsOf(const llvm::Type *type) {
  return type->isPtrOrPtrVectorTy() ? 64 : type->getScalarSizeInBits();
}
unsigned laneBytesOf(const llvm::Type *type) { return std::bit_ceil((laneBitsOf(type) + 7) / 8); }

unsigned laneCountOf(const llvm::Type *type) {
  const auto *vector = llvm::dyn_cast<llvm::FixedVectorType>(type);
  return vector ? vector->getNumElements() : 1;
}

Element elementOf(const llvm::Type *type) {
  const llvm::Type *lane = type->getScalarType();
  if (lane->isFloatingPointTy())
    return lane->isHalfTy()     ? Element::F16
           : lane->isBFloatTy() ? Element::BF16
           : lane->isFloatTy()  ? Element::F32
                                : Element::F64;
  return static_cast<Element>(2 * std::countr_zero(laneBytesOf(type)));
}

uint64_t slotBytesOf(const llvm::Type *type) {
  if (type->isVoidTy())
    return 0;
  if (!type->isStructTy())
    return llvm::alignTo(laneCountOf(type) * laneBytesOf(type), 8);
  uint64_t bytes = 0;
  for (const llvm::Type *member : type->subtypes())
    bytes += slotBytesOf(member);
  return bytes;
}

uint32_t memberOffset(const llvm::Type *aggregate, llvm::ArrayRef<unsigned> indices) {
  uint32_t offset = 0;
  for (unsigned index : indices) {
    for (const llvm::Type *member : aggregate->subtypes().take_front(index))
      offset += slotBytesOf(member);
    aggregate = aggregate->getContainedType(index);
  }
  return offset;
}

std::optional<uint64_t> ModuleDecoder::evaluate(const llvm::Constant *constant) const {
  llvm::Type *type = constant->getType();
  if (!isSupported(type) || type->isVectorTy() || type->isStructTy())
    return std::nullopt;
  if (constant->isNullValue() || llvm::isa<llvm::UndefValue>(constant))
    return 0;
  if (const auto *integer = llvm::dyn_cast<llvm::ConstantInt>(constant))
    return integer->getZExtValue();
  if (const auto *real = llvm::dyn_cast<llvm::ConstantFP>(constant))
    return real->getValue().bitcastToAPInt().getZExtValue();
  if (auto global = globalAddresses.find(constant); global != globalAddresses.end())
    return global->second;
  const auto *expression = llvm::dyn_cast<llvm::ConstantExpr>(constant);
  std::optional<uint64_t> a = expression ? evaluate(expression->getOperand(0)) : std::nullopt;
  if (!a)
    return std::nullopt;
  uint64_t all = llvm::maxUIntN(laneBitsOf(type));
  if (expression->isCast())
    return *a & all;
  if (const auto *gep = llvm::dyn_cast<llvm::GEPOperator>(expression)) {
    llvm::APInt offset(layout.getIndexTypeSizeInBits(type), 0);
    return gep->accumulateConstantOffset(layout, offset) ? std::optional(*a + offset.getSExtValue())
                                                         : std::nullopt;
  }
  std::optional<uint64_t> b = evaluate(expression->getOperand(1));
  switch (b ? expression->getOpcode() : 0) {
  case llvm::Instruction::Add:
    return (*a + *b) & all;
  case llvm::Instruction::Sub:
    return (*a - *b) & all;
  case llvm::Instruction::Mul:
    return (*a * *b) & all;
  case llvm::Instruction::Xor:
    return *a ^ *b;
  default:
    return std::nullopt;
  }
}

bool ModuleDecoder::writeConstant(const llvm::Constant *constant, std::byte *into, bool inMemory) const {
  llvm::Type *type = constant->getType();
  if (constant->isNullValue() || llvm::isa<llvm::UndefValue>(constant))
    return true;
  if (const auto *cast = llvm::dyn_cast<llvm::BitCastOperator>(constant);
      cast && isSupported(cast->getSrcTy()) && laneBitsOf(cast->getSrcTy()) >= 8 && laneBitsOf(type) >= 8)
    return writeConstant(llvm::cast<llvm::Constant>(cast->getOperand(0)), into, inMemory);
  if (!type->isVectorTy() && !type->isAggregateType()) {
    std::optional<uint64_t> bits = evaluate(constant);
    if (bits)
      std::memcpy(into, &*bits, inMemory ? layout.getTypeStoreSize(type) : laneBytesOf(type));
    return bits.has_value();
  }
  if (inMemory && type->isVectorTy() && laneBitsOf(type) != 8 * laneBytesOf(type))
    return false;
  for (unsigned index = 0; index < memberCountOf(type); ++index) {
    const llvm::Constant *member = constant->getAggregateElement(index);
    if (!member)
      return false;
    uint64_t offset = 0;
    if (auto *record = llvm::dyn_cast<llvm::StructType>(type))
      offset = inMemory ? layout.getStructLayout(record)->getElementOffset(index).getFixedValue()
                        : memberOffset(type, index);
    else
      offset = index * (type->isArrayTy() ? layout.getTypeAllocSize(member->getType()).getFixedValue()
                                          : laneBytesOf(type));
    if (!writeConstant(member, into + offset, inMemory))
      return false;
  }
  return true;
}

} // namespace pto::sim
