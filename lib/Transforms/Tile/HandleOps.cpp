// What each handle op does to a Handle.
#include "Handle.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "pto/Dialect/Core/ScalarOps.h"
#include "pto/Dialect/Core/StructureOps.h"
#include "pto/Dialect/Tile/Misfit.h"
#include "pto/Target/Architecture.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace pto;

namespace {

/// Whether a tile op only lists `tile`, as many list a `tmp` that the A5 does not need.
bool isNeverTouched(Value tile) {
  return llvm::all_of(tile.getUsers(), [&](Operation *user) {
    auto effects = dyn_cast<MemoryEffectOpInterface>(user);
    SmallVector<MemoryEffects::EffectInstance> found;
    if (effects)
      effects.getEffectsOnValue(tile, found);
    return user->hasTrait<IsTileOp>() && effects && found.empty();
  });
}

class Evaluator {
public:
  Evaluator(Operation *op, Handles &handles, bool explicitAddresses)
      : op(op), builder(op), handles(handles), explicitAddresses(explicitAddresses) {}

  //===--- Views ---===//

  LogicalResult evaluate(MakeTensorViewOp make) {
    Handle view{.type = make.getType(), .pointer = make.getPtr(), .layout = make.getLayoutAttr()};
    for (Value extent : make.getShape())
      view.room.push_back(getConstantIntValue(extent));
    return defineView(view, make.getShape(), make.getStrides());
  }

  LogicalResult evaluate(PartitionViewOp partition) {
    Handle whole = handles[partition.getSource()];
    Handle view{.type = partition.getType(),
                .layout = partition.getLayout() ? partition.getLayoutAttr() : whole.layout};
    Value start = builder.index(0);
    for (auto [dimension, offset] : llvm::enumerate(partition.getOffsets())) {
      std::optional<int64_t> known = getConstantIntValue(offset);
      if (known && *known < 0)
        return op->emitOpError() << "starts " << -*known << " before its tensor in dimension " << dimension;
      // Wherever a run-time offset is, no more than the whole tensor is left.
      std::optional<int64_t> room = whole.room.empty() ? std::nullopt : whole.room[dimension];
      view.room.push_back(room ? std::optional(*room - known.value_or(0)) : std::nullopt);
      start = builder.add(start, builder.mul(offset, whole.strides()[dimension]));
    }
    view.pointer = builder.advance(whole.pointer, start);
    return defineView(view, partition.getSizes(), whole.strides());
  }

  LogicalResult evaluate(GetTensorViewDimOp query) {
    return pick(handles[query.getTensorView()].shape(), query.getDimIndex());
  }
  LogicalResult evaluate(GetTensorViewStrideOp query) {
    return pick(handles[query.getTensorView()].strides(), query.getDimIndex());
  }
  LogicalResult evaluate(TensorViewAddrOp query) { return givePointer(query.getSrc(), query.getType()); }

  //===--- Making tiles ---===//

  LogicalResult evaluate(AllocTileOp alloc) {
    return allocate(alloc.getAddr(), alloc.getValidRow(), alloc.getValidCol(), 1);
  }
  LogicalResult evaluate(AllocMultiTileOp alloc) {
    return allocate(alloc.getAddr(), alloc.getValidRow(), alloc.getValidCol(), alloc.getType().getCount());
  }

  LogicalResult evaluate(DeclareTileOp declare) {
    Handle tile = Handle::whole(declare.getType());
    tile.pointer = builder.create<UndefOp>(declare.getType().getPointerType());
    return defineTile(tile, {}, {});
  }

