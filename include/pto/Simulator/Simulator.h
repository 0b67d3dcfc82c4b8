// Runs HIVM IR on the host's CPU. docs/reference/pto-sim.md describes the machine that it models.
#pragma once

#include "pto/Simulator/Debug.h"
#include "pto/Simulator/Numbers.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

namespace pto::sim {

struct Code;
struct Profile;
struct Trace;

/// The source position from the IR's debug information, or else the line of the IR itself.
struct Location {
  std::string file;
  unsigned line = 0;
  unsigned column = 0;

  std::string str() const;
};

struct Parameter {
  bool isPointer = false;
  /// Of a number. Integers are signless in the IR, and are listed as signed.
  Element type = Element::S64;
  unsigned bits = 64;
  /// Empty unless the IR has a line table.
  std::string name;
};

struct Kernel {
  /// The source name, without `_mix_aiv` or `_mix_aic`.
  std::string name;
  std::vector<Parameter> parameters;
};

/// Global memory. The caller owns the bytes, and the kernel works on them in place.
struct Buffer {
  std::string name;
  llvm::MutableArrayRef<std::byte> bytes;
  bool readOnly = false;
};

struct BufferArgument {
  /// Into `RunOptions::buffers`.
  size_t index = 0;
  /// The byte that the pointer points at. Views of one array are offsets into one buffer.
  uint64_t offset = 0;
};

using Argument = std::variant<BufferArgument, int64_t, uint64_t, double>;

struct Progress {
  unsigned finishedBlocks = 0;
  uint64_t steps = 0;
};

struct RunOptions {
  /// May be empty if the program has one kernel.
  std::string kernel;
  /// The blocks of all ranks. Each rank is a device that runs the kernel in an equal share of them.
  unsigned blocks = 1;
  unsigned ranks = 1;
  std::vector<Buffer> buffers;
  /// Those of rank 0, then those of rank 1, and so on.
  std::vector<Argument> arguments;
  /// Makes the known faults of the toolchain and the device happen, as well as reporting them.
  bool modelFaults = false;
  /// Looks for races, never-written data, cache mistakes and flags left set.
  bool check = true;
  /// Kinds of finding to leave out.
  std::vector<std::string> ignored;
  /// Lets the kernel also reach a buffer by the address that it has on the host, as in a table of pointers.
  bool followsHostAddresses = false;
  /// Varies how cores interleave. 0 runs each core for as long as it can.
  uint64_t seed = 0;
  /// The most instructions that one core may run; 0 for no limit.
  uint64_t maxSteps = 0;
  /// Host threads for the blocks; 0 for one per CPU.
  unsigned threads = 0;
  /// Fills in the cycles of `Statistics`, as the next two also do.
  bool estimateCycles = false;
  /// Fill in the result's members of these names. All blocks then run on one host thread.
  bool profile = false, trace = false;
  /// Called on the caller's thread many times a second. Returning false cancels the run.
  std::function<bool(const Progress &)> poll;
  DebugOptions debug;
};

/// The kinds of finding after which a run can go on.
llvm::ArrayRef<llvm::StringRef> findingKinds();

struct Note {
  Location location;
  std::string message;
};

/// A mistake in the kernel. It is listed once, for the first time that it happened in the lowest block.
struct Finding {
  /// A stable short name, such as "out-of-bounds".
  std::string kind;
  std::string message;
  Location location;
  std::string kernel;
  /// Such as "block 3, vector core 1".
  std::string core;
  uint64_t count = 1;
  std::vector<Note> notes;

  /// Lines in the manner of a compiler's diagnostic, each ending in a newline.
  std::string str() const;
};

struct Statistics {
  /// How often each intrinsic ran, over all cores, by full name.
  std::map<std::string, uint64_t> intrinsics;
  uint64_t steps = 0;
  /// An estimate for all vector scopes, summed over all cores.
  std::optional<uint64_t> vectorCycles;
  /// An estimate of the time from the start of the first block to the end of the last.
  std::optional<uint64_t> kernelCycles;
  /// How long each pipe works on the core where it works longest, by the pipe's name.
  std::map<std::string, uint64_t> pipeCycles;
};

struct RunResult {
  std::vector<Finding> findings;
  /// Why the kernel did not reach its end: "deadlock", "trap", "step-limit", "cancelled" and the like.
  std::optional<Finding> failure;
  Statistics statistics;
  /// See Profile.h and Trace.h. Null unless the options ask for them.
  std::shared_ptr<const Profile> profile;
  std::shared_ptr<const Trace> trace;
  DebugOutput debug;
};

/// Decoded IR. It is immutable, so several threads may run it at once.
class Program {
public:
  /// `text` is one module, or several that each start with "; ModuleID". Errors name `fileName` and a line.
  static llvm::Expected<Program> load(llvm::StringRef text, llvm::StringRef fileName);

  llvm::ArrayRef<Kernel> kernels() const;
  /// The only kernel, if `name` is empty.
  llvm::Expected<const Kernel &> findKernel(llvm::StringRef name) const;

  /// The address that a kernel sees, for a table of pointers.
  uint64_t addressOf(BufferArgument place) const;

  /// Fails if the options do not fit the kernel. What goes wrong while it runs is in the result.
  llvm::Expected<RunResult> run(const RunOptions &options) const;

private:
  explicit Program(std::shared_ptr<const Code> code) : code(std::move(code)) {}

  std::shared_ptr<const Code> code;
};

} // namespace pto::sim
