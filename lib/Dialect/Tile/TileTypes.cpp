#include "pto/Dialect/Tile/TileTypes.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "pto/Dialect/Core/Dialect.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace pto;

#define GET_TYPEDEF_CLASSES
#include "pto/Dialect/Tile/TileTypes.cpp.inc"

/// Far more than any memory holds, and small enough that sizes cannot overflow.
constexpr int64_t longestExtent = 1 << 24;
constexpr unsigned mostSlots = 16;
/// The lines in a box: its rows if they are row-major, or else its columns.
constexpr int64_t boxLines = 16;

void PTODialect::registerTileTypes() {
  addTypes<
#define GET_TYPEDEF_LIST
#include "pto/Dialect/Tile/TileTypes.cpp.inc"
      >();
}

LogicalResult pto::printTileType(Type type, AsmPrinter &printer) {
  return generatedTypePrinter(type, printer);
}

Arrangement TileType::getArrangement() const {
  if (getSpace() == Space::L0A || getSpace() == Space::L0C)
    return Arrangement::NZ;
  if (getSpace() == Space::L0B)
    return Arrangement::ZN;
  bool across = getMajor() == Major::Row;
  if (getBoxMajor() == BoxMajor::None)
    return across ? Arrangement::ND : Arrangement::DN;
  if (getBoxMajor() == BoxMajor::Row)
    return across ? Arrangement::ZZ : Arrangement::NZ;
  return across ? Arrangement::ZN : Arrangement::NN;
}

bool TileType::runsAcross() const {
  return llvm::is_contained({Arrangement::ND, Arrangement::ZN, Arrangement::ZZ}, getArrangement());
}

Extents TileType::getBox() const {
  if (!isBoxed())
    return {1, 1};
  int64_t line = blockBytes / getElementBytes();
  if (getSpace() == Space::L0C || getFractal() == 1024)
    line = boxLines;
  else if (getFractal() == 32)
    line = 2;
  bool linesAreRows = getArrangement() == Arrangement::NZ || getArrangement() == Arrangement::ZZ;
  return linesAreRows ? Extents{boxLines, line} : Extents{line, boxLines};
}

int64_t TileType::getPitch() const {
  int64_t extent = runsAcross() ? getCols() : getRows();
  // The cube reads whole boxes. In UB a column of boxes may have any height.
  if (getSpace() != Space::UB)
    extent = llvm::alignTo(extent, runsAcross() ? getBox().cols : getBox().rows);
  return extent + (getCompact() == Compact::OneMore);
}

int64_t TileType::getBytes() const {
  int64_t lines = runsAcross() ? getRows() : getCols();
  if (getSpace() != Space::UB || getArrangement() == Arrangement::NZ || getArrangement() == Arrangement::ZN)
    lines = llvm::alignTo(lines, runsAcross() ? getBox().rows : getBox().cols);
  return llvm::alignTo(lines * getPitch() * getElementBytes(), blockBytes);
}

TileType TileType::withShape(Extents shape, Extents valid) const {
  return get(getContext(), getSpace(), getElementType(), shape.rows, shape.cols, valid.rows, valid.cols,
             getMajor(), getBoxMajor(), getFractal(), getPad(), getCompact());
}

TileType pto::plainTileType(Space space, Type element, Extents shape, Arrangement arrangement,
                            std::optional<Extents> valid) {
  using enum Arrangement;
  BoxMajor box = arrangement == NZ || arrangement == ZZ   ? BoxMajor::Row
                 : arrangement == ZN || arrangement == NN ? BoxMajor::Column
                                                          : BoxMajor::None;
  auto [validRows, validCols] = valid.value_or(Extents{ShapedType::kDynamic, ShapedType::kDynamic});
  // Only MX scales lie in ZZ or NN boxes.
  return TileType::get(element.getContext(), space, element, shape.rows, shape.cols, validRows, validCols,
                       llvm::is_contained({ND, ZN, ZZ}, arrangement) ? Major::Row : Major::Column, box,
                       arrangement == ZZ || arrangement == NN ? 32 : 512, Pad::None, Compact::None);
}