  LogicalResult evaluate(TAssignOp assign) {
    TileType type = assign.getType();
    Handle tile = handles[assign.getTile()];
    if (auto pointer = dyn_cast<PtrType>(assign.getAddr().getType())) {
      if (pointer.getSpace() != type.getSpace())
        return op->emitOpError() << "cannot put a " << describe(type) << " at a " << pointer;
      if (auto cast = assign.getAddr().getDefiningOp<CastPtrOp>();
          cast && failed(checkAddress(cast.getInput(), type, type.getBytes())))
        return failure();
      tile.pointer = builder.castPointer(assign.getAddr(), type.getElementType());
    } else {
      tile.pointer = pointerAt(assign.getAddr(), type, type.getBytes());
    }
    if (!tile.pointer)
      return failure();
    handles[assign.getTile()] = tile;
    return define(tile);
  }

  //===--- Tiles from tiles ---===//

  LogicalResult evaluate(MultiTileGetOp get) {
    MultiTileType type = get.getSource().getType();
    std::optional<int64_t> slot = getConstantIntValue(get.getSlot());
    if (slot && (*slot < 0 || *slot >= type.getCount()))
      return op->emitOpError() << "asks for slot " << *slot << " of " << type.getCount();
    Handle tile = handles[get.getSource()];
    tile.type = get.getType();
    int64_t elements = type.getSlot().getBytes() / type.getSlot().getElementBytes();
    tile.pointer = builder.advance(tile.pointer, builder.mul(get.getSlot(), elements));
    return define(tile);
  }

  LogicalResult evaluate(SubViewOp subview) {
    Tile parent = handles[subview.getSource()].asTile();
    Handle window{.type = subview.getType(), .pitch = parent.pitch};
    window.pointer =
        builder.advance(parent.pointer, parent.offsetOf(builder, subview.getRow(), subview.getCol()));
    bool isGiven = !subview.getValid().empty();
    if (failed(defineTile(window, isGiven ? subview.getValid()[0] : Value(),
                          isGiven ? subview.getValid()[1] : Value())))
      return failure();
    ArrayRef<Value> valid = handles[subview].numbers;
    for (auto [offset, extent, whole, what] :
         {std::tuple<Value, Value, int64_t, const char *>(subview.getRow(), valid[0], parent.type.getRows(),
                                                          "rows"),
          {subview.getCol(), valid[1], parent.type.getCols(), "columns"}}) {
      int64_t first = getConstantIntValue(offset).value_or(0),
              count = getConstantIntValue(extent).value_or(0);
      if (first < 0 || first > whole - count)
        return Misfit(op) << "has " << count << " valid " << what << " from " << first << " on, outside its "
                          << describe(parent.type);
    }
    return success();
  }

  LogicalResult evaluate(TReshapeOp reshape) { return reinterpret(reshape.getSrc(), reshape.getType()); }

  //===--- Valid shapes and addresses ---===//

  LogicalResult evaluate(SetValidShapeOp set) {
    return setValid(handles[set.getSource()], set.getValidRow(), set.getValidCol());
  }
  LogicalResult evaluate(GetValidShapeOp query) { return give(handles[query.getSource()].numbers); }
  LogicalResult evaluate(TileValidRowsOp query) { return give(handles[query.getSrc()].numbers[0]); }
  LogicalResult evaluate(TileValidColsOp query) { return give(handles[query.getSrc()].numbers[1]); }
  LogicalResult evaluate(TileBufAddrOp query) { return givePointer(query.getSrc(), query.getType()); }

  LogicalResult evaluate(BindTileOp bound) {
    Handle tile{.type = bound.getType(),
                .pointer = bound.getPointer(),
                .pitch = static_cast<int64_t>(bound.getPitch())};
    return defineTile(tile, bound.getValidRow(), bound.getValidCol());
  }

private:
  LogicalResult define(const Handle &handle) {
    handles[op->getResult(0)] = handle;
    return success();
  }

  LogicalResult give(ValueRange results) {
    op->replaceAllUsesWith(results);
    return success();
  }

  LogicalResult givePointer(Value handle, PtrType type) {
    return give(builder.castPointer(handles[handle].pointer, type.getElementType()));
  }

