// How the tile library spells attributes.
#include "Writer.h"
#include "pto/Dialect/Physical/SyncOps.h"
#include "pto/Dialect/Tile/AxisOps.h"
#include "pto/Dialect/Tile/IndexingOps.h"
#include "pto/Dialect/Tile/MoveOps.h"
#include "pto/Dialect/Tile/PipeOps.h"
#include "pto/Target/Architecture.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace pto;

namespace {

/// `cases` has a word for each case of the enum, in order. A dash stands for one that asks for nothing.
template <typename Enum> std::string pick(Enum value, StringRef cases) {
  StringRef word = *std::next(llvm::split(cases, ' ').begin(), static_cast<int>(value));
  return word == "-" ? "" : word.str();
}

/// The library's name of a mode is ours in capitals, with a V in front if each column has its own scale.
std::string spellQuantization(StringRef mode) {
  if (mode == "no_convert")
    return "NoQuant";
  if (mode.consume_front("f32_"))
    return "F322" + mode.upper();
  bool isByColumn = mode.consume_back("_vec");
  mode.consume_back("_scalar");
  return (isByColumn ? "V" : "") + mode.upper();
}

std::string spellPadding(cpp::Writer &writer, TFillPadOp op) {
  Tile source = Tile::of(op.getSrc()), result = Tile::of(op.getDst());
  if (result.type.getSpace() != Space::UB)
    return op.getPad() <= Pad::Zero
               ? ""
               : writer.objectType(op.getDst()) + ", PadValue::" + pick(op.getPad(), "- - Max Min");
  if (source.type.getRows() != result.type.getRows() || source.type.getCols() != result.type.getCols())
    return "TFillPadMode::Expand";
  return source.pointer == result.pointer ? "TFillPadMode::InPlace" : "";
}

} // namespace

std::string cpp::spell(Attribute attribute) {
  auto among = [](StringRef cases) { return [=](auto each) { return pick(each.getValue(), cases); }; };
  return TypeSwitch<Attribute, std::string>(attribute)
      .Case([](BoolAttr truth) { return truth.getValue() ? "true" : "false"; })
      .Case([](IntegerAttr number) { return toString(number.getValue(), 10, /*Signed=*/true); })
      .Case([](TypeAttr type) { return scalarTypeName(type.getValue()); })
      .Case([](StringAttr axis) { return axis == "col" ? "COL" : "ROW"; })
      .Case<PipeAttr, EventAttr, DsbDomainAttr, CacheScopeAttr, CacheTargetAttr, CmpModeAttr,
            SaturationModeAttr, ElementPatternAttr, QuantTypeAttr, VecStoreModeAttr, InsertModeAttr,
            WaitCmpAttr>([](auto each) { return stringifyEnum(each.getValue()).upper(); })
      .Case<RoundModeAttr>(
          among("CAST_NONE CAST_RINT CAST_ROUND CAST_FLOOR CAST_CEIL CAST_TRUNC CAST_ODD CAST_RINT"))
      .Case<PrecisionAttr>(among("- HIGH_PRECISION"))
      .Case<GroupAxisAttr>(among("0 1"))
      .Case<CoalesceAttr>(among("Row Elem"))
      .Case<GatherBoundsAttr>(among("- Clamp Wrap Zero"))
      .Case<ScatterBoundsAttr>(among("- Skip Clamp Wrap"))
      .Case<ScatterAtomicAttr>(among("- Add Max Min"))
      .Case<ScatterConflictAttr>(among("Default Last"))
      .Case<PhaseAttr>(among("- Partial Final"))
      .Case<AtomicTypeAttr>(among("- AtomicAdd"))
      .Case<ReluPreModeAttr>(among("- NormalRelu - - -"))
      .Case<AccToVecModeAttr>(among("SingleModeVec0 SingleModeVec1 DualModeSplitM DualModeSplitN"))
      .Case<NotifyKindAttr>(among("AtomicAdd Set"))
      .Case<SyncAllModeAttr>(among("Hard Soft"))
      .Case<SyncCoresAttr>(among("AIVOnly AICOnly Mix"))
      .Case([](PushEpilogueAttr steps) {
        return llvm::formatv("FixpipeParams<LayoutMode_t::{0}, QuantMode_t::{1}, ReluPreMode::{2}>",
                             steps.getLayout().upper(), spellQuantization(steps.getQuant()),
                             steps.getRelu() == "no_relu" ? "NoRelu" : "NormalRelu");
      })
      .Default([](Attribute) { return ""; });
}

std::string cpp::keywordOf(Writer &writer, Operation *op) {
  return TypeSwitch<Operation *, std::string>(op)
      .Case<RingPushOp, RingPopOp, RingFreeOp, RingAllocSlotOp, RingPopSlotOp>([](auto step) {
        return pick(std::min<int64_t>(step.getSplit(), 4),
                    "TILE_NO_SPLIT TILE_UP_DOWN TILE_LEFT_RIGHT TILE_UP_DOWN_ODD TILE_LEFT_RIGHT_ODD");
      })
      .Case<SyncWaitOp, WaitCrossBlockOp>(
          [&](auto wait) { return writer.chip.waitsOnOnePipe ? spell(wait.getPipeAttr()) : ""; })
      .Case([](DcciOp flush) { return isChipPointer(flush.getPtr().getType()) ? "__ubuf__" : "__gm__"; })
      .Case([](THistogramOp histogram) { return std::to_string(histogram.getCountedByte()); })
      .Case([](TQuantMxOp quantize) {
        return pick(quantize.getQuantScaleAlg(), "Ocp Nv") +
               (quantize.getQuantType() == QuantType::MxFp8 ? "MxFp8E4M3" : "MxFp4E2M1");
      })
      .Case([](TMovOp move) {
        return move.getParts().packsScales() ? pick(move.getGrpAxis().value_or(GroupAxis::Axis1), "0 1") : "";
      })
      .Case([&](TFillPadOp fill) { return spellPadding(writer, fill); })
      .Case([](MScatterOp scatter) { return scatter.goesByRows() ? "Row" : "Elem"; })
      .Case([](TPrintOp print) -> std::string {
        Attribute format = print.getPrintFormatAttr();
        auto number = dyn_cast_or_null<IntegerAttr>(format);
        return !format ? ""
                       : pick(number ? static_cast<TilePrintFormat>(number.getInt())
                                     : cast<TilePrintFormatAttr>(format).getValue(),
                              "Width8_Precision4 Width8_Precision2 Width10_Precision6");
      })
      .Case([&](TMrgSortOp) {
        std::string name = writer.names.fresh("executed");
        writer.line("MrgSortExecutedNumList " + name + ";");
        return name;
      })
      .Default([](Operation *) { return ""; });
}
