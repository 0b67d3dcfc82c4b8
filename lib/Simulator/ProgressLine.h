// A line on the terminal that says how far a long run has come.
#pragma once

#include "pto/Simulator/Simulator.h"
#include "llvm/Support/FormatVariadic.h"

#include <chrono>

namespace pto::sim {

class ProgressLine {
public:
  void update(const Progress &progress, unsigned blocks) {
    isShown =
        std::chrono::steady_clock::now() - start > std::chrono::seconds(1) && llvm::errs().is_displayed();
    if (isShown)
      llvm::errs() << llvm::formatv("\r{0} of {1} blocks, {2:N} steps", progress.finishedBlocks, blocks,
                                    progress.steps);
  }
  void erase() {
    if (std::exchange(isShown, false))
      llvm::errs() << "\r\033[K";
  }

private:
  const std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
  bool isShown = false;
};

} // namespace pto::sim
