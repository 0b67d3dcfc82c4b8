// The C++ types of scalars, pointers, tiles and views.
#include "Writer.h"
#include "pto/Target/Architecture.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace pto;

std::string cpp::scalarTypeName(Type type) {
  if (auto integer = dyn_cast<IntegerType>(type)) {
    if (!elementBits(type))
      return integer.getWidth() == 1 ? "bool" : "";
    return llvm::formatv("{0}int{1}_t", integer.isUnsigned() ? "u" : "", integer.getWidth());
  }
  return TypeSwitch<Type, const char *>(type)
      .Case([](IndexType) { return "int64_t"; })
      .Case([](Float64Type) { return "double"; })
      .Case([](Float32Type) { return "float"; })
      .Case([](Float16Type) { return "half"; })
      .Case([](BFloat16Type) { return "bfloat16_t"; })
      .Case([](Float8E4M3FNType) { return "float8_e4m3_t"; })
      .Case([](Float8E5M2Type) { return "float8_e5m2_t"; })
      .Case([](F8E8M0Type) { return "float8_e8m0_t"; })
      .Case([](HiF8Type) { return "hifloat8_t"; })
      .Case([](F4E1M2x2Type) { return "float4_e1m2x2_t"; })
      .Case([](F4E2M1x2Type) { return "float4_e2m1x2_t"; })
      .Default([](Type) { return ""; });
}

namespace {

struct SpaceNames {
  const char *qualifier, *tileType;
};

const SpaceNames &namesOf(Space space) {
  static constexpr SpaceNames inSpaceOrder[] = {{"", ""},
                                                {"__gm__ ", ""},
                                                {"__cbuf__ ", "Mat"},
                                                {"__ca__ ", "Left"},
                                                {"__cb__ ", "Right"},
                                                {"__cc__ ", "Acc"},
                                                {"__ubuf__ ", "Vec"},
                                                {"__fbuf__ ", "Scaling"},
                                                {"__biasbuf__ ", "Bias"}};
  return inSpaceOrder[static_cast<unsigned>(space)];
}

std::string listOf(ArrayRef<int64_t> numbers) {
  return llvm::join(llvm::map_range(numbers,
                                    [](int64_t number) {
                                      return std::to_string(ShapedType::isDynamic(number) ? -1 : number);
                                    }),
                    ", ");
}

} // namespace

bool cpp::isChipPointer(Type type) {
  auto pointer = dyn_cast<PtrType>(type);
  return pointer && pointer.getSpace() != Space::GM && pointer.getSpace() != Space::Local;
}

std::string cpp::parameterTypeName(Type type) {
  if (auto pointer = dyn_cast<PtrType>(type)) {
    std::string element = scalarTypeName(pointer.getElementType());
    return element.empty() ? "" : namesOf(pointer.getSpace()).qualifier + element + " *";
  }
  // The one use of such a vector is to take the counts of a tmrgsort.
  if (type == VectorType::get({4}, IntegerType::get(type.getContext(), 16)))
    return "MrgSortExecutedNumList";
  return TypeSwitch<Type, std::string>(type)
      .Case([](AsyncEventType) { return "comm::AsyncEvent"; })
      .Case([](AsyncSessionType) { return "comm::AsyncSession"; })
      .Case([](PrefetchContextType) { return "PrefetchAsyncContext"; })
      .Default(scalarTypeName);
}

std::string cpp::tileTypeName(TileType type, int64_t pitch, const chip::Architecture &chip) {
  // The library knows no pitch but a tile's own extent, so a subview takes its parent's.
  Extents shape{type.getRows(), type.getCols()}, box = type.getBox();
  if (pitch != type.getPitch())
    (type.runsAcross() ? shape.cols : shape.rows) = pitch - (type.getCompact() == Compact::OneMore);
  if (type.getSpace() != Space::UB && type.getFractal() != 32 && shape.rows > 1)
    shape.rows = llvm::alignTo(shape.rows, box.rows);
  shape.cols = llvm::alignTo(shape.cols, box.cols);
  // The library wants rows of whole blocks. A 1x4 f32 tile owns 32 bytes anyway, so it can be declared as
  // 1x8.
  if (auto [lines, length] =
          type.runsAcross() ? std::tie(shape.rows, shape.cols) : std::tie(shape.cols, shape.rows);
      !type.isBoxed() && lines == 1)
    length = llvm::alignTo(length, blockBytes / type.getElementBytes());

  Arrangement arrangement = type.getArrangement();
  if (type.getSpace() == Space::L0A && chip.leftRunsAcross)
    arrangement = Arrangement::ZZ;
  static constexpr std::pair<const char *, const char *> inArrangementOrder[] = {
      {"RowMajor", "NoneBox"},  {"ColMajor", "NoneBox"},  {"ColMajor", "RowMajor"},
      {"RowMajor", "ColMajor"}, {"RowMajor", "RowMajor"}, {"ColMajor", "ColMajor"}};
  auto [order, boxOrder] = inArrangementOrder[static_cast<unsigned>(arrangement)];
  static constexpr const char *pads[] = {"Null", "Zero", "Max", "Min"},
                              *compactions[] = {"Null", "Normal", "RowPlusOne"};
  const char *place = !type.isMxScale()   ? namesOf(type.getSpace()).tileType
                      : type.runsAcross() ? "ScaleLeft"
                                          : "ScaleRight";
  unsigned fractal = type.getSpace() == Space::L0C ? 1024 : type.getFractal();
  // A valid extent of 0 can only be given at run time.
  auto valid = [](int64_t extent) { return extent > 0 ? extent : -1; };

  std::string text = llvm::formatv("Tile<TileType::{0}, {1}, {2}, {3}, BLayout::{4}, {5}, {6}", place,
                                   scalarTypeName(type.getElementType()), shape.rows, shape.cols, order,
                                   valid(type.getValidRows()), valid(type.getValidCols()));
  bool isCompact = type.getCompact() != Compact::None, isPadded = type.getPad() != Pad::None;
  if (type.isBoxed() || fractal != 512 || isPadded || isCompact)
    text += llvm::formatv(", SLayout::{0}, {1}", boxOrder, fractal);
  if (isPadded || isCompact)
    text += llvm::formatv(", PadValue::{0}", pads[static_cast<unsigned>(type.getPad())]);
  if (isCompact)
    text += llvm::formatv(", CompactMode::{0}", compactions[static_cast<unsigned>(type.getCompact())]);
  return text + ">";
}

std::string cpp::viewTypeName(const ViewForm &form) {
  static constexpr const char *layouts[] = {"ND", "DN", "NZ", "MX_A_ZZ", "MX_B_NN"};
  return llvm::formatv("GlobalTensor<{0}, pto::Shape<{1}>, pto::Stride<{2}>, pto::Layout::{3}>",
                       scalarTypeName(form.element), listOf(form.shape), listOf(form.strides),
                       layouts[static_cast<unsigned>(form.layout)]);
}
