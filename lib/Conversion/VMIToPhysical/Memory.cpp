// Loads, stores, gathers and scatters.
#include "Access.h"
#include "Lowering.h"
#include "Shuffles.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace pto::vmi {

namespace {

/// The elements that a gather or scatter reaches.
struct IndexedPlaces {
  Value pointer;
  /// What is known of the pointer's address, in bytes.
  Residue address;
  Value offsets;
  /// Whether the offsets would fit in 16 bits even with a block's worth of elements added.
  bool areShort;
};

} // namespace

/// How many elements `places.pointer` lies past the start of its 32-byte block.
static Value elementsIntoBlock(VectorBuilder &emit, const IndexedPlaces &places, Width width) {
  if (places.address.known >= layout::firstBlockSlot)
    return emit.index((places.address.low % blockBytes) >> width);
  return emit.shr(emit.bitAnd(emit.index(emit.addressOf(places.pointer)), blockBytes - 1), width);
}

/// Gathers lanes of `element`, or scatters `stored` if there is one. A byte takes the low half of a 16-bit
/// lane. `mask` must be exact for lanes of 16 bits, or of the element if that is wider.
static Value moveIndexed(VectorBuilder &emit, const IndexedPlaces &places, Value mask, Type element,
                         Value stored) {
  Width width = widthOf(element), laneWidth = std::max(width, 1U),
        offsetWidth = widthOf(places.offsets.getType());
  Value pointer = places.pointer, offsets = emit.bitcast(places.offsets, emit.unsignedType(offsetWidth));
  if (elementOf(pointer) != element)
    pointer = emit.compute("castptr", PtrType::get(element, Space::UB), pointer)->getResult(0);
  Type lane = width == 0
                  ? IntegerType::get(element.getContext(), 16, cast<IntegerType>(element).getSignedness())
                  : element;

  // The instruction's base must be the start of a block, so the rest of the address goes into the offsets.
  Value skew = elementsIntoBlock(emit, places, width),
        addend = emit.castUnsigned(skew, emit.getIntegerType(8U << offsetWidth));
  bool isSkewed = IntOperand(skew).known() != 0;
  if (isSkewed) {
    pointer = emit.advance(pointer, emit.sub(0, skew));
    offsets = emit.lanewise("vadds", {offsets, addend});
  }

  // The instruction's 16-bit offsets reach one window of UB. These are the active lanes in each window.
  SmallVector<Value, 4> windows{mask};
  if (!places.areShort && offsetWidth == maxWidth && numWindows(width) > 1) {
    Value windowOfLane = emit.shiftRight(offsets, 16);
    windows.clear();
    for (unsigned window = 0; window < numWindows(width); ++window)
      windows.push_back(emit.compare(Comparison::Eq, windowOfLane, emit.integer(window, 32), mask));
  } else if (!places.areShort && offsetWidth < maxWidth && isSkewed) {
    Value wrapped = emit.compare(Comparison::Lt, offsets, addend, mask);
    windows = {emit.maskLogic("pxor", {mask, wrapped}, laneWidth), wrapped};
  }

  Value result;
  for (auto [window, lanes] : llvm::enumerate(windows)) {
    Value active = emit.castMask(lanes, laneWidth);
    Value base = emit.advance(pointer, emit.index(static_cast<int64_t>(window) << 16));
    Value within = emit.bitcast(offsets, emit.unsignedType(laneWidth));
    if (stored) {
      emit.access("vscatter", {}, {stored, base, within, active});
      continue;
    }
    Value part = emit.access("vgather2", VRegType::get(lane), {base, within, active})->getResult(0);
    result = result ? emit.lanewise("vor", {result, part}) : part;
  }
  return stored ? Value() : emit.bitcast(result, element);
}

namespace {

/// Emits the transfers of one load or store.
class Mover {
public:
  Mover(const Access &access, Layout layout, Type element, VectorBuilder &emit)
      : access(access), emit(emit), layout(layout), element(element), type(VRegType::get(element)),
        plan(access.plan(layout).value_or(AccessPlan{})), bits("_B" + std::to_string(8U << access.width)) {}

  /// Gives a register's exact predicate for lanes of a width.
  using MaskSource = function_ref<Value(unsigned, Width)>;

