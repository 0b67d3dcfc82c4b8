// Where the cycles of a run go. docs/reference/cycle-model.md explains the estimates.
#pragma once

#include "pto/Simulator/Trace.h"
#include "pto/Toolchain/SourceMetadata.h"

namespace pto::sim {

/// Unless a member says otherwise, its cycles are sums over all cores. In each list the costliest come first.
struct Profile {
  /// The instructions of one source line on one pipe.
  struct Line {
    Location location;
    std::string pipe;
    std::vector<std::string> mnemonics;
    uint64_t instructions = 0, cycles = 0;
    bool isInScope = false, isCalibrated = false;
  };

  struct Scope {
    Location location;
    uint64_t runs = 0, cycles = 0, instructions = 0;
    /// Such as "compute ports" or "dependent instructions".
    std::string bound;
    /// The resource that is in use for the most cycles, and for how many.
    std::string busiest;
    uint64_t busyCycles = 0;
    /// The longest chain in one run of instructions that each need the one before, by line, in order.
    std::vector<Line> chain;
  };

  /// A pipe stands idle at `location` until `otherPipe` has done the work at `otherLocation`.
  struct Wait {
    Location location, otherLocation;
    std::string pipe, otherPipe;
    uint64_t count = 0, cycles = 0;
  };

  struct Transfer {
    std::string from, to;
    uint64_t bytes = 0;
  };

  /// The arithmetic of the cube or of the vector unit, and the most that the cores in use can do in a cycle.
  struct Arithmetic {
    std::string unit;
    uint64_t operations = 0;
    double peakPerCycle = 0;
  };

  std::string kernel;
  unsigned blocks = 0;
  /// As in `Statistics`.
  uint64_t kernelCycles = 0;
  std::vector<std::pair<std::string, uint64_t>> pipeCycles;
  std::vector<Scope> scopes;
  /// A line of `callers` has the cycles of all that it calls.
  std::vector<Line> lines, callers;
  std::vector<Wait> waits;
  std::vector<Transfer> transfers;
  uint64_t globalBytes = 0;
  double peakGlobalBytesPerCycle = 0;
  std::vector<Arithmetic> arithmetic;
  /// Each with the first line that names it.
  std::vector<std::pair<NamedBuffer, Location>> buffers;
  /// Of block 0.
  Trace timeline;

  /// The pipe that limits the kernel, or "waits" if none is busy enough.
  llvm::StringRef bound() const;

  void print(llvm::raw_ostream &out) const;
  /// `readSource` gives the text of a file that a location names, or nothing.
  std::string toJSON(llvm::function_ref<std::string(llvm::StringRef)> readSource) const;
};

double microsecondsOf(uint64_t cycles);

// These take the JSON of a profile, and that of an earlier run.
llvm::Expected<std::string> compareProfiles(llvm::StringRef profile, llvm::StringRef baseline);
/// One HTML page that needs no other file. `baseline` may be empty.
llvm::Expected<std::string> makeProfilePage(llvm::StringRef profile, llvm::StringRef baseline);

} // namespace pto::sim
