// Declares the library's objects: tiles, views and pipes.
#include "Writer.h"
#include "pto/Dialect/Physical/CubeBase.h"
#include "pto/Dialect/Tile/HandleOps.h"
#include "pto/Dialect/Tile/PipeOps.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace pto;
using namespace pto::cpp;

Object cpp::declareTile(Writer &writer, Value like, const Tile &tile) {
  TileType type = tile.type;
  StringRef memory = tileMemoryName(type.getSpace());
  Object object{writer.nameFor(like, "tile"),
                writer.aliasFor(tileTypeName(type, tile.pitch, writer.chip),
                                llvm::formatv("{0}{1}{2}x{3}", llvm::toUpper(memory.front()),
                                              memory.drop_front(), type.getRows(), type.getCols()))};
  SmallVector<std::string, 2> open;
  if (type.getValidRows() <= 0)
    open.push_back(type.getValidRows() ? writer.text(tile.validRows) : "0");
  if (type.getValidCols() <= 0)
    open.push_back(type.getValidCols() ? writer.text(tile.validCols) : "0");
  // With round brackets after the name, `Type name(int64_t(x))` would declare a function.
  bool isPlain = llvm::none_of(open, [](StringRef extent) { return extent.contains('('); });
  std::string arguments = "(" + llvm::join(open, ", ") + ")";
  writer.line(object.type + " " + object.name +
              (open.empty() ? ""
               : isPlain    ? arguments
                            : " = " + object.type + arguments) +
              ";");
  writer.line("TASSIGN(" + object.name + ", " + writer.text(tile.pointer) + ");");
  return object;
}

Object cpp::declareView(Writer &writer, Value like, const ViewForm &form, const View &view) {
  // The axes that the view lacks have one element, so any stride serves; they repeat its outermost.
  auto runTimeParts = [&](ArrayRef<int64_t> fixed, ArrayRef<Value> given) {
    SmallVector<std::string> parts;
    for (auto [axis, number] : llvm::enumerate(fixed))
      if (size_t own = std::max(axis + given.size(), ViewForm::rank) - ViewForm::rank;
          ShapedType::isDynamic(number))
        parts.push_back(own == 0 && given.size() < ViewForm::rank ? writer.atom(given[0])
                                                                  : writer.text(given[own]));
    return "{" + llvm::join(parts, ", ") + "}";
  };
  std::string shape = runTimeParts(form.shape, view.shape),
              strides = runTimeParts(form.strides, view.strides);
  Object object{writer.nameFor(like, "view"), writer.aliasFor(viewTypeName(form), "View")};
  writer.line(object.type + " " + object.name + "{" + writer.text(view.pointer) +
              (shape == "{}" && strides == "{}" ? "" : ", " + shape + ", " + strides) + "};");
  return object;
}

static LogicalResult writeView(Writer &writer, MakeTensorViewOp op) {
  View view = View::of(op);
  while (view.shape.size() > ViewForm::rank && knownNumber(view.shape.front()) == 1) {
    view.shape.erase(view.shape.begin());
    view.strides.erase(view.strides.begin());
  }
  size_t rank = view.shape.size();
  if (rank > ViewForm::rank)
    return emitError(op.getLoc()) << "this view has " << rank
                                  << " dimensions, and the tile library's have at most " << ViewForm::rank;
  bool isTurned =
      rank > 1 && knownNumber(view.strides[rank - 2]) == 1 && knownNumber(view.strides[rank - 1]) != 1;
  ViewForm form{.element = view.elementType,
                .layout = view.layout.value_or(isTurned ? ViewLayout::DN : ViewLayout::ND)};
  size_t first = ViewForm::rank - rank;
  // The size of all that the view spans, which is what the library's own types give the axes further out.
  int64_t span = 1;
  for (size_t axis = 0; axis < rank; ++axis) {
    std::optional<int64_t> extent = knownNumber(view.shape[axis]), stride = knownNumber(view.strides[axis]);
    form.shape[first + axis] = extent.value_or(ShapedType::kDynamic);
    // The library reads -1 as a stride that comes at run time.
    form.strides[first + axis] = stride >= 0 ? *stride : ShapedType::kDynamic;
    if (int64_t size = 0; !llvm::MulOverflow(extent.value_or(1), stride.value_or(1), size))
      span = std::max(span, size);
  }
  std::fill_n(form.shape.begin(), first, 1);
  std::fill_n(form.strides.begin(), first, span);
  auto [name, type] = declareView(writer, op, form, view);
  writer.bindObject(op, name, type);
  return success();
}

static void writePipe(Writer &writer, RingOpenOp op) {
  std::string name = writer.nameFor(op, "pipe");
  std::string type = writer.aliasFor(llvm::formatv("TPipe<{0}, {1}, {2}, {3}, {4}, {5}>", op.getFirstSignal(),
                                                   op.getDirection(), op.getSlotSize(), op.getSlots(),
                                                   op.getLocalSlots(), !op.getIsSplit()),
                                     "Pipe");
  writer.line(llvm::formatv("{0} {1}{{{2}, uint32_t({3}), uint32_t({4})};", type, name,
                            writer.text(op.getGlobal()), writer.text(op.getToVector()),
                            writer.text(op.getToCube())));
  writer.bindObject(op, name, type);
}

Written cpp::writeObjectOp(Writer &writer, Operation *op) {
  if (auto view = dyn_cast<MakeTensorViewOp>(op))
    return writeView(writer, view);
  if (auto pipe = dyn_cast<RingOpenOp>(op)) {
    writePipe(writer, pipe);
  } else if (auto tile = dyn_cast<BindTileOp>(op)) {
    auto [name, type] = declareTile(writer, tile, Tile::of(tile));
    writer.bindObject(tile, name, type);
  } else if (!isa<ReserveBufferOp>(op)) {
    return std::nullopt;
  }
  return success();
}
