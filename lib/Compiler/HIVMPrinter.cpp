#include "HIVMPrinter.h"

#include "HostStub.h"
#include "mlir/Support/Timing.h"
#include "pto/Conversion/ToHIVM.h"
#include "pto/Dialect/Core/Dialect.h"
#include "pto/Toolchain/HIVMText.h"
#include "pto/Toolchain/SimtSizes.h"
#include "llvm/Support/BuryPointer.h"

using namespace mlir;

LogicalResult pto::printHIVMModules(ModuleOp module, const CompileOptions &options, CompileResult &result,
                                    TimingScope &timing) {
  auto context = std::make_unique<llvm::LLVMContext>();
  for (ModuleOp core : module.getOps<ModuleOp>()) {
    TimingScope step = timing.nest("Translate to HIVM");
    std::unique_ptr<llvm::Module> translated =
        translateToHIVM(core, *context, {options.cann, options.lineInfo, options.optimize});
    if (!translated)
      return failure();
    step = timing.nest("Print HIVM");
    result.modules.push_back({getKernelKind(core) == KernelKind::Cube, printHIVM(*translated)});
    if (options.forDeviceObject)
      result.modules.back().launches = findSimtLaunches(*translated);
    if (options.leakMemory)
      llvm::BuryPointer(std::move(translated));
  }
  if (options.leakMemory)
    llvm::BuryPointer(std::move(context));
  return options.forDeviceObject ? writeHostStub(module, result.hostStub) : success();
}
