// Masks in memory, where each lane is one bit.
#include "Expand.h"
#include "Lowering.h"

using namespace mlir;

namespace pto::vmi {

constexpr unsigned lanesPerByte = 8;

static unsigned lanesPerRegister(Width width) { return layout::registerBytes >> width; }

/// Lane i holds the value of bit i % 8.
static Value bitValues(VectorBuilder &builder, Type type) {
  unsigned bytes = cast<VMIVRegType>(type).getLength() / lanesPerByte;
  Value places = builder.make<IotaOp>(type, builder.scalar(elementOf(type), 0), builder.groupsOf(bytes));
  return builder.apply<ShlOp>({builder.splatLike(places, 1), places});
}

static void loadAsBytes(LoadMaskOp op) {
  VectorBuilder builder(op);
  unsigned count = lengthOf(op) / lanesPerByte;
  Type byte = builder.getIntegerType(8, op.getSource().getType().getElementType().isSignedInteger());
  Value bytes =
      builder
          .create<LoadOp>(VMIVRegType::get(op.getContext(), count, byte), op.getSource(), op.getOffset(),
                          Value(), Value(), Value(), Value(), nullptr, nullptr, nullptr)
          .getResult(0);
  Value repeated = builder.make<BroadcastOp>(builder.vectorOf(byte, op), bytes, builder.groupsOf(count));
  Value bits = builder.apply<AndOp>({repeated, bitValues(builder, repeated.getType())});
  op.replaceAllUsesWith(
      builder.compareLanes(bits, "ne", builder.splatLike(bits, 0), builder.allLanesOf(bits)));
}

static void storeAsBytes(StoreMaskOp op) {
  VectorBuilder builder(op);
  Value mask = op.getValue();
  unsigned count = lengthOf(mask) / lanesPerByte;
  // Eight words are one block, which one instruction sums.
  Type word = builder.getIntegerType(32, /*isSigned=*/false);
  Value sums = builder.make<ReduceAddOp>(VMIVRegType::get(op.getContext(), count, word),
                                         {bitValues(builder, builder.vectorOf(word, mask)), mask},
                                         builder.groupsOf(count));
  Value stored = op.getBytes()
                     ? builder.make<CreateMaskOp>(VMIMaskType::get(op.getContext(), count), op.getBytes())
                     : Value();
  builder.create<StoreOp>(convertInSteps(builder, sums, elementOf(op.getDestination())), op.getDestination(),
                          op.getOffset(), Value(), Value(), Value(), stored, nullptr, nullptr, nullptr);
}

/// `pstu` appends a bit for each lane of 16 or 32 bits to a stream, at a multiple of the bytes that they
/// take.
static bool suitsStream(StoreMaskOp op, Width width, unsigned addressZeros) {
  return !op.getBytes() && lengthOf(op.getValue()) % lanesPerRegister(width) == 0 &&
         addressZeros >= llvm::Log2_32(lanesPerRegister(width) / lanesPerByte);
}

void expandMaskAccess(Operation *op, unsigned addressZeros) {
  auto load = dyn_cast<LoadMaskOp>(op);
  if (load ? addressZeros >= layout::firstBlockSlot
           : suitsStream(cast<StoreMaskOp>(op), maxWidth, addressZeros))
    return;
  if (load)
    loadAsBytes(load);
  else
    storeAsBytes(cast<StoreMaskOp>(op));
  op->erase();
}

/// `plds` fills a predicate from one block, with a bit for each byte of a register.
static Options loadMaskOptions(Operation *op, ScopeFacts &) {
  unsigned length = lengthOf(op->getResult(0));
  Layout layout = Layout::dense(length, 0);
  return {{layout, layout, {layout.numRegisters(length)}}};
}

static void lowerLoadMask(Operation *op, const Option &option, Lowering &lowering) {
  auto load = cast<LoadMaskOp>(op);
  VectorBuilder &emit = lowering.emit;
  Registers result{option.results, lengthOf(load)};
  for (int64_t reg = 0; reg < result.layout.numRegisters(result.length); ++reg)
    result.values.push_back(emit.access("plds", emit.maskType(0),
                                        {load.getSource(), emit.add(load.getOffset(), reg * blockBytes)},
                                        emit.keyword("dist", "NORM"))
                                ->getResult(0));
  lowering.set(load, std::move(result));
}

const Rule loadMaskRule{loadMaskOptions, lowerLoadMask};

static Options storeMaskOptions(Operation *op, ScopeFacts &facts) {
  auto store = cast<StoreMaskOp>(op);
  unsigned length = lengthOf(store.getValue());
  Residue address =
      facts.residueOf(store.getDestinationMutable()) + facts.residueOf(store.getOffsetMutable());
  Options options;
  for (Width width : {maxWidth, 1U})
    if (Layout layout = Layout::dense(length, width); suitsStream(store, width, address.zeros()))
      options.push_back({layout, layout, {layout.numRegisters(length) + 1}});
  return options;
}

static void lowerStoreMask(Operation *op, const Option &option, Lowering &lowering) {
  auto store = cast<StoreMaskOp>(op);
  VectorBuilder &emit = lowering.emit;
  Registers masks = lowering.get(store.getValue(), option.operands);
  Value cursor = emit.advance(store.getDestination(), store.getOffset());
  Value stream = emit.access("init_align", AlignType::get(op->getContext()), {})->getResult(0);
  for (Value mask : masks.values) {
    Operation *append = emit.access("pstu", {stream.getType(), cursor.getType()},
                                    {stream, emit.castMask(mask, masks.layout.width()), cursor});
    stream = append->getResult(0);
    cursor = append->getResult(1);
  }
  emit.access("vstas", {}, {stream, cursor, emit.integer(0, 32)});
}

const Rule storeMaskRule{storeMaskOptions, lowerStoreMask};

} // namespace pto::vmi
