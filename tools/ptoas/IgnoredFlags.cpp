// PTOAS's flags for passes that have no counterpart here. Build scripts pass them for every file.
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/WithColor.h"

using namespace llvm;

namespace {

constexpr const char *forTiles = "it is for tile-level ops";
constexpr const char *forLayouts = "the search for layouts needs no bound";

struct IgnoredFlag : cl::opt<std::string> {
  IgnoredFlag(const char *name, const char *reason, cl::ValueExpected value = cl::ValueOptional)
      : opt(StringRef(name), value, cl::ReallyHidden) {
    setCallback([=](const std::string &) {
      WithColor::warning(errs(), "ptoas") << "--" << name << " has no effect: " << reason << "\n";
    });
  }
};

IgnoredFlag ignoredFlags[] = {
    {"disable-infer-layout", forTiles},
    {"enable-bufid_sync", forTiles},
    {"enable-graph-sync-solver", forTiles},
    {"enable-inject-barrier-all-sync", forTiles},
    {"enable-op-fusion", forTiles},
    {"enable-shape-inference", forTiles},
    {"enable-tile-op-expand", forTiles},
    {"enable-unroll-after-loop-fusion", forTiles},
    {"mlir-disable-threading", "a compile uses one thread"},
    {"plan-memory-impl", forTiles, cl::ValueRequired},
    {"plan-memory-order-by-size", forTiles},
    {"vmi-layout-max-frontier-entries", forLayouts, cl::ValueRequired},
    {"vmi-layout-max-transitions", forLayouts, cl::ValueRequired},
    {"vpto-lowering-strategy", forTiles, cl::ValueRequired},
    {"vpto-scheduler", "code is scheduled unless -O0 is given", cl::ValueRequired},
};

} // namespace
