#include "pto/Compiler/Compiler.h"

llvm::StringRef pto::version() {
  return
#include "Version.inc"
      ;
}
