// The one lowering that serves every op whose record names an intrinsic.
#include "Emitter.h"
#include "IntrinsicName.h"
#include "pto/Toolchain/FieldMetadata.h"

using namespace mlir;
using namespace pto;

llvm::CallInst *Emitter::call(const Twine &name, llvm::Type *result, ArrayRef<llvm::Value *> arguments) {
  SmallString<80> storage;
  llvm::Function *callee = module.getFunction(name.toStringRef(storage));
  if (!callee) {
    auto parameters = llvm::map_to_vector<8>(arguments, [](llvm::Value *value) { return value->getType(); });
    callee = llvm::Function::Create(llvm::FunctionType::get(result, parameters, false),
                                    llvm::Function::ExternalLinkage, name, module);
    // LLVM gives its own intrinsics attributes that LLVM 15 cannot read, and will give them again there.
    callee->setAttributes({});
  }
  return builder.CreateCall(callee, arguments);
}

llvm::Value *Emitter::placeField(Operation *op, llvm::Value *value, const FieldLimit &limit, unsigned shift,
                                 unsigned bits) {
  if (auto *constant = dyn_cast<llvm::ConstantInt>(value)) {
    if (constant->getValue().ule(limit.most) && constant->getZExtValue() % limit.multiple == 0)
      return builder.getIntN(bits, constant->getZExtValue() << shift);
    InFlightDiagnostic error = op->emitError() << "the " << limit.name << " is " << constant->getSExtValue()
                                               << ", but the hardware takes 0 to " << limit.most;
    if (limit.multiple > 1)
      error << " in steps of " << limit.multiple;
    return nullptr;
  }
  bool alwaysFits =
      limit.multiple == 1 && llvm::maxUIntN(value->getType()->getScalarSizeInBits()) <= limit.most;
  value = toInteger(value, alwaysFits ? bits : 64);
  if (alwaysFits)
    return shift ? builder.CreateShl(value, shift) : value;
  // Made by hand, since the mark needs an instruction even where the shift is 0.
  llvm::Instruction *placed = builder.Insert(llvm::BinaryOperator::CreateShl(value, builder.getInt64(shift)));
  llvm::LLVMContext &context = module.getContext();
  auto number = [&](uint64_t each) { return llvm::ConstantAsMetadata::get(builder.getInt64(each)); };
  placed->setMetadata(fieldMetadata,
                      llvm::MDNode::get(context, {llvm::MDString::get(context, limit.name),
                                                  number(limit.most), number(limit.multiple)}));
  return toInteger(placed, bits);
}

static llvm::Value *packFields(Emitter &emitter, Operation *op, const IntrinsicArg &arg) {
  llvm::IRBuilder<> &builder = emitter.builder;
  uint64_t constantPart = 0;
  llvm::Value *word = nullptr;
  for (const BitField &field : arg.fields) {
    llvm::Value *bits = emitter.placeField(op, emitter.get(field.value),
                                           {field.name, llvm::maxUIntN(field.width)}, field.shift, arg.bits);
    if (!bits)
      return nullptr;
    if (auto *constant = dyn_cast<llvm::ConstantInt>(bits))
      constantPart |= constant->getZExtValue();
    else
      word = word ? builder.CreateOr(word, bits) : bits;
  }
  if (!word)
    return builder.getIntN(arg.bits, constantPart);
  return constantPart ? builder.CreateOr(word, constantPart) : word;
}

llvm::Value *Emitter::argument(Operation *op, const IntrinsicArg &arg) {
  switch (arg.kind) {
  case IntrinsicArg::Kind::Operand:
    return get(arg.value);
  case IntrinsicArg::Kind::Constant:
    return builder.getIntN(arg.bits, arg.constant);
  case IntrinsicArg::Kind::Integer:
    return toInteger(get(arg.value), arg.bits);
  case IntrinsicArg::Kind::Bytes: {
    llvm::Value *count = toInteger(get(arg.value), arg.bits);
    return arg.constant == 1 ? count : builder.CreateMul(count, builder.getIntN(arg.bits, arg.constant));
  }
  case IntrinsicArg::Kind::Packed:
    return packFields(*this, op, arg);
  case IntrinsicArg::Kind::Reinterpret:
    return reinterpret(get(arg.value),
                       llvm::FixedVectorType::get(builder.getIntNTy(arg.bits), registerBits / arg.bits));
  }
  llvm_unreachable("every kind is handled");
}

void Emitter::setResults(Operation *op, llvm::Value *packed) {
  for (OpResult result : op->getResults()) {
    if (result.use_empty())
      continue;
    llvm::Value *value = packed->getType()->isStructTy()
                             ? builder.CreateExtractValue(packed, result.getResultNumber())
                             : packed;
    set(result, reinterpret(value, convertType(result.getType())));
  }
}

LogicalResult Emitter::emitIntrinsic(Operation *op, const Twine &name, ArrayRef<IntrinsicArg> args,
                                     bool exactTypes) {
  Values arguments;
  for (const IntrinsicArg &arg : args) {
    llvm::Value *value = argument(op, arg);
    if (!value)
      return failure();
    bool isTyped = exactTypes && arg.kind == IntrinsicArg::Kind::Operand;
    arguments.push_back(isTyped ? reinterpret(value, exactType(arg.value.getType())) : value);
  }
  auto results = llvm::map_to_vector<4>(
      op->getResultTypes(), [&](Type type) { return exactTypes ? exactType(type) : convertType(type); });
  setResults(op, callIntrinsic(name, packTypes(results), arguments));
  return success();
}

LogicalResult Emitter::emitFromRecord(Instruction op, bool exactTypes) {
  const OpInfo &info = op.getInfo();
  IntrinsicArgs args;
  op.getIntrinsicArgs(args);
  StringRef pattern = options.cann.usesBeta1Names() ? info.intrinsicBeta1 : info.intrinsic;
  return emitIntrinsic(op, expandIntrinsicName(pattern, op, exactTypes), args, exactTypes);
}
