// The bytes that the cube core's ops touch. docs/reference/cube.md describes the layouts.
#include "pto/Dialect/Physical/CubeComputeOps.h"
#include "pto/Dialect/Physical/CubeLoadOps.h"
#include "pto/Dialect/Physical/CubeStoreOps.h"

using namespace mlir;
using namespace pto;
using chip::Memory;

static constexpr int64_t fractalBytes = int64_t{fractalRows} * blockBytes;
/// L0C holds results of 32 bits, in groups of 16 columns.
static constexpr int64_t resultBytes = 4, groupColumns = 16, resultRowBytes = groupColumns * resultBytes;
/// A block of scales, measured in the addresses of its operand.
static constexpr int64_t scaleBlockSpan = int64_t{blockBytes} * chip::operandBytesPerScaleByte;

static Quantity fractalsAlong(Value rows) { return Quantity::ceilDiv(rows, fractalRows); }

static unsigned valuesPerBlock(Value pointer) {
  return isFp4Pair(pointeeOf(pointer)) ? 2 * blockBytes : std::max(blockBytes / pointeeBytes(pointer), 1U);
}

static MemoryAccesses withLoops(MemoryAccesses copy, ValueRange loops) {
  for (; loops.size() >= 3; loops = loops.drop_front(3)) {
    copy.front().repeated(loops[0], loops[1]);
    copy.back().repeated(loops[0], loops[2]);
  }
  return copy;
}

MemoryAccesses MteGmL1Op::getAccesses() {
  return withLoops({MemoryAccess::read(getSource(), getLenBurst())
                        .repeated(getNBurst(), getNburstSrcStride())
                        .inCopyLoops(),
                    MemoryAccess::write(getDestination(), getLenBurst())
                        .repeated(getNBurst(), getNburstDstStride())
                        .toBlockEnd()
                        .inCopyLoops()},
                   getLoops());
}

MemoryAccesses MteL1UbOp::getAccesses() {
  return withLoops(copyWithGaps(getSource(), getDestination(), getNBurst(), getLenBurst(),
                                getNburstSrcStride(), getNburstDstStride()),
                   getLoops());
}

MemoryAccess pto::fractalSource(Value source, FractalMode mode, Value n, Value d, Value rowStride) {
  bool rowsRunAlongD = mode == FractalMode::nd2nz;
  return MemoryAccess::read(source, elementsOf(source, rowsRunAlongD ? d : n))
      .repeated(rowsRunAlongD ? n : d, rowStride);
}

MemoryAccesses MteGmL1FracOp::getAccesses() {
  MemoryAccess source = fractalSource(getSource(), getMode(), getNValue(), getDValue(), getSrcInnerStride());
  source.repeated(getGroupCount(), getSrcOuterStride());
  Quantity matrixStride = blocksOf(getDstLoop4Stride());
  MemoryAccess fractals =
      MemoryAccess::write(getDestination(), blockBytes)
          .repeated(getNValue(), blocksOf(getDstLoop2Stride()))
          .repeated(Quantity::ceilDiv(getDValue(), std::max(blockBytes / pointeeBytes(getSource()), 1U)),
                    blocksOf(getDstLoop3Stride()))
          .repeated(getGroupCount(), matrixStride);
  // In small-C0 mode each row is four elements, and the rows lie back to back.
  MemoryAccess packed =
      MemoryAccess::write(getDestination(), elementsOf(getSource(), Quantity(getNValue()) * 4))
          .repeated(getGroupCount(), matrixStride)
          .toBlockEnd();
  if (std::optional<int64_t> isSmall = knownNumber(getSmallc0En()))
    return {source, *isSmall ? packed : fractals};
  return {source, fractals.partly(), packed.partly()};
}

MemoryAccesses pto::biasLoad(Value source, Value destination, Value rows, Value blocks, Value sourceGap,
                             Value destinationGap) {
  // Each bias takes 32 bits of the table, whatever its type.
  Quantity given = blocksOf(blocks), stored = given * (resultBytes / pointeeBytes(source));
  return {MemoryAccess::read(source, given).repeated(rows, given + blocksOf(sourceGap)),
          MemoryAccess::write(destination, stored).repeated(rows, stored + blocksOf(destinationGap))};
}

