// The flags that ask for estimates, and the files that hold them.
#pragma once

#include "pto/Simulator/Simulator.h"
#include "llvm/Support/CommandLine.h"

namespace pto::sim {

llvm::cl::OptionCategory &registerProfileFlags();
std::vector<std::string> profileOutputPaths();

class ProfileRequest {
public:
  /// Makes `options` gather what the flags ask for.
  static llvm::Expected<ProfileRequest> read(RunOptions &options);
  llvm::Error write(const RunResult &result) const;

private:
  llvm::Error writeProfile(const Profile &profile) const;

  /// The JSON of an earlier run, or nothing.
  std::string baseline;
};

} // namespace pto::sim
