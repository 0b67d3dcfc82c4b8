#include "pto/Compiler/Compiler.h"

#include "mlir/IR/Diagnostics.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Support/Timing.h"
#include "pto/Compiler/Pipeline.h"
#include "pto/Compiler/Source.h"
#include "pto/Dialect/Core/Caps.h"
#include "pto/Dialect/Core/Dialect.h"
#include "pto/Support/InputFile.h"
#include "llvm/Support/BuryPointer.h"
#include "llvm/Support/Process.h"

using namespace mlir;
using namespace pto;

namespace {

class Compilation {
public:
  Compilation(std::unique_ptr<llvm::MemoryBuffer> source, const CompileOptions &options,
              CompileResult &result)
      : options(options), result(result), messages(result.diagnostics),
        context(MLIRContext::Threading::DISABLED), diagnostics(sources, &context, messages) {
    sources.AddNewSourceBuffer(dropByteOrderMark(std::move(source)), SMLoc());
    DialectRegistry registry;
    registerSourceDialects(registry);
    if (options.capRemarks)
      enableCapRemarks(registry);
    context.appendDialectRegistry(registry);
    context.printOpOnDiagnostic(false);
  }

  LogicalResult run() {
    DefaultTimingManager timer;
    if (options.useMLIRFlags)
      applyDefaultTimingManagerCLOptions(timer);
    TimingScope total = timer.getRootScope();
    if (failed(parse(total.nest("Parse"))))
      return failure();
    if (options.output != Output::ParsedIR && failed(lower(total)))
      return failure();
    if (options.output != Output::TargetCode || options.keepPhysicalIR) {
      llvm::raw_string_ostream stream(result.ir);
      module->print(stream);
      stream << "\n";
    }
    return options.output == Output::TargetCode ? backEnd.print(*module, options, result, total) : success();
  }

private:
  LogicalResult parse(TimingScope) {
    module = parseSource(sources, context, options.lineInfo);
    if (!module)
      return failure();
    return failure(failed(checkTarget(options.arch, targetArchAttrName, checkTargetArch)) ||
                   failed(checkTarget(options.backend, backendAttrName, checkBackend)));
  }

  /// Checks the flag if there is one, or else the attribute on each module.
  LogicalResult checkTarget(StringRef flag, StringRef attributeName, llvm::Error (*check)(StringRef)) {
    SmallVector<ModuleOp> modules{*module};
    while (!modules.empty()) {
      ModuleOp each = modules.pop_back_val();
      llvm::append_range(modules, each.getOps<ModuleOp>());
      auto attribute = each->getAttrOfType<StringAttr>(attributeName);
      StringRef name = flag.empty() && attribute ? attribute.getValue() : flag;
      if (llvm::Error error = name.empty() ? llvm::Error::success() : check(name))
        return each.emitError(toString(std::move(error)));
    }
    return success();
  }

  LogicalResult lower(TimingScope &timing) {
    PassManager passes(&context, ModuleOp::getOperationName());
    // The tests set the variable, which reaches every command and the Python packages.
    passes.enableVerifier(options.verifyEach || llvm::sys::Process::GetEnv("PTOAS_VERIFY_EACH"));
    if (options.useMLIRFlags && failed(applyPassManagerCLOptions(passes)))
      return failure();
    if (timing)
      passes.enableTiming(timing);
    backEnd.addPasses(passes, options);
    if (failed(passes.run(*module)))
      return failure();
    if (module->getBody()->empty())
      return module->emitError("there is nothing to compile: mark a function with pto.kernel");
    return success();
  }

  const BackEnd &backEnd = vptoBackEnd;
  const CompileOptions &options;
  CompileResult &result;
  llvm::raw_string_ostream messages;
  llvm::SourceMgr sources;
  MLIRContext context;
  SourceMgrDiagnosticHandler diagnostics;
  OwningOpRef<ModuleOp> module;
};

} // namespace

std::string CompileResult::hivmText() const {
  std::string text;
  for (const HIVMModule &module : modules)
    text += module.text;
  return text;
}

CompileResult pto::compile(std::unique_ptr<llvm::MemoryBuffer> source, const CompileOptions &options) {
  CompileResult result;
  auto compilation = std::make_unique<Compilation>(std::move(source), options, result);
  result.succeeded = succeeded(compilation->run());
  if (options.leakMemory)
    llvm::BuryPointer(std::move(compilation));
  return result;
}
