#include "pto/Dialect/Tile/Computation.h"

#include "pto/Dialect/Physical/CubeBase.h"
#include "pto/Dialect/Tile/Misfit.h"

using namespace mlir;
using namespace pto;

#include "pto/Dialect/Tile/Computation.cpp.inc"

bool pto::isSameElement(Type a, Type b) { return elementName(a) == elementName(b); }

Extents pto::mostValid(TileType type) {
  auto most = [](int64_t valid, int64_t whole) { return ShapedType::isDynamic(valid) ? whole : valid; };
  return {most(type.getValidRows(), type.getRows()), most(type.getValidCols(), type.getCols())};
}

LogicalResult pto::verifyRowMajor(Operation *op, Value tile, StringRef role) {
  Arrangement arrangement = cast<TileType>(tile.getType()).getArrangement();
  if (arrangement == Arrangement::ND)
    return success();
  return Misfit(op) << "needs its " << role << " to be ND (row_major, none_box), not " << nameOf(arrangement);
}

LogicalResult pto::verifyUnboxed(Operation *op, Value tile, StringRef role) {
  auto type = cast<TileType>(tile.getType());
  if (!type.isBoxed())
    return success();
  return Misfit(op) << "needs its " << role << " to be ND or DN, not " << nameOf(type.getArrangement())
                    << "; pto.tmov changes the layout";
}

LogicalResult pto::verifySameElement(Operation *op, Value tile, Value other) {
  auto type = cast<TileType>(tile.getType()), otherType = cast<TileType>(other.getType());
  if (isSameElement(type.getElementType(), otherType.getElementType()))
    return success();
  return Misfit(op) << "needs one element type in its " << describe(type) << " and its "
                    << describe(otherType) << "; pto.tcvt converts";
}

LogicalResult pto::verifyCovers(Operation *op, Value tile, StringRef role, Extents needed) {
  auto type = cast<TileType>(tile.getType());
  Extents valid = mostValid(type);
  for (auto [has, needs, what] :
       {std::tuple(valid.rows, needed.rows, "row"), {valid.cols, needed.cols, "column"}})
    if (!ShapedType::isDynamic(needs) && has < needs)
      return Misfit(op) << "needs " << needs << " valid " << what << (needs == 1 ? "" : "s") << " in its "
                        << role << ", but that " << describe(type) << " has " << has;
  return success();
}

/// The source that a broadcast repeats. That is the second, unless only the second has the result's shape.
static bool isRepeated(const Computation &computation, unsigned source) {
  if (computation.sources.size() == 1)
    return true;
  auto isLikeResult = [&](unsigned index) {
    return mostValid(computation.sources[index].type()) == mostValid(computation.results[0].type());
  };
  bool isSwapped = computation.formula != Formula::Quantize && computation.formula != Formula::Dequantize &&
                   !isLikeResult(0) && isLikeResult(1);
  if (isSwapped) {
    Extents first = mostValid(computation.sources[0].type()), all = mostValid(computation.results[0].type());
    isSwapped = computation.form == Form::RowBroadcast ? first.cols < all.cols : first.rows < all.rows;
  }
  return (source == 0) == isSwapped;
}

Computation::Computation(Operation *op, Form form, Formula formula) : op(op), form(form), formula(formula) {
  SmallVector<MemoryEffects::EffectInstance, 4> effects;
  cast<MemoryEffectOpInterface>(op).getEffects(effects);
  for (OpOperand &operand : op->getOpOperands()) {
    if (!isa<TileType>(operand.get().getType())) {
      sources.push_back({operand.get(), Indexing::Scalar});
      continue;
    }
    for (const MemoryEffects::EffectInstance &effect : effects)
      if (effect.getEffectValue<OpOperand *>() == &operand)
        (isa<MemoryEffects::Read>(effect.getEffect()) ? sources : results)
            .push_back({operand.get(), Indexing::Element});
  }

  Indexing line =
      form == Form::RowBroadcast || form == Form::RowReduction ? Indexing::PerRow : Indexing::PerColumn;
  if (reduces())
    results[0].indexing = line;
  if (form == Form::RowBroadcast || form == Form::ColumnBroadcast)
    for (auto [index, source] : llvm::enumerate(sources))
      if (isRepeated(*this, index))
        source.indexing = line;
  if (formula == Formula::Compare || formula == Formula::Select)
    (formula == Formula::Compare ? results : sources)[0].indexing = Indexing::Bit;
}

Value Computation::region() const {
  bool widensPairs = formula == Formula::Convert && isFp4Pair(results[0].type().getElementType());
  return (reduces() || formula == Formula::Compare || widensPairs ? sources : results)[0].value;
}

