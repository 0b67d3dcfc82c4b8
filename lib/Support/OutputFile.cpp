#include "pto/Support/OutputFile.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Signals.h"

using namespace llvm;

/// A stream that is destroyed with its error unread aborts the process, which llvm::writeToOutput lets
/// happen.
static std::error_code writeAndFlush(raw_fd_ostream &stream, function_ref<void(raw_ostream &)> write,
                                     bool close = false) {
  write(stream);
  close ? stream.close() : stream.flush();
  std::error_code error = stream.error();
  stream.clear_error();
  return error;
}

/// As /dev/stdout is. If the shell has sent that to a file, replacing the file would lose what it holds.
static bool namesStandardOutput(StringRef path) {
  sys::fs::file_status named, standard;
  return !sys::fs::status(path, named) && !sys::fs::status(sys::fs::getStdoutHandle(), standard) &&
         sys::fs::equivalent(named, standard);
}

static Error replaceFile(StringRef path, function_ref<void(raw_ostream &)> write) {
  if (namesStandardOutput(path))
    path = "-";
  // A device or a pipe cannot be renamed over.
  if (bool isSpecial = false; path == "-" || (!sys::fs::is_other(path, isSpecial) && isSpecial)) {
    std::error_code error;
    raw_fd_ostream stream(path, error);
    return errorCodeToError(error ? error : writeAndFlush(stream, write));
  }
  SmallString<256> target;
  if (sys::fs::real_path(path, target))
    target = path;
  // Not sys::fs::TempFile, which would replace each % in the name of the user's folder.
  SmallString<256> temporary = sys::path::parent_path(target);
  sys::path::append(temporary, "ptoas-" + utohexstr(sys::Process::GetRandomNumber()) + ".tmp");
  sys::RemoveFileOnSignal(temporary);
  auto forget = make_scope_exit([&] { sys::DontRemoveFileOnSignal(temporary); });
  std::error_code error;
  raw_fd_ostream stream(temporary, error, sys::fs::CD_CreateNew);
  if (error)
    return errorCodeToError(error);
  if (ErrorOr<sys::fs::perms> permissions = sys::fs::getPermissions(target))
    std::ignore = sys::fs::setPermissions(temporary, *permissions);
  // A network file system may report a full disk only when the file is closed.
  error = writeAndFlush(stream, write, /*close=*/true);
  if (!error)
    error = sys::fs::rename(temporary, target);
  if (error)
    std::ignore = sys::fs::remove(temporary);
  return errorCodeToError(error);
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
