// The fixpipe: its registers, and then one instruction.
#include "Cube.h"
#include "pto/Dialect/Physical/CubeStoreOps.h"

using namespace mlir;
using namespace pto;

static void setFixpipeRegister(Emitter &emitter, StringRef name, llvm::Value *value) {
  emitter.callIntrinsic(name, emitter.builder.getVoidTy(), value);
}

static llvm::Value *asFloat(Emitter &emitter, Value value) {
  return emitter.builder.CreateFPExt(emitter.get(value), emitter.builder.getFloatTy());
}

namespace {
/// Part of the fixpipe buffer.
struct ParameterBank {
  const char *offsetName;
  uint64_t base;
  unsigned rowBytes;
};
constexpr ParameterBank scaleBank{"fb address of the scales", 0, 128};
constexpr ParameterBank slopeBank{"fb address of the ReLU slopes, less 0x10000,", chip::fixpipeSlopesAddress,
                                  64};
} // namespace

/// The number of the row that `pointer` points to; null after an error.
static llvm::Value *parameterRow(Emitter &emitter, Operation *op, Value pointer, const ParameterBank &bank) {
  llvm::IRBuilder<> &builder = emitter.builder;
  llvm::Value *offset =
      builder.CreateSub(emitter.toInteger(emitter.get(pointer), 64), builder.getInt64(bank.base));
  offset = emitter.placeField(op, offset,
                              {bank.offsetName, chip::fixpipeBankBytes - bank.rowBytes, bank.rowBytes});
  return offset ? builder.CreateAnd(builder.CreateLShr(offset, llvm::Log2_32(bank.rowBytes)), 0xFF) : nullptr;
}

static LogicalResult setParameterRows(Emitter &emitter, Operation *op, const Fixpipe &store) {
  llvm::IRBuilder<> &builder = emitter.builder;
  bool readsScales = scalesEachColumn(store.getConversion()),
       readsSlopes = store.reluMode == ReluMode::vector_relu;
  if (!readsScales && !readsSlopes)
    return success();
  llvm::Value *scales = readsScales ? parameterRow(emitter, op, store.quant, scaleBank) : builder.getInt64(0);
  llvm::Value *slopes = readsSlopes ? parameterRow(emitter, op, store.relu, slopeBank) : builder.getInt64(0);
  if (!scales || !slopes)
    return failure();
  setFixpipeRegister(emitter, "SET.FPC", builder.CreateOr(builder.CreateShl(scales, 8), slopes));
  return success();
}

static void setConversionRegisters(Emitter &emitter, const Fixpipe &store) {
  llvm::IRBuilder<> &builder = emitter.builder;
  StringRef result = elementName(pointeeOf(store.destination));
  // Bit 46 makes an 8-bit result signed.
  if (store.quant && !scalesEachColumn(store.getConversion())) {
    llvm::Value *word = store.quant.getType().isInteger()
                            ? emitter.get(store.quant)
                            : emitter.toInteger(asFloat(emitter, store.quant), 64);
    setFixpipeRegister(emitter, "SET.QUANT.PRE.v300",
                       withBits(emitter, word, uint64_t{result == "s8"} << 46));
  }
  if (store.reluMode == ReluMode::scalar_relu)
    setFixpipeRegister(emitter, "SET.RELU.ALPHA", emitter.toInteger(asFloat(emitter, store.relu), 64));
  if (store.clip) {
    llvm::Value *bound = emitter.get(store.clip);
    if (store.clip.getType().isInteger())
      bound = builder.CreateIntCast(bound, builder.getInt16Ty(),
                                    result != "u8" && !store.clip.getType().isUnsignedInteger());
    setFixpipeRegister(emitter, "SET.FIX.CLIP.RELU", emitter.toInteger(bound, 64));
  }
}

static LogicalResult setLayoutRegisters(Emitter &emitter, Operation *op, const Fixpipe &store) {
  IntrinsicArg repeats = store.loop3.empty() ? i64(1)
                                             : packed({{store.loop3[0], 0, 16, "loop3 count"},
                                                       {store.loop3[1], 16, 16, "loop3 source stride"},
                                                       {store.loop3[2], 32, 32, "loop3 destination stride"}});
  IntrinsicArg channel = store.layout == FixpipeLayout::nz2dn
                             ? packed({{store.layoutOperand, 48, 16, "source stride of nz2dn"}})
                             : i64(0);
  return failure(failed(emitter.emitIntrinsic(op, "SET.LOOP3.PARA", repeats)) ||
                 failed(emitter.emitIntrinsic(op, "SET.CHANNEL.PARA", channel)));
}