  Registers load(MaskSource maskOf) {
    Registers result{layout, access.length};
    for (auto [reg, transfer] : llvm::enumerate(plan.transfers)) {
      if (transfer.kind == Transfer::Repeat)
        result.values.push_back(result.values.back());
      else if (transfer.kind == Transfer::Pair)
        llvm::append_range(result.values, emit.access("vldsx2", {type, type}, {access.pointer, offsetOf(reg)},
                                                      emit.keyword("dist", "DINTLV" + bits))
                                              ->getResults());
      else if (transfer.kind != Transfer::None)
        result.values.push_back(loadOne(reg, transfer, maskOf));
    }
    return result;
  }

  void store(ArrayRef<Value> values, MaskSource maskOf) {
    for (auto [reg, transfer] : llvm::enumerate(plan.transfers)) {
      if (!transfer.continues)
        flushStream();
      Value value = values[reg];
      auto plain = [&, at = reg](const Twine &mode, Value mask) {
        emit.access("vsts", {}, {value, access.pointer, offsetOf(at), mask}, emit.keyword("dist", mode));
      };
      switch (transfer.kind) {
      case Transfer::Element:
        plain("1PT" + bits, emit.allTrue(access.width));
        break;
      case Transfer::Dense:
        plain(transfer.laneWidth == access.width ? "NORM" + bits
              : transfer.laneWidth == 1          ? "PK_B16"
              : access.width == 1                ? "PK_B32"
                                                 : "PK4_B32",
              maskOf(reg, transfer.laneWidth));
        break;
      case Transfer::Pair:
        emit.access("vstsx2", {},
                    {value, values[reg + 1], access.pointer, offsetOf(reg), emit.allTrue(access.width)},
                    emit.keyword("dist", "INTLV" + bits));
        break;
      case Transfer::Blocks:
        emit.access("vsstb", {},
                    {value, addressOf(reg), blocksIn(transfer.blockStride), emit.integer(0, 16),
                     maskOf(reg, access.width)});
        break;
      case Transfer::Stream:
        appendToStream(reg, value);
        break;
      case Transfer::Indexed:
        indexed(reg, transfer, maskOf(reg, std::max(access.width, 1U)), value);
        break;
      default:
        break;
      }
    }
    flushStream();
  }

private:
  Value loadOne(unsigned reg, const Transfer &transfer, MaskSource maskOf) {
    auto plain = [&](const Twine &mode) {
      return emit.access("vlds", type, {access.pointer, offsetOf(reg)}, emit.keyword("dist", mode))
          ->getResult(0);
    };
    switch (transfer.kind) {
    case Transfer::Element:
      return plain("BRC" + bits);
    case Transfer::ElementPerBlock:
      return plain("E2B" + bits);
    case Transfer::Dense:
      return plain(transfer.laneWidth == access.width       ? "NORM"
                   : transfer.laneWidth == access.width + 1 ? "UNPK" + bits
                                                            : "UNPK4");
    case Transfer::Blocks: {
      if (transfer.blockStride == Distance{} && !access.mask)
        return plain("BRC_BLK");
      Value mask = maskOf(reg, access.width);
      Value blocks = emit.access("vsldb", type,
                                 {addressOf(reg), blocksIn(transfer.blockStride), emit.integer(0, 16), mask})
                         ->getResult(0);
      // A block comes whole if any of its lanes is active.
      return access.mask ? emit.select(mask, blocks, emit.splatBits(0, element)) : blocks;
    }
    case Transfer::Stream: {
      if (!transfer.continues) {
        cursor = addressOf(reg);
        stream = emit.access("vldas", AlignType::get(type.getContext()), cursor)->getResult(0);
      }
      Operation *op = emit.access("vldus", {type, stream.getType(), cursor.getType()},
                                  {cursor, stream, emit.index(layout.laneBits() + 1)});
      stream = op->getResult(1);
      cursor = op->getResult(2);
      return op->getResult(0);
    }
    default:
      return indexed(reg, transfer, maskOf(reg, std::max(access.width, 1U)), {});
    }
  }

  void appendToStream(unsigned reg, Value value) {
    if (!stream) {
      cursor = addressOf(reg);
      stream = emit.access("init_align", AlignType::get(type.getContext()), {})->getResult(0);
    }
    unsigned first = layout.firstIndex(reg), end = std::min(first + layout.laneBits() + 1, access.length);
    Value active = access.prefix ? emit.index(*access.prefix) : access.runTimePrefix;
    Value count = emit.sub(emit.min(emit.max(active, first), end), first);
    Operation *op =
        emit.access("vstus", {stream.getType(), cursor.getType()}, {stream, emit.i32(count), value, cursor});
    stream = op->getResult(0);
    cursor = op->getResult(1);
  }

