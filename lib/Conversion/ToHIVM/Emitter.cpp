// Values, types and the dispatch of ops.
#include "Emitter.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "pto/Toolchain/HIVMText.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace pto;

Emitter::Emitter(llvm::Module &module, KernelKind kind, const HIVMOptions &options)
    : module(module), builder(module.getContext()), kind(kind), options(options) {}

Values Emitter::get(ValueRange range) const {
  return llvm::map_to_vector<8>(range, [&](Value value) { return get(value); });
}

void Emitter::set(ValueRange range, ArrayRef<llvm::Value *> translated) {
  for (auto [value, counterpart] : llvm::zip(range, translated))
    set(value, counterpart);
}

llvm::Type *Emitter::convertType(Type type) {
  if (llvm::Type *known = types.lookup(type))
    return known;
  auto vectorOf = [](llvm::Type *element, unsigned count) {
    return element ? llvm::FixedVectorType::get(element, count) : nullptr;
  };
  llvm::Type *converted =
      TypeSwitch<Type, llvm::Type *>(type)
          .Case([&](IntegerType integer) {
            return integer.getWidth() && integer.getWidth() <= 128 ? builder.getIntNTy(integer.getWidth())
                                                                   : nullptr;
          })
          .Case([&](IndexType) { return builder.getInt64Ty(); })
          .Case([&](Float16Type) { return builder.getHalfTy(); })
          .Case([&](BFloat16Type) { return builder.getBFloatTy(); })
          .Case([&](Float32Type) { return builder.getFloatTy(); })
          .Case([&](Float64Type) { return builder.getDoubleTy(); })
          .Case([&](BF16x2Type) { return builder.getInt32Ty(); })
          .Case([&](HiF8x2Type) { return vectorOf(builder.getInt8Ty(), 2); })
          .Case([&](PtrType pointer) { return builder.getPtrTy(static_cast<unsigned>(pointer.getSpace())); })
          .Case([&](MaskType) { return vectorOf(builder.getInt1Ty(), registerBits / 8); })
          .Case([&](AlignType) { return vectorOf(builder.getInt8Ty(), blockBytes); })
          .Case([&](VRegType vector) {
            if (vector.getElementType().isInteger(64))
              return vectorOf(builder.getInt32Ty(), 2 * vector.getLanes());
            return vectorOf(convertType(vector.getElementType()), vector.getLanes());
          })
          .Case([&](VectorType vector) {
            bool isPlain = vector.getRank() == 1 && !vector.isScalable() && vector.getDimSize(0) <= 256;
            return isPlain ? vectorOf(convertType(vector.getElementType()), vector.getDimSize(0)) : nullptr;
          })
          .Default([&](Type other) { return isByteFloat(other) ? builder.getInt8Ty() : nullptr; });
  return types[type] = converted;
}

llvm::Type *Emitter::exactType(Type type) {
  auto standIn = [&](VendorType vendor) { return standInFor(vendor, module.getContext()); };
  return TypeSwitch<Type, llvm::Type *>(type)
      .Case([&](VRegType vector) {
        return llvm::FixedVectorType::get(exactType(vector.getElementType()), vector.getLanes());
      })
      .Case([&](VectorType vector) {
        return llvm::FixedVectorType::get(exactType(vector.getElementType()), vector.getNumElements());
      })
      .Case([&](HiF8x2Type) { return llvm::FixedVectorType::get(standIn(VendorType::HiFloat8), 2); })
      .Case([&](Float8E4M3FNType) { return standIn(VendorType::Float8E4M3); })
      .Case([&](Float8E5M2Type) { return standIn(VendorType::Float8E5M2); })
      .Case([&](HiF8Type) { return standIn(VendorType::HiFloat8); })
      .Case([&](F4E1M2x2Type) { return standIn(VendorType::Float4E1M2x2); })
      .Case([&](F4E2M1x2Type) { return standIn(VendorType::Float4E2M1x2); })
      .Default([&](Type other) { return convertType(other); });
}

llvm::Type *Emitter::packTypes(ArrayRef<llvm::Type *> members) {
  if (members.size() > 1)
    return llvm::StructType::get(module.getContext(), members);
  return members.empty() ? builder.getVoidTy() : members.front();
}

