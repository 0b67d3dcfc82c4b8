#pragma once

#include "llvm/Support/Error.h"

#include <csignal>
#include <vector>

namespace pto {

/// One run of a program. No shell sees it.
struct ToolCommand {
  /// The program first.
  std::vector<std::string> words;
  /// The file for standard input, if any.
  std::string input;
  /// The file that the program must make.
  std::string output;

  /// As a shell would need it.
  void print(llvm::raw_ostream &stream) const;
};

/// A temporary folder and the programs that run in it; a process has one at a time. A signal that would end
/// the process is passed on to the running program, and takes effect once the folder is gone.
class Workspace {
public:
  Workspace();
  ~Workspace();
  Workspace(const Workspace &) = delete;
  Workspace &operator=(const Workspace &) = delete;

  /// The folder's path, with XXXXXX for the part that `create` chooses.
  static std::string folderPattern();
  llvm::Error create();
  llvm::StringRef folder() const { return path; }
  /// Copies all that the program prints to `messages`.
  llvm::Error run(const ToolCommand &command, llvm::raw_ostream &messages);

private:
  std::string path;
  std::vector<std::pair<int, struct sigaction>> earlierActions;
};

} // namespace pto
