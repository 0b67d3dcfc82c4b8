// Tile ops that need more than one pipe become several ops, before the pipes are synchronised.
#include "pto/Conversion/TileToVMI.h"

#include "Tables.h"
#include "pto/Dialect/Physical/SyncOps.h"
#include "pto/Dialect/Tile/ElementwiseOps.h"
#include "pto/Dialect/Tile/HandleOps.h"
#include "pto/Dialect/Tile/MoveOps.h"
#include "pto/Transforms/PassBase.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace pto {
#define GEN_PASS_DECL_EXPANDTABLEOPS
#define GEN_PASS_DEF_EXPANDTABLEOPS
#include "pto/Conversion/Passes.h.inc"
} // namespace pto

namespace pto::tiles {

static Value matrixView(ScalarBuilder &builder, Value pointer, Value rows, Value cols, Value rowStride,
                        Value colStride) {
  auto type = PartitionType::get(builder.getContext(), {ShapedType::kDynamic, ShapedType::kDynamic},
                                 pointeeOf(pointer));
  return builder.create<MakeTensorViewOp>(type, pointer, ValueRange{rows, cols},
                                          ValueRange{rowStride, colStride},
                                          ViewLayoutAttr::get(builder.getContext(), ViewLayout::ND));
}

/// Copies need each row of a vec tile to start a block.
static bool canCopyRows(const Tile &tile) {
  return tile.type.isBoxed() || tile.pitch * tile.type.getElementBytes() % blockBytes == 0;
}

/// Calls `copy` with each valid row of `data`, as a tile, and the table's row that goes with it, as a view.
static void forEachTableRow(ScalarBuilder &builder, Value table, Value data, Value indices,
                            ScatterBounds bounds, function_ref<void(Value tile, Value view)> copy) {
  Tile whole = Tile::of(data);
  View view = View::of(table);
  Value size = countEntries(builder, view, 1), one = builder.index(1);
  builder.forEach(0, whole.validRows, 1, [&](Value row) {
    Value index;
    if (auto list = dyn_cast<TileType>(indices.getType())) {
      Tile tile = Tile::of(indices);
      Value offset =
          mostValid(list).rows == 1 ? tile.offsetOf(builder, 0, row) : tile.offsetOf(builder, row, 0);
      index = builder.create<TGetValOp>(builder.getI32Type(), indices, offset);
    } else {
      index = Matrix(indices).readInList(builder, row);
    }
    TableIndex entry = TableIndex::of(builder, index, size, bounds);
    builder.when(entry.isInside, [&] {
      Tile line{whole.type.withShape({1, whole.type.getCols()}, {1, ShapedType::kDynamic}),
                builder.advance(whole.pointer, whole.offsetOf(builder, row, 0)), one, whole.validCols,
                whole.pitch};
      Value start = builder.advance(view.pointer, Matrix(table).locate(builder, entry.position, 0).second);
      copy(line.bind(builder),
           matrixView(builder, start, one, whole.validCols, whole.validCols, view.strides.back()));
    });
  });
}

/// Builds the parts of one op, which must follow each other even where no flags will be added.
struct PartBuilder : ScalarBuilder {
  PartBuilder(Operation *op, bool addsBarriers) : ScalarBuilder(op), addsBarriers(addsBarriers) {}
  void await(Pipe pipe) {
    if (addsBarriers)
      create<BarrierOp>(pipe);
  }
  bool addsBarriers;
};

static bool expand(MGatherOp op, PartBuilder &builder) {
  if (Value scratch = op.getScratch()) {
    Tile tile = Tile::of(op.getDst());
    Value staged = matrixView(builder, View::of(scratch).pointer, tile.validRows, tile.validCols,
                              builder.index(tile.type.getCols()), builder.index(1));
    builder.create<MGatherOp>(op.getMem(), op.getIdx(), Value(), staged, op.getCoalesce(), op.getGatherOob());
    builder.await(Pipe::All);
    builder.create<TLoadOp>(staged, op.getDst());
    return true;
  }
  if (op.getCoalesce() != Coalesce::Row || !isa<TileType>(op.getDst().getType()) ||
      !canCopyRows(Tile::of(op.getDst())))
    return false;
  if (op.getGatherOob() == GatherBounds::Zero) {
    Type element = Tile::of(op.getDst()).type.getElementType();
    builder.create<TExpandsOp>(isa<FloatType>(element) ? builder.real(0, element)
                                                       : builder.integer(0, elementBits(element)),
                               op.getDst());
    builder.await(Pipe::All);
  }
  forEachTableRow(builder, op.getMem(), op.getDst(), op.getIdx(), boundsOf(op),
                  [&](Value tile, Value view) { builder.create<TLoadOp>(view, tile); });
  return true;
}

static bool expand(MScatterOp op, PartBuilder &builder) {
  ScatterAtomic atomic = op.getScatterAtomicOp();
  bool copyAdds = atomic == ScatterAtomic::Add && !op.getSrc().getType().getElementType().isUnsignedInteger();
  if (!op.goesByRows() || (atomic != ScatterAtomic::None && !copyAdds) || !canCopyRows(Tile::of(op.getSrc())))
    return false;
  forEachTableRow(builder, op.getMem(), op.getSrc(), op.getIdx(), op.getScatterOob(),
                  [&](Value tile, Value view) {
                    auto store = builder.create<TStoreOp>(tile, view);
                    if (copyAdds)
                      store.setAtomicType(AtomicType::Add);
                    else
                      builder.await(Pipe::MTE3);
                  });
  return true;
}

static bool expand(TPrintOp op, PartBuilder &builder) {
  auto tile = dyn_cast<TileType>(op.getSrc().getType());
  if (!tile || tile.getSpace() == Space::UB)
    return false;
  builder.create<TStoreOp>(op.getSrc(), op.getTmp());
  builder.await(Pipe::All);
  builder.create<TPrintOp>(op.getTmp(), Value(), op.getPrintFormatAttr());
  return true;
}

namespace {

struct ExpandTableOps : impl::ExpandTableOpsBase<ExpandTableOps> {
  explicit ExpandTableOps(bool addsBarriers) { barriers = addsBarriers; }

  void runOnOperation() override {
    getOperation().walk([&](Operation *op) {
      if (TypeSwitch<Operation *, bool>(op)
              .Case<MGatherOp, MScatterOp, TPrintOp>([&](auto whole) {
                PartBuilder builder(op, barriers);
                return expand(whole, builder);
              })
              .Default(false))
        op->erase();
    });
  }
};

} // namespace
} // namespace pto::tiles

std::unique_ptr<Pass> pto::createExpandTableOps(bool addsBarriers) {
  return std::make_unique<tiles::ExpandTableOps>(addsBarriers);
}
