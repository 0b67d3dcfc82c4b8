#include "ObjectDriver.h"
#include "mlir/IR/AsmState.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Support/Timing.h"
#include "pto/Compiler/Flags.h"
#include "pto/Support/InputFile.h"
#include "pto/Support/OutputFile.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/WithColor.h"

using namespace llvm;

namespace {

enum class Product { Object, ParsedIR, PhysicalIR, HIVM };

cl::OptionCategory category("ptoas options");
cl::opt<std::string> input(cl::Positional, cl::desc("<file.pto, or - for standard input>"), cl::init("-"),
                           cl::cat(category));
cl::opt<std::string> output("o", cl::desc("Output file"), cl::value_desc("file"), cl::init("-"),
                            cl::cat(category));
cl::opt<Product> product(
    cl::desc("What to write, in place of a device object:"), cl::cat(category),
    cl::values(clEnumValN(Product::ParsedIR, "emit-pto-ir", "The program as it was read"),
               clEnumValN(Product::PhysicalIR, "emit-vpto", "Physical ops, after all passes"),
               clEnumValN(Product::HIVM, "emit-vpto-llvm-ir", "HIVM LLVM IR, for Bisheng or pto-sim")));
cl::opt<std::string> arch("pto-arch", cl::desc("The chip (default a5); the others need emitc"),
                          cl::value_desc("a5|a3|a2"), cl::cat(category));
cl::opt<std::string> backend("pto-backend", cl::desc("HIVM IR (default), or C++ (default for -o *.cpp)"),
                             cl::value_desc("vpto|emitc"), cl::cat(category));
pto::CodeFlags codeFlags(category);
pto::ObjectDriver objects(category);
cl::opt<bool> lineInfo("g", cl::desc("Add source lines to the HIVM IR, for pto-sim's findings"),
                       cl::cat(category));
cl::opt<bool> capRemarks("cap-remarks",
                         cl::desc("Say where a bound on compile time keeps a pass from doing its best"),
                         cl::cat(category));
cl::opt<bool> printsLowered("vpto-print-ir", cl::desc("Also print what --emit-vpto gives, to standard error"),
                            cl::cat(category));
cl::alias dumpsLowered("dump-vpto-ir", cl::aliasopt(printsLowered), cl::desc("The same as --vpto-print-ir"));
cl::opt<bool> verifyEach("verify-each", cl::desc("Verify the IR after every pass"), cl::cat(category));

void parseCommandLine(int argc, char **argv) {
  // Registering builds every pass once, so only the flags that name a pass pay for it.
  if (any_of(ArrayRef(argv, argc), [](StringRef flag) { return flag.contains("-mlir-print-ir-"); }))
    pto::registerPasses();
  mlir::registerAsmPrinterCLOptions();
  mlir::registerPassManagerCLOptions();
  mlir::registerDefaultTimingManagerCLOptions();
  cl::HideUnrelatedOptions(category);
  cl::SetVersionPrinter([](raw_ostream &stream) { stream << "ptoas " << pto::version() << "\n"; });
  cl::ParseCommandLineOptions(argc, argv,
                              "Compiles the pto dialect for Ascend chips\n\n"
                              "  MLIR's --mlir-print-* and --mlir-timing flags work too.\n");
}

Expected<pto::CompileOptions> readOptions() {
  if (Error error = arch.empty() ? Error::success() : pto::checkTargetArch(arch))
    return error;
  if (Error error = backend.empty() ? Error::success() : pto::checkBackend(backend))
    return error;
  Expected<pto::CompileOptions> options = codeFlags.read();
  if (!options)
    return options;
  options->output = product == Product::ParsedIR     ? pto::Output::ParsedIR
                    : product == Product::PhysicalIR ? pto::Output::LoweredIR
                                                     : pto::Output::TargetCode;
  options->arch = arch;
  options->backend = backend;
  bool asksForVpto = product == Product::PhysicalIR || product == Product::HIVM || objects.onlyPrints();
  if (backend.empty() && (asksForVpto || sys::path::extension(output) == ".cpp"))
    options->backend = asksForVpto ? "vpto" : "emitc";
  if (asksForVpto && !StringRef(options->backend).equals_insensitive("vpto"))
    return createStringError("the back end '" + backend +
                             "' writes C++, so it does not go with --emit-vpto, --emit-vpto-llvm-ir or -###");
  options->lineInfo = lineInfo;
  options->keepPhysicalIR = printsLowered;
  options->capRemarks = capRemarks;
  options->verifyEach = verifyEach;
  options->useMLIRFlags = options->leakMemory = true;
  return options;
}

} // namespace

int main(int argc, char **argv) {
  parseCommandLine(argc, argv);
  ExitOnError orExit("ptoas: error: ");
  pto::CompileOptions options = orExit(readOptions());
  if (product != Product::Object && objects.onlyPrints())
    orExit(
        createStringError("-### shows how a device object is made, so it does not go with an --emit flag"));
  if (product != Product::ParsedIR && sys::fs::is_regular_file(input) && sys::fs::equivalent(input, output))
    orExit(createStringError("the output would replace the input file '" + input + "'"));

  std::unique_ptr<MemoryBuffer> source = orExit(pto::readKernelFile(input));
  // Only the compile tells whether the source itself asks for C++, which needs no toolkit.
  std::optional<Expected<pto::Toolchain>> toolchain;
  if (product == Product::Object && !StringRef(options.backend).equals_insensitive("emitc"))
    toolchain = objects.prepare(options, /*detectVersion=*/!codeFlags.namesCannVersion());
  pto::CompileResult result = pto::compile(std::move(source), options);
  errs() << result.diagnostics;
  if (toolchain && (!result.succeeded || !result.cpp.empty()))
    consumeError(toolchain->takeError());
  if (!result.succeeded)
    return 1;
  if (printsLowered)
    errs() << result.ir;
  if (!result.cpp.empty())
    orExit(pto::writeOutputFile(output, result.cpp));
  else if (toolchain)
    orExit(objects.write(orExit(std::move(*toolchain)), result, output));
  else
    orExit(pto::writeOutputFile(output, product == Product::HIVM ? result.hivmText() : result.ir));
  return 0;
}
