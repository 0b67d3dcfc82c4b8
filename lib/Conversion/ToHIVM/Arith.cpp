// The scalar arith dialect, in LLVM 15's instructions.
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "Emitter.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace pto;
using llvm::CmpInst;

namespace {

llvm::Constant *constantOf(llvm::Type *type, Attribute value) {
  if (auto integer = dyn_cast<IntegerAttr>(value))
    return llvm::ConstantInt::get(type, integer.getValue());
  if (auto real = dyn_cast<FloatAttr>(value))
    return type->isIntegerTy() ? llvm::ConstantInt::get(type, real.getValue().bitcastToAPInt())
                               : llvm::ConstantFP::get(type, real.getValue());
  auto elements = dyn_cast<DenseElementsAttr>(value);
  if (!elements)
    return nullptr;
  return llvm::ConstantVector::get(
      llvm::map_to_vector(elements.getValues<Attribute>(),
                          [&](Attribute element) { return constantOf(type->getScalarType(), element); }));
}

LogicalResult emitConstant(Emitter &emitter, arith::ConstantOp op) {
  llvm::Constant *constant = constantOf(emitter.convertType(op.getType()), op.getValue());
  if (!constant)
    return op.emitOpError("needs a number or a dense list of numbers");
  emitter.set(op.getResult(), constant);
  return success();
}

/// Adds `build(builder, operands, result type)` for `Op`.
template <typename Op>
void addArith(
    LoweringTable &table,
    std::function<llvm::Value *(llvm::IRBuilder<> &, const Values &, llvm::Type *, Operation *)> build) {
  table.add<Op>([build = std::move(build)](Emitter &emitter, Operation *op) -> LogicalResult {
    auto isStorageOnly = [](Type type) { return isByteFloat(getElementTypeOrSelf(type)); };
    if (!isa<arith::SelectOp, arith::BitcastOp>(op) &&
        (llvm::any_of(op->getOperandTypes(), isStorageOnly) || isStorageOnly(op->getResult(0).getType())))
      return op->emitOpError(
          "cannot compute with 8-bit floats on the scalar unit; use pto.vcvt or pto.convert");
    if (auto narrowing = dyn_cast<arith::TruncFOp>(op);
        narrowing && narrowing.getRoundingmode().value_or(arith::RoundingMode::to_nearest_even) !=
                         arith::RoundingMode::to_nearest_even)
      return op->emitOpError("rounds only to nearest even; use pto.convert for other modes");
    emitter.set(op->getResult(0), build(emitter.builder, emitter.get(op->getOperands()),
                                        emitter.convertType(op->getResult(0).getType()), op));
    return success();
  });
}

using ScalarBuilder = llvm::IRBuilder<>;

auto binaryInstruction(llvm::Instruction::BinaryOps opcode) {
  return [=](ScalarBuilder &builder, const Values &in, llvm::Type *, Operation *) {
    return builder.CreateBinOp(opcode, in[0], in[1]);
  };
}

auto castInstruction(llvm::Instruction::CastOps opcode) {
  return [=](ScalarBuilder &builder, const Values &in, llvm::Type *type, Operation *) {
    return builder.CreateCast(opcode, in[0], type);
  };
}

auto resizing(bool isSigned) {
  return [=](ScalarBuilder &builder, const Values &in, llvm::Type *type, Operation *) {
    return builder.CreateIntCast(in[0], type, isSigned);
  };
}

auto integerExtremum(CmpInst::Predicate firstWins) {
  return [=](ScalarBuilder &builder, const Values &in, llvm::Type *, Operation *) {
    return builder.CreateSelect(builder.CreateICmp(firstWins, in[0], in[1]), in[0], in[1]);
  };
}

/// Spelt out, since a back end need not have llvm.maximum. -0 counts as less than +0.
auto floatExtremum(bool isMaximum, bool propagatesNaN) {
  return [=](ScalarBuilder &builder, const Values &in, llvm::Type *type, Operation *) {
    llvm::Type *bitsType = type->getWithNewType(builder.getIntNTy(type->getScalarSizeInBits()));
    llvm::Value *left = builder.CreateBitCast(in[0], bitsType),
                *right = builder.CreateBitCast(in[1], bitsType);
    llvm::Value *ofEqual = builder.CreateBitCast(
        isMaximum ? builder.CreateAnd(left, right) : builder.CreateOr(left, right), type);
    llvm::Value *firstWins =
        builder.CreateFCmp(isMaximum ? CmpInst::FCMP_OGT : CmpInst::FCMP_OLT, in[0], in[1]);
    llvm::Value *suspect = in[propagatesNaN ? 0 : 1];
    llvm::Value *chosen = builder.CreateSelect(
        builder.CreateOr(firstWins, builder.CreateFCmpUNO(suspect, suspect)), in[0], in[1]);
    return builder.CreateSelect(builder.CreateFCmpOEQ(in[0], in[1]), ofEqual, chosen);
  };
}

/// Moves a truncated quotient by one if there is a remainder and the true quotient lies that way.
auto roundedDivision(bool isSigned, bool up) {
  return [=](ScalarBuilder &builder, const Values &in, llvm::Type *type, Operation *) {
    llvm::Value *quotient = isSigned ? builder.CreateSDiv(in[0], in[1]) : builder.CreateUDiv(in[0], in[1]);
    llvm::Value *adjust = builder.CreateICmpNE(builder.CreateMul(quotient, in[1]), in[0]);
    if (isSigned) {
      llvm::Value *signs = builder.CreateXor(in[0], in[1]);
      adjust = builder.CreateAnd(adjust, up ? builder.CreateIsNotNeg(signs) : builder.CreateIsNeg(signs));
    }
    return builder.CreateAdd(quotient, builder.CreateIntCast(adjust, type, /*isSigned=*/!up));
  };
}

/// From four products of 32-bit halves, since the scalar unit has nothing wider than 64 bits.
llvm::Value *highWordOfProduct(ScalarBuilder &builder, llvm::Value *left, llvm::Value *right, bool isSigned) {
  auto low = [&](llvm::Value *word) { return builder.CreateAnd(word, UINT32_MAX); };
  auto high = [&](llvm::Value *word) { return builder.CreateLShr(word, 32); };
  llvm::Value *leftLow = low(left), *leftHigh = high(left), *rightLow = low(right), *rightHigh = high(right);
  auto multiplyAdd = [&](llvm::Value *a, llvm::Value *b, llvm::Value *addend) {
    return builder.CreateAdd(builder.CreateMul(a, b), addend);
  };
  llvm::Value *first = multiplyAdd(leftHigh, rightLow, high(builder.CreateMul(leftLow, rightLow)));
  llvm::Value *second = multiplyAdd(leftLow, rightHigh, low(first));
  llvm::Value *product = multiplyAdd(leftHigh, rightHigh, high(first));
  product = builder.CreateAdd(product, high(second));
  if (!isSigned)
    return product;
  // Read as unsigned, a negative factor is 2^64 too large.
  product = builder.CreateSub(product, builder.CreateAnd(builder.CreateAShr(left, 63), right));
  return builder.CreateSub(product, builder.CreateAnd(builder.CreateAShr(right, 63), left));
}

void emitWideProduct(Emitter &emitter, Operation *op) {
  ScalarBuilder &builder = emitter.builder;
  Values in = emitter.get(op->getOperands());
  llvm::Type *type = in[0]->getType();
  unsigned bits = type->getScalarSizeInBits();
  bool isSigned = isa<arith::MulSIExtendedOp>(op);
  if (bits == 64) {
    emitter.set(op->getResults(),
                {builder.CreateMul(in[0], in[1]), highWordOfProduct(builder, in[0], in[1], isSigned)});
    return;
  }
  llvm::Type *wide = type->getWithNewBitWidth(2 * bits);
  llvm::Value *left = builder.CreateIntCast(in[0], wide, isSigned);
  llvm::Value *product = builder.CreateMul(left, builder.CreateIntCast(in[1], wide, isSigned));
  emitter.set(op->getResults(), {builder.CreateTrunc(product, type),
                                 builder.CreateTrunc(builder.CreateLShr(product, bits), type)});
}

void emitSumWithCarry(Emitter &emitter, arith::AddUIExtendedOp op) {
  llvm::Value *sum = emitter.builder.CreateAdd(emitter.get(op.getLhs()), emitter.get(op.getRhs()));
  emitter.set(op->getResults(), {sum, emitter.builder.CreateICmpULT(sum, emitter.get(op.getLhs()))});
}

CmpInst::Predicate predicateOf(arith::CmpIOp op) {
  using enum CmpInst::Predicate;
  static constexpr CmpInst::Predicate inArithOrder[] = {ICMP_EQ,  ICMP_NE,  ICMP_SLT, ICMP_SLE, ICMP_SGT,
                                                        ICMP_SGE, ICMP_ULT, ICMP_ULE, ICMP_UGT, ICMP_UGE};
  return inArithOrder[static_cast<unsigned>(op.getPredicate())];
}

CmpInst::Predicate predicateOf(arith::CmpFOp op) {
  using enum CmpInst::Predicate;
  static constexpr CmpInst::Predicate inArithOrder[] = {
      FCMP_FALSE, FCMP_OEQ, FCMP_OGT, FCMP_OGE, FCMP_OLT, FCMP_OLE, FCMP_ONE, FCMP_ORD,
      FCMP_UEQ,   FCMP_UGT, FCMP_UGE, FCMP_ULT, FCMP_ULE, FCMP_UNE, FCMP_UNO, FCMP_TRUE};
  return inArithOrder[static_cast<unsigned>(op.getPredicate())];
}

template <typename CompareOp>
llvm::Value *buildComparison(ScalarBuilder &builder, const Values &in, llvm::Type *, Operation *op) {
  return builder.CreateCmp(predicateOf(cast<CompareOp>(op)), in[0], in[1]);
}

/// Front ends change an integer's sign with this cast.
LogicalResult emitSignCast(Emitter &emitter, UnrealizedConversionCastOp op) {
  if (op.getNumOperands() != 1 || op.getNumResults() != 1 ||
      emitter.get(op.getOperand(0))->getType() != emitter.convertType(op.getType(0)))
    return op.emitOpError("can only change the sign of an integer type");
  emitter.set(op.getResult(0), emitter.get(op.getOperand(0)));
  return success();
}

} // namespace

