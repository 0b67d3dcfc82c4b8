// What prints, asserts, dumps and timestamps put into their records.
#include "Print.h"

#include "pto/Debug/Format.h"
#include "pto/Dialect/Core/ScalarOps.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace pto;

/// "FILE:LINE: ", as a format. Without the folder, so that the output is the same wherever it is compiled.
static std::string placeAsFormat(Location location) {
  auto position = location->findInstanceOf<FileLineColLoc>();
  if (!position)
    return "";
  std::string format;
  for (char letter : llvm::sys::path::filename(position.getFilename().getValue()))
    if (letter)
      format.append(letter == '%' ? 2 : 1, letter);
  return format + ":" + std::to_string(position.getLine()) + ": ";
}

PrintedMessage::PrintedMessage(Operation *op) {
  if (auto print = dyn_cast<PrintOp>(op)) {
    format = print.getFormat().str();
    values = print.getValues();
    return;
  }
  auto assertion = cast<AssertOp>(op);
  StringRef text = assertion.getFormat().value_or("").rtrim('\n');
  condition = assertion.getCondition();
  format = placeAsFormat(op->getLoc()) + "assertion failed" + (text.empty() ? "" : ": ") + text.str() + "\n";
  values = assertion.getValues();
}

Word pto::bitsOfScalar(ScalarBuilder &builder, Value value) {
  if (auto real = dyn_cast<FloatType>(value.getType()))
    value = builder.create<arith::BitcastOp>(builder.getIntegerType(real.getWidth()), value);
  return word(builder, value);
}

/// A slot holds a 64-bit integer, or an f32.
static Word fillSlot(Word bits, Type type, debug::Conversion::Kind kind) {
  ScalarBuilder &builder = *bits.builder;
  if (type.isBF16())
    return bits << 16;
  if (type.isF16()) {
    Value half = builder.create<arith::BitcastOp>(type, builder.castUnsigned(bits, builder.getI16Type()));
    return bitsOfScalar(builder, builder.create<arith::ExtFOp>(builder.getF32Type(), half));
  }
  if (kind == debug::Conversion::Kind::Signed && elementBits(type) && !type.isUnsignedInteger())
    return {&builder, builder.i64(builder.castUnsigned(bits, builder.getIntegerType(elementBits(type))))};
  return bits;
}

void PrintedMessage::write(ScalarBuilder &builder, RingWriter &writer, ArrayRef<Word> bits) const {
  debug::Format parsed = llvm::cantFail(debug::Format::parse(format));
  SmallVector<Word> slots;
  for (auto [raw, value, conversion] : llvm::zip_equal(bits, values, parsed.conversions))
    slots.push_back(fillSlot(raw, value.getType(), conversion.kind));
  writer.writeMessage(builder, condition ? debug::print::Type::Assert : debug::print::Type::Print,
                      debug::Format::store(format), slots);
  if (condition)
    builder.create<TrapOp>();
}

uint64_t pto::recordIdOf(Operation *op) {
  if (auto id = op->getAttrOfType<IntegerAttr>("id"))
    return id.getInt();
  auto position = op->getLoc()->findInstanceOf<FileLineColLoc>();
  return position ? position.getLine() : 0;
}

Word pto::bytesToDump(ScalarBuilder &builder, DumpOp op) {
  return smallerOf(word(builder, op.getCount()), UINT32_MAX) *
         (elementBits(op.getSource().getType().getElementType()) / 8);
}

RingWriter::Tensor pto::describeDump(DumpOp op, Word data, Word bytes, Word origin) {
  PtrType type = op.getSource().getType();
  Type element = type.getElementType();
  unsigned unitBytes =
      elementBits(isa<VectorType>(element) ? cast<VectorType>(element).getElementType() : element) / 8;
  return {data, type.getSpace(), bytes, unitBytes, origin, *dumpTypeOf(element), recordIdOf(op)};
}

void pto::expandScalarPrint(Operation *op, RingWriter &writer) {
  ScalarBuilder builder(op);
  if (auto dump = dyn_cast<DumpOp>(op)) {
    awaitAllPipes(builder);
    Word data = word(builder, dump.getSource());
    writer.writeTensor(describeDump(dump, data, bytesToDump(builder, dump), data));
  } else {
    PrintedMessage message(op);
    auto write = [&] {
      message.write(builder, writer, llvm::map_to_vector(message.values, [&](Value value) {
                      return bitsOfScalar(builder, value);
                    }));
    };
    message.condition ? when(!Word{&builder, message.condition}, write) : write();
  }
  op->erase();
}

void pto::expandTimestamp(TimestampOp op, Value entry, RingWriter &writer) {
  ScalarBuilder builder(op);
  writer.writeTimestamp(recordIdOf(op), query<GetSysCntOp>(builder), Word{&builder, entry});
  op.erase();
}