/// The instruction's second control word; null after an error.
static llvm::Value *fixpipeModes(Emitter &emitter, Operation *op, const Fixpipe &store) {
  FixpipeLayout layout = store.layout.value_or(FixpipeLayout::nz2nd);
  IntrinsicArg fields = packed({{store.sourceStride, 0, 16, "source stride"}});
  if (store.l2Cache)
    fields.fields.push_back({store.l2Cache, 16, 4, "L2 cache control"});
  if (store.subBlock)
    fields.fields.push_back({store.subBlock, 18, 1, "vector core's number"});
  if (layout == FixpipeLayout::nz2nz && store.layoutOperand)
    fields.fields.push_back({store.layoutOperand, 42, 1, "channel split"});
  llvm::Value *word = emitter.argument(op, fields);
  if (!word)
    return nullptr;
  auto quant = static_cast<uint64_t>(store.getConversion());
  return withBits(emitter, word,
                  encodingOf(store.split) << 16 | quant >> 5 << 29 | uint64_t{bool(store.clip)} << 30 |
                      encodingOf(store.unitFlag) << 32 | (quant & 0x1F) << 34 |
                      encodingOf(store.reluMode) << 39 | uint64_t{layout == FixpipeLayout::nz2nd} << 43 |
                      uint64_t{layout == FixpipeLayout::nz2dn} << 62);
}

/// The control words say what is converted to what, whatever the types in the name.
static StringRef fixpipeIntrinsic(Value destination) {
  auto type = cast<PtrType>(destination.getType());
  if (type.getSpace() == Space::UB)
    return type.getElementType().isF16() ? "FIX.L0C.TO.UB.f322f16.EXT" : "FIX.L0C.TO.UB.f32.EXT";
  return type.getSpace() == Space::GM ? "FIX.L0C.TO.OUT.f32.EXT" : "FIX.L0C.TO.L1.f32.EXT";
}

static LogicalResult emitFixpipe(Emitter &emitter, Operation *op, const Fixpipe &store) {
  IntrinsicArg fields = packed({{store.n, 4, 12, "extent n"},
                                {store.m, 16, 16, "extent m"},
                                {store.destinationStride, 32, 32, "destination stride"}});
  if (store.sid)
    fields.fields.push_back({store.sid, 0, 4, "stream id"});
  llvm::Value *shape = emitter.argument(op, fields), *modes = fixpipeModes(emitter, op, store);
  if (!shape || !modes || failed(setLayoutRegisters(emitter, op, store)) ||
      failed(setParameterRows(emitter, op, store)))
    return failure();
  setConversionRegisters(emitter, store);

  ControlOverride control;
  if (store.atomicType) {
    control.set(ControlOverride::AtomicType, encodingOf(store.atomicType), 3);
    control.set(ControlOverride::AtomicOp, encodingOf(store.atomicOp), 2);
  }
  if (store.saturation) {
    control.set(ControlOverride::NoSaturation, store.saturation == FixpipeSaturation::nosat);
    control.set(ControlOverride::KeepsNaN, store.saturation == FixpipeSaturation::sat_preserve_nan);
  }
  control.call(emitter, fixpipeIntrinsic(store.destination),
               {emitter.get(store.destination), emitter.get(store.source), shape, modes});
  return success();
}

void pto::addCubeStoreLowerings(LoweringTable &table) {
  table.add<MteL0cL1Op, MteL0cGmOp, MteL0cUbOp>(
      [](Emitter &emitter, auto op) { return emitFixpipe(emitter, op, op.getParts()); });
  table.add<CopyMatrixCcToCbufOp, CopyMatrixCcToGmOp, CopyMatrixCcToUbOp>([](Emitter &emitter, auto op) {
    return emitter.emitIntrinsic(op, fixpipeIntrinsic(op.getDestination()),
                                 {op.getDestination(), op.getSource(), op.getXm(), op.getXt()});
  });
}
