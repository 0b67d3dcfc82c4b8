// PTOAS's flags for passes that have no counterpart here. Build scripts pass them for every file.
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/WithColor.h"

using namespace llvm;

namespace {

/// These choose among PTOAS's ways to do a job that we always do, so there is nothing to warn of.
constexpr const char *alwaysDone = nullptr;
constexpr const char *forSeam = "--mlir-print-ir-after=pto-insert-sync shows the tile ops with their flags";
constexpr const char *forLayouts = "the search for layouts needs no bound";

struct IgnoredFlag : cl::opt<std::string> {
  IgnoredFlag(const char *name, const char *reason, cl::ValueExpected value = cl::ValueOptional)
      : opt(StringRef(name), value, cl::ReallyHidden) {
    if (reason)
      setCallback([=](const std::string &) {
        WithColor::warning(errs(), "ptoas") << "--" << name << " has no effect: " << reason << "\n";
      });
  }
};

IgnoredFlag ignoredFlags[] = {
    {"disable-infer-layout", alwaysDone},
    {"dump-vfsim-unroll-test", "pto-sim --profile gives the estimated cycles"},
    {"emit-addptr-trace", "the C++ shows each pointer's offset where it is used"},
    {"enable-shape-inference", alwaysDone},
    {"enable-tile-op-expand", alwaysDone},
    {"enable-unroll-after-loop-fusion", alwaysDone},
    {"enable-bufid-sync-debug", "--emit-vpto shows the flags that were added"},
    {"enable-vexpdif-fusion", alwaysDone},
    {"enable-vfsim-costmodel-optimization", alwaysDone},
    {"graph-sync-solver-event-id-max", "all eight event ids are used", cl::ValueRequired},
    {"plan-memory-impl", alwaysDone, cl::ValueRequired},
    {"plan-memory-order-by-size", alwaysDone},
    {"pto-print-seam-ir", forSeam},
    {"pto-seam-ir-file", forSeam, cl::ValueRequired},
    {"mlir-disable-threading", "a compile uses one thread"},
    {"vmi-layout-max-frontier-entries", forLayouts, cl::ValueRequired},
    {"vmi-layout-max-transitions", forLayouts, cl::ValueRequired},
    {"vpto-lowering-strategy", alwaysDone, cl::ValueRequired},
    {"vpto-scheduler", "code is scheduled unless -O0 is given", cl::ValueRequired},
};

} // namespace
