// pto-sim: runs a kernel on the CPU. It exits with 0 when clean, 2 when it ran to the end with findings,
// else 1.
#include "Buffers.h"
#include "DebugFlags.h"
#include "KernelFile.h"
#include "ProfileFlags.h"
#include "pto/Compiler/Flags.h"
#include "pto/Simulator/Limits.h"
#include "pto/Support/OutputFile.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using namespace pto::sim;
namespace cl = llvm::cl;

namespace {

cl::OptionCategory category("Simulator options");
cl::opt<std::string> inputPath(cl::Positional, cl::Required, cl::desc("<kernel.pto or kernel.ll>"),
                               cl::cat(category));
cl::opt<std::string> kernelName("kernel", cl::desc("The kernel to run, if there are several"),
                                cl::value_desc("NAME"), cl::cat(category));
cl::opt<unsigned> blockCount("blocks", cl::desc("How many blocks to launch"), cl::init(1), cl::cat(category));
cl::opt<unsigned> rankCount("ranks", cl::desc("How many devices run the kernel at once"), cl::init(1),
                            cl::cat(category));
cl::list<std::string> addressFlags("addresses",
                                   cl::desc("Fill a table in a buffer with the addresses of buffers"),
                                   cl::value_desc("NAME[+BYTES]=NAME[+BYTES],..."), cl::cat(category));
cl::list<std::string> bufferFlags("buffer",
                                  cl::desc("Make a GM buffer from a raw file, a .npy file or zeros:BYTES"),
                                  cl::value_desc("NAME[:TYPE]=SOURCE"), cl::cat(category));
cl::list<std::string> argumentFlags("arg",
                                    cl::desc("The kernel's next argument: a buffer's name or a number"),
                                    cl::value_desc("VALUE"), cl::cat(category));
cl::list<std::string> saveFlags("save", cl::desc("Write a buffer afterwards, raw or as .npy"),
                                cl::value_desc("NAME[:TYPE]=FILE"), cl::cat(category));
cl::list<std::string> printFlags("print", cl::desc("Show a buffer as numbers afterwards"),
                                 cl::value_desc("NAME[:TYPE]"), cl::cat(category));
cl::list<std::string> expectFlags("expect", cl::desc("Compare a buffer with a file afterwards"),
                                  cl::value_desc("NAME[:TYPE]=FILE"), cl::cat(category));
cl::opt<double> relativeTolerance("rtol", cl::desc("Relative tolerance of --expect for floats"),
                                  cl::cat(category));
cl::opt<double> absoluteTolerance("atol", cl::desc("Absolute tolerance of --expect for floats"),
                                  cl::cat(category));
cl::opt<bool> modelFaults("model-faults", cl::desc("Make known toolchain and device faults really happen"),
                          cl::cat(category));
cl::opt<bool>
    noCheck("no-check",
            cl::desc("Skip the checks for races, never-written data, cache mistakes and flags left set"),
            cl::cat(category));
cl::list<std::string> ignored("ignore", cl::desc("Leave out these kinds of finding"),
                              cl::value_desc("KIND,..."), cl::CommaSeparated, cl::cat(category));
cl::opt<uint64_t> seed("seed", cl::desc("Vary how cores interleave"), cl::cat(category));
cl::opt<uint64_t> maxSteps("max-steps", cl::desc("Stop when a core has run this many instructions"),
                           cl::cat(category));
cl::opt<unsigned> threadCount("threads", cl::desc("Host threads for the blocks (default: one per CPU)"),
                              cl::cat(category));

cl::OptionCategory compilerCategory("Options for a .pto input");
pto::CodeFlags codeFlags(compilerCategory);

const llvm::ExitOnError orExit("pto-sim: error: ");

[[noreturn]] void exitForLackOfMemory() {
  llvm::errs() << "pto-sim: error: out of memory; a --no-check run needs least\n";
  std::_Exit(1);
}

void parseCommandLine(int argc, char **argv) {
  cl::HideUnrelatedOptions({&category, &registerProfileFlags(), &debugCategory(), &compilerCategory});
  cl::SetVersionPrinter([](llvm::raw_ostream &out) { out << "pto-sim " << pto::version() << '\n'; });
  cl::ParseCommandLineOptions(argc, argv, "Runs an Ascend A5 kernel on this CPU\n");
  if (rankCount != 1 &&
      (rankCount < 1 || uint64_t{rankCount} * std::max(1U, blockCount.getValue()) > limits::blocks))
    orExit(llvm::createStringError(llvm::formatv(
        "--ranks must be 1 or more, and all ranks together have at most {0} blocks", limits::blocks)));
  for (const auto *tolerance : {&relativeTolerance, &absoluteTolerance})
    if (*tolerance < 0 || std::isnan(*tolerance))
      orExit(llvm::createStringError("--" + tolerance->ArgStr + " must be 0 or more"));
}

llvm::Error checkOutputPaths() {
  std::vector<std::string> paths = debugOutputPaths();
  llvm::append_range(paths, profileOutputPaths());
  for (llvm::StringRef flag : saveFlags)
    paths.push_back(flag.split('=').second.str());
  for (const std::string &path : paths) {
    if (llvm::sys::fs::is_regular_file(inputPath) && llvm::sys::fs::equivalent(inputPath, path))
      return llvm::createStringError("the output '" + path + "' would replace the kernel");
    if (llvm::Error error = pto::checkOutputFolder(path))
      return error;
  }
  return llvm::Error::success();
}

} // namespace

int main(int argc, char **argv) {
  std::set_new_handler(exitForLackOfMemory);
  llvm::install_bad_alloc_error_handler([](void *, const char *, bool) { exitForLackOfMemory(); });
  parseCommandLine(argc, argv);
  if (isDecoding())
    return decodeFile(inputPath);
  std::optional<Program> program = loadKernelFile(inputPath, orExit(codeFlags.read()));
  if (!program)
    return 1;

  Buffers buffers = orExit(Buffers::open(bufferFlags));
  for (const std::string &text : addressFlags)
    orExit(buffers.storeAddresses(text, *program));
  RunOptions options{
      .kernel = kernelName,
      .blocks = blockCount * rankCount,
      .ranks = rankCount,
      .buffers = buffers.views(),
      .arguments = orExit(buffers.pass(argumentFlags, orExit(program->findKernel(kernelName)), rankCount)),
      .modelFaults = modelFaults,
      .check = !noCheck,
      .ignored = ignored,
      .seed = seed,
      .maxSteps = maxSteps,
      .threads = threadCount,
      .debug = readDebugFlags()};
  ProfileRequest profile = orExit(ProfileRequest::read(options));
  // These are read before the run, so that a mistake in one costs no time.
  for (const std::string &text : saveFlags)
    orExit(buffers.planSave(text));
  for (const std::string &text : printFlags)
    orExit(buffers.planPrint(text));
  for (const std::string &text : expectFlags)
    orExit(buffers.planComparison(text));
  orExit(checkOutputPaths());

  RunResult result = orExit(program->run(options));
  for (const Finding &finding : result.findings)
    llvm::errs() << finding.str();
  if (result.failure)
    llvm::errs() << result.failure->str();
  orExit(writeDebugOutput(result.debug));
  if (result.failure)
    return 1;

  orExit(buffers.save());
  orExit(profile.write(result));
  orExit(buffers.print());
  orExit(buffers.compare({relativeTolerance, absoluteTolerance}));
  return result.findings.empty() ? 0 : 2;
}