void pto::addArithLowerings(LoweringTable &table) {
  using namespace arith;
  using Opcode = llvm::Instruction;
  table.add<ConstantOp>(emitConstant);
  table.add<MulSIExtendedOp, MulUIExtendedOp>(emitWideProduct);
  table.add<AddUIExtendedOp>(emitSumWithCarry);
  table.add<UnrealizedConversionCastOp>(emitSignCast);

  addArith<AddIOp>(table, binaryInstruction(Opcode::Add));
  addArith<SubIOp>(table, binaryInstruction(Opcode::Sub));
  addArith<MulIOp>(table, binaryInstruction(Opcode::Mul));
  addArith<DivSIOp>(table, binaryInstruction(Opcode::SDiv));
  addArith<DivUIOp>(table, binaryInstruction(Opcode::UDiv));
  addArith<RemSIOp>(table, binaryInstruction(Opcode::SRem));
  addArith<RemUIOp>(table, binaryInstruction(Opcode::URem));
  addArith<AndIOp>(table, binaryInstruction(Opcode::And));
  addArith<OrIOp>(table, binaryInstruction(Opcode::Or));
  addArith<XOrIOp>(table, binaryInstruction(Opcode::Xor));
  addArith<ShLIOp>(table, binaryInstruction(Opcode::Shl));
  addArith<ShRSIOp>(table, binaryInstruction(Opcode::AShr));
  addArith<ShRUIOp>(table, binaryInstruction(Opcode::LShr));
  addArith<AddFOp>(table, binaryInstruction(Opcode::FAdd));
  addArith<SubFOp>(table, binaryInstruction(Opcode::FSub));
  addArith<MulFOp>(table, binaryInstruction(Opcode::FMul));
  addArith<DivFOp>(table, binaryInstruction(Opcode::FDiv));
  addArith<RemFOp>(table, binaryInstruction(Opcode::FRem));
  addArith<CeilDivSIOp>(table, roundedDivision(/*isSigned=*/true, /*up=*/true));
  addArith<CeilDivUIOp>(table, roundedDivision(/*isSigned=*/false, /*up=*/true));
  addArith<FloorDivSIOp>(table, roundedDivision(/*isSigned=*/true, /*up=*/false));

  addArith<MaxSIOp>(table, integerExtremum(CmpInst::ICMP_SGT));
  addArith<MaxUIOp>(table, integerExtremum(CmpInst::ICMP_UGT));
  addArith<MinSIOp>(table, integerExtremum(CmpInst::ICMP_SLT));
  addArith<MinUIOp>(table, integerExtremum(CmpInst::ICMP_ULT));
  addArith<MaximumFOp>(table, floatExtremum(/*isMaximum=*/true, /*propagatesNaN=*/true));
  addArith<MinimumFOp>(table, floatExtremum(/*isMaximum=*/false, /*propagatesNaN=*/true));
  addArith<MaxNumFOp>(table, floatExtremum(/*isMaximum=*/true, /*propagatesNaN=*/false));
  addArith<MinNumFOp>(table, floatExtremum(/*isMaximum=*/false, /*propagatesNaN=*/false));

  addArith<ExtSIOp>(table, resizing(/*isSigned=*/true));
  addArith<IndexCastOp>(table, resizing(/*isSigned=*/true));
  addArith<ExtUIOp>(table, resizing(/*isSigned=*/false));
  addArith<IndexCastUIOp>(table, resizing(/*isSigned=*/false));
  addArith<TruncIOp>(table, castInstruction(Opcode::Trunc));
  addArith<ExtFOp>(table, castInstruction(Opcode::FPExt));
  addArith<TruncFOp>(table, castInstruction(Opcode::FPTrunc));
  addArith<SIToFPOp>(table, castInstruction(Opcode::SIToFP));
  addArith<UIToFPOp>(table, castInstruction(Opcode::UIToFP));
  addArith<FPToSIOp>(table, castInstruction(Opcode::FPToSI));
  addArith<FPToUIOp>(table, castInstruction(Opcode::FPToUI));
  addArith<BitcastOp>(table, castInstruction(Opcode::BitCast));

  addArith<CmpIOp>(table, buildComparison<CmpIOp>);
  addArith<CmpFOp>(table, buildComparison<CmpFOp>);
  addArith<NegFOp>(table, [](ScalarBuilder &builder, const Values &in, llvm::Type *, Operation *) {
    return builder.CreateFNeg(in[0]);
  });
  addArith<SelectOp>(table, [](ScalarBuilder &builder, const Values &in, llvm::Type *, Operation *) {
    return builder.CreateSelect(in[0], in[1], in[2]);
  });
}
