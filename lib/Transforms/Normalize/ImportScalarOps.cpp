// Front ends write a thread's buffers, short vectors and maths in the llvm and math dialects. No later pass
// knows those, and a file that uses neither never loads them.
#include "pto/Transforms/Normalize/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/IR/Verifier.h"
#include "pto/Dialect/Core/ScalarOps.h"
#include "pto/Dialect/Core/StructureOps.h"
#include "pto/Dialect/Physical/SimtMathOps.h"
#include "pto/Dialect/Physical/SimtMemoryOps.h"
#include "llvm/ADT/TypeSwitch.h"

#include <numbers>

namespace pto {
#define GEN_PASS_DEF_IMPORTSCALAROPS
#include "pto/Transforms/Normalize/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;

namespace {

/// The op that takes the same operands and gives the same result; empty if there is none.
StringRef counterpartOf(StringRef name) {
  static constexpr std::pair<StringRef, StringRef> counterparts[] = {
      {"llvm.add", "arith.addi"},       {"llvm.sub", "arith.subi"},
      {"llvm.mul", "arith.muli"},       {"llvm.sdiv", "arith.divsi"},
      {"llvm.udiv", "arith.divui"},     {"llvm.srem", "arith.remsi"},
      {"llvm.urem", "arith.remui"},     {"llvm.and", "arith.andi"},
      {"llvm.or", "arith.ori"},         {"llvm.xor", "arith.xori"},
      {"llvm.shl", "arith.shli"},       {"llvm.ashr", "arith.shrsi"},
      {"llvm.lshr", "arith.shrui"},     {"llvm.fadd", "arith.addf"},
      {"llvm.fsub", "arith.subf"},      {"llvm.fmul", "arith.mulf"},
      {"llvm.fdiv", "arith.divf"},      {"llvm.fneg", "arith.negf"},
      {"llvm.sext", "arith.extsi"},     {"llvm.zext", "arith.extui"},
      {"llvm.trunc", "arith.trunci"},   {"llvm.fpext", "arith.extf"},
      {"llvm.fptrunc", "arith.truncf"}, {"llvm.sitofp", "arith.sitofp"},
      {"llvm.uitofp", "arith.uitofp"},  {"llvm.fptosi", "arith.fptosi"},
      {"llvm.fptoui", "arith.fptoui"},  {"llvm.select", "arith.select"},
      {"llvm.inttoptr", "pto.castptr"}, {"llvm.ptrtoint", "pto.castptr"},
      {"llvm.mlir.undef", "pto.undef"}, {"llvm.mlir.poison", "pto.undef"},
      {"math.absf", "pto.absf"},        {"math.sqrt", "pto.sqrt"},
      {"math.exp", "pto.exp"},          {"math.log", "pto.log"},
      {"math.powf", "pto.pow"},         {"math.sin", "pto.sin"},
      {"math.cos", "pto.cos"},          {"math.ceil", "pto.ceil"},
      {"math.floor", "pto.floor"},      {"math.round", "pto.round"},
      {"math.roundeven", "pto.rint"},   {"math.fma", "pto.fma"}};
  const auto *found = llvm::find_if(counterparts, [&](const auto &pair) { return pair.first == name; });
  return found == std::end(counterparts) ? StringRef() : found->second;
}

/// 0 if memory cannot hold a `type`.
int64_t bytesOfImported(Type type) {
  if (auto array = dyn_cast<LLVM::LLVMArrayType>(type))
    return llvm::SaturatingMultiply<uint32_t>(array.getNumElements(),
                                              bytesOfImported(array.getElementType()));
  return llvm::PowerOf2Ceil(elementBits(type) / 8);
}

/// Builds the counterpart of one op, whose pointers already point to bytes. So operands are read by number:
/// their accessors expect LLVM's pointer type.
class OpImporter {
public:
  explicit OpImporter(Operation *op) : op(op), builder(op->getLoc(), op) {}

