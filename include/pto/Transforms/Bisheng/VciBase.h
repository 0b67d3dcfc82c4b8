#pragma once

#include "llvm/Support/CommandLine.h"

namespace pto {

/// How the base of a `vci` reaches the instruction.
enum class VciBase { ScalarRegister, Vadds, Immediate };

inline llvm::cl::ValuesClass vciBaseValues() {
  return llvm::cl::values(
      clEnumValN(VciBase::ScalarRegister, "sreg",
                 "a constant base goes through a stack slot, and any other is added to vci(0) (default)"),
      clEnumValN(VciBase::Vadds, "vadds", "vci(0), then add the base"),
      clEnumValN(VciBase::Immediate, "immediate",
                 "as written; only for a toolchain that keeps immediate bases"));
}

} // namespace pto
