#pragma once

#include <string>
#include <vector>

namespace pto {

/// A call of a SIMT function, by the symbols that the IR has.
struct SimtLaunch {
  std::string caller, callee;
  bool calleeHasAssembly = false;
};

/// The HIVM IR for one kind of core.
struct HIVMModule {
  bool isCube = false;
  std::string text;
  /// Listed only for a device object.
  std::vector<SimtLaunch> launches;
};

} // namespace pto
