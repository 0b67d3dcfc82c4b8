// Assigns layouts to logical vectors and replaces `pto.vmi` ops with physical ones.
#pragma once

#include <cstdint>
#include <memory>

namespace mlir {
class Pass;
} // namespace mlir

namespace pto {

/// Any choice gives the same results. The last two exist to test that.
enum class LayoutChoice : uint8_t { Best, Plain, Random };

struct LowerVMIOptions {
  /// Says where a shuffle was added, and why.
  bool remarks = false;
  /// Gives each value's layout in a remark.
  bool printLayouts = false;
  LayoutChoice layouts = LayoutChoice::Best;
  /// Fills padding with junk after every op, so that a test notices if it is read.
  bool poisonPadding = false;
};

/// Expects calls to be inlined, control flow to be structured, and vector code to be in `pto.vecscope`.
std::unique_ptr<mlir::Pass> createLowerVMI(const LowerVMIOptions &options = {});

} // namespace pto
