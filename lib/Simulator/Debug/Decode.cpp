// From print records to text, during a launch or from a saved buffer.
#include "Debug/Decode.h"

#include "pto/Simulator/NumberText.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"

namespace pto::sim {
namespace {

Element elementOfDump(debug::print::DataType type) {
  using enum debug::print::DataType;
  constexpr std::pair<debug::print::DataType, Element> elements[] = {
      {F32, Element::F32},   {F16, Element::F16},   {I8, Element::S8},     {I32, Element::S32},
      {U8, Element::U8},     {I16, Element::S16},   {U16, Element::U16},   {U32, Element::U32},
      {I64, Element::S64},   {U64, Element::U64},   {Bool, Element::U8},   {BF16, Element::BF16},
      {HiF8, Element::HiF8}, {E5M2, Element::E5M2}, {E4M3, Element::E4M3}, {E2M1, Element::E2M1},
      {E1M2, Element::E1M2}};
  return llvm::find_if(elements, [&](auto pair) { return pair.first == type; })->second;
}

std::string originOf(const debug::Tensor &tensor) {
  using namespace debug::print;
  constexpr llvm::StringLiteral names[] = {"GM", "UB", "L1", "L0A", "L0B", "L0C"};
  if (tensor.memory == Memory::UB && tensor.address - vectorAddress < stagingBytes)
    return "in a vector";
  // A record has only the low half of a GM address.
  if (tensor.memory == Memory::GM)
    return "in GM";
  return llvm::formatv("at {0} address {1:x}", names[static_cast<int>(tensor.memory)], tensor.address);
}

std::string textOf(const debug::Tensor &tensor, llvm::StringRef core) {
  constexpr size_t perLine = 8;
  Element type = elementOfDump(tensor.type);
  size_t bits = bitsOf(type), count = tensor.data.size() * 8 / bits;
  std::string text =
      llvm::formatv("{0}: dump {1}: {2} x {3} {4}", core, tensor.id, count, nameOf(type), originOf(tensor));
  for (size_t index = 0; index < count; ++index) {
    if (index % perLine == 0)
      text += "\n  [" + std::to_string(index) + "]";
    uint64_t word = debug::read(tensor.data.drop_front(index * bits / 8), {0, bytesOf(type)});
    text += ' ' + formatElement(type, word >> (index * bits % 8) & llvm::maxUIntN(bits));
  }
  return text + '\n';
}

std::string textOf(const debug::Message &message, llvm::StringRef core) {
  if (!message.isAssert)
    return message.text;
  return (core + ": " + llvm::StringRef(message.text).rtrim('\n') + "\n").str();
}

std::string textOf(const debug::Timestamp &stamp, llvm::StringRef core) {
  return llvm::formatv("{0}: timestamp {1}: {2} ticks, {3} since entry\n", core, stamp.id, stamp.ticks,
                       stamp.ticks - stamp.entryTicks);
}

/// One corrupt block does not hide what the other cores wrote.
llvm::Error forEachSlot(const debug::Blocks &blocks, llvm::function_ref<llvm::Error(uint64_t)> decode) {
  llvm::Error errors = llvm::Error::success();
  for (uint64_t slot = 0; slot < blocks.slots(); ++slot)
    errors = llvm::joinErrors(std::move(errors), decode(slot));
  return errors;
}

} // namespace

llvm::Error drainAsText(const debug::PrintBuffer &buffer, uint64_t slot,
                        llvm::function_ref<void(llvm::StringRef)> show) {
  return buffer.drain(slot, [&](const debug::PrintRecord &record) {
    show(std::visit(
        [&](const auto &each) { return textOf(each, buffer.blocks.nameOf(slot, each.blockIndex)); }, record));
  });
}

llvm::Error collectPmuRecords(const debug::Blocks &blocks, DebugOutput &output) {
  return forEachSlot(blocks, [&](uint64_t slot) {
    llvm::Expected<debug::PmuRecords> own = debug::readPmuRecords(blocks, slot);
    if (own) {
      llvm::append_range(output.pmu, own->records);
      output.droppedPmuRecords += own->dropped;
    }
    return own.takeError();
  });
}

llvm::Error decodeDebugBuffer(debug::Bytes bytes, std::optional<uint64_t> address, DebugOutput &output) {
  if (debug::isPmuBuffer(bytes)) {
    llvm::Expected<debug::Blocks> blocks = debug::openPmuBuffer(bytes);
    return blocks ? collectPmuRecords(*blocks, output) : blocks.takeError();
  }
  llvm::Expected<debug::PrintBuffer> buffer = debug::PrintBuffer::open(bytes, address);
  if (!buffer)
    return buffer.takeError();
  return forEachSlot(buffer->blocks, [&](uint64_t slot) {
    llvm::Error error = drainAsText(*buffer, slot, [&](llvm::StringRef text) { output.printed += text; });
    output.droppedPrints += error ? 0 : buffer->dropped(slot);
    return error;
  });
}

} // namespace pto::sim
