// From HIVM IR to a fat object: a host object that holds the device code and has a symbol for each kernel.
#pragma once

#include "pto/Toolchain/SimtSizes.h"
#include "pto/Toolchain/Toolchain.h"

namespace pto {

/// The modes of Bisheng's -cce-vf-auto-sync.
enum class AutoSync { Default, Off, Fused, Global };

struct BishengOptions {
  AutoSync autoSync = AutoSync::Default;
  /// Let Bisheng reorder vector instructions.
  bool scheduleVectors = false;
  bool simtFastMath = false;
  SimtSizeFix simtSizes = SimtSizeFix::Auto;
};

struct DeviceObjectJob {
  Toolchain toolchain;
  BishengOptions options;
  llvm::ArrayRef<HIVMModule> modules;
  llvm::StringRef hostStub;

  /// Gives the object's bytes. What CANN's programs print goes to `messages`.
  llvm::Expected<std::string> run(llvm::raw_ostream &messages) const;
  /// The commands of `run`, one a line.
  void printCommands(llvm::raw_ostream &stream) const;
};

} // namespace pto
