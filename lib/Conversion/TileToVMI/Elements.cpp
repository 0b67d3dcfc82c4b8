// Tile ops that the scalar unit does, element by element.
#include "Lowerings.h"
#include "Tables.h"

#include "pto/Dialect/Core/DebugOps.h"
#include "pto/Dialect/Core/ScalarOps.h"
#include "pto/Dialect/Physical/CubeBase.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace pto::tiles {

static void lowerGetValue(TGetValOp op) {
  ScalarBuilder builder(op);
  Value pointer = builder.castPointer(Tile::of(op.getSrc()).pointer, op.getType());
  op.replaceAllUsesWith(builder.create<LoadOp>(op.getType(), pointer, op.getOffset()).getResult());
}

static void lowerSetValue(TSetValOp op) {
  ScalarBuilder builder(op);
  builder.create<StoreOp>(builder.castPointer(Tile::of(op.getDst()).pointer, op.getVal().getType()),
                          op.getOffset(), op.getVal());
}

static void lowerTilePrint(TPrintOp op) {
  constexpr std::pair<StringLiteral, StringLiteral> formats[] = {
      {"%8", ".4f"}, {"%8", ".2f"}, {"%10", ".6f"}};
  Attribute asked = op.getPrintFormatAttr();
  auto named = dyn_cast_or_null<TilePrintFormatAttr>(asked);
  auto [width, decimals] = formats[named   ? static_cast<int64_t>(named.getValue())
                                   : asked ? cast<IntegerAttr>(asked).getInt()
                                           : 0];
  auto tile = dyn_cast<TileType>(op.getSrc().getType());
  Type element = tile ? tile.getElementType() : cast<ViewType>(op.getSrc().getType()).getElementType();
  std::string format = (width +
                        (element.isUnsignedInteger() ? "u"
                         : element.isInteger()       ? "d"
                                                     : decimals) +
                        " ")
                           .str();

  ScalarBuilder builder(op);
  Matrix matrix(op.getSrc());
  Value rows = matrix.rows(builder);
  std::string heading;
  llvm::raw_string_ostream(heading) << (tile ? "tile" : "view") << " of %dx%d " << element << ":\n";
  builder.create<PrintOp>(heading, ValueRange{rows, matrix.cols()});
  builder.forEach(0, rows, 1, [&](Value row) {
    builder.forEach(0, matrix.cols(), 1, [&](Value col) {
      Value bits = matrix.read(builder, row, col);
      builder.create<PrintOp>(format, element.isUnsignedInteger()
                                          ? builder.castUnsigned(bits, builder.getI64Type())
                                      : element.isInteger() ? bits
                                                            : builder.bitcastScalar(bits, element));
    });
    builder.create<PrintOp>("\n", ValueRange());
  });
}

/// Calls `body` for each element of `data`, with the row and column of the table that go with it.
static void forEachTableElement(
    ScalarBuilder &builder, Value table, const Matrix &data, const Matrix &indices, bool byRows,
    ScatterBounds bounds,
    function_ref<void(Value row, Value col, Value isInside, Value tableRow, Value tableCol)> body) {
  View view = View::of(table);
  Value size = countEntries(builder, view, byRows ? 1 : 0), length = builder.max(view.shape.back(), 1);
  builder.forEach(0, data.rows(builder), 1, [&](Value row) {
    builder.forEach(0, data.cols(), 1, [&](Value col) {
      auto [position, isInside] = TableIndex::of(
          builder, byRows ? indices.readInList(builder, row) : indices.read(builder, row, col), size, bounds);
      if (byRows)
        body(row, col, isInside, position, col);
      else
        body(row, col, isInside, builder.div(position, length), builder.rem(position, length));
    });
  });
}

static void lowerTableGather(MGatherOp op) {
  ScalarBuilder builder(op);
  Matrix table(op.getMem()), result(op.getDst());
  unsigned bits = elementBits(op.getMem().getType().getElementType());
  forEachTableElement(
      builder, op.getMem(), result, Matrix(op.getIdx()), op.getCoalesce() == Coalesce::Row, boundsOf(op),
      [&](Value row, Value col, Value isInside, Value tableRow, Value tableCol) {
        auto found = [&] { return ScalarBuilder::Values{table.read(builder, tableRow, tableCol)}; };
        auto zero = [&] { return ScalarBuilder::Values{builder.integer(0, bits)}; };
        result.write(builder, row, col, builder.ifElse(isInside, found, zero)[0]);
      });
}

static void lowerTableScatter(MScatterOp op) {
  VectorBuilder builder(op);
  Matrix table(op.getMem()), source(op.getSrc());
  Type element = op.getSrc().getType().getElementType();
  forEachTableElement(
      builder, op.getMem(), source, Matrix(op.getIdx()), op.goesByRows(), op.getScatterOob(),
      [&](Value row, Value col, Value isInside, Value tableRow, Value tableCol) {
        builder.when(isInside, [&] {
          Value value = source.read(builder, row, col);
          if (op.getScatterAtomicOp() == ScatterAtomic::None)
            return table.write(builder, tableRow, tableCol, value);
          if (!element.isInteger())
            value = builder.bitcastScalar(value, element);
          SmallVector<NamedAttribute, 1> sign;
          if (element.isInteger())
            sign.push_back(
                builder.keyword("signedness", element.isUnsignedInteger() ? "unsigned" : "signed"));
          auto [pointer, offset] = table.locate(builder, tableRow, tableCol);
          builder.access(("atomic_" + stringifyScatterAtomic(op.getScatterAtomicOp())).str(), value.getType(),
                         {builder.advance(builder.castPointer(pointer, value.getType()), offset), value},
                         sign);
        });
      });
}

std::optional<LogicalResult> lowerElementAccess(Operation *op) {
  if (!isa<TGetValOp, TSetValOp, TPrintOp, MGatherOp, MScatterOp>(op))
    return std::nullopt;
  TypeSwitch<Operation *>(op)
      .Case(lowerGetValue)
      .Case(lowerSetValue)
      .Case(lowerTilePrint)
      .Case(lowerTableGather)
      .Case(lowerTableScatter);
  return success();
}

} // namespace pto::tiles