  void flushStream() {
    if (stream)
      emit.access("vstas", {}, {std::exchange(stream, {}), cursor, emit.integer(0, 32)});
  }

  Value indexed(unsigned reg, const Transfer &transfer, Value mask, Value stored) {
    unsigned anchor = access.anchorOf(layout, reg);
    Distance origin = access.distanceTo(anchor);
    auto build = [&](IndexMap map) {
      return mapIndices(emit, map, layout, reg, access.length, transfer.laneWidth);
    };
    IndexMap map = access.elements;
    map.base -= origin.elements;
    Value offsets = build(map), start = add(access.offset, origin);
    if (access.runTimeStride) {
      Value rows = emit.lanewise(
          "vmuls", {build({map.period, 1, 0, -origin.rows}), emit.i32(inElements(access.runTimeStride))});
      offsets = emit.lanewise("vadd", {offsets, rows});
    }
    if (access.mayDescend) {
      // Offsets are unsigned, so they count from the last row if that is the lowest.
      Value span = lengthOfRows(access.distanceTo(access.lastIndex(layout, reg)).rows - origin.rows);
      Value drop = emit.max(emit.sub(emit.index(0), span), emit.index(0));
      offsets = emit.lanewise("vadds", {offsets, emit.i32(drop)});
      start = emit.sub(start, drop);
    }
    IndexedPlaces places{emit.advance(access.pointer, start), access.anchorAddress(layout, reg), offsets,
                         access.hasShortOffsets(layout, reg)};
    return moveIndexed(emit, places, mask, element, stored);
  }

  Value inElements(Value stride) {
    return stride.getType().isIndex() ? stride
                                      : emit.mul(emit.castUnsigned(stride, emit.getIndexType()),
                                                 emit.index(blockBytes >> access.width));
  }

  Value lengthOfRows(int64_t rows) { return emit.mul(inElements(access.runTimeStride), emit.index(rows)); }

  Value add(Value offset, Distance distance) {
    if (access.repeatStride)
      offset = emit.add(offset, inElements(access.repeatStride));
    if (distance.rows)
      offset = emit.add(offset, lengthOfRows(distance.rows));
    return emit.add(offset, distance.elements);
  }

  Value offsetOf(unsigned reg) { return add(access.offset, access.distanceTo(layout.firstIndex(reg))); }
  Value addressOf(unsigned reg) { return emit.advance(access.pointer, offsetOf(reg)); }

  Value blocksIn(Distance stride) {
    unsigned shift = layout::firstBlockSlot - access.width;
    if (stride.rows == 0)
      return emit.integer(stride.elements >> shift, 16);
    if (stride == Distance{1, 0} && !access.runTimeStride.getType().isIndex())
      return access.runTimeStride;
    Value elements = emit.add(lengthOfRows(stride.rows), stride.elements);
    return emit.castUnsigned(emit.shr(elements, shift), emit.getI16Type());
  }

  const Access &access;
  VectorBuilder &emit;
  Layout layout;
  Type element, type;
  AccessPlan plan;
  /// The suffix of a distribution mode, such as "_B32".
  std::string bits;
  /// The state of an unaligned stream, and how far it has come.
  Value stream, cursor;
};

} // namespace

// An option's layout on the side that has no vector is the one that the transfers use. It differs from the
// other only for a pair of vectors, which are shuffled as one.

static Options accessOptions(Operation *op, ScopeFacts &facts) {
  Access access(op, facts);
  Options options;
  auto offer = [&](Layout vectors, Layout memory) {
    std::optional<AccessPlan> plan = access.plan(memory);
    if (!plan)
      return;
    Layout whole = access.isPaired ? vectors.withLowBits(1) : vectors;
    if (whole != memory)
      plan->cost += facts
                        .shuffle(access.isStore ? whole : memory, access.isStore ? memory : whole,
                                 access.length, access.width)
                        .cost;
    options.push_back(access.isStore ? Option{vectors, memory, plan->cost}
                                     : Option{memory, vectors, plan->cost});
  };
  for (Layout layout : facts.candidates(access.isPaired ? access.length / 2 : access.length, access.width)) {
    offer(layout, access.isPaired ? layout.withLowBits(1) : layout);
    if (access.isPaired)
      offer(layout, Layout::dense(access.length, layout.width()));
  }
  return options;
}

static void proposeForRows(Operation *op, ScopeFacts &facts) {
  Access access(op, facts);
  if (std::optional<Layout> layout = access.rowBlockLayout(); layout && access.plan(*layout))
    facts.propose(access.length, *layout);
  // A register for each row needs only dense transfers.
  if (unsigned period = access.elements.period; period < access.length && std::has_single_bit(period))
    facts.propose(access.length, Layout::dense(period, access.width));
}

