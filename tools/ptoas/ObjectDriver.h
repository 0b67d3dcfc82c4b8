#pragma once

#include "pto/Compiler/Flags.h"
#include "pto/Toolchain/DeviceObject.h"

namespace pto {

/// The flags and steps of ptoas that only a device object needs.
class ObjectDriver {
public:
  explicit ObjectDriver(llvm::cl::OptionCategory &category);

  bool onlyPrints() const { return printOnly; }
  /// Finds CANN, and sets `options` to compile for it.
  llvm::Expected<Toolchain> prepare(CompileOptions &options, bool detectVersion) const;
  llvm::Error write(const Toolchain &toolchain, const CompileResult &program, llvm::StringRef output) const;

private:
  llvm::cl::opt<bool> printOnly, scheduleVectors, simtFastMath;
  ChoiceOption<AutoSync> autoSync;
  ChoiceOption<SimtSizeFix> simtSizes;
};

} // namespace pto