static MemoryAccesses scaleLoad(const OperandLoad &load) {
  ValueRange controls = load.controls;
  bool hasShape = load.hasShape();
  Quantity rows = hasShape ? fractalsAlong(load.getOuter()) : Quantity(controls[2]);
  Quantity blocks = hasShape ? Quantity::ceilDiv(load.getK(), scaleBlockLength) : Quantity(controls[3]);
  Quantity sourceStride = hasShape ? blocks : Quantity(controls[4]),
           destinationStride = hasShape ? blocks : Quantity(controls[5]);
  Quantity firstRow = controls[hasShape ? 2 : 0], firstBlock = controls[hasShape ? 3 : 1];
  Memory memory = load.isLeft() ? Memory::L0AScale : Memory::L0BScale;
  return {MemoryAccess::read(load.source, blocksOf(blocks))
              .at(blocksOf(firstRow * sourceStride + firstBlock))
              .repeated(rows, blocksOf(sourceStride)),
          load.kind == OperandLoad::Kind::RawScales
              ? MemoryAccess::write(memory, {}, Quantity::unknown())
              : MemoryAccess::write(memory, load.destination, blocks * scaleBlockSpan)
                    .repeated(rows, destinationStride * scaleBlockSpan)};
}

MemoryAccesses OperandLoad::getAccesses() const {
  if (kind != Kind::Data)
    return scaleLoad(*this);
  // The source is `columns` runs of `rows` fractals. A transposing load turns squares of `square` values.
  int64_t perBlock = getFractalColumns(), square = std::max<int64_t>(perBlock, fractalRows);
  Quantity rows, columns, sourceStride, firstRow = controls[0], firstColumn = controls[1];
  if (!hasShape()) {
    rows = controls[2], columns = controls[3], sourceStride = controls[4];
  } else {
    rows = transpose ? Quantity::ceilDiv(getK(), square) * (square / fractalRows) : fractalsAlong(getOuter());
    columns = transpose ? Quantity::ceilDiv(getOuter(), square) * (square / perBlock)
                        : Quantity::ceilDiv(getK(), perBlock);
    sourceStride = rows, firstRow = controls[2], firstColumn = controls[3];
    if (std::optional<int64_t> known = knownNumber(controls[3]); isFp4Pair(pointeeOf(source)))
      firstColumn = known ? Quantity(*known / 2) : Quantity::unknown();
  }
  MemoryAccess from = MemoryAccess::read(source, rows * fractalBytes)
                          .at((firstColumn * sourceStride + firstRow) * fractalBytes)
                          .repeated(columns, sourceStride * fractalBytes);
  if (hasShape())
    return {from, MemoryAccess::write(destination, rows * columns * fractalBytes)};
  Quantity stride = Quantity(controls[5]) * fractalBytes;
  if (!transpose)
    return {from, MemoryAccess::write(destination, rows * fractalBytes).repeated(columns, stride)};
  Quantity turnedColumns = Quantity::ceilDiv(controls[2], square / fractalRows) * (square / perBlock);
  return {
      from,
      MemoryAccess::write(destination, columns * (perBlock * blockBytes)).repeated(turnedColumns, stride)};
}

