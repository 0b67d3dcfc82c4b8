// pto-sim: runs a kernel on the CPU. It exits with 0 when clean, 2 when it ran to the end with findings,
// else 1.
#include "Inspect.h"
#include "pto/Simulator/Simulator.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"

#include <chrono>

using namespace pto::sim;
namespace cl = llvm::cl;

namespace {

cl::OptionCategory category("Simulator options");
cl::opt<std::string> inputPath(cl::Positional, cl::Required, cl::desc("<kernel.pto or kernel.ll>"),
                               cl::cat(category));
cl::opt<std::string> kernelName("kernel", cl::desc("The kernel to run, if there are several"),
                                cl::value_desc("NAME"), cl::cat(category));
cl::opt<unsigned> blockCount("blocks", cl::desc("How many blocks to launch"), cl::init(1), cl::cat(category));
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
cl::opt<std::string> statisticsPath("statistics", cl::desc("Write statistics as JSON"),
                                    cl::value_desc("FILE"), cl::cat(category));
cl::opt<bool> modelFaults("model-faults", cl::desc("Make known toolchain and device faults really happen"),
                          cl::cat(category));
cl::opt<bool>
    noCheck("no-check",
            cl::desc("Skip the checks for races, never-written data, cache mistakes and flags left set"),
            cl::cat(category));
cl::opt<uint64_t> seed("seed", cl::desc("Vary how cores interleave"), cl::cat(category));
cl::opt<uint64_t> maxSteps("max-steps", cl::desc("Stop when a core has run this many instructions"),
                           cl::cat(category));
cl::opt<unsigned>
    threadCount("threads", cl::desc("Host threads for the blocks of a --no-check run (default: one per CPU)"),
                cl::cat(category));

const llvm::ExitOnError orExit("pto-sim: error: ");

[[noreturn]] void exitWith(const llvm::Twine &message) {
  llvm::errs() << "pto-sim: error: " << message << '\n';
  std::exit(1);
}

/// NAME[:TYPE][=PATH]
struct BufferFlag {
  std::string name, path;
  std::optional<Element> type;

  BufferFlag(llvm::StringRef option, llvm::StringRef text, bool takesPath) {
    auto [left, right] = text.split('=');
    auto [bufferName, typeName] = left.split(':');
    name = bufferName.str();
    path = right.str();
    if (name.empty() || llvm::isDigit(name[0]) || path.empty() == takesPath)
      exitWith("--" + option + "=" + text + " should have the form NAME[:TYPE]" + (takesPath ? "=FILE" : ""));
    type = parseElement(typeName);
    if (!type && !typeName.empty())
      exitWith("unknown type '" + typeName + "'; use one such as i8, u16, i32, f16, bf16, f32 or f8e4m3");
  }
};

class Buffers {
public:
  Buffers() {
    for (const std::string &text : bufferFlags) {
      BufferFlag flag("buffer", text, true);
      if (indexOf(flag.name))
        exitWith("buffer '" + flag.name + "' is given twice");
      views.push_back({flag.name, arrays.emplace_back(orExit(Array::open(flag.path))).bytes});
      (*this)[flag];
    }
  }

  std::optional<size_t> indexOf(llvm::StringRef name) const {
    auto found = llvm::find_if(views, [&](const Buffer &view) { return view.name == name; });
    return found == views.end() ? std::nullopt : std::optional<size_t>(found - views.begin());
  }

  /// Takes on the flag's type, if it has one.
  Array &operator[](const BufferFlag &flag) {
    std::optional<size_t> index = indexOf(flag.name);
    if (!index)
      exitWith("there is no buffer '" + flag.name + "'; make it with --buffer=" + flag.name + "=FILE");
    if (flag.type)
      orExit(arrays[*index].reinterpret(*flag.type));
    return arrays[*index];
  }

  /// Reads the flags before the run, so that a mistake in one costs no time.
  std::vector<BufferFlag> parse(const cl::list<std::string> &option, bool takesPath) {
    std::vector<BufferFlag> flags;
    for (const std::string &text : option)
      (*this)[flags.emplace_back(option.ArgStr, text, takesPath)];
    return flags;
  }

