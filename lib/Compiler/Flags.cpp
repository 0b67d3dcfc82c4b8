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
                     cl::desc("Add a mem_bar wherever a load in a scope may follow a store of its bytes"),
                     cl::cat(category)),
      vmiRemarks("vmi-remarks", cl::desc("Say where a logical vector had to be shuffled, and why"),
                 cl::cat(category)),
      vmiPrintLayouts("vmi-print-layouts", cl::desc("Give the layout of each logical vector"),
                      cl::cat(category)),
      vmiPoisonPadding("vmi-poison-padding", cl::desc("For testing: fill unused lanes with junk"), cl::Hidden,
                       cl::cat(category)),
      vmiLayouts("vmi-layouts", cl::desc("For testing: how to choose layouts"), cl::Hidden, cl::cat(category),
                 cl::values(clEnumValN(LayoutChoice::Best, "best", "The cheapest"),
                            clEnumValN(LayoutChoice::Plain, "plain", "Each op's first"),
                            clEnumValN(LayoutChoice::Random, "random", "Any"))) {}

llvm::Expected<CompileOptions> CodeFlags::read() const {
  std::optional<CannVersion> cann = cannVersion.empty() ? CannVersion() : CannVersion::parse(cannVersion);
  if (!cann)
    return llvm::createStringError("'" + cannVersion +
                                   "' is not a CANN version such as 9.0.0 or 9.0.0-beta.1");
  return CompileOptions{.cann = *cann,
                        .vciBase = vciBase,
                        .vmi = {vmiRemarks, vmiPrintLayouts, vmiLayouts, vmiPoisonPadding},
                        .optimize = !noOptimize,
                        .softPostUpdate = softPostUpdate,
                        .insertBarriers = insertBarriers};
}
