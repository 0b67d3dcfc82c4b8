#pragma once

#include "pto/Compiler/Compiler.h"
#include "pto/Support/ChoiceOption.h"

namespace pto {

/// The flags that steer code generation, for every command that compiles.
class CodeFlags {
public:
  explicit CodeFlags(llvm::cl::OptionCategory &category);

  /// The default options, as changed by these flags.
  llvm::Expected<CompileOptions> read() const;
  bool namesCannVersion() const { return !cannVersion.empty(); }

private:
  llvm::cl::opt<std::string> cannVersion;
  ChoiceOption<VciBase> vciBase;
  llvm::cl::opt<bool> noOptimize, softPostUpdate, insertBarriers, vmiRemarks, vmiPrintLayouts,
      vmiPoisonPadding;
  ChoiceOption<LayoutChoice> vmiLayouts;
  ChoiceOption<Level> level;
  llvm::cl::opt<llvm::cl::boolOrDefault> insertSync;
  /// PTOAS's names for its other ways to synchronise. We have one.
  llvm::cl::opt<bool> syncWithLocks, syncWithSolver, syncWithBarriers;
  llvm::cl::opt<bool> fuseTileOps, printPlan;
};

} // namespace pto
