// The cube finds two of a product's operands by itself: MX scales beside their operand, and the accumulator
// in the result. This pass makes the tiles say so, so that the planner cannot place them apart.
#include "pto/Transforms/Tile/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Dominance.h"
#include "pto/Analysis/Flow.h"
#include "pto/Dialect/Core/ScalarBuilder.h"
#include "pto/Dialect/Tile/HandleOps.h"
#include "pto/Dialect/Tile/MatrixOps.h"
#include "pto/Dialect/Tile/Misfit.h"
#include "pto/Dialect/Tile/MoveOps.h"
#include "pto/Target/Cube.h"
#include "llvm/ADT/TypeSwitch.h"

namespace pto {
#define GEN_PASS_DEF_BINDMATRIXOPERANDS
#include "pto/Transforms/Tile/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;

/// No value unless `op` is a tmov or textract into a tile of MX scales.
static std::optional<TileMove> scaleMoveOf(Operation *op) {
  return TypeSwitch<Operation *, std::optional<TileMove>>(op)
      .Case<TMovOp, TExtractOp>([](auto move) {
        return move.getDst().getType().isMxScale() ? std::optional(move.getParts()) : std::nullopt;
      })
      .Default([](Operation *) { return std::nullopt; });
}

/// Whether `other` cannot run after `op` before `block` is entered again.
static bool neverFollows(Operation *other, Operation *op, Block *block) {
  for (; op->getBlock() != block; op = op->getParentOp()) {
    if (!isa<scf::IfOp>(op->getParentOp()))
      return false;
    if (Operation *here = op->getBlock()->findAncestorOpInBlock(*other))
      return here->isBeforeInBlock(op);
    if (op->getParentOp()->isAncestor(other))
      return true;
  }
  return block->findAncestorOpInBlock(*other)->isBeforeInBlock(op);
}

/// Whether `last` is the last use of a tile's contents, through this handle and those that were handed to it.
/// `successor` is the tile that will take its place.
static bool endsAt(OpOperand &last, Value successor, DenseSet<OpOperand *> &seen) {
  Value tile = last.get();
  if (tile == successor || !seen.insert(&last).second)
    return true;
  Operation *op = last.getOwner();
  for (Operation *outer = op; outer->getBlock() != tile.getParentBlock(); outer = outer->getParentOp())
    if (!isa<scf::IfOp>(outer->getParentOp()))
      return false;
  // Another handle on the tile could outlive this use.
  for (OpOperand &use : tile.getUses())
    if (&use != &last && (llvm::any_of(use.getOwner()->getResultTypes(), llvm::IsaPred<TileType, PtrType>) ||
                          !neverFollows(use.getOwner(), op, tile.getParentBlock())))
      return false;
  if (auto taken = tile.getDefiningOp<TReshapeOp>())
    return endsAt(taken.getSrcMutable(), successor, seen);
  if (auto alloc = tile.getDefiningOp<AllocTileOp>())
    return !alloc.getAddr();
  bool isJoin = false, sourcesEnd = true;
  Operation *owner = tile.getDefiningOp() ? tile.getDefiningOp() : tile.getParentBlock()->getParentOp();
  auto follow = [&](OpOperand &from, Value to) {
    isJoin |= to == tile;
    sourcesEnd &= to != tile || endsAt(from, successor, seen);
  };
  forEachFlow(owner, follow);
  for (Region &region : owner->getRegions())
    for (Block &block : region)
      forEachFlow(&block.back(), follow);
  return isJoin && sourcesEnd;
}

/// Lets the result take over the accumulator's bytes, if the one begins where the other ends.
static void shareAccumulator(Operation *op, const Product &product) {
  auto fresh = product.dst.getDefiningOp<AllocTileOp>();
  auto old = cast<TileType>(product.accumulator.getType());
  if (!fresh || product.dst == product.accumulator || fresh.getAddr() ||
      old.getRows() != fresh.getType().getRows() || old.getCols() != fresh.getType().getCols())
    return;
  bool beginsHere = llvm::all_of(fresh->getUsers(), [&](Operation *user) {
    Operation *here = op->getBlock()->findAncestorOpInBlock(*user);
    return here && !here->isBeforeInBlock(op);
  });
  OpOperand *read =
      llvm::find_if(op->getOpOperands(), [&](OpOperand &use) { return use.get() == product.accumulator; });
  if (DenseSet<OpOperand *> seen; !beginsHere || !endsAt(*read, fresh, seen))
    return;
  ScalarBuilder builder(op);
  TileType type = fresh.getType();
  auto extent = [&](Value given, int64_t stated, int64_t whole) {
    return given ? given : builder.index(ShapedType::isDynamic(stated) ? whole : stated);
  };
  Value taken = builder.create<TReshapeOp>(type, product.accumulator);
  builder.create<SetValidShapeOp>(taken, extent(fresh.getValidRow(), type.getValidRows(), type.getRows()),
                                  extent(fresh.getValidCol(), type.getValidCols(), type.getCols()));
  // The accumulator's old handle ends at the new one, so a later product can take over in turn.
  read->set(taken);
  fresh.replaceAllUsesWith(taken);
}

namespace {

class ScaleBinder {
public:
  /// `ops` are a function's products, scale moves and tget_scale_addrs, in program order.
  LogicalResult run(ArrayRef<Operation *> ops);

private:
  LogicalResult rewrite(Operation *op, const TileMove &move);
  LogicalResult makeAvailable(Value operand, Operation *user);

