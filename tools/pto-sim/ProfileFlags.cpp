#include "ProfileFlags.h"

#include "pto/Simulator/Profile.h"
#include "pto/Support/InputFile.h"
#include "pto/Support/OutputFile.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

namespace cl = llvm::cl;

namespace pto::sim {
namespace {

cl::OptionCategory category("Profiling options");
cl::opt<std::string> statisticsPath("statistics", cl::desc("Write statistics as JSON"),
                                    cl::value_desc("FILE"), cl::cat(category));
cl::opt<bool> showProfile("profile", cl::desc("Show where the time goes"), cl::cat(category));
cl::list<std::string> reportPaths("report", cl::desc("Write the profile as a page or as JSON"),
                                  cl::value_desc("FILE.html|FILE.json"), cl::cat(category));
cl::opt<std::string> baselinePath("baseline", cl::desc("Compare the profile with that of an earlier run"),
                                  cl::value_desc("FILE.json"), cl::cat(category));
cl::opt<std::string> tracePath("trace", cl::desc("Write a timeline of cores and pipes, for Perfetto"),
                               cl::value_desc("FILE"), cl::cat(category));

llvm::Error writeStatistics(const Statistics &statistics) {
  return writeOutputFile(statisticsPath, [&](llvm::raw_ostream &out) {
    llvm::json::OStream json(out, 2);
    json.object([&] {
      json.attribute("steps", statistics.steps);
      json.attribute("kernel_cycles", statistics.kernelCycles);
      json.attributeObject("pipe_cycles", [&] {
        for (const auto &[pipe, cycles] : statistics.pipeCycles)
          json.attribute(pipe, cycles);
      });
      json.attribute("vector_cycles", statistics.vectorCycles);
      json.attributeObject("intrinsics", [&] {
        for (const auto &[name, count] : statistics.intrinsics)
          json.attribute(name, count);
      });
    });
    out << '\n';
  });
}

llvm::Error writeTrace(const Trace &trace) {
  if (trace.droppedEvents)
    llvm::errs() << llvm::formatv("pto-sim: warning: the trace holds only the first {0:N} events\n",
                                  trace.events.size());
  return writeOutputFile(tracePath, [&](llvm::raw_ostream &out) { trace.write(out); });
}

/// A source that has gone is no error: the profile still has its line numbers.
std::string readSource(llvm::StringRef path) {
  auto file =
      llvm::sys::fs::is_regular_file(path) ? llvm::expectedToOptional(readKernelFile(path)) : std::nullopt;
  return file ? (*file)->getBuffer().str() : "";
}

} // namespace

cl::OptionCategory &registerProfileFlags() {
  // LLVM has an option of this name for its own counters.
  cl::getRegisteredOptions().lookup("stats")->removeArgument();
  statisticsPath.setArgStr("stats");
  return category;
}

std::vector<std::string> profileOutputPaths() {
  std::vector<std::string> paths{statisticsPath, tracePath};
  llvm::append_range(paths, reportPaths);
  return paths;
}

llvm::Expected<ProfileRequest> ProfileRequest::read(RunOptions &options) {
  options.estimateCycles = !statisticsPath.empty();
  options.profile = showProfile || !reportPaths.empty() || !baselinePath.empty();
  options.trace = !tracePath.empty();
  for (llvm::StringRef path : reportPaths)
    if (!path.ends_with(".html") && !path.ends_with(".json"))
      return llvm::createStringError("the report '" + path + "' must be named *.html or *.json");
  ProfileRequest request;
  if (baselinePath.empty())
    return request;
  auto file = readKernelFile(baselinePath);
  if (!file)
    return file.takeError();
  request.baseline = (*file)->getBuffer();
  // A wrong file should cost no run.
  if (llvm::Error error = compareProfiles(request.baseline, request.baseline).takeError())
    return llvm::createFileError(baselinePath, std::move(error));
  return request;
}

llvm::Error ProfileRequest::writeProfile(const Profile &profile) const {
  std::string json = profile.toJSON(readSource);
  for (llvm::StringRef path : reportPaths)
    if (llvm::Error error = writeOutputFile(
            path, path.ends_with(".json") ? json : llvm::cantFail(makeProfilePage(json, baseline))))
      return error;
  return writeOutputFile("-", [&](llvm::raw_ostream &out) {
    if (showProfile)
      profile.print(out);
    if (!baseline.empty())
      out << (showProfile ? "\n" : "") << llvm::cantFail(compareProfiles(json, baseline));
  });
}

llvm::Error ProfileRequest::write(const RunResult &result) const {
  if (!statisticsPath.empty())
    if (llvm::Error error = writeStatistics(result.statistics))
      return error;
  if (result.trace)
    if (llvm::Error error = writeTrace(*result.trace))
      return error;
  return result.profile ? writeProfile(*result.profile) : llvm::Error::success();
}

} // namespace pto::sim
