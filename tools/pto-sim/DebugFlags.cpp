#include "DebugFlags.h"

#include "pto/Support/ChoiceOption.h"
#include "pto/Support/OutputFile.h"
#include "llvm/Support/MemoryBuffer.h"

namespace pto::sim {
namespace {

namespace cl = llvm::cl;

cl::OptionCategory debugOptions("Device print and the PMU");
cl::opt<unsigned> printBlock("print-block",
                             cl::desc("The size of each core's print block (default: 32768; 0 for none)"),
                             cl::value_desc("BYTES"), cl::cat(debugOptions));
ChoiceOption<Drain>
    printDrain("print-drain", cl::desc("When the host empties a print ring"),
               cl::values(clEnumValN(Drain::EachRecord, "record", "After each record (default)"),
                          clEnumValN(Drain::WhenFull, "full", "When a core waits for room"),
                          clEnumValN(Drain::AtEnd, "end", "Only after the kernel")),
               cl::cat(debugOptions));
cl::opt<std::string>
    printBufferPath("save-print-buffer",
                    cl::desc("Write the raw print buffer; --print-drain then defaults to end"),
                    cl::value_desc("FILE"), cl::cat(debugOptions));
cl::opt<std::string> pmuPath("pmu", cl::desc("Write the records of pto.pmu regions as CSV"),
                             cl::value_desc("FILE"), cl::cat(debugOptions));
cl::opt<unsigned> pmuRecords("pmu-records",
                             cl::desc("Room for PMU records on each core (default: 4096; 0 for none)"),
                             cl::value_desc("COUNT"), cl::cat(debugOptions));
cl::opt<std::string> pmuBufferPath("save-pmu-buffer", cl::desc("Write the raw PMU buffer"),
                                   cl::value_desc("FILE"), cl::cat(debugOptions));
cl::opt<bool> decodes("decode", cl::desc("The input is a saved print or PMU buffer: show what it holds"),
                      cl::cat(debugOptions));
cl::opt<uint64_t> decodeAddress("decode-address", cl::desc("Where the cores saw the saved print buffer"),
                                cl::value_desc("ADDRESS"), cl::cat(debugOptions));

template <typename T> std::optional<T> valueIfGiven(const cl::opt<T> &option) {
  return option.getNumOccurrences() ? std::optional<T>(option.getValue()) : std::nullopt;
}

void warnOfDropped(const DebugOutput &output) {
  llvm::outs().flush();
  if (output.droppedPrints)
    llvm::errs() << "pto-sim: warning: print records dropped: " << output.droppedPrints
                 << "; one vector scope stages at most " << debug::print::stagingBytes
                 << " bytes, and a ring holds what --print-block allows\n";
  if (output.droppedPmuRecords)
    llvm::errs() << "pto-sim: warning: PMU records dropped: " << output.droppedPmuRecords
                 << "; --pmu-records makes more room\n";
}

llvm::Error savePmuCsv(llvm::StringRef path, const DebugOutput &output) {
  return writeOutputFile(path, [&](llvm::raw_ostream &out) { debug::writePmuCsv(out, output.pmu); });
}

llvm::Error saveRawBuffer(const cl::opt<std::string> &path, llvm::ArrayRef<std::byte> bytes) {
  if (path.empty())
    return llvm::Error::success();
  if (bytes.empty())
    return llvm::createStringError("--" + path.ArgStr + ": the launch had no such buffer");
  return writeOutputFile(path, llvm::StringRef(reinterpret_cast<const char *>(bytes.data()), bytes.size()));
}

} // namespace

cl::OptionCategory &debugCategory() { return debugOptions; }

DebugOptions readDebugFlags() {
  bool leavesUnread = !printBufferPath.empty() && !printDrain.getNumOccurrences();
  return {.printBlockBytes = valueIfGiven(printBlock),
          .pmuRecords = valueIfGiven(pmuRecords),
          .drain = leavesUnread ? Drain::AtEnd : printDrain.getValue(),
          .onPrint = [](llvm::StringRef text) { (llvm::outs() << text).flush(); },
          .keepBuffers = !printBufferPath.empty() || !pmuBufferPath.empty()};
}

std::vector<std::string> debugOutputPaths() { return {printBufferPath, pmuPath, pmuBufferPath}; }

llvm::Error writeDebugOutput(const DebugOutput &output) {
  warnOfDropped(output);
  if (llvm::Error error = saveRawBuffer(printBufferPath, output.printBuffer))
    return error;
  if (llvm::Error error = saveRawBuffer(pmuBufferPath, output.pmuBuffer))
    return error;
  return pmuPath.empty() ? llvm::Error::success() : savePmuCsv(pmuPath, output);
}

bool isDecoding() { return decodes; }

int decodeFile(llvm::StringRef path) {
  auto fail = [&](llvm::Error errors) {
    llvm::handleAllErrors(std::move(errors), [&](const llvm::ErrorInfoBase &error) {
      llvm::errs() << path << ": error: " << error.message() << '\n';
    });
    return 1;
  };
  auto file = llvm::WritableMemoryBuffer::getFile(path);
  if (!file)
    return fail(llvm::errorCodeToError(file.getError()));
  debug::Bytes bytes(reinterpret_cast<std::byte *>((*file)->getBufferStart()), (*file)->getBufferSize());
  bool isPmu = debug::isPmuBuffer(bytes);
  if (!isPmu && !pmuPath.empty())
    return fail(llvm::createStringError("--pmu needs a PMU buffer, and this is none"));
  DebugOutput output;
  llvm::Error errors = decodeDebugBuffer(bytes, valueIfGiven(decodeAddress), output);
  llvm::outs() << output.printed;
  if (isPmu && (!errors || !output.pmu.empty()))
    errors = llvm::joinErrors(std::move(errors),
                              savePmuCsv(pmuPath.empty() ? llvm::StringRef("-") : pmuPath, output));
  warnOfDropped(output);
  return errors ? fail(std::move(errors)) : 0;
}

} // namespace pto::sim
