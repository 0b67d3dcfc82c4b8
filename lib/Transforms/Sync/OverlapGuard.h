// A caller may pass one tensor twice, or two that overlap. Ordering every kernel for that would stop each
// load from running beside the store before it, so such order is put under a condition that the kernel works
// out when it starts.
#pragma once

#include "Steps.h"
#include "pto/Dialect/Core/ScalarBuilder.h"

namespace pto::sync {

class OverlapGuard {
public:
  explicit OverlapGuard(Kernel &kernel) : kernel(kernel) {}

  /// Builds `body` so that it runs only if an argument that the kernel writes overlaps another.
  void guard(ScalarBuilder &builder, llvm::function_ref<void()> body);

  /// Builds the condition, once all guards are in place.
  void finish();

private:
  Kernel &kernel;
  /// Stands for the condition until `finish`.
  mlir::Operation *placeholder = nullptr;
};

} // namespace pto::sync
