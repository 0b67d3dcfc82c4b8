#include "Workspace.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

#include <atomic>
#include <unistd.h>

using namespace llvm;
using namespace pto;

static std::atomic<int> heldSignal = 0;
static std::atomic<pid_t> runningProgram = 0;

static void passSignalOn() {
  if (pid_t program = runningProgram; program && heldSignal)
    kill(program, heldSignal);
}

static void printWord(raw_ostream &stream, StringRef word) {
  if (all_of(word, [](char letter) { return isAlnum(letter) || StringRef("-_=+./").contains(letter); }))
    stream << word;
  else
    stream << "'" << join(split(word, '\''), "'\\''") << "'";
}

void ToolCommand::print(raw_ostream &stream) const {
  interleave(words, stream, [&](StringRef word) { printWord(stream, word); }, " ");
  if (!input.empty())
    printWord(stream << " < ", input);
}

Workspace::Workspace() {
  struct sigaction hold = {};
  hold.sa_flags = SA_RESTART;
  hold.sa_handler = [](int number) {
    heldSignal = number;
    passSignalOn();
  };
  for (int number : {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM, SIGXCPU, SIGXFSZ}) {
    struct sigaction earlier = {};
    sigaction(number, nullptr, &earlier);
    if (earlier.sa_handler != SIG_IGN && sigaction(number, &hold, nullptr) == 0)
      earlierActions.emplace_back(number, earlier);
  }
}

Workspace::~Workspace() {
  if (!path.empty())
    std::ignore = sys::fs::remove_directories(path);
  for (const auto &[number, action] : earlierActions)
    sigaction(number, &action, nullptr);
  if (int number = heldSignal.exchange(0))
    raise(number);
}

std::string Workspace::folderPattern() {
  SmallString<128> parent;
  sys::path::system_temp_directory(/*erasedOnReboot=*/true, parent);
  sys::path::append(parent, "ptoas-XXXXXX");
  return std::string(parent);
}

Error Workspace::create() {
  std::string made = folderPattern();
  // Unlike LLVM's createUniqueDirectory, this keeps other users out, and takes a % in TMPDIR as it is.
  if (!mkdtemp(made.data()))
    return createStringError("cannot make the temporary folder '" + made +
                             "': " + errnoAsErrorCode().message());
  path = made;
  return Error::success();
}

Error Workspace::run(const ToolCommand &command, raw_ostream &messages) {
  StringRef program = command.words.front();
  std::string log = command.output + ".log", problem;
  // An empty name is /dev/null.
  std::optional<StringRef> streams[] = {command.input, log, log};
  // The program's own temporary files go when the folder does, however it ends.
  std::string scratch = "TMPDIR=" + path;
  SmallVector<StringRef> environment{scratch};
  for (char **entry = environ; *entry; ++entry)
    if (!StringRef(*entry).starts_with("TMPDIR="))
      environment.emplace_back(*entry);
  sys::ProcessInfo process =
      sys::ExecuteNoWait(program, SmallVector<StringRef>(command.words.begin(), command.words.end()),
                         ArrayRef(environment), streams, 0, &problem);
  if (process.Pid == sys::ProcessInfo::InvalidPid)
    return createStringError("cannot run '" + program + "': " + problem);
  runningProgram = process.Pid;
  passSignalOn();
  int status = sys::Wait(process, std::nullopt, &problem).ReturnCode;
  runningProgram = 0;

  if (ErrorOr<std::unique_ptr<MemoryBuffer>> printed = MemoryBuffer::getFile(log))
    messages << (*printed)->getBuffer();
  if (heldSignal)
    return createStringError("interrupted");
  if (status != 0)
    return createStringError("'" + program +
                             "' failed: " + (problem.empty() ? "exit status " + itostr(status) : problem) +
                             "; -### shows the command");
  if (uint64_t size = 0; sys::fs::file_size(command.output, size) || size == 0)
    return createStringError("'" + program + "' reported success, but wrote no object");
  return Error::success();
}