  /// The new op's result, or the new op itself; null if there is no counterpart.
  Operation *import() {
    if (isa<math::MathDialect>(op->getDialect()))
      return definer(importMaths(op->getOperands(), resultType()));
    return TypeSwitch<Operation *, Operation *>(op)
        .Case([&](LLVM::ConstantOp constant) { return importConstant(constant.getValue()); })
        .Case([&](LLVM::ZeroOp) { return importConstant(builder.getZeroAttr(resultType())); })
        .Case([&](LLVM::AllocaOp alloca) { return importAlloca(alloca); })
        .Case([&](LLVM::GEPOp element) { return importElementAddress(element); })
        .Case([&](LLVM::LoadOp load) -> Operation * {
          Value pointer = accessed(load, op->getOperand(0), resultType());
          return pointer ? builder.create<LoadOp>(resultType(), pointer, index(0)) : nullptr;
        })
        .Case([&](LLVM::StoreOp store) -> Operation * {
          Value value = op->getOperand(0), pointer = accessed(store, op->getOperand(1), value.getType());
          return pointer ? builder.create<StoreOp>(pointer, index(0), value) : nullptr;
        })
        .Case<LLVM::BitcastOp, UnrealizedConversionCastOp>([&](Operation *) {
          return build(isa<PtrType>(resultType()) ? "pto.castptr" : "pto.bitcast", op->getOperands(),
                       resultType());
        })
        .Case([&](LLVM::ExtractElementOp) {
          return builder.create<ExtractLaneOp>(resultType(), op->getOperand(0), toIndex(op->getOperand(1)));
        })
        .Case([&](LLVM::InsertElementOp) {
          return builder.create<InsertLaneOp>(resultType(), op->getOperand(1), op->getOperand(0),
                                              toIndex(op->getOperand(2)));
        })
        .Case([&](LLVM::ICmpOp compare) {
          return builder.create<arith::CmpIOp>(
              *arith::symbolizeCmpIPredicate(stringifyEnum(compare.getPredicate())), op->getOperand(0),
              op->getOperand(1));
        })
        .Case([&](LLVM::FCmpOp compare) {
          return builder.create<arith::CmpFOp>(
              *arith::symbolizeCmpFPredicate(stringifyEnum(compare.getPredicate()).ltrim('_')),
              op->getOperand(0), op->getOperand(1));
        })
        .Default([&](Operation *) {
          return counterpart().empty() ? nullptr : build(counterpart(), op->getOperands(), resultType());
        });
  }

private:
  static Operation *definer(Value value) { return value ? value.getDefiningOp() : nullptr; }
  Type resultType() { return op->getResult(0).getType(); }
  StringRef counterpart() { return counterpartOf(op->getName().getStringRef()); }
  Value index(int64_t number) { return builder.create<arith::ConstantIndexOp>(number); }
  Value toIndex(Value integer) { return builder.create<arith::IndexCastOp>(builder.getIndexType(), integer); }
  Value real(double number) { return builder.create<arith::ConstantOp>(builder.getF32FloatAttr(number)); }

  Operation *build(StringRef name, ValueRange operands, Type type) {
    return static_cast<OpBuilder &>(builder).create(op->getLoc(), builder.getStringAttr(name), operands,
                                                    type);
  }

  Operation *importConstant(Attribute value) {
    Type type = resultType();
    // LLVM's constants may be written in another type than the one they give.
    if (auto integer = dyn_cast_or_null<IntegerAttr>(value); integer && type.isInteger())
      value = builder.getIntegerAttr(type, integer.getValue().sextOrTrunc(type.getIntOrFloatBitWidth()));
    else if (auto number = dyn_cast_or_null<FloatAttr>(value); number && isa<FloatType>(type))
      value = builder.getFloatAttr(type, number.getValueAsDouble());
    return value ? arith::ConstantOp::materialize(builder, value, type, op->getLoc()) : nullptr;
  }

  Operation *importAlloca(LLVM::AllocaOp alloca) {
    std::optional<int64_t> count = getConstantIntValue(op->getOperand(0));
    int64_t bytes = bytesOfImported(alloca.getElemType());
    if (!count || !bytes)
      return nullptr;
    return builder.create<AllocBufferOp>(resultType(), llvm::SaturatingMultiply<uint64_t>(*count, bytes));
  }

  Operation *importElementAddress(LLVM::GEPOp element) {
    Value offset = index(0);
    Type type = element.getElemType();
    for (auto position : element.getIndices()) {
      if (!type || !bytesOfImported(type) || !isa<PtrType>(resultType()))
        return nullptr;
      auto fixed = dyn_cast<IntegerAttr>(position);
      Value count = fixed ? index(fixed.getInt()) : toIndex(cast<Value>(position));
      offset = builder.create<arith::AddIOp>(
          offset, builder.create<arith::MulIOp>(count, index(bytesOfImported(type))));
      auto array = dyn_cast<LLVM::LLVMArrayType>(type);
      type = array ? array.getElementType() : isa<VectorType>(type) ? getElementTypeOrSelf(type) : Type();
    }
    return builder.create<AddPtrOp>(resultType(), op->getOperand(0), offset);
  }

  /// `pointer` as one to `element`, for a plain access.
  template <typename Access> Value accessed(Access access, Value pointer, Type element) {
    if (access.getVolatile_() || access.getOrdering() != LLVM::AtomicOrdering::not_atomic ||
        !elementBits(element))
      return {};
    return builder.create<CastPtrOp>(PtrType::get(element, cast<PtrType>(pointer.getType()).getSpace()),
                                     pointer);
  }

