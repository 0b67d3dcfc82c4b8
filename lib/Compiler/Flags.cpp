#include "pto/Compiler/Flags.h"

#include "llvm/Support/Error.h"

namespace cl = llvm::cl;
using namespace pto;

CodeFlags::CodeFlags(cl::OptionCategory &category)
    : cannVersion("cann-output-version", cl::desc("The CANN release to write for (default 9.0.0)"),
                  cl::value_desc("9.0.0|9.0.0-beta.1|..."), cl::cat(category)),
      vciBase("vci-base", cl::desc("How a vci's base reaches the instruction"), vciBaseValues(),
              cl::cat(category)),
      noOptimize("O0", cl::desc("Do not optimise"), cl::cat(category)),
      softPostUpdate("enable-vpto-soft-postupdate",
                     cl::desc("Let loops advance pointers in their loads and stores"), cl::cat(category)),
      insertBarriers("enable-vecscope-mem-bar",
                     cl::desc("Order the accesses in a scope that may share bytes; =false adds no mem_bar"),
                     cl::init(true), cl::cat(category)),
      vmiRemarks("vmi-remarks", cl::desc("Say where a logical vector had to be shuffled, and why"),
                 cl::cat(category)),
      vmiPrintLayouts("vmi-print-layouts", cl::desc("Give the layout of each logical vector"),
                      cl::cat(category)),
      vmiPoisonPadding("vmi-poison-padding", cl::desc("For testing: fill unused lanes with junk"), cl::Hidden,
                       cl::cat(category)),
      vmiLayouts("vmi-layouts", cl::desc("For testing: how to choose layouts"), cl::Hidden, cl::cat(category),
                 cl::values(clEnumValN(LayoutChoice::Best, "best", "The cheapest"),
                            clEnumValN(LayoutChoice::Plain, "plain", "Each op's first"),
                            clEnumValN(LayoutChoice::Random, "random", "Any"))),
      level("pto-level", cl::desc("Who gives tiles their addresses"), cl::cat(category),
            cl::values(clEnumValN(Level::One, "level1", "As level2"),
                       clEnumValN(Level::Two, "level2", "The compiler (default)"),
                       clEnumValN(Level::Three, "level3", "The source"))),
      insertSync("enable-insert-sync", cl::ValueOptional,
                 cl::desc("Order the pipes of physical ops too, not only of tile ops; =false orders nothing"),
                 cl::cat(category)),
      syncWithLocks("enable-bufid_sync", cl::ReallyHidden),
      syncWithSolver("enable-graph-sync-solver", cl::ReallyHidden),
      syncWithBarriers("enable-inject-barrier-all-sync", cl::ReallyHidden),
      fuseTileOps("enable-op-fusion", cl::desc("Let neighbouring tile ops share their loops (default)"),
                  cl::init(true), cl::cat(category)),
      printPlan("print-memory-plan", cl::desc("Say where each tile was placed"), cl::cat(category)) {}

llvm::Expected<CompileOptions> CodeFlags::read() const {
  std::optional<CannVersion> cann = cannVersion.empty() ? CannVersion() : CannVersion::parse(cannVersion);
  if (!cann)
    return llvm::createStringError("'" + cannVersion +
                                   "' is not a CANN version such as 9.0.0 or 9.0.0-beta.1");
  std::optional<bool> synchronizes;
  if (syncWithLocks || syncWithSolver || syncWithBarriers)
    synchronizes = true;
  else if (insertSync != cl::BOU_UNSET)
    synchronizes = insertSync == cl::BOU_TRUE;
  return CompileOptions{.cann = *cann,
                        .vciBase = vciBase,
                        .vmi = {vmiRemarks, vmiPrintLayouts, vmiLayouts, vmiPoisonPadding},
                        .optimize = !noOptimize,
                        .softPostUpdate = softPostUpdate,
                        .insertBarriers = insertBarriers,
                        .level = level,
                        .insertSync = synchronizes,
                        .fuseTileOps = fuseTileOps,
                        .printPlan = printPlan};
}
