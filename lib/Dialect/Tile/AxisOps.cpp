#include "pto/Dialect/Tile/AxisOps.h"

#include "../OpGroups.h"

using namespace mlir;
using namespace pto;

LogicalResult THistogramOp::verify() {
  constexpr int64_t bins = 256;
  TileType source = getSrc().getType();
  unsigned bytes = source.getElementBytes(), counted = getCountedByte();
  if (getByte() && getIsMSB() && counted != unsigned{getIsMSB() == true})
    return emitOpError("has a byte and an isMSB that disagree");
  if (counted >= bytes)
    return emitOpError() << "counts byte 0 to " << bytes - 1 << " of " << source.getElementType() << ", not "
                         << static_cast<int>(counted);
  int64_t higherBytes = bytes - 1 - counted;
  Extents filter{bytes == 2 && higherBytes ? source.getValidRows() : higherBytes, ShapedType::kDynamic};
  return failure(failed(verifyRowMajor(*this, getSrc(), "source")) ||
                 failed(verifyRowMajor(*this, getDst(), "result")) ||
                 failed(verifyUnboxed(*this, getIdx(), "idx")) ||
                 failed(verifyCovers(*this, getIdx(), "idx", filter)) ||
                 failed(verifyCovers(*this, getDst(), "result", {source.getValidRows(), bins})));
}

/// `tile` has an element for each group: in the shape of the groups, or else all in one row.
static LogicalResult verifyGroupTile(TQuantMxOp op, Value tile, StringRef role, Extents groups) {
  if (failed(verifyRowMajor(op, tile, role)))
    return failure();
  if (op.getGrpAxis() == GroupAxis::Axis1 && mostValid(cast<TileType>(tile.getType())).rows == 1)
    groups = {1, groups.rows * groups.cols};
  return verifyCovers(op, tile, role, groups);
}

LogicalResult TQuantMxOp::verify() {
  bool isFp4 = getQuantType() == QuantType::MxFp4, alongRows = getGrpAxis() == GroupAxis::Axis1;
  if (!isFp4 && getQuantType() != QuantType::MxFp8)
    return emitOpError("quantises to MXFP8 or MXFP4_E2M1; pto.tquant does the INT8 formats");
  Type result = getDst().getType().getElementType(), exponent = getExp().getType().getElementType();
  if (isFp4 ? !isa<F4E2M1x2Type>(result) : !result.isInteger(8) && !isa<Float8E4M3FNType>(result))
    return emitOpError() << "needs a result of " << (isFp4 ? "!pto.f4E2M1x2" : "i8, ui8 or f8E4M3FN")
                         << ", not " << result;
  if (!exponent.isInteger(8) && !isa<F8E8M0Type>(exponent))
    return emitOpError() << "needs exponents of i8, ui8 or !pto.f8E8M0, not " << exponent;
  if (getInterleave() && alongRows)
    return emitOpError("interleaves exponents only with grpAxis = axis0");

  Extents shape = mostValid(getSrc().getType()), groups = shape;
  int64_t &grouped = alongRows ? groups.cols : groups.rows,
          unit = getInterleave() ? 2 * groupSize : groupSize;
  if (grouped % unit != 0)
    return emitOpError() << "needs a multiple of " << unit << " valid " << (alongRows ? "columns" : "rows")
                         << " in its source, not " << grouped;
  grouped /= groupSize;
  if (getExpZz() &&
      (!alongRows || groups.cols % 2 != 0 ||
       getExpZz().getType().getBytes() < llvm::divideCeilSigned(groups.rows, 16) * 16 * groups.cols))
    return emitOpError("fills exp_zz only along axis1, from a multiple of 64 columns, and needs room there "
                       "for the exponents of a multiple of 16 rows");
  Extents exponents = getInterleave() ? Extents{groups.rows / 2, 2 * groups.cols} : groups;
  return failure(
      failed(verifyRowMajor(*this, getSrc(), "source")) ||
      failed(verifyRowMajor(*this, getDst(), "result")) ||
      failed(verifyCovers(*this, getDst(), "result", {shape.rows, isFp4 ? shape.cols / 2 : shape.cols})) ||
      failed(verifySameElement(*this, getMax(), getSrc())) ||
      failed(verifySameElement(*this, getScaling(), getSrc())) ||
      failed(verifyGroupTile(*this, getExp(), "exp", exponents)) ||
      failed(verifyGroupTile(*this, getMax(), "max", groups)) ||
      failed(verifyGroupTile(*this, getScaling(), "scaling", groups)));
}

#define GET_OP_CLASSES
#include "pto/Dialect/Tile/AxisOps.cpp.inc"

void pto::registerAxisOps(PTODialect &dialect) {
  dialect.add<
#define GET_OP_LIST
#include "pto/Dialect/Tile/AxisOps.cpp.inc"
      >();
}