static LogicalResult verifyElement(function_ref<InFlightDiagnostic()> emitError, Type element) {
  return PtrType::verify(emitError, element, Space::GM);
}

LogicalResult TileType::verify(function_ref<InFlightDiagnostic()> emitError, Space space, Type element,
                               int64_t rows, int64_t cols, int64_t validRows, int64_t validCols, Major,
                               BoxMajor, unsigned fractal, Pad, Compact) {
  if (space == Space::GM || space == Space::Local)
    return emitError() << "a tile lies in vec, mat, left, right, acc, bias or scaling, not "
                       << stringifySpace(space);
  if (elementName(element).empty())
    return emitError() << "a tile cannot hold elements of type " << element;
  for (auto [extent, valid, what] : {std::tuple(rows, validRows, "rows"), {cols, validCols, "columns"}}) {
    if (extent < 1 || extent > longestExtent)
      return emitError() << "a tile has a fixed number of " << what << ", from 1 to " << longestExtent;
    if (!ShapedType::isDynamic(valid) && (valid < 0 || valid > extent))
      return emitError() << "a tile of " << extent << " " << what << " cannot have " << valid
                         << " valid ones";
  }
  if (!llvm::is_contained({32U, 512U, 1024U}, fractal))
    return emitError() << "a tile's fractal is 32, 512 or 1024 bytes, not " << fractal;
  return success();
}

LogicalResult MultiTileType::verify(function_ref<InFlightDiagnostic()> emitError, TileType, unsigned count) {
  if (count < 2 || count > mostSlots)
    return emitError() << "a multi-buffer has 2 to " << mostSlots << " slots, not " << count;
  return success();
}

LogicalResult TensorViewType::verify(function_ref<InFlightDiagnostic()> emitError, ArrayRef<int64_t> shape,
                                     Type element) {
  if (shape.empty())
    return emitError() << "a view has at least one dimension";
  return verifyElement(emitError, element);
}

LogicalResult PartitionType::verify(function_ref<InFlightDiagnostic()> emitError, ArrayRef<int64_t> shape,
                                    Type element) {
  return TensorViewType::verify(emitError, shape, element);
}

ArrayRef<int64_t> ViewType::getShape() const {
  auto whole = llvm::dyn_cast<TensorViewType>(*this);
  return whole ? whole.getShape() : llvm::cast<PartitionType>(*this).getShape();
}

Type ViewType::getElementType() const {
  auto whole = llvm::dyn_cast<TensorViewType>(*this);
  return whole ? whole.getElementType() : llvm::cast<PartitionType>(*this).getElementType();
}

uint64_t pto::padBits(Type element, Pad pad) {
  if (pad == Pad::None || pad == Pad::Zero)
    return 0;
  bool isLow = pad == Pad::Min;
  unsigned bits = elementBits(element);
  if (auto real = dyn_cast<FloatType>(element))
    return APFloat::getLargest(real.getFloatSemantics(), isLow).bitcastToAPInt().getZExtValue();
  if (element.isInteger() && !element.isUnsignedInteger())
    return (isLow ? APInt::getSignedMinValue(bits) : APInt::getSignedMaxValue(bits)).getZExtValue();
  if (element.isInteger())
    return isLow ? 0 : llvm::maxUIntN(bits);
  if (isa<HiF8Type>(element))
    return isLow ? 0xEE : 0x6E;
  if (isa<F4E1M2x2Type, F4E2M1x2Type>(element))
    return isLow ? 0xFF : 0x77;
  // E8M0 has no sign, and its last code is NaN.
  return isLow ? 0 : 0xFE;
}

StringRef pto::nameOf(Arrangement arrangement) {
  static constexpr StringLiteral names[] = {"ND", "DN", "NZ", "ZN", "ZZ", "NN"};
  return names[static_cast<int>(arrangement)];
}

std::string pto::describe(TileType type) {
  return llvm::formatv("{0}x{1}x{2} {3} tile", type.getRows(), type.getCols(), type.getElementType(),
                       tileMemoryName(type.getSpace()));
}
