// Puts mutated kernels through the compiler and, when they compile, through the simulator.
#include "Mutator.h"
#include "pto/Compiler/Compiler.h"
#include "pto/Simulator/Simulator.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/Regex.h"

#include <unistd.h>

using namespace llvm;
using namespace pto;

namespace {

cl::list<std::string> files(cl::Positional, cl::desc("<kernel.pto ...>"), cl::OneOrMore);
cl::opt<uint64_t> first("first", cl::desc("The number of the first input, which is its seed"));
cl::opt<uint64_t> inputs("count", cl::desc("How many inputs to try"), cl::init(1000));
cl::opt<bool> show("show", cl::desc("Print the first input, and stop"));
cl::opt<bool> verbose("verbose", cl::desc("Print each input's number before trying it"));

constexpr StringLiteral inputName = "mutant.pto";
constexpr unsigned hangSeconds = 120;

CompileResult compileText(StringRef text, const CompileOptions &options) {
  return compile(MemoryBuffer::getMemBufferCopy(text, inputName), options);
}

void simulate(const sim::Program &program, const sim::Kernel &kernel, uint64_t number) {
  std::vector<std::byte> memory(1 << 18);
  for (size_t at = 0; at < memory.size(); ++at)
    memory[at] = static_cast<std::byte>(at * number >> 3);
  sim::RunOptions options{.kernel = kernel.name,
                          .blocks = 1 + static_cast<unsigned>(number % 2),
                          .buffers = {{"memory", memory}},
                          .check = number % 3 != 0,
                          .maxSteps = 5000};
  for (const sim::Parameter &parameter : kernel.parameters)
    options.arguments.push_back(parameter.isPointer
                                    ? sim::Argument(sim::BufferArgument{0})
                                    : static_cast<int64_t>(parameter.bits == 1 ? 1 : number % 5 * 16));
  consumeError(program.run(options).takeError());
}

bool isLocated(const CompileResult &refusal) {
  static const Regex located("^[^ :]+:[0-9]+:[0-9]+: error: ", Regex::Newline);
  return located.match(refusal.diagnostics);
}

Error attemptCpp(StringRef text, uint64_t number) {
  CompileOptions options{.arch = number % 2 ? "a3" : "a5", .backend = "emitc"};
  options.level = text.contains("addr =") ? Level::Three : Level::Two;
  CompileResult result = compileText(text, options);
  if (!result.succeeded)
    return isLocated(result) ? Error::success()
                             : createStringError("refused as C++ with no location: " + result.diagnostics);
  options.verifyEach = true;
  CompileResult again = compileText(text, options);
  return again.cpp == result.cpp ? Error::success()
                                 : createStringError("a second compile gave other C++: " + again.diagnostics);
}

/// Whether the input compiled, or what is wrong with the way it was handled.
Expected<bool> attempt(StringRef text, uint64_t number) {
  if (Error error = attemptCpp(text, number))
    return error;
  CompileOptions options;
  options.level = text.contains("addr =") ? Level::Three : Level::Two;
  options.vciBase = number % 4 ? VciBase::ScalarRegister : VciBase::Vadds;
  options.softPostUpdate = number % 5 == 0;
  options.lineInfo = number % 7 == 0;
  CompileResult result = compileText(text, options);
  if (!result.succeeded) {
    if (isLocated(result))
      return false;
    return createStringError("refused with no location: " + result.diagnostics);
  }
  options.verifyEach = true;
  CompileResult again = compileText(text, options);
  if (!again.succeeded)
    return createStringError("a pass left invalid IR: " + again.diagnostics);
  if (again.hivmText() != result.hivmText())
    return createStringError("a second compile gave other bytes");
  Expected<sim::Program> program = sim::Program::load(result.hivmText(), "mutant.ll");
  if (!program) {
    // Only a linker can supply a function that the kernel declares.
    std::string message = toString(program.takeError());
    if (StringRef(message).contains("which the program does not define"))
      return true;
    return createStringError("the simulator refused our IR: " + message);
  }
  for (const sim::Kernel &kernel : program->kernels())
    simulate(*program, kernel, number);
  return true;
}

} // namespace

int main(int argc, char **argv) {
  InitLLVM init(argc, argv);
  cl::ParseCommandLineOptions(argc, argv,
                              "Mutates kernels, and reports any that ptoas or pto-sim mishandles\n");
  ExitOnError orExit("pto-fuzz: error: ");
  fuzz::Mutator mutator;
  for (const std::string &file : files) {
    std::unique_ptr<MemoryBuffer> text = orExit(errorOrToExpected(MemoryBuffer::getFile(file)));
    for (StringRef part : split(text->getBuffer(), "// -----"))
      if (compileText(part, {.output = Output::ParsedIR}).succeeded)
        mutator.addProgram(part);
  }
  if (mutator.empty())
    orExit(createStringError("none of the files holds a valid program"));
  if (show) {
    outs() << mutator.mutate(first);
    return 0;
  }
  uint64_t compiled = 0, mishandled = 0;
  for (uint64_t number = first; number < first + inputs; ++number) {
    if (verbose)
      errs() << "input " << number << "\n";
    alarm(hangSeconds);
    Expected<bool> outcome = attempt(mutator.mutate(number), number);
    if (outcome) {
      compiled += *outcome;
    } else {
      errs() << "input " << number << ": " << toString(outcome.takeError()) << "\n";
      ++mishandled;
    }
  }
  outs() << inputs << " inputs: " << compiled << " compiled, " << mishandled << " mishandled\n";
  return mishandled != 0;
}