  /// Works lane by lane, and in f32 unless that would round twice where the op promises once.
  Value importMaths(ValueRange operands, Type type) {
    if (auto vector = dyn_cast<VectorType>(type); vector && elementBits(type))
      return importLanes(operands, vector);
    if (isa<math::AbsIOp>(op) && type.isIntOrIndex()) {
      Value zero = builder.create<arith::ConstantOp>(builder.getZeroAttr(type));
      return builder.create<arith::MaxSIOp>(operands[0], builder.create<arith::SubIOp>(zero, operands[0]));
    }
    if (!isa<Float32Type, Float16Type, BFloat16Type>(type))
      return {};
    if (type.isF32() || isa<math::FmaOp>(op))
      return importFunction(operands, type);
    Type f32 = builder.getF32Type();
    auto widened = llvm::map_to_vector(
        operands, [&](Value value) -> Value { return builder.create<arith::ExtFOp>(f32, value); });
    Value result = importFunction(widened, f32);
    return result ? builder.create<arith::TruncFOp>(type, result) : Value();
  }

  Value importLanes(ValueRange operands, VectorType type) {
    Value result = operands[0];
    for (int64_t lane = 0; lane < type.getNumElements(); ++lane) {
      auto lanes = llvm::map_to_vector(operands, [&](Value vector) -> Value {
        return builder.create<ExtractLaneOp>(getElementTypeOrSelf(vector), vector, index(lane));
      });
      Value element = importMaths(lanes, type.getElementType());
      if (!element)
        return {};
      result = builder.create<InsertLaneOp>(type, element, result, index(lane));
    }
    return result;
  }

  Value importFunction(ValueRange operands, Type type) {
    Value x = operands[0];
    if (isa<math::RsqrtOp>(op))
      return builder.create<arith::DivFOp>(real(1), builder.create<SqrtOp>(type, x));
    if (isa<math::Exp2Op>(op))
      return builder.create<PowOp>(type, real(2), x);
    if (isa<math::Log2Op>(op))
      return builder.create<arith::MulFOp>(real(std::numbers::log2e), builder.create<LogOp>(type, x));
    return counterpart().empty() ? Value() : build(counterpart(), operands, type)->getResult(0);
  }

  Operation *op;
  ImplicitLocOpBuilder builder;
};

/// Makes each !llvm.ptr that `op` defines or declares a pointer to bytes.
LogicalResult importPointerTypes(Operation *op) {
  bool isValid = true;
  auto imported = [&](Type type) -> Type {
    auto pointer = dyn_cast<LLVM::LLVMPointerType>(type);
    std::optional<Space> space = pointer ? symbolizeSpace(pointer.getAddressSpace()) : std::nullopt;
    isValid &= !pointer || space;
    return space ? PtrType::get(IntegerType::get(op->getContext(), 8), *space) : type;
  };
  for (Value result : op->getResults())
    result.setType(imported(result.getType()));
  for (Region &region : op->getRegions())
    for (Block &block : region)
      for (Value argument : block.getArguments())
        argument.setType(imported(argument.getType()));
  if (auto function = dyn_cast<func::FuncOp>(op))
    function.setType(FunctionType::get(op->getContext(),
                                       llvm::map_to_vector(function.getArgumentTypes(), imported),
                                       llvm::map_to_vector(function.getResultTypes(), imported)));
  return isValid ? success() : op->emitOpError("uses an address space that the A5 does not have");
}

bool needsImport(Operation *op) {
  if (isa<UnrealizedConversionCastOp>(op))
    return op->getNumOperands() == 1 && op->getNumResults() == 1 &&
           isa<PtrType>(op->getOperand(0).getType()) && isa<PtrType>(op->getResult(0).getType());
  return isa_and_nonnull<LLVM::LLVMDialect, math::MathDialect>(op->getDialect());
}

LogicalResult importOp(Operation *op) {
  Operation *replacement = OpImporter(op).import();
  if (!replacement)
    return op->emitOpError(
        "is not supported in this form; docs/reference/simt.md lists the llvm and math ops that are");
  if (failed(verify(replacement)))
    return failure();
  op->replaceAllUsesWith(replacement);
  op->erase();
  return success();
}

struct ImportScalarOps : pto::impl::ImportScalarOpsBase<ImportScalarOps> {
  void runOnOperation() override {
    if (!getContext().getLoadedDialect<LLVM::LLVMDialect>() &&
        !getContext().getLoadedDialect<math::MathDialect>())
      return;
    ModuleOp module = getOperation();
    if (module.walk([](Operation *op) { return WalkResult(importPointerTypes(op)); }).wasInterrupted() ||
        module.walk([](Operation *op) { return WalkResult(needsImport(op) ? importOp(op) : success()); })
            .wasInterrupted())
      signalPassFailure();
  }
};

} // namespace

void pto::registerImportedDialects(DialectRegistry &registry) {
  registry.insert<LLVM::LLVMDialect, math::MathDialect>();
}
