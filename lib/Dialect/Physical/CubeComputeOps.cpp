#include "pto/Dialect/Physical/CubeComputeOps.h"

#include "../OpGroups.h"
#include "CubeSyntax.h"

using namespace mlir;
using namespace pto;

StringRef pto::madTypes(bool scaled) {
  return scaled ? "two fp8 types or two fp4 types into f32"
                : "f16, bf16, f32, hif8 or two fp8 types into f32, or i8 into i32";
}

std::string pto::madIntrinsic(Type lhs, Type rhs, Type dst, bool scaled) {
  StringRef left = elementName(lhs), right = elementName(rhs), result = elementName(dst);
  if (!scaled && left == "s8" && right == "s8" && result == "s32")
    return "MAD.s8.c310";
  if (result != "f32")
    return "";
  auto bothAre = [&](auto... names) { return ((left == names) || ...) && ((right == names) || ...); };
  if (bothAre("f8e4m3", "f8e5m2") || (scaled && bothAre("f4e2m1x2", "f4e1m2x2"))) {
    std::string pair = (left.drop_front(2) + right.drop_front(2)).str();
    return scaled ? "MMAD.MX." + pair : "MAD." + pair + ".c310";
  }
  if (scaled || left != right)
    return "";
  // A bit of CTRL turns the e4m3 instruction into the hif8 one.
  if (left == "hif8")
    return "MAD.e4m3e4m3.c310";
  return bothAre("f16", "bf16", "f32") ? "MAD." + left.str() + "2f32.c310" : "";
}

static ParseResult parseMad(OpAsmParser &parser, OperationState &state) {
  UnresolvedOperands operands;
  if (parser.parseOperandList(operands))
    return failure();
  for (StringRef clause;;) {
    SMLoc location = parser.getCurrentLocation();
    if (failed(parser.parseOptionalKeyword(&clause)))
      return parseTypesOf(parser, state, operands);
    bool isSaturation = clause == "sat" || clause == "nosat";
    if (state.attributes.get(isSaturation ? "sat_mode" : clause))
      return parser.emitError(location)
             << "takes " << (isSaturation ? "sat or nosat" : clause) << " only once";
    if (isSaturation)
      state.addAttribute("sat_mode", parser.getBuilder().getStringAttr(clause));
    else if (clause == "disable_gemv" || clause == "n_dir")
      state.addAttribute(clause, parser.getBuilder().getUnitAttr());
    else if (clause != "unit_flag" && clause != "tf32_mode")
      return parser.emitError(location)
             << "has no clause '" << clause
             << "'; expected unit_flag, disable_gemv, sat, nosat, tf32_mode or n_dir";
    else if (parser.parseLParen() || parseWord(parser, state, clause) || parser.parseRParen())
      return failure();
  }
}

static void printMad(OpAsmPrinter &printer, Operation *op, const Mad &mad) {
  printer << " " << op->getOperands();
  if (mad.unitFlag)
    printer << " unit_flag(" << stringifyEnum(*mad.unitFlag) << ")";
  if (mad.disableGemv)
    printer << " disable_gemv";
  if (mad.saturation)
    printer << " " << stringifyEnum(*mad.saturation);
  if (mad.tf32)
    printer << " tf32_mode(" << stringifyEnum(*mad.tf32) << ")";
  if (mad.nDirection)
    printer << " n_dir";
  printTypesOf(printer, op);
}

static LogicalResult verifyMad(Operation *op, const Mad &mad) {
  Type left = pointeeOf(mad.lhs), result = pointeeOf(mad.dst);
  if (mad.getIntrinsic().empty())
    return op->emitOpError() << "cannot multiply " << left << " by " << pointeeOf(mad.rhs) << " into "
                             << result << "; it takes " << madTypes(mad.scaled);
  if (mad.bias && elementName(pointeeOf(mad.bias)) != elementName(result))
    return op->emitOpError() << "needs a bias of the result's type " << result << ", not "
                             << pointeeOf(mad.bias);
  if (mad.tf32 && !left.isF32())
    return op->emitOpError() << "takes tf32_mode only for f32 operands, not " << left;
  if (mad.saturation && left.isInteger())
    return op->emitOpError("takes sat and nosat only for floating-point operands");
  constexpr int64_t most = 4095;
  return failure(
      failed(verifyRange(op, "m", mad.m, 1, most)) || failed(verifyRange(op, "n", mad.n, 1, most)) ||
      failed(verifyRange(op, "k", mad.k, 1, most)) ||
      (mad.scaled && failed(verifyMultiple(op, "k", mad.k, scaleBlockLength, "(two groups of scales)"))));
}

#define GET_OP_CLASSES
#include "pto/Dialect/Physical/CubeComputeOps.cpp.inc"

void pto::registerCubeComputeOps(PTODialect &dialect) {
  dialect.add<
#define GET_OP_LIST
#include "pto/Dialect/Physical/CubeComputeOps.cpp.inc"
      >();
}