MemoryAccesses Mad::getAccesses() const {
  Quantity leftBlocks = Quantity::ceilDiv(k, valuesPerBlock(lhs)),
           rightBlocks = Quantity::ceilDiv(k, valuesPerBlock(rhs));
  // A single row is read as blocks that follow each other, and not as fractals.
  bool isVector = !disableGemv && knownNumber(m) == 1;
  MemoryAccess left =
      MemoryAccess::read(lhs, isVector ? blocksOf(leftBlocks) : fractalsAlong(m) * leftBlocks * fractalBytes);
  left.isExact = disableGemv || knownNumber(m);
  MemoryAccesses accesses{left, MemoryAccess::read(rhs, fractalsAlong(n) * rightBlocks * fractalBytes)};
  if (scaled) {
    Quantity span = Quantity::ceilDiv(k, scaleBlockLength) * scaleBlockSpan;
    accesses.push_back(MemoryAccess::read(Memory::L0AScale, lhs, fractalsAlong(m) * span).partly());
    accesses.push_back(MemoryAccess::read(Memory::L0BScale, rhs, fractalsAlong(n) * span).partly());
  }
  if (start == Accumulator::Bias)
    accesses.push_back(MemoryAccess::read(bias, Quantity(n) * resultBytes));
  Quantity results = fractalsAlong(m) * Quantity::ceilDiv(n, groupColumns) * (fractalRows * resultRowBytes);
  accesses.push_back(start == Accumulator::Kept ? MemoryAccess::update(dst, results)
                                                : MemoryAccess::write(dst, results));
  return accesses;
}

static MemoryAccess fixpipeDestination(const Fixpipe &store) {
  // Results of 4 bits go in pairs, and strides count single results.
  StringRef mode = stringifyEnum(store.getConversion());
  bool areNibbles = mode.contains("s4") || mode.starts_with("req4");
  int64_t elementBytes = pointeeBytes(store.destination);
  auto bytesOf = [&](Value count, int64_t parts = 1) {
    return Quantity::ceilDiv(count, areNibbles ? 2 * parts : parts) * elementBytes;
  };
  // A split gives each vector core half.
  int64_t rowParts = store.split == SplitMode::split_m ? 2 : 1,
          columnParts = store.split == SplitMode::split_n ? 2 : 1;
  Quantity rows = Quantity::ceilDiv(store.m, rowParts), stride = bytesOf(store.destinationStride);
  if (store.layout == FixpipeLayout::nz2nz) {
    std::optional<int64_t> splitsChannels = store.layoutOperand ? knownNumber(store.layoutOperand) : 0;
    int64_t rowBytes =
        elementBytes == 1 || splitsChannels.value_or(1) ? blockBytes : groupColumns * elementBytes;
    int64_t columns = rowBytes / elementBytes * (areNibbles ? 2 : 1);
    // If the split is not known, this is the longer run and the greater count.
    MemoryAccess access =
        MemoryAccess::write(store.destination, rows * (splitsChannels ? rowBytes : resultRowBytes))
            .repeated(Quantity::ceilDiv(store.n, columns * columnParts), stride);
    return splitsChannels ? access : access.partly();
  }
  MemoryAccess access =
      store.layout == FixpipeLayout::nz2dn
          ? MemoryAccess::write(store.destination, bytesOf(store.m, rowParts))
                .repeated(Quantity::ceilDiv(store.n, columnParts), stride)
          : MemoryAccess::write(store.destination, bytesOf(store.n, columnParts)).repeated(rows, stride);
  return store.loop3.empty() ? access : access.repeated(store.loop3[0], bytesOf(store.loop3[2]));
}

MemoryAccesses Fixpipe::getAccesses() const {
  MemoryAccess results = MemoryAccess::read(source, resultRowBytes);
  results
      .repeated(m, layout == FixpipeLayout::nz2dn ? Quantity(layoutOperand) * resultRowBytes : resultRowBytes)
      .repeated(Quantity::ceilDiv(n, groupColumns), Quantity(sourceStride) * resultRowBytes);
  if (!loop3.empty() && layout != FixpipeLayout::nz2nz)
    results.repeated(loop3[0], Quantity(loop3[1]) * resultRowBytes);
  MemoryAccesses accesses{results};

  constexpr int64_t scaleBytes = 8, slopeBytes = 4;
  for (auto [parameter, bytes] : {std::pair{quant, scaleBytes}, {relu, slopeBytes}})
    if (parameter && isa<PtrType>(parameter.getType()))
      accesses.push_back(MemoryAccess::read(parameter, Quantity(n) * bytes));

  accesses.push_back(fixpipeDestination(*this));
  // CTRL may have made the store atomic, even if this op does not ask for that.
  accesses.back().isExact &= accesses.back().memory != Memory::GM;
  accesses.back().reads = atomicType.has_value();
  return accesses;
}
