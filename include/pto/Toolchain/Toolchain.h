#pragma once

#include "pto/Toolchain/CannVersion.h"
#include "llvm/Support/Error.h"

namespace pto {

/// An installation of CANN.
class Toolchain {
public:
  /// The one that ASCEND_HOME_PATH names.
  static llvm::Expected<Toolchain> fromEnvironment();

  /// Fails if one of the programs is missing.
  llvm::Error checkInstalled() const;
  /// Empty if no file states the version.
  llvm::Expected<std::optional<CannVersion>> readVersion() const;

  std::string deviceCompiler() const { return home + "/bin/bisheng"; }
  std::string linker() const;
  std::string hostCompiler() const { return home + "/tools/bisheng_compiler/bin/bisheng"; }
  std::string resourceFolder() const { return home + "/tools/bisheng_compiler/lib/clang/15.0.5"; }

private:
  explicit Toolchain(std::string home) : home(std::move(home)) {}

  std::string home;
};

} // namespace pto
