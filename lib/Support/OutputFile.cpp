#include "pto/Support/OutputFile.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

/// A stream that is destroyed with its error unread aborts the process, which llvm::writeToOutput lets
/// happen.
static std::error_code writeAndFlush(raw_fd_ostream &stream, function_ref<void(raw_ostream &)> write) {
  write(stream);
  stream.flush();
  std::error_code error = stream.error();
  stream.clear_error();
  return error;
}

static Error replaceFile(StringRef path, function_ref<void(raw_ostream &)> write) {
  // A device or a pipe cannot be renamed over.
  if (bool isSpecial = false; path == "-" || (!sys::fs::is_other(path, isSpecial) && isSpecial)) {
    std::error_code error;
    raw_fd_ostream stream(path, error);
    return errorCodeToError(error ? error : writeAndFlush(stream, write));
  }
  SmallString<256> target;
  if (sys::fs::real_path(path, target))
    target = path;
  Expected<sys::fs::TempFile> temporary = sys::fs::TempFile::create(target + ".%%%%%%.tmp");
  if (!temporary)
    return temporary.takeError();
  raw_fd_ostream stream(temporary->FD, /*shouldClose=*/false);
  if (std::error_code error = writeAndFlush(stream, write))
    return joinErrors(errorCodeToError(error), temporary->discard());
  return temporary->keep(target);
}

Error pto::writeOutputFile(StringRef path, function_ref<void(raw_ostream &)> write) {
  Error error = replaceFile(path, write);
  return error ? createFileError(path, std::move(error)) : Error::success();
}

Error pto::checkOutputFolder(StringRef path) {
  StringRef folder = sys::path::parent_path(path);
  if (!folder.empty() && !sys::fs::is_directory(folder))
    return createStringError("cannot write '" + path + "': there is no folder '" + folder + "'");
  return Error::success();
}