  LogicalResult pick(ArrayRef<Value> numbers, Value dimension) {
    std::optional<int64_t> known = getConstantIntValue(dimension);
    if (known && static_cast<uint64_t>(*known) >= numbers.size())
      return op->emitOpError() << "asks for dimension " << *known << " of a view that has " << numbers.size();
    Value picked = numbers.front();
    for (size_t index = 1; index < numbers.size(); ++index)
      picked =
          builder.choose(builder.cmp(arith::CmpIPredicate::eq, dimension, index), numbers[index], picked);
    return give(picked);
  }

  /// The result's type may have more or fewer leading dimensions of 1 than the operands give.
  LogicalResult defineView(Handle &view, ValueRange sizes, ValueRange givenStrides) {
    ArrayRef<int64_t> stated = cast<ViewType>(view.type).getShape();
    SmallVector<Value> shape(sizes), strides(givenStrides);
    while (shape.size() < stated.size()) {
      strides.insert(strides.begin(), builder.mul(shape.front(), strides.front()));
      shape.insert(shape.begin(), builder.index(1));
      view.room.insert(view.room.begin(), std::nullopt);
    }
    while (shape.size() > stated.size()) {
      if (!isConstantIntValue(shape.front(), 1))
        return op->emitOpError() << "has " << sizes.size() << " sizes, but gives a " << view.type;
      shape.erase(shape.begin());
      strides.erase(strides.begin());
      view.room.erase(view.room.begin());
    }
    for (auto [dimension, extent] : llvm::enumerate(shape)) {
      std::optional<int64_t> known = getConstantIntValue(extent);
      bool isStated = !ShapedType::isDynamic(stated[dimension]);
      if (known && (*known < 0 || (isStated && *known != stated[dimension])))
        return op->emitOpError() << "has the size " << *known << " in dimension " << dimension
                                 << ", but gives a " << view.type;
      view.numbers.push_back(isStated ? builder.index(stated[dimension]) : extent);
    }
    llvm::append_range(view.numbers, strides);
    return define(view);
  }

  /// A null extent is the type's, or else whole. One that comes at run time is kept within the tile.
  LogicalResult setValid(Handle &tile, Value rows, Value cols) {
    TileType type = Handle::tileTypeOf(tile.type);
    tile.numbers.clear();
    for (auto [given, stated, whole, what] : {std::tuple(rows, type.getValidRows(), type.getRows(), "rows"),
                                              {cols, type.getValidCols(), type.getCols(), "columns"}}) {
      bool isStated = !ShapedType::isDynamic(stated);
      std::optional<int64_t> known =
          given ? getConstantIntValue(given) : std::optional(isStated ? stated : whole);
      if (known && (*known < 0 || *known > whole))
        return op->emitOpError() << "gives " << *known << " valid " << what << " to a " << describe(type);
      if (isStated && known != stated)
        return op->emitOpError() << "cannot set the valid " << what << " of a tile whose type fixes them at "
                                 << stated << "; write '?' in the type";
      tile.numbers.push_back(known ? builder.index(*known) : builder.min(builder.max(given, 0), whole));
    }
    return success();
  }

  LogicalResult defineTile(Handle &tile, Value rows, Value cols) {
    return failure(failed(setValid(tile, rows, cols)) || failed(define(tile)));
  }

  LogicalResult checkAddress(Value address, TileType type, int64_t bytes) {
    std::optional<int64_t> known = getConstantIntValue(address);
    if (!known || type.isMxScale())
      return success();
    const chip::MemoryInfo &memory = architectureOf(op).infoOf(memoryOf(type.getSpace()));
    unsigned alignment = type.getSpace() == Space::Fixpipe ? chip::blockBytes : memory.alignment;
    int64_t size = memory.usableBytes();
    if (*known % alignment)
      return Misfit(op) << "puts a " << describe(type) << " at " << *known << ", which is not a multiple of "
                        << alignment << " bytes";
    if ((*known < 0 || *known > size - bytes) && (isa<TAssignOp>(op) || !isNeverTouched(op->getResult(0))))
      return Misfit(op) << "puts the " << bytes << " bytes of a " << describe(type) << " at " << *known
                        << ", but " << memory.name << " has room for " << size << " from 0 on";
    return success();
  }

