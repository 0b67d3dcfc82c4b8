#include "pto/Conversion/ToCpp.h"

#include "pto/Dialect/Core/SourceNames.h"
#include "pto/Dialect/Tile/AxisOps.h"
#include "pto/Dialect/Tile/ElementwiseOps.h"
#include "pto/Dialect/Tile/HandleOps.h"
#include "pto/Dialect/Tile/IndexingOps.h"
#include "pto/Dialect/Tile/MoveOps.h"
#include "pto/Target/Architecture.h"
#include "pto/Transforms/PassBase.h"
#include "llvm/ADT/TypeSwitch.h"

namespace pto {
#define GEN_PASS_DEF_PREPARELIBRARYCALLS
#include "pto/Conversion/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;

namespace {

using ScratchShape = chip::Scratch::Shape;

TileType tileOperandOf(Operation *op, unsigned skipped) {
  for (Type type : op->getOperandTypes())
    if (auto tile = dyn_cast<TileType>(type); tile && !skipped--)
      return tile;
  return {};
}

/// Null where this form of the op needs no `tmp`.
TileType scratchTypeFor(Operation *op, const chip::Scratch &need) {
  auto sort = dyn_cast<TMrgSortOp>(op);
  auto gather = dyn_cast<TGatherOp>(op);
  auto sum = dyn_cast<TColSumOp>(op);
  auto root = dyn_cast<TRsqrtOp>(op);
  // These two attributes choose the form of the call that has a `tmp`.
  bool asksForTmp =
      (sum && sum.getIsBinary() == true) || (root && root.getPrecisionType() == Precision::High);
  if ((need.shape == ScratchShape::Optional && !asksForTmp) || (sort && sort.getBlockLen()) ||
      (gather && !gather.getIndices()))
    return {};
  TileType model =
      sort ? sort.getDst().getType() : tileOperandOf(op, need.shape == ScratchShape::LikeIndices);
  Type element = model.getElementType();
  Extents shape{need.fixedRows ? need.fixedRows : model.getRows(), model.getCols()};
  auto unsignedOf = [&](unsigned bits) {
    return IntegerType::get(op->getContext(), bits, IntegerType::Unsigned);
  };
  if (need.shape == ScratchShape::Turned)
    shape = {shape.cols, shape.rows};
  if (need.shape == ScratchShape::Mask) {
    element = unsignedOf(8);
    ++shape.rows;
  }
  if (need.shape == ScratchShape::Words)
    element = unsignedOf(32);
  int64_t elementBytes = elementBits(element) / 8;
  if (need.shape == ScratchShape::Row || need.shape == ScratchShape::Words)
    shape = {1, need.leastBytes / elementBytes};
  else
    shape.cols = llvm::alignTo(shape.cols, need.shape == ScratchShape::Turned || isa<TSort32Op>(op)
                                               ? blockBytes
                                               : blockBytes / elementBytes);
  shape.rows = std::max(shape.rows, llvm::divideCeilSigned(need.leastBytes, shape.cols * elementBytes));
  return plainTileType(Space::UB, element, shape, Arrangement::ND, shape);
}

/// The op's `tmp` is empty, and would start at `position`.
void insertTmp(Operation *op, unsigned position, TileType type) {
  ScalarBuilder builder(op);
  builder.setLoc(NameLoc::get(builder.getStringAttr("tmp"), op->getLoc()));
  Value storage =
      builder.create<TileStorageOp>(type.getPointerType(), type.getBytes(), "scratch " + describe(type));
  Value tile =
      Tile{type, storage, builder.index(type.getRows()), builder.index(type.getCols()), type.getPitch()}.bind(
          builder);
  if (auto gather = dyn_cast<TGatherOp>(op))
    gather.getTmpMutable().assign(tile);
  else if (auto sort = dyn_cast<TMrgSortOp>(op))
    sort.getTmpMutable().assign(tile);
  else if (auto quantize = dyn_cast<TQuantOp>(op))
    quantize.getTmpMutable().assign(tile);
  else
    op->insertOperands(position, tile);
}

void provideScratch(Operation *op, const chip::Architecture &chip) {
  const chip::Scratch *need = chip.scratchFor(op->getName().stripDialect());
  if (!need)
    return;
  auto move = dyn_cast<TMovOp>(op);
  if (move && !move.getParts().packsScales())
    return;
  auto [position, count] = *findOperands(op, move                                    ? "fp"
                                             : need->shape == ScratchShape::InResult ? "dst"
                                                                                     : "tmp");
  if (!count) {
    TileType type = scratchTypeFor(op, *need);
    if (!type)
      return;
    insertTmp(op, position, type);
  }
  op->setAttr(scratchAttrName, Builder(op).getI32IntegerAttr(static_cast<int32_t>(position)));
}

/// The library for devices has none of these ops. The last source of a sum may lie on the result, so the
/// first step goes into a tile of its own.
template <typename FirstOp> void splitInTwo(Operation *op) {
  ScalarBuilder builder(op);
  Value result = op->getOperands().back();
  Tile between = Tile::of(result);
  bool isSum = !isa<TAddReluOp>(op);
  if (isSum) {
    between.pointer = builder.create<TileStorageOp>(between.type.getPointerType(), between.type.getBytes(),
                                                    "scratch " + describe(between.type));
    between.pitch = between.type.getPitch();
  }
  Value first = between.bind(builder);
  builder.create<FirstOp>(op->getOperand(0), op->getOperand(1), first);
  if (isSum)
    builder.create<TAddOp>(first, op->getOperand(2), result);
  else
    builder.create<TReluOp>(first, result);
  op->erase();
}

/// The library counts along the first row only.
void countRowByRow(TCIOp op) {
  Tile tile = Tile::of(op.getDst());
  if (mostValid(tile.type).rows <= 1 || tile.type.getArrangement() != Arrangement::ND)
    return;
  ScalarBuilder builder(op);
  Value start = builder.i64(builder.signless(op.getStart()));
  builder.forEach(0, tile.validRows, 1, [&](Value number) {
    Tile row = tile;
    row.type = tile.type.withShape({1, tile.type.getCols()}, {1, tile.type.getValidCols()});
    row.pointer = builder.advance(tile.pointer, builder.mul(number, tile.pitch));
    row.validRows = builder.index(1);
    Value before = builder.i64(builder.mul(number, tile.validCols));
    builder.create<TCIOp>(op.getDescending() ? builder.sub(start, before) : builder.add(start, before),
                          op.getTmp(), row.bind(builder), op.getDescending());
  });
  op.erase();
}

struct PrepareLibraryCalls : pto::impl::PrepareLibraryCallsBase<PrepareLibraryCalls> {
  void runOnOperation() override {
    getOperation().walk([](Operation *op) {
      TypeSwitch<Operation *>(op)
          .Case<TAddReluOp, TAddCOp>(splitInTwo<TAddOp>)
          .Case<TSubCOp>(splitInTwo<TSubOp>)
          .Case<TAddSCOp>(splitInTwo<TAddSOp>)
          .Case<TSubSCOp>(splitInTwo<TSubSOp>)
          .Case<TCIOp>(countRowByRow);
    });
    const chip::Architecture &chip = architectureOf(getOperation());
    getOperation().walk([&](Operation *op) {
      if (op->hasTrait<IsTileOp>())
        provideScratch(op, chip);
      if (auto sequence = dyn_cast<TCIOp>(op); sequence && !sequence.getTmp())
        op->setAttr(TCIOp::scalarLoopAttrName, UnitAttr::get(&getContext()));
    });
  }
};

} // namespace

std::unique_ptr<Pass> pto::createPrepareLibraryCalls() { return std::make_unique<PrepareLibraryCalls>(); }