static void lowerLoad(Operation *op, const Option &option, Lowering &lowering) {
  Access access(op, lowering.facts);
  Layout layout = option.operands;
  std::array<SmallVector<Value, 4>, maxWidth + 1> masks;
  Registers loaded =
      Mover(access, layout, storageOf(op->getResult(0)), lowering.emit).load([&](unsigned reg, Width width) {
        if (!access.mask)
          return lanesBelow(lowering.emit, layout, reg, width, access.length);
        if (masks[width].empty())
          masks[width] = lowering.getExactMask(access.mask, layout, width);
        return masks[width][reg];
      });
  if (!access.isPaired)
    return lowering.set(op->getResult(0), std::move(loaded));
  auto [even, odd] = unzip(lowering.shuffle(loaded, option.results.withLowBits(1)), 0);
  lowering.set(op->getResult(0), std::move(even));
  lowering.set(op->getResult(1), std::move(odd));
}

const Rule loadRule{accessOptions, lowerLoad, proposeForRows};

static void lowerStore(Operation *op, const Option &option, Lowering &lowering) {
  VectorBuilder &emit = lowering.emit;
  Access access(op, lowering.facts);
  Layout layout = option.results;
  Registers stored = lowering.get(op->getOperand(0), option.operands), pairMask;
  if (access.isPaired) {
    stored = lowering.shuffle(zip(stored, lowering.get(op->getOperand(1), option.operands)), layout);
    if (!access.prefix) {
      Registers mask = lowering.get(access.mask, option.operands);
      pairMask = lowering.shuffle(zip(mask, mask), layout);
    }
  }

  std::array<SmallVector<Value, 4>, maxWidth + 1> masks;
  Mover(access, layout, storageOf(op->getOperand(0)), emit)
      .store(stored.values, [&](unsigned reg, Width width) {
        if (access.prefix)
          return lanesBelow(emit, layout, reg, width, *access.prefix);
        if (access.isPaired)
          return emit.both(pairMask.values[reg], lanesBelow(emit, layout, reg, width, access.length), width);
        if (masks[width].empty())
          masks[width] = lowering.getExactMask(access.mask, layout, width);
        return masks[width][reg];
      });
}

const Rule storeRule{accessOptions, lowerStore, proposeForRows};

namespace {

struct IndexedOperands {
  IndexedOperands(Operation *op, ScopeFacts &facts)
      : isScatter(isa<ScatterOp>(op)), data(isScatter ? op->getOperand(0) : op->getResult(0)),
        pointer(op->getOperand(isScatter ? 1 : 0)), offsets(op->getOperand(isScatter ? 2 : 1)),
        mask(op->getOperands().back()), address(facts.residueOf(op->getOpOperand(isScatter ? 1 : 0))) {}

  bool isScatter;
  Value data, pointer, offsets, mask;
  Residue address;
};

} // namespace

static Options gatherScatterOptions(Operation *op, ScopeFacts &facts) {
  IndexedOperands indexed(op, facts);
  unsigned length = lengthOf(indexed.data);
  Width offsetWidth = widthOf(indexed.offsets.getType());
  unsigned windows = offsetWidth == maxWidth ? numWindows(widthOf(indexed.data.getType())) : 1;
  Options options;
  for (Layout layout : facts.candidates(length, offsetWidth))
    options.push_back({layout, layout, {indexedCost * windows * layout.numRegisters(length)}});
  return options;
}

static void lowerGatherScatter(Operation *op, const Option &option, Lowering &lowering) {
  IndexedOperands indexed(op, lowering.facts);
  Type element = storageOf(indexed.data);
  Registers result = lowering.get(indexed.offsets, option.operands);
  Registers stored = indexed.isScatter ? lowering.get(indexed.data, option.operands) : Registers{};
  SmallVector<Value, 4> masks =
      lowering.getExactMask(indexed.mask, option.operands, std::max(widthOf(element), 1U));
  for (auto [reg, value] : llvm::enumerate(result.values))
    value = moveIndexed(lowering.emit, {indexed.pointer, indexed.address, value, false}, masks[reg], element,
                        indexed.isScatter ? stored.values[reg] : Value());
  if (!indexed.isScatter)
    lowering.set(indexed.data, std::move(result));
}

const Rule gatherScatterRule{gatherScatterOptions, lowerGatherScatter};

} // namespace pto::vmi