bool Computation::asksForHighPrecision() const {
  auto precision = op->getAttrOfType<PrecisionAttr>("precisionType");
  return precision && precision.getValue() == Precision::High;
}

static LogicalResult verifyElements(const Computation &computation) {
  Operation *op = computation.op;
  ArrayRef<Computation::Operand> sources = computation.sources, results = computation.results;
  auto allLike = [&](ArrayRef<Computation::Operand> operands, Value model) {
    return success(llvm::all_of(operands, [&](const Computation::Operand &operand) {
      return operand.indexing == Indexing::Scalar || operand.indexing == Indexing::Bit ||
             succeeded(verifySameElement(op, operand.value, model));
    }));
  };
  switch (computation.formula) {
  case Formula::Convert:
  case Formula::Quantize:
  case Formula::Dequantize:
    return success();
  case Formula::Compare:
    return allLike(sources, sources[0].value);
  case Formula::ArgMax:
  case Formula::ArgMin:
    return success(computation.reduces() || (succeeded(allLike(sources.take_front(2), results[0].value)) &&
                                             succeeded(allLike(sources.take_back(2), results[1].value))));
  case Formula::Axpy:
    if (isa<FloatType>(sources[0].type().getElementType()) && results[0].type().getElementType().isF32())
      return success();
    [[fallthrough]];
  default:
    return allLike(sources, results[0].value);
  }
}

/// Tiles in boxes can be taken as runs of elements, as long as all have their elements in the same places.
static LogicalResult verifyBoxes(const Computation &computation, const Computation::Operand &operand) {
  TileType type = operand.type(), lead = cast<TileType>(computation.region().getType());
  if (!type.isBoxed() && !lead.isBoxed())
    return success();
  if (computation.form == Form::Elementwise && operand.indexing == Indexing::Element &&
      type.getArrangement() == lead.getArrangement() && type.getBox() == lead.getBox() &&
      type.getElementBytes() == lead.getElementBytes())
    return success();
  return computation.op->emitOpError()
         << "takes " << nameOf((type.isBoxed() ? type : lead).getArrangement())
         << " tiles only element by element, and then all in one layout and of one element size; pto.tmov "
            "changes the layout";
}

static LogicalResult verifyShape(const Computation &computation, const Computation::Operand &operand,
                                 StringRef role) {
  auto lead = cast<TileType>(computation.region().getType());
  TileType type = operand.type();
  Extents needed{lead.getValidRows(), lead.getValidCols()};
  auto shareColumns = [&](int64_t elements) {
    if (!ShapedType::isDynamic(needed.cols))
      needed.cols = llvm::divideCeilSigned(needed.cols, elements);
    return verifyRowMajor(computation.op, operand.value, operand.indexing == Indexing::Bit ? "mask" : role);
  };
  if (operand.indexing == Indexing::PerRow)
    needed.cols = ShapedType::kDynamic;
  if (operand.indexing == Indexing::PerColumn)
    needed.rows = ShapedType::kDynamic;
  if (operand.indexing == Indexing::Bit) {
    if (failed(shareColumns(elementBits(type.getElementType()))))
      return failure();
    // Front ends count a mask's valid columns in several ways, so only its size is checked.
    if (ShapedType::isDynamic(needed.cols) || needed.cols <= type.getCols())
      needed.cols = ShapedType::kDynamic;
  }
  if (computation.formula == Formula::Convert && isFp4Pair(type.getElementType()) &&
      !isFp4Pair(lead.getElementType()) && failed(shareColumns(2)))
    return failure();
  return verifyCovers(computation.op, operand.value, role, needed);
}

LogicalResult Computation::verify() const {
  if (failed(verifyElements(*this)))
    return failure();
  TileType first;
  for (const Operand &source : sources) {
    if (source.indexing == Indexing::Scalar)
      continue;
    if (failed(verifyBoxes(*this, source)))
      return failure();
    if (form == Form::Partial)
      continue;
    if (failed(verifyShape(*this, source, source.indexing == Indexing::Bit ? "mask" : "source")))
      return failure();
    TileType type = source.type();
    if (source.indexing != Indexing::Element || ShapedType::isDynamic(type.getValidRows()) ||
        ShapedType::isDynamic(type.getValidCols()))
      continue;
    if (first && mostValid(first) != mostValid(type))
      return Misfit(op) << "needs sources of one valid shape, but has " << first.getValidRows() << "x"
                        << first.getValidCols() << " and " << type.getValidRows() << "x"
                        << type.getValidCols();
    first = type;
  }
  return success(llvm::all_of(results, [&](const Operand &result) {
    return succeeded(verifyBoxes(*this, result)) && succeeded(verifyShape(*this, result, "result"));
  }));
}