llvm::Value *Emitter::reinterpret(llvm::Value *value, llvm::Type *type) {
  if (value->getType() == type)
    return value;
  // Made by hand, since a stand-in's width would fail the checks of LLVM's constructor and folder.
  auto *cast = new llvm::BitCastInst(value, value->getType());
  cast->mutateType(type);
  return builder.Insert(cast);
}

llvm::Value *Emitter::bitcast(llvm::Value *value, llvm::Type *type) {
  bool regroups = value->getType()->isVectorTy() || type->isVectorTy();
  return regroups ? reinterpret(value, type) : builder.CreateBitCast(value, type);
}

llvm::Value *Emitter::toInteger(llvm::Value *value, unsigned bits) {
  if (value->getType()->isPointerTy()) {
    auto *constant = dyn_cast<llvm::ConstantExpr>(value);
    bool isAddress = constant && constant->getOpcode() == llvm::Instruction::IntToPtr;
    value = isAddress ? constant->getOperand(0) : builder.CreatePtrToInt(value, builder.getInt64Ty());
  }
  value = bitcast(value, builder.getIntNTy(value->getType()->getPrimitiveSizeInBits()));
  return builder.CreateZExtOrTrunc(value, builder.getIntNTy(bits));
}

llvm::Value *Emitter::offsetPointer(llvm::Value *pointer, llvm::Value *bytes) {
  auto *constant = dyn_cast<llvm::ConstantInt>(bytes);
  if (constant && constant->isZero())
    return pointer;
  if (constant && isa<llvm::Constant>(pointer) && !isa<llvm::GlobalValue>(pointer))
    return builder.CreateIntToPtr(builder.CreateAdd(toInteger(pointer, 64), constant), pointer->getType());
  return builder.CreateGEP(builder.getInt8Ty(), pointer, bytes);
}

llvm::Value *Emitter::elementAddress(Value pointer, Value index) {
  unsigned size = elementBits(cast<PtrType>(pointer.getType()).getElementType()) / 8;
  return offsetPointer(get(pointer),
                       size == 1 ? get(index) : builder.CreateMul(get(index), builder.getInt64(size)));
}

llvm::AllocaInst *Emitter::createStackSlot(llvm::Type *type) {
  llvm::BasicBlock &entry = builder.GetInsertBlock()->getParent()->getEntryBlock();
  return llvm::IRBuilder<>(&entry, entry.begin()).CreateAlloca(type);
}

static const LoweringTable &loweringTable() {
  static const LoweringTable table = [] {
    LoweringTable all;
    addArithLowerings(all);
    addControlFlowLowerings(all);
    addCubeComputeLowerings(all);
    addCubeLoadLowerings(all);
    addCubeStoreLowerings(all);
    addDebugLowerings(all);
    addScalarLowerings(all);
    addScalarMathLowerings(all);
    addThreadLowerings(all);
    addVectorLowerings(all);
    return all;
  }();
  return table;
}

LogicalResult Emitter::emitOp(Operation *op) {
  for (Type type : op->getResultTypes())
    if (!convertType(type))
      return op->emitOpError() << "gives a " << type << ", which the A5 does not have";
  if (lines)
    builder.SetCurrentDebugLocation(lines->at(op->getLoc()));
  if (const LoweringTable::Lowering *lowering = loweringTable().lookup(op))
    return (*lowering)(*this, op);
  if (auto instruction = dyn_cast<Instruction>(op); instruction && !instruction.getInfo().intrinsic.empty())
    return emitFromRecord(instruction);
  return op->emitOpError("is not supported on the A5");
}

LogicalResult Emitter::emitBlock(Block &block) {
  for (Operation &op : block) {
    llvm::BasicBlock *target = builder.GetInsertBlock();
    llvm::Instruction *before = target->empty() ? nullptr : &target->back();
    if (!isa<scf::YieldOp, scf::ConditionOp>(op) && failed(emitOp(&op)))
      return failure();
    if (lines && !op.getNumRegions())
      for (llvm::Instruction &added :
           llvm::make_range(before ? std::next(before->getIterator()) : target->begin(), target->end()))
        lines->markBuffers(added, op.getLoc());
  }
  return success();
}
