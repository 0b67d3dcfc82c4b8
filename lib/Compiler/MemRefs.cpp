#include "MemRefs.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/IR/Verifier.h"
#include "pto/Dialect/Core/ScalarBuilder.h"
#include "pto/Dialect/Core/ScalarOps.h"
#include "pto/Dialect/Tile/TileAttributes.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace pto;

namespace {

/// Null if memory cannot hold its elements, or its space is not one of the chip's.
PtrType pointerFor(MemRefType type) {
  auto space = dyn_cast_or_null<AddressSpaceAttr>(type.getMemorySpace());
  if (!elementBits(type.getElementType()) || (type.getMemorySpace() && !space))
    return {};
  return PtrType::get(type.getElementType(), space ? space.getValue() : Space::GM);
}

/// Replaces the ops of the memref dialect while their operands still have the types that give the strides.
class MemRefOpReplacer {
public:
  explicit MemRefOpReplacer(Operation *op) : op(op), builder(op) {}

  LogicalResult run() {
    LogicalResult result =
        TypeSwitch<Operation *, LogicalResult>(op)
            .Case([&](memref::CastOp cast) { return give(cast.getSource(), builder.index(0)); })
            .Case([&](memref::SubViewOp view) {
              return give(view.getSource(), offsetOf(view.getSourceType(), view.getMixedOffsets()));
            })
            .Case([&](memref::ReinterpretCastOp view) {
              // Its offset counts from the start of the buffer, and not from that of its operand.
              Value buffer = view.getSource();
              while (isa_and_nonnull<AddPtrOp>(buffer.getDefiningOp()))
                buffer = buffer.getDefiningOp()->getOperand(0);
              SmallVector<int64_t> strides;
              int64_t start = 0;
              if (failed(getStridesAndOffset(cast<MemRefType>(buffer.getType()), strides, start)) ||
                  ShapedType::isDynamic(start))
                return LogicalResult(op->emitOpError()
                                     << "counts from the start of a buffer, which " << buffer.getType()
                                     << " does not tell; use memref.subview");
              return give(buffer, builder.sub(builder.index(view.getMixedOffsets().front()), start));
            })
            .Case([&](memref::DimOp query) {
              auto type = cast<MemRefType>(query.getSource().getType());
              auto dimension = static_cast<uint64_t>(query.getConstantIndex().value_or(-1));
              if (dimension >= type.getShape().size() || type.isDynamicDim(dimension))
                return LogicalResult(
                    op->emitOpError("needs a size that the type states; pass others as arguments"));
              query.replaceAllUsesWith(builder.index(type.getDimSize(dimension)));
              return success();
            })
            .Case([&](memref::LoadOp load) {
              return access(LoadOp::getOperationName(), load.getMemref(), load.getIndices(), {});
            })
            .Case([&](memref::StoreOp store) {
              return access(StoreOp::getOperationName(), store.getMemref(), store.getIndices(),
                            store.getValue());
            })
            .Default([](Operation *other) {
              return other->emitOpError("is not supported; use pto.alloc_tile, or pointers and pto.addptr");
            });
    if (succeeded(result))
      op->erase();
    return result;
  }

private:
  /// Null, after an error, if a stride that matters is not in the type.
  Value offsetOf(MemRefType type, ArrayRef<OpFoldResult> indices) {
    SmallVector<int64_t> strides;
    int64_t start = 0;
    if (failed(getStridesAndOffset(type, strides, start)))
      strides.assign(indices.size(), ShapedType::kDynamic);
    Value offset = builder.index(0);
    for (auto [index, stride] : llvm::zip_equal(indices, strides)) {
      if (isConstantIntValue(index, 0))
        continue;
      if (ShapedType::isDynamic(stride)) {
        op->emitOpError() << "needs constant strides, which " << type
                          << " lacks; use pointers and pto.addptr";
        return {};
      }
      offset = builder.add(offset, builder.mul(index, stride));
    }
    return offset;
  }

  LogicalResult replaceBy(StringRef name, ValueRange operands) {
    op->replaceAllUsesWith(
        builder.OpBuilder::create(op->getLoc(), builder.getStringAttr(name), operands, op->getResultTypes()));
    return success();
  }

  LogicalResult give(Value source, Value offset) {
    return offset ? replaceBy(AddPtrOp::getOperationName(), {source, offset}) : failure();
  }

  LogicalResult access(StringRef name, TypedValue<MemRefType> buffer, ValueRange indices, ValueRange stored) {
    SmallVector<Value, 3> operands{buffer, offsetOf(buffer.getType(), getAsOpFoldResult(indices))};
    llvm::append_range(operands, stored);
    return operands[1] ? replaceBy(name, operands) : failure();
  }

  Operation *op;
  ScalarBuilder builder;
};

} // namespace

LogicalResult pto::replaceMemRefs(ModuleOp module) {
  module.getContext()->loadDialect<PTODialect, arith::ArithDialect>();
  WalkResult replaced = module.walk([](Operation *op) {
    if (!isa_and_nonnull<memref::MemRefDialect>(op->getDialect()))
      return WalkResult::advance();
    for (TypeRange types : {TypeRange(op->getOperandTypes()), TypeRange(op->getResultTypes())})
      for (Type type : types)
        if (auto ranked = dyn_cast<MemRefType>(type);
            isa<BaseMemRefType>(type) && !(ranked && pointerFor(ranked)))
          return WalkResult(op->emitOpError()
                            << "cannot take " << type << " as a pointer; that needs a rank, "
                            << "elements that memory can hold, and a #pto.address_space or none");
    return WalkResult(failure(failed(verify(op)) || failed(MemRefOpReplacer(op).run())));
  });
  if (replaced.wasInterrupted())
    return failure();
  AttrTypeReplacer replacer;
  replacer.addReplacement([](MemRefType type) -> std::optional<Type> {
    PtrType pointer = pointerFor(type);
    return pointer ? std::optional<Type>(pointer) : std::nullopt;
  });
  replacer.recursivelyReplaceElementsIn(module, /*replaceAttrs=*/true, /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
  return success();
}