  std::vector<Buffer> views;

private:
  std::vector<Array> arrays;
};

Argument parseArgument(llvm::StringRef text, const Buffers &buffers) {
  if (std::optional<size_t> index = buffers.indexOf(text))
    return BufferArgument{*index};
  unsigned radix = text.contains_insensitive('x') ? 0 : 10;
  if (int64_t value = 0; !text.getAsInteger(radix, value))
    return value;
  if (uint64_t value = 0; !text.getAsInteger(radix, value))
    return value;
  if (double value = 0; !text.empty() && llvm::to_float(text, value))
    return value;
  exitWith("--arg=" + text + " is neither a buffer's name nor a number");
}

Program loadProgram() {
  auto file = llvm::MemoryBuffer::getFileOrSTDIN(inputPath);
  if (!file)
    exitWith("cannot read '" + inputPath + "': " + file.getError().message());
  return llvm::ExitOnError()(Program::load((*file)->getBuffer(), (*file)->getBufferIdentifier()));
}

RunResult runWithProgress(const Program &program, RunOptions options) {
  bool shown = false;
  auto start = std::chrono::steady_clock::now();
  if (llvm::errs().is_displayed())
    options.poll = [&](const Progress &progress) {
      shown = std::chrono::steady_clock::now() - start > std::chrono::seconds(1);
      if (shown)
        llvm::errs() << llvm::formatv("\r{0} of {1} blocks, {2:N} steps", progress.finishedBlocks,
                                      options.blocks, progress.steps);
      return true;
    };
  RunResult result = orExit(program.run(options));
  if (shown)
    llvm::errs() << "\r\033[K";
  return result;
}

llvm::Error writeStatistics(const Statistics &statistics) {
  return llvm::writeToOutput(statisticsPath, [&](llvm::raw_ostream &out) {
    llvm::json::OStream json(out, 2);
    json.object([&] {
      json.attribute("steps", statistics.steps);
      json.attributeObject("intrinsics", [&] {
        for (const auto &[name, count] : statistics.intrinsics)
          json.attribute(name, count);
      });
    });
    out << '\n';
    return llvm::Error::success();
  });
}

} // namespace

int main(int argc, char **argv) {
  // LLVM has an option of this name for its own counters.
  cl::getRegisteredOptions().lookup("stats")->removeArgument();
  statisticsPath.setArgStr("stats");
  cl::HideUnrelatedOptions(category);
  cl::ParseCommandLineOptions(argc, argv, "Runs an Ascend A5 kernel on this CPU\n");
  Program program = loadProgram();
  Buffers buffers;
  auto saves = buffers.parse(saveFlags, true), prints = buffers.parse(printFlags, false),
       expects = buffers.parse(expectFlags, true);
  std::vector<Array> expected;
  for (const BufferFlag &flag : expects) {
    Array &array = expected.emplace_back(orExit(Array::open(flag.path)));
    if (flag.type)
      orExit(array.reinterpret(*flag.type));
  }

  RunOptions options{.kernel = kernelName,
                     .blocks = blockCount,
                     .buffers = buffers.views,
                     .modelFaults = modelFaults,
                     .check = !noCheck,
                     .seed = seed,
                     .maxSteps = maxSteps,
                     .threads = threadCount};
  for (const std::string &text : argumentFlags)
    options.arguments.push_back(parseArgument(text, buffers));
  RunResult result = runWithProgress(program, std::move(options));
  for (const Finding &finding : result.findings)
    llvm::errs() << finding.str();
  if (result.failure) {
    llvm::errs() << result.failure->str();
    return 1;
  }

  for (const BufferFlag &flag : saves)
    orExit(buffers[flag].save(flag.path));
  if (!statisticsPath.empty())
    orExit(writeStatistics(result.statistics));
  for (const BufferFlag &flag : prints)
    printArray(llvm::outs(), flag.name, buffers[flag]);
  llvm::outs().flush();
  bool matches = true;
  for (auto [flag, array] : llvm::zip_equal(expects, expected))
    if (llvm::Error error =
            compareArrays(flag.name, buffers[flag], array, {relativeTolerance, absoluteTolerance})) {
      llvm::logAllUnhandledErrors(std::move(error), llvm::errs(), "pto-sim: error: ");
      matches = false;
    }
  return !matches ? 1 : result.findings.empty() ? 0 : 2;
}