  /// The left or right tiles beside which each tile of scales must lie: as tget_scale_addr last said, and as
  /// products use it.
  DenseMap<Value, Value> stated;
  DenseMap<Value, SetVector<Value>> implied;
  /// The scales that were last moved beside each operand.
  DenseMap<Value, Value> loaded;
  DominanceInfo dominance;
};

} // namespace

LogicalResult ScaleBinder::makeAvailable(Value operand, Operation *user) {
  if (dominance.properlyDominates(operand, user))
    return success();
  auto alloc = operand.getDefiningOp<AllocTileOp>();
  Operation *place = user;
  while (alloc && place && !dominance.properlyDominates(place, alloc))
    place = place->getParentOp();
  if (!alloc || !place || isa<func::FuncOp>(place) || !llvm::all_of(alloc->getOperands(), [&](Value value) {
        return dominance.properlyDominates(value, place);
      }))
    return user->emitOpError() << "puts MX scales beside a " << describe(cast<TileType>(operand.getType()))
                               << " that does not exist yet; make that tile first";
  alloc->moveBefore(place);
  return success();
}

/// A tile at the address whose scales lie at `scales`'s own, which is a sixteenth of it.
static Value operandAt(ScalarBuilder &builder, AllocTileOp scales) {
  using chip::elementsForScale;
  TileType type = scales.getType();
  bool isLeft = linesAreRows(type.getArrangement());
  auto valid = builder.create<GetValidShapeOp>(builder.getIndexType(), builder.getIndexType(), scales);
  int64_t rowFactor = isLeft ? 1 : elementsForScale, columnFactor = isLeft ? elementsForScale : 1;
  auto operand = TileType::getChecked(
      [&] { return emitError(builder.getLoc()); }, builder.getContext(), isLeft ? Space::L0A : Space::L0B,
      Type(builder.getI8Type()), type.getRows() * rowFactor, type.getCols() * columnFactor,
      ShapedType::kDynamic, ShapedType::kDynamic, Major::Row, BoxMajor::Row, 512U, Pad::None, Compact::None);
  if (!operand)
    return {};
  return builder.create<AllocTileOp>(operand, builder.mul(scales.getAddr(), chip::operandBytesPerScaleByte),
                                     builder.mul(valid.getValidRow(), rowFactor),
                                     builder.mul(valid.getValidCol(), columnFactor));
}

LogicalResult ScaleBinder::rewrite(Operation *op, const TileMove &move) {
  ScalarBuilder builder(op);
  SmallVector<Value> operands(implied[move.destination].getArrayRef());
  auto alloc = move.destination.getDefiningOp<AllocTileOp>();
  if (Value operand = stated.lookup(move.destination))
    operands = {operand};
  else if (operands.empty() && alloc && alloc.getAddr())
    operands = {operandAt(builder, alloc)};
  else if (operands.empty() && (!alloc || !llvm::all_of(alloc->getUsers(), scaleMoveOf)))
    return Misfit(op) << "cannot tell beside which left or right tile these MX scales must lie; say so with "
                         "pto.tget_scale_addr before this op";
  for (Value operand : operands) {
    if (!operand || failed(makeAvailable(operand, op)))
      return failure();
    Value zero = builder.index(0);
    auto load = builder.create<TExtractScalesOp>(move.source, move.row ? move.row : zero,
                                                 move.column ? move.column : zero, operand);
    if (failed(load.verify()))
      return failure();
    loaded[operand] = move.destination;
  }
  op->erase();
  return success();
}

LogicalResult ScaleBinder::run(ArrayRef<Operation *> ops) {
  for (Operation *op : ops)
    if (std::optional<Product> product = Product::of(op); product && product->lhsScale) {
      implied[product->lhsScale].insert(product->lhs);
      implied[product->rhsScale].insert(product->rhs);
    }
  for (Operation *op : ops) {
    if (auto binding = dyn_cast<TGetScaleAddrOp>(op)) {
      stated[binding.getDst()] = binding.getSrc();
      binding.erase();
    } else if (std::optional<TileMove> move = scaleMoveOf(op)) {
      if (failed(rewrite(op, *move)))
        return failure();
    } else if (std::optional<Product> product = Product::of(op); product && product->lhsScale) {
      for (auto [operand, scales] :
           {std::pair(product->lhs, product->lhsScale), {product->rhs, product->rhsScale}})
        if (Value last = loaded.lookup(operand);
            last && last != scales && last.getDefiningOp<AllocTileOp>() &&
            scales.getDefiningOp<AllocTileOp>() && implied[last].contains(operand))
          return op->emitOpError()
                 << "finds other scales beside its " << describe(cast<TileType>(operand.getType()))
                 << ", which has room for one set; move the scales in after the product before";
    }
  }
  return success();
}

namespace {

struct BindMatrixOperands : pto::impl::BindMatrixOperandsBase<BindMatrixOperands> {
  void runOnOperation() override {
    SmallVector<Operation *> ops;
    getOperation().walk([&](Operation *op) {
      if (!op->hasTrait<IsTileOp>())
        return;
      std::optional<Product> product = Product::of(op);
      if (product && product->accumulator)
        shareAccumulator(op, *product);
      if (product || scaleMoveOf(op) || isa<TGetScaleAddrOp>(op))
        ops.push_back(op);
    });
    if (failed(ScaleBinder().run(ops)))
      signalPassFailure();
  }
};

} // namespace
