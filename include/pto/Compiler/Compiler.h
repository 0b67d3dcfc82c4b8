// The one pipeline, shared by the commands and by Python.
#pragma once

#include "pto/Conversion/VMIToPhysical.h"
#include "pto/Toolchain/CannVersion.h"
#include "pto/Toolchain/HIVMModule.h"
#include "pto/Transforms/Bisheng/VciBase.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

#include <string>
#include <vector>

namespace mlir {
class DialectRegistry;
} // namespace mlir

namespace pto {

/// How far to take a program: not through any stage, through all of them, or on through the printer.
enum class Output { ParsedIR, LoweredIR, TargetCode };

/// At level 3 the source gives each tile its address. At the others the planner does.
enum class Level { Two, One, Three };

struct CompileOptions {
  Output output = Output::TargetCode;
  /// Fill CompileResult::ir for Output::TargetCode too.
  bool keepPhysicalIR = false;
  /// Give the host stub and the SIMT launches too.
  bool forDeviceObject = false;
  /// Where these are empty, the module's pto.target_arch and pto.backend decide.
  std::string arch, backend = "vpto";
  CannVersion cann;
  VciBase vciBase = VciBase::ScalarRegister;
  LowerVMIOptions vmi;
  bool optimize = true;
  bool softPostUpdate = false;
  bool insertBarriers = true;
  Level level = Level::Two;
  /// Whether to order pipes with flags. By default that is done for tile ops, and if true for physical ops
  /// too.
  std::optional<bool> insertSync;
  /// Let neighbouring tile ops share their loops.
  bool fuseTileOps = true;
  /// Say where the planner put each tile.
  bool printPlan = false;
  /// Give the HIVM IR a line table, so that the simulator can point into the source.
  bool lineInfo = false;
  /// Say where a cap keeps a pass from doing its best.
  bool capRemarks = false;
  /// Verify the IR after every pass.
  bool verifyEach = false;
  /// Obey MLIR's --mlir-print-ir-* and --mlir-timing flags, which the command must have registered.
  bool useMLIRFlags = false;
  /// Skip freeing the IR, for a process that is about to exit.
  bool leakMemory = false;
};

struct CompileResult {
  bool succeeded = false;
  /// Errors, warnings and remarks, each as `file:line:col: error: ...` with its source line.
  std::string diagnostics;
  /// The pto dialect's text, for Output::ParsedIR or Output::LoweredIR.
  std::string ir;
  /// Vector first, then cube.
  std::vector<HIVMModule> modules;
  std::string hostStub;
  /// All that the emitc back end gives; empty for the other.
  std::string cpp;

  /// All modules as one file.
  std::string hivmText() const;
};

/// Refuse a target that ptoas does not have. The attributes and the command's flags share these.
llvm::Error checkTargetArch(llvm::StringRef arch);
llvm::Error checkBackend(llvm::StringRef backend);

/// Compiles text or MLIR bytecode. Safe to call from several threads at once.
CompileResult compile(std::unique_ptr<llvm::MemoryBuffer> source, const CompileOptions &options);

/// The release and a digest of the compiler's sources, so that it changes whenever the code does.
llvm::StringRef version();

/// The dialects that a source may use. Each is loaded only when a file needs it.
void registerSourceDialects(mlir::DialectRegistry &registry);

/// Makes each pass known by its name to flags that are defined after this.
void registerPasses();

} // namespace pto
