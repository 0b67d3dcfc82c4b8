// A profile as JSON. The page and the comparison are made from this.
#include "llvm/Support/JSON.h"
#include "Report/Stored.h"
#include "pto/Simulator/Profile.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <set>

namespace pto::sim {
namespace {

using llvm::json::Array;
using llvm::json::Object;

std::string asText(llvm::StringRef bytes) {
  return llvm::json::isUTF8(bytes) ? bytes.str() : llvm::json::fixUTF8(bytes);
}

template <typename Range, typename F> Array arrayOf(const Range &range, F convert) {
  Array array;
  for (const auto &item : range)
    array.push_back(convert(item));
  return array;
}

class Writer {
public:
  Object write(const Profile &profile) {
    Object pipes;
    for (const auto &[pipe, cycles] : profile.pipeCycles)
      pipes[pipe] = cycles;
    return Object{{"format", profileFormat},
                  {"kernel", asText(profile.kernel)},
                  {"blocks", profile.blocks},
                  {"kernel_cycles", profile.kernelCycles},
                  {"microseconds", microsecondsOf(profile.kernelCycles)},
                  {"bound", profile.bound().str()},
                  {"pipe_cycles", std::move(pipes)},
                  {"scopes", list(profile.scopes)},
                  {"lines", list(profile.lines)},
                  {"callers", list(profile.callers)},
                  {"waits", list(profile.waits)},
                  {"transfers", list(profile.transfers)},
                  {"gm_bytes", profile.globalBytes},
                  {"gm_peak_per_cycle", profile.peakGlobalBytesPerCycle},
                  {"arithmetic", list(profile.arithmetic)},
                  {"buffers", list(profile.buffers)},
                  {"timeline", write(profile.timeline)}};
  }

  /// The lines near those that the profile names. IR may name any file, so only a kernel's kinds are read.
  Object writeSources(llvm::function_ref<std::string(llvm::StringRef)> readSource) const {
    constexpr unsigned context = 4;
    Object sources;
    for (const auto &[file, numbers] : namedLines) {
      llvm::StringRef name = file;
      if (!name.starts_with("<") && !llvm::is_contained({"pto", "mlir", "ll", "py"}, name.rsplit('.').second))
        continue;
      std::string text = readSource(name);
      llvm::SmallVector<llvm::StringRef> lines;
      llvm::StringRef(text).rtrim().split(lines, '\n');
      Object shown;
      for (unsigned number : numbers)
        for (size_t near = std::max(number, context + 1) - context;
             !text.empty() && near <= std::min<size_t>(size_t{number} + context, lines.size()); ++near)
          shown[std::to_string(near)] = asText(lines[near - 1].rtrim());
      sources[asText(file)] = std::move(shown);
    }
    return sources;
  }

private:
  template <typename T> Array list(const std::vector<T> &items) {
    return arrayOf(items, [&](const T &item) { return write(item); });
  }

  Object at(const Location &location, Object fields) {
    if (location.line)
      namedLines[location.file].insert(location.line);
    fields["file"] = asText(location.file);
    fields["line"] = location.line;
    return fields;
  }

  Object write(const Profile::Line &line) {
    return at(line.location, Object{{"pipe", line.pipe},
                                    {"mnemonics", arrayOf(line.mnemonics, asText)},
                                    {"instructions", line.instructions},
                                    {"cycles", line.cycles},
                                    {"in_scope", line.isInScope},
                                    {"calibrated", line.isCalibrated}});
  }
  Object write(const Profile::Scope &scope) {
    return at(scope.location, Object{{"runs", scope.runs},
                                     {"cycles", scope.cycles},
                                     {"instructions", scope.instructions},
                                     {"bound", scope.bound},
                                     {"busiest", scope.busiest},
                                     {"busy_cycles", scope.busyCycles},
                                     {"chain", list(scope.chain)}});
  }
  Object write(const Profile::Wait &wait) {
    return at(wait.location, Object{{"pipe", wait.pipe},
                                    {"count", wait.count},
                                    {"cycles", wait.cycles},
                                    {"for", at(wait.otherLocation, Object{{"pipe", wait.otherPipe}})}});
  }
  static Object write(const Profile::Transfer &transfer) {
    return Object{{"from", transfer.from}, {"to", transfer.to}, {"bytes", transfer.bytes}};
  }
  static Object write(const Profile::Arithmetic &each) {
    return Object{
        {"unit", each.unit}, {"operations", each.operations}, {"peak_per_cycle", each.peakPerCycle}};
  }
  Object write(const std::pair<NamedBuffer, Location> &used) {
    const chip::MemoryInfo &memory = chip::infoOf(used.first.memory);
    return at(used.second, Object{{"name", asText(used.first.name)},
                                  {"memory", memory.name},
                                  {"memory_bytes", memory.usableBytes()},
                                  {"address", used.first.address},
                                  {"bytes", used.first.bytes}});
  }
  Object write(const Trace::Activity &activity) {
    return at(activity.location, Object{{"name", asText(activity.name)}, {"is_wait", activity.isWait}});
  }
  static Array write(const Trace::Event &event) {
    return Array{event.core, event.pipe, event.activity, event.start, event.cycles};
  }
  Object write(const Trace &trace) {
    return Object{{"cores", trace.cores},
                  {"pipes", trace.pipes},
                  {"activities", list(trace.activities)},
                  {"events", list(trace.events)},
                  {"dropped_events", trace.droppedEvents}};
  }

  std::map<std::string, std::set<unsigned>> namedLines;
};

} // namespace

std::string Profile::toJSON(llvm::function_ref<std::string(llvm::StringRef)> readSource) const {
  Writer writer;
  Object profile = writer.write(*this);
  profile["sources"] = writer.writeSources(readSource);
  return llvm::formatv("{0}\n", llvm::json::Value(std::move(profile)));
}

} // namespace pto::sim
