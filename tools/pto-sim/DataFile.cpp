#include "DataFile.h"

#include "pto/Simulator/Limits.h"
#include "pto/Support/OutputFile.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/raw_ostream.h"

#include <sys/mman.h>

namespace pto::sim {
namespace {

constexpr llvm::StringLiteral npyMagic = "\x93NUMPY";

llvm::Error checkLimit(uint64_t bytes) {
  if (bytes <= limits::bufferBytes)
    return llvm::Error::success();
  return llvm::createStringError(
      llvm::formatv("a buffer holds at most {0} GiB, not {1} bytes", limits::bufferBytes >> 30, bytes));
}

llvm::Expected<Array> allocateArray(uint64_t bytes) {
  using llvm::sys::Memory;
  if (llvm::Error error = checkLimit(bytes))
    return error;
  std::error_code error;
  Array array;
  array.memory = llvm::sys::OwningMemoryBlock(
      Memory::allocateMappedMemory(bytes, nullptr, Memory::MF_READ | Memory::MF_WRITE, error));
  if (error)
    return llvm::createStringError(llvm::formatv("cannot allocate {0} bytes: {1}", bytes, error.message()));
#ifdef MADV_HUGEPAGE
  // Faulting in small pages takes as long as simulating a kernel that streams through them.
  madvise(array.memory.base(), bytes, MADV_HUGEPAGE);
#endif
  array.bytes = {static_cast<std::byte *>(array.memory.base()), bytes};
  return array;
}

llvm::Expected<Array> readArray(llvm::StringRef path) {
  llvm::sys::fs::file_status status;
  if (std::error_code error = llvm::sys::fs::status(path, status))
    return llvm::errorCodeToError(error);
  if (!is_regular_file(status))
    return llvm::createStringError("not a regular file");
  if (llvm::Error error = checkLimit(status.getSize()))
    return error;
  // A large file is mapped, copy on write, which spares an input its copy.
  auto file = llvm::WritableMemoryBuffer::getFile(path, /*IsVolatile=*/false, llvm::Align(64));
  if (!file)
    return llvm::errorCodeToError(file.getError());
  Array array;
  array.file = std::move(*file);
  array.bytes = {reinterpret_cast<std::byte *>(array.file->getBufferStart()), array.file->getBufferSize()};
  return array;
}

llvm::StringRef textOf(llvm::ArrayRef<std::byte> bytes) {
  return {reinterpret_cast<const char *>(bytes.data()), bytes.size()};
}

std::string npyHeader(char kind, uint64_t itemBytes, const llvm::Twine &extents) {
  return llvm::formatv("{{'descr': '<{0}{1}', 'fortran_order': False, 'shape': ({2})}", kind, itemBytes,
                       extents);
}

llvm::Error putInCOrder(Array &array, llvm::ArrayRef<uint64_t> shape, size_t itemBytes) {
  llvm::Expected<Array> ordered = allocateArray(array.bytes.size());
  if (!ordered)
    return ordered.takeError();
  for (size_t from = 0; from < array.bytes.size(); from += itemBytes) {
    size_t rest = from / itemBytes, to = 0;
    for (uint64_t extent : shape) {
      to = to * extent + rest % extent;
      rest /= extent;
    }
    std::memcpy(&ordered->bytes[to * itemBytes], &array.bytes[from], itemBytes);
  }
  array.bytes = ordered->bytes;
  array.memory = std::move(ordered->memory);
  array.file.reset();
  return llvm::Error::success();
}

/// Leaves the data in `array.bytes`, little-endian and in C order.
llvm::Error takeNpyHeader(Array &array) {
  llvm::StringRef text = textOf(array.bytes);
  if (!text.starts_with(npyMagic) || text.size() < 12)
    return llvm::createStringError("not a .npy file");
  bool isVersion1 = text[6] == 1;
  size_t start = isVersion1 ? 10 : 12;
  size_t length = isVersion1 ? llvm::support::endian::read16le(text.data() + 8)
                             : llvm::support::endian::read32le(text.data() + 8);
  if (length > text.size() - start)
    return llvm::createStringError("the .npy header is cut short");
  llvm::StringRef header = text.substr(start, length).rtrim();
  auto field = [&](llvm::StringRef key) { return header.split(key).second.ltrim(": "); };
  llvm::StringRef type = field("'descr'").drop_while([](char c) { return c == '\''; }).split('\'').first;
  uint64_t itemBytes = 0;
  if (type.size() < 3 || !llvm::StringRef("<>|").contains(type[0]) ||
      !llvm::StringRef("biufV").contains(type[1]) || type.drop_front(2).getAsInteger(10, itemBytes) ||
      !itemBytes)
    return llvm::createStringError("the array must hold plain numbers");
  uint64_t bytes = itemBytes;
  llvm::SmallVector<uint64_t> shape;
  llvm::StringRef extents = field("'shape'").split(')').first.ltrim('(');
  for (llvm::StringRef word : llvm::split(extents, ','))
    if (uint64_t extent = 0; !word.trim().getAsInteger(10, extent))
      bytes = llvm::SaturatingMultiply(bytes, shape.emplace_back(extent));
  array.header = npyHeader(type[1], itemBytes, extents);
  array.bytes = array.bytes.drop_front(start + length);
  if (bytes != array.bytes.size())
    return llvm::createStringError(
        llvm::formatv("the header promises {0} bytes, but {1} follow it", bytes, array.bytes.size()));
  // NumPy saves the types that it does not know as void. Only one of ours has two bytes.
  array.type = type.drop_front() == "V2"
                   ? Element::BF16
                   : parseElement((type[1] == 'b' ? 'u' : type[1]) + std::to_string(8 * itemBytes));
  for (size_t at = 0; type[0] == '>' && at < bytes; at += itemBytes)
    std::ranges::reverse(array.bytes.slice(at, itemBytes));
  return field("'fortran_order'").starts_with("True") && bytes ? putInCOrder(array, shape, itemBytes)
                                                               : llvm::Error::success();
}

/// One-dimensional. NumPy writes the types that it does not know as void, too.
std::string npyHeaderFor(Element type, size_t bytes) {
  return npyHeader(isInNumPy(type) ? nameOf(type)[0] : 'V', bytesOf(type),
                   llvm::Twine(bytes / bytesOf(type)) + ",");
}

} // namespace

llvm::Expected<Array> Array::open(llvm::StringRef source) {
  if (llvm::StringRef size = source; size.consume_front("zeros:")) {
    uint64_t bytes = 0;
    if (size.getAsInteger(10, bytes))
      return llvm::createStringError("'" + source + "' needs a number of bytes, as in zeros:4096");
    return allocateArray(bytes);
  }
  if (source.ends_with(".npz"))
    return llvm::createStringError("'" + source + "' is an archive of arrays; save each one with numpy.save");
  llvm::Expected<Array> array = readArray(source);
  llvm::Error error = !array                     ? array.takeError()
                      : source.ends_with(".npy") ? takeNpyHeader(*array)
                                                 : llvm::Error::success();
  if (error)
    return llvm::createFileError(source, std::move(error));
  return array;
}

llvm::Error Array::checkSize(Element element) const {
  if (bytes.size() % bytesOf(element))
    return llvm::createStringError(
        llvm::formatv("{0} bytes are not a whole number of {1} elements", bytes.size(), nameOf(element)));
  return llvm::Error::success();
}

llvm::Error Array::reinterpret(Element element) {
  if (llvm::Error error = checkSize(element))
    return error;
  if (type && type != element)
    header.clear();
  type = element;
  return llvm::Error::success();
}

uint64_t Array::bitsAt(Element element, size_t index) const {
  uint64_t bits = 0;
  std::memcpy(&bits, &bytes[index * bitsOf(element) / 8], bytesOf(element));
  return bitsOf(element) == 4 ? bits >> index % 2 * 4 & 0xF : bits;
}

llvm::Error Array::save(llvm::StringRef path) const {
  return writeOutputFile(path, [&](llvm::raw_ostream &out) {
    if (path.ends_with(".npy")) {
      constexpr size_t preamble = 12, alignment = 64;
      std::string dictionary =
          header.empty() ? npyHeaderFor(type.value_or(Element::U8), bytes.size()) : header;
      dictionary.resize(llvm::alignTo(preamble + dictionary.size() + 1, alignment) - preamble - 1, ' ');
      char versionAndLength[6] = {2, 0};
      llvm::support::endian::write32le(versionAndLength + 2, dictionary.size() + 1);
      out << npyMagic << llvm::StringRef(versionAndLength, sizeof versionAndLength) << dictionary << '\n';
    }
    out << textOf(bytes);
  });
}

} // namespace pto::sim
