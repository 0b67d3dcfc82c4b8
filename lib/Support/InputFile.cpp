#include "pto/Support/InputFile.h"

#include "pto/Support/TextLimits.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

static Expected<std::unique_ptr<MemoryBuffer>> readUpToLimit(sys::fs::file_t file, StringRef name) {
  std::string text;
  std::array<char, 1 << 16> chunk;
  while (text.size() <= pto::limits::fileBytes) {
    Expected<size_t> count = sys::fs::readNativeFile(file, chunk);
    if (!count)
      return count.takeError();
    if (*count == 0)
      return pto::dropByteOrderMark(MemoryBuffer::getMemBufferCopy(text, name));
    text.append(chunk.data(), *count);
  }
  return createStringError("the file is larger than " + Twine(pto::limits::fileBytes >> 20) + " MiB");
}

Expected<std::unique_ptr<MemoryBuffer>> pto::readKernelFile(StringRef path) {
  bool isStandardInput = path == "-";
  StringRef name = isStandardInput ? "<stdin>" : path;
  Expected<sys::fs::file_t> file =
      isStandardInput ? sys::fs::getStdinHandle() : sys::fs::openNativeFileForRead(path);
  if (!file)
    return createFileError(name, file.takeError());
  Expected<std::unique_ptr<MemoryBuffer>> buffer = readUpToLimit(*file, name);
  if (!isStandardInput)
    std::ignore = sys::fs::closeFile(*file);
  if (!buffer)
    return createFileError(name, buffer.takeError());
  return buffer;
}

std::unique_ptr<MemoryBuffer> pto::dropByteOrderMark(std::unique_ptr<MemoryBuffer> buffer) {
  StringRef text = buffer->getBuffer();
  if (text.consume_front("\xEF\xBB\xBF"))
    return MemoryBuffer::getMemBufferCopy(text, buffer->getBufferIdentifier());
  return buffer;
}