  /// Null after an error.
  Value pointerAt(Value address, TileType type, int64_t bytes) {
    if (!explicitAddresses) {
      op->emitOpError("has an address, but the compiler places tiles at this level; leave it out, or pass "
                      "--pto-level=level3");
      return {};
    }
    if (failed(checkAddress(address, type, bytes)))
      return {};
    return builder.pointerAt(address, type.getElementType(), type.getSpace());
  }

  LogicalResult allocate(Value address, Value rows, Value cols, unsigned slots) {
    Handle tile = Handle::whole(op->getResult(0).getType());
    TileType type = Handle::tileTypeOf(tile.type);
    int64_t bytes = slots * type.getBytes();
    if (address)
      tile.pointer = pointerAt(address, type, bytes);
    else if (explicitAddresses)
      return op->emitOpError("needs an 'addr' at --pto-level=level3, where the source places every tile");
    else if (type.isMxScale()) // Scales lie where their operand does, so this address is never used.
      tile.pointer = builder.pointerAt(0, type.getElementType(), type.getSpace());
    else
      tile.pointer = builder.create<TileStorageOp>(
          type.getPointerType(), bytes, (slots > 1 ? std::to_string(slots) + " of " : "") + describe(type));
    return tile.pointer ? defineTile(tile, rows, cols) : failure();
  }

  LogicalResult reinterpret(Value source, TileType to) {
    Tile from = handles[source].asTile();
    Handle tile = Handle::whole(to);
    tile.pointer = builder.castPointer(from.pointer, to.getElementType());
    bool isSameShape = to.getRows() == from.type.getRows() && to.getCols() == from.type.getCols();
    bool isTurned = to.getRows() == from.type.getCols() && to.getCols() == from.type.getRows() &&
                    (to.runsAcross() != from.type.runsAcross() || to.getRows() == 1 || to.getCols() == 1);
    bool isOneLine =
        !from.type.isBoxed() && (from.type.runsAcross() ? from.type.getRows() : from.type.getCols()) == 1;
    if (from.pitch != from.type.getPitch() && !isOneLine) {
      if (to.getPitch() != from.type.getPitch() || to.getElementBytes() != from.type.getElementBytes() ||
          to.isBoxed() != from.type.isBoxed())
        return op->emitOpError() << "cannot see a subview with gaps between its lines as a " << describe(to)
                                 << "; copy it with pto.tmov first";
      tile.pitch = from.pitch;
    }
    // Where the two tiles match element for element, an open valid extent carries over.
    Value rows = isTurned ? from.validCols : from.validRows,
          cols = isTurned ? from.validRows : from.validCols;
    auto carried = [&](Value extent, int64_t stated) {
      return (isSameShape || isTurned) && ShapedType::isDynamic(stated) ? extent : Value();
    };
    return defineTile(tile, carried(rows, to.getValidRows()), carried(cols, to.getValidCols()));
  }

  Operation *op;
  ScalarBuilder builder;
  Handles &handles;
  bool explicitAddresses;
};

} // namespace

std::optional<LogicalResult> pto::evaluateHandleOp(Operation *op, Handles &handles, bool explicitAddresses) {
  return TypeSwitch<Operation *, std::optional<LogicalResult>>(op)
      .Case<AllocTileOp, PartitionViewOp, MakeTensorViewOp, SubViewOp, SetValidShapeOp, GetValidShapeOp,
            GetTensorViewDimOp, GetTensorViewStrideOp, TensorViewAddrOp, AllocMultiTileOp, MultiTileGetOp,
            DeclareTileOp, TAssignOp, TReshapeOp, TileValidRowsOp, TileValidColsOp, TileBufAddrOp,
            BindTileOp>(
          [&](auto handleOp) { return Evaluator(op, handles, explicitAddresses).evaluate(handleOp); })
      .Default([](Operation *) { return std::nullopt; });
}
