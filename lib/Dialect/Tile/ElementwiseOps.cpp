#include "pto/Dialect/Tile/ElementwiseOps.h"

#include "../OpGroups.h"
#include "pto/Dialect/Physical/CubeBase.h"
#include "pto/Dialect/Tile/Misfit.h"

using namespace mlir;
using namespace pto;

static bool hasConversions(Type type) {
  return (type.isInteger() && elementBits(type) <= 32) ||
         isa<Float32Type, Float16Type, BFloat16Type, Float8E4M3FNType, Float8E5M2Type, HiF8Type>(type);
}

static LogicalResult verifyConversion(TCvtOp op) {
  Type from = op.getSrc().getType().getElementType(), to = op.getDst().getType().getElementType();
  auto isPair = [](Type special, Type other) {
    if (isFp4Pair(special))
      return other.isBF16();
    return isSameElement(special, IntegerType::get(special.getContext(), 64)) &&
           (other.isF32() || (other.isInteger(32) && !other.isUnsignedInteger()));
  };
  if (!hasConversions(from) || !hasConversions(to)) {
    if (!isPair(from, to) && !isPair(to, from))
      return Misfit(op) << "cannot convert " << from << " to " << to
                        << "; fp4 converts to and from bf16, and i64 to and from i32 and f32";
    if (failed(verifyRowMajor(op, op.getSrc(), "source")) ||
        failed(verifyRowMajor(op, op.getDst(), "result")))
      return failure();
  }
  if (op.getRmode() == RoundMode::Odd && !(from.isF32() && to.isF16()))
    return Misfit(op) << "rounds to ODD only from f32 to f16";
  if (op.getSatmode() && op.getSatMode())
    return op.emitOpError("takes satmode or sat_mode, not both");
  return success();
}

static LogicalResult verifyOneScalar(TDivSOp op) {
  if (isa<TileType>(op.getSrc0().getType()) == isa<TileType>(op.getSrc1().getType()))
    return op.emitOpError("takes one tile and one scalar, in either order");
  return success();
}

static LogicalResult verifyFill(TExpandsOp op) {
  TileType type = op.getDst().getType();
  Type element = type.getElementType(), scalar = op.getScalar().getType();
  if (type.getSpace() != Space::UB && type.getSpace() != Space::L1)
    return op.emitOpError() << "fills a vec or mat tile, not a " << describe(type);
  if (elementBits(element) > 32 && (type.getSpace() != Space::UB || !scalar.isIntOrIndex()))
    return op.emitOpError() << "fills 64-bit elements only in a vec tile, and with an integer";
  if (elementBits(element) > 32)
    return verifyRowMajor(op, op.getDst(), "64-bit result");
  bool mustMatch = type.getSpace() == Space::L1 ? !(element.isInteger() && scalar.isIntOrIndex())
                                                : !hasConversions(element);
  if (mustMatch && elementBits(scalar) != elementBits(element))
    return Misfit(op) << "needs a scalar of " << elementBits(element) << " bits to fill a " << describe(type)
                      << ", not " << scalar;
  if (mustMatch && hasConversions(element) && scalar != element)
    return op.emitOpError() << "needs a scalar of type " << element << " to fill a " << describe(type);
  return success();
}

static LogicalResult verifyQuantization(TQuantOp op) {
  bool isAsymmetric = op.getQuantType() == QuantType::Int8Asymmetric;
  if (!isAsymmetric && op.getQuantType() != QuantType::Int8Symmetric)
    return op.emitOpError("quantises to INT8_SYM or INT8_ASYM; pto.tquant.mx does the MX formats");
  if (isAsymmetric != bool(op.getOffset()))
    return op.emitOpError("takes an offset tile for INT8_ASYM, and none for INT8_SYM");
  if (!isAsymmetric && op.getDst().getType().getElementType().isUnsignedInteger())
    return op.emitOpError("needs a result of i8 for INT8_SYM, not ui8");
  return success();
}

#define GET_OP_CLASSES
#include "pto/Dialect/Tile/ElementwiseOps.cpp.inc"

void pto::registerElementwiseOps(PTODialect &dialect) {
  dialect.add<
#define GET_OP_LIST
#include "pto/Dialect/Tile/ElementwiseOps.cpp.inc"
      >();
}
