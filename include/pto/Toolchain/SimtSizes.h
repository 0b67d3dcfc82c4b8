// The VF_SIMT instruction says how long the function that it launches is. Bisheng cannot measure one that has
// inline assembly, which is how threads keep registers, and writes 0xFFFF. The core then fetches far beyond
// the function, and a kernel that is later loaded there runs those stale bytes.
#pragma once

#include "pto/Toolchain/HIVMModule.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace llvm {
class Module;
}

namespace pto {

enum class SimtSizeFix { Auto, Off, Verify };

std::vector<SimtLaunch> findSimtLaunches(const llvm::Module &module);

/// Checks each launch in the ELF file `object` against `launches` and the callee's symbol. With `repair`, it
/// puts the symbol's size in place of Bisheng's 0xFFFF.
llvm::Error checkSimtSizes(llvm::MutableArrayRef<char> object, llvm::ArrayRef<SimtLaunch> launches,
                           bool repair);

} // namespace pto
