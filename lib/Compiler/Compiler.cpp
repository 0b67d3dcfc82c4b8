#include "pto/Compiler/Compiler.h"

#include "mlir/IR/Diagnostics.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Support/Timing.h"
#include "pto/Compiler/Pipeline.h"
#include "pto/Compiler/Source.h"
#include "pto/Dialect/Core/Caps.h"
#include "pto/Dialect/Core/Dialect.h"
#include "pto/Dialect/Tile/Misfit.h"
#include "pto/Support/InputFile.h"
#include "pto/Support/Spelling.h"
#include "pto/Target/Architecture.h"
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
    if (emitcBackEnd.name.equals_insensitive(options.backend))
      tolerateMisfits(registry);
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
    return options.output == Output::TargetCode ? backEnd->print(*module, options, result, total) : success();
  }

private:
  LogicalResult parse(TimingScope) {
    module = parseSource(sources, context, options.lineInfo || options.backend != vptoBackEnd.name);
    std::string arch = options.arch, backend = options.backend;
    if (!module || failed(readTarget(arch, targetArchAttrName, checkTargetArch)) ||
        failed(readTarget(backend, backendAttrName, checkBackend)))
      return failure();
    if (emitcBackEnd.name.equals_insensitive(backend))
      backEnd = &emitcBackEnd;
    if (options.output == Output::ParsedIR)
      return success();
    // The passes look for the chip on the outermost module.
    if (!arch.empty() && chip::findArchitecture(arch) != &architectureOf(*module))
      (*module)->setAttr(targetArchAttrName, StringAttr::get(&context, arch));
    if (backEnd == &vptoBackEnd && &architectureOf(*module) != &chip::a5)
      return module->emitError() << "the architecture '" << arch
                                 << "' is not supported by the vpto back end; "
                                 << "for C++, pass --pto-backend=emitc or name the output *.cpp";
    return success();
  }

  /// Checks `name` if a flag has given it, and otherwise takes it from the modules' attributes.
  LogicalResult readTarget(std::string &name, StringRef attributeName, llvm::Error (*check)(StringRef)) {
    bool isGiven = !name.empty();
    for (SmallVector<ModuleOp> modules{*module}; !modules.empty();) {
      ModuleOp each = modules.pop_back_val();
      llvm::append_range(modules, each.getOps<ModuleOp>());
      if (auto attribute = each->getAttrOfType<StringAttr>(attributeName); attribute && !isGiven) {
        if (!name.empty() && !attribute.getValue().equals_insensitive(name))
          return each.emitError() << "this module's " << attributeName << " is " << attribute
                                  << ", but another's is \"" << name
                                  << "\"; one file has one, which a flag can choose";
        name = attribute.str();
      }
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
    backEnd->addPasses(passes, options);
    if (failed(passes.run(*module)))
      return failure();
    if (module->getBody()->empty())
      return module->emitError("there is nothing to compile: mark a function with pto.kernel");
    return success();
  }

  const BackEnd *backEnd = &vptoBackEnd;
  const CompileOptions &options;
  CompileResult &result;
  llvm::raw_string_ostream messages;
  llvm::SourceMgr sources;
  MLIRContext context;
  SourceMgrDiagnosticHandler diagnostics;
  OwningOpRef<ModuleOp> module;
};

} // namespace

llvm::Error pto::checkTargetArch(StringRef arch) {
  if (chip::findArchitecture(arch))
    return llvm::Error::success();
  return llvm::createStringError("the architecture '" + arch +
                                 "' is not supported; ptoas compiles for a5, a3 and a2");
}

llvm::Error pto::checkBackend(StringRef backend) {
  if (backend.equals_insensitive(vptoBackEnd.name) || backend.equals_insensitive(emitcBackEnd.name))
    return llvm::Error::success();
  return llvm::createStringError("the back end '" + backend + "' is not supported; ptoas has vpto and emitc" +
                                 didYouMean(backend, {vptoBackEnd.name, emitcBackEnd.name}));
}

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
